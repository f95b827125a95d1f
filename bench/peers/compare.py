"""Times forgery beside the other engines, in one run, and prints the table and draws the chart of docs/performance.md.

python bench/peers/compare.py build/bin/forgery --chart docs/performance.svg
python bench/peers/compare.py build/bin/forgery --case edge:atto,288 --case hpunet:small,256,8,train --avx2
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

CASES = ["edge:atto,512", "edge:tiny,512", "hpunet:paper,256", "edge:atto,256,8,train", "hpunet:small,256,8,train"]
AVX2 = {"FORGERY_INSTRUCTION_SET": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}


class Row(NamedTuple):
    case: str
    ours: float
    peers: dict[str, float]
    our_megabytes: int
    leanest_megabytes: int

    def fastest(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    def ratio(self) -> float:
        return self.peers[self.fastest()] / self.ours


def run(command: list[str]) -> list[dict]:
    """The command's lines of JSON."""
    return [json.loads(line) for line in subprocess.check_output(command).splitlines() if line.startswith(b"{")]


def measure(forgery: str, case: str, skipped: list[str]) -> Row:
    model, size, *rest = case.split(",")
    batch, train = rest[0] if rest else "1", ["--train"] if "train" in rest else []
    flags = [model, "--size", size, "--batch", batch, *train]
    skips = [f"--skip={part}" for part in skipped]
    lines = run([sys.executable, str(Path(__file__).with_name("time_peers.py")), *flags, *skips])
    peers = [line for line in lines if "median_ms" in line]
    (ours,) = run([forgery, "bench", *flags, "--json"])
    name = f"{model}, {size}²" if not train else f"{model}, training step, {batch}×{size}²"
    times = {peer["engine"]: peer["median_ms"] for peer in peers}
    return Row(name, ours["median_ms"], times, ours["peak_mb"], min(peer["peak_mb"] for peer in peers))


def chart(rows: list[Row]) -> str:
    """One pair of bars per case, with the fastest peer's time as the full length."""
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {48 * len(rows) + 8}" font-family="sans-serif" font-size="13">'
    ]
    parts.append('<rect width="100%" height="100%" fill="white"/>')
    for index, row in enumerate(rows):
        top = 8 + 48 * index
        parts.append(f'<text x="245" y="{top + 23}" text-anchor="end">{row.case}</text>')
        bars = [("forgery", row.ours, "#1f6fb2"), (row.fastest(), row.peers[row.fastest()], "#a9b0b8")]
        for offset, (engine, time, colour) in zip((0, 19), bars, strict=True):
            length = 310 * time / max(bar[1] for bar in bars)
            parts.append(f'<rect x="255" y="{top + offset}" width="{length:.0f}" height="17" fill="{colour}"/>')
            parts.append(f'<text x="{261 + length:.0f}" y="{top + offset + 13}">{engine}, {time:.0f} ms</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("forgery", help="the path of the forgery command")
    parser.add_argument("--case", action="append", help="PRESET,SIZE[,BATCH[,train]]")
    parser.add_argument("--skip", action="append", default=[], help="leave out engines whose name contains this")
    parser.add_argument("--avx2", action="store_true", help="hold forgery, PyTorch and OpenVINO to AVX2 and f32")
    parser.add_argument("--chart", type=Path)
    args = parser.parse_args()
    if args.avx2:
        os.environ.update(AVX2)

    print("| Case | forgery, ms | Fastest peer, ms | Ratio | Other peers, ms | Peak MB: forgery, leanest peer |")
    print("|---|---|---|---|---|---|")
    rows = []
    for case in args.case or CASES:
        row = measure(args.forgery, case, [*args.skip, "bf16"] if args.avx2 else args.skip)
        others = ", ".join(f"{engine} {time:.0f}" for engine, time in row.peers.items() if engine != row.fastest())
        best = f"{row.peers[row.fastest()]:.1f}, {row.fastest()}"
        memory = f"{row.our_megabytes}, {row.leanest_megabytes}"
        print(f"| {row.case} | {row.ours:.1f} | {best} | {row.ratio():.2f}× | {others} | {memory} |", flush=True)
        rows.append(row)
    if args.chart:
        args.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()

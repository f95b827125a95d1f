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

    def fastest(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    def ratio(self) -> float:
        return self.peers[self.fastest()] / self.ours


def json_lines(command: list[str]) -> list[dict]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def measure(forgery: str, case: str, skip: str) -> Row:
    model, size, *rest = case.split(",")
    batch, train = rest[0] if rest else "1", ["--train"] if "train" in rest else []
    flags = [model, "--size", size, "--batch", batch, *train]
    peers = json_lines([sys.executable, str(Path(__file__).with_name("time_peers.py")), *flags, "--skip", skip])
    (ours,) = json_lines([forgery, "bench", *flags, "--json"])
    name = f"{model}, {size}²" if not train else f"{model}, training step, {batch}×{size}²"
    return Row(name, ours["median_ms"], {peer["engine"]: peer["median_ms"] for peer in peers if "median_ms" in peer})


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
    parser.add_argument("--skip", default="", help="leave out engines whose name contains this")
    parser.add_argument("--avx2", action="store_true", help="hold forgery, PyTorch and OpenVINO to AVX2 and f32")
    parser.add_argument("--chart", type=Path)
    args = parser.parse_args()
    if args.avx2:
        os.environ.update(AVX2)

    print("| Case | forgery, ms | Fastest peer, ms | Ratio | Other peers, ms |\n|---|---|---|---|---|")
    rows = []
    for case in args.case or CASES:
        row = measure(args.forgery, case, "bf16" if args.avx2 else args.skip)
        others = ", ".join(f"{engine} {time:.0f}" for engine, time in row.peers.items() if engine != row.fastest())
        best = f"{row.peers[row.fastest()]:.1f}, {row.fastest()}"
        print(f"| {row.case} | {row.ours:.1f} | {best} | {row.ratio():.2f}× | {others} |", flush=True)
        rows.append(row)
    if args.chart:
        args.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()

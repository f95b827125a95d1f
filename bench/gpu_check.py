"""The steps of scripts/gpu_check.sh: tests, training, compute-sanitizer and benchmarks, in one table.

PyTorch compiles its networks while the tests run. Whatever is timed has the GPU to itself.
"""

import argparse
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
STARTED = time.monotonic()
# Seconds from the start by which each phase ends.
CHECKS_END, COMPILING_END, PEERS_END, END = 200, 240, 360, 470
KERNELS = (
    "^op/(add|gate|gelu|mean over pixels|enlarge|layer norm|batch norm|depthwise conv, layer norm|grn mlp"
    "|conv 3x3, add, relu|external attention)/.*x128x128x40/forward"
)
COPY_RATE = """
import time, torch
a = torch.rand(1 << 28, device="cuda")
b = a.clone()
torch.cuda.synchronize()
start = time.perf_counter()
for _ in range(50):
    b.copy_(a)
torch.cuda.synchronize()
print(50 * 2 * a.nbytes / (time.perf_counter() - start))
"""


def seconds_until(end: float) -> float:
    return max(STARTED + end - time.monotonic(), 1)


@dataclass(frozen=True)
class Workload:
    model: str
    size: int
    batch: int
    train: bool

    def arguments(self) -> list[str]:
        return [self.model, "--size", str(self.size), "--batch", str(self.batch), *["--train"] * self.train]

    def __str__(self) -> str:
        return f"{self.model} {'training' if self.train else 'inference'} {self.batch}x{self.size}"


@dataclass(frozen=True)
class Row:
    name: str
    result: str
    failed: bool = False


@dataclass(frozen=True)
class Host:
    bundle: Path
    logs: Path
    device: str

    def log(self, name: str) -> Path:
        return self.logs / (name.replace(" ", "-").replace(":", "-") + ".log")

    def run(self, name: str, command: list[str | Path], end: float) -> str | None:
        """The standard output, or None after a failure. cuDNN and cuBLASLt may exist only in PyTorch's wheels."""
        wheels = Path(sysconfig.get_path("purelib")).glob("nvidia/*/lib")
        folders = [os.environ.get("LD_LIBRARY_PATH", ""), *map(str, wheels), str(self.bundle / "lib")]
        environment = os.environ | {
            "LD_LIBRARY_PATH": ":".join(filter(None, folders)),
            "FORGERY_PARITY_FIXTURES": str(ROOT / "tests/fixtures/parity"),
        }
        limited = ["timeout", "--verbose", "--kill-after=2", f"{seconds_until(end):.0f}", *command]
        done = subprocess.run(limited, env=environment, capture_output=True, text=True, check=False)
        with self.log(name).open("a") as log:
            log.write(f"$ {' '.join(map(str, command))}\n{done.stdout}{done.stderr}exit status {done.returncode}\n")
        return done.stdout if done.returncode == 0 else None

    def failure(self, name: str) -> Row:
        return Row(name, f"FAILED, see {self.log(name).name}", failed=True)

    def check(self, name: str, command: list[str | Path]) -> Row:
        return self.failure(name) if self.run(name, command, CHECKS_END) is None else Row(name, "passed")

    def test(self, suite: str, tool: str = "") -> Row:
        program = "test_cuda" if self.device == "cuda" else "test_cuda_emulated"
        command: list[str | Path] = [self.bundle / program, f"--test-suite={suite}"]
        if not tool:
            return self.check(f"tests of {suite}", command)
        if self.device != "cuda" or not shutil.which("compute-sanitizer"):
            return Row(tool, "not run: it needs a GPU and compute-sanitizer")
        options = ["--tool", tool, "--error-exitcode", "9", "--kernel-name", "kns=forgery"]
        return self.check(tool, ["compute-sanitizer", *options, *command])

    def train_and_detect(self, model: str) -> Row:
        name, forgery, photos = f"train and detect {model}", self.bundle / "forgery", ROOT / "examples/photos"
        sizes = ["--steps", "40", "--crop", "128"] if self.device == "cuda" else ["--steps", "2", "--crop", "64"]
        with tempfile.TemporaryDirectory() as out:
            train = ["train", "--model", model, "--photos", str(photos), "--out", out, "--batch", "4", *sizes]
            if self.run(name, [forgery, *train, "--device", self.device], CHECKS_END) is None:
                return self.failure(name)
            detect = ["detect", str(photos / "forged.jpg"), "--model", f"{out}/model.safetensors", "--json"]
            scores = []
            for device in (self.device, "cpu"):
                output = self.run(name, [forgery, *detect, "--precision", "f32", "--device", device], CHECKS_END)
                if output is None:
                    return self.failure(name)
                scores.append(json.loads(output)["score"])
        differs = abs(scores[0] - scores[1]) > 1e-3
        return Row(name, f"{'FAILED' if differs else 'passed'}: score {scores[0]}, on the CPU {scores[1]}", differs)

    def kernels(self) -> list[Row]:
        name = "kernel benchmarks"
        options = [f"--benchmark_filter={KERNELS}", "--benchmark_min_time=0.01", "--benchmark_format=json"]
        output = self.run(name, [self.bundle / "forgery_bench", "--device", self.device, *options], END)
        if output is None:
            return [self.failure(name)]
        copy = self.run("copy", [sys.executable, "-c", COPY_RATE], END) if self.device == "cuda" else None
        rows = [Row("device copy", f"{float(copy) / 1e9:.0f} GB/s")] if copy else []
        for case in json.loads(output)["benchmarks"]:
            result = f"{case['B'] / 1e9:.0f} GB/s" + (f", {case['B'] / float(copy):.0%} of a copy" if copy else "")
            if "FLOP" in case:
                result += f"; {case['FLOP'] / 1e12:.2f} TFLOP/s, {case['of_ceiling']:.0%} of a large product"
            rows.append(Row(case["name"].removesuffix("/real_time"), result))
        return rows


class Peer:
    """PyTorch on one workload, in a process that compiles and then waits for its turn."""

    def __init__(self, host: Host, workload: Workload, skipped: list[str]) -> None:
        self.host, self.workload = host, workload
        command = [sys.executable, str(ROOT / "bench/peers/time_peers.py"), *workload.arguments(), "--wait"]
        command += ["--device", host.device, *(f"--skip={part}" for part in ["f32", "openvino", *skipped])]
        environment = os.environ | {"TORCHINDUCTOR_COMPILE_THREADS": "2", "OMP_NUM_THREADS": "1"}
        with host.log(f"pytorch {workload}").open("a") as log:
            self.process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    def stop(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)

    def is_ready_by(self, end: float) -> bool:
        output = self.process.stdout
        if output and select.select([output], [], [], seconds_until(end))[0] and output.readline():
            return True
        self.stop()
        return False

    def times(self) -> list[dict[str, Any]]:
        try:
            output = self.process.communicate("\n", timeout=seconds_until(PEERS_END))[0]
        except subprocess.TimeoutExpired:
            self.stop()
            output = self.process.communicate()[0]
        with self.host.log(f"pytorch {self.workload}").open("a") as log:
            log.write(output)
        return [json.loads(line) for line in output.splitlines() if "median_ms" in line]


def compare(host: Host, workload: Workload, peers: list[dict[str, Any]]) -> Row:
    options = [*workload.arguments(), "--device", host.device, "--precision", "bf16", "--json"]
    output = host.run(str(workload), [host.bundle / "forgery", "bench", *options], END)
    if output is None:
        return host.failure(str(workload))
    ours = json.loads(output)["median_ms"]
    if not peers:
        return Row(str(workload), f"{ours:.2f} ms; PyTorch FAILED to give a time", failed=True)
    best = min(peers, key=lambda peer: peer["median_ms"])
    theirs = f"{best['engine']} {best['median_ms']:.2f} ms (best of {len(peers)} modes; a full run has 4)"
    return Row(str(workload), f"{ours:.2f} ms; {theirs}: {best['median_ms'] / ours:.2f}x")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--rehearse", action="store_true")
    args = parser.parse_args()
    args.logs.mkdir(parents=True, exist_ok=True)
    workloads = [
        Workload(model, size, batch, train)
        for model, size in (("edge:atto", 512), ("edge:tiny", 512), ("hpunet:paper", 256))
        for batch, train in ((1, False), (32, False), (8, True))
    ]
    if args.rehearse:
        workloads = [Workload("edge:atto", 64, 1, False), Workload("hpunet:small", 32, 2, True)]

    with tempfile.TemporaryDirectory() as logs:
        host = Host(args.bundle.resolve(), Path(logs), "cpu" if args.rehearse else "cuda")
        info = host.run("info", [host.bundle / "forgery", "info"], CHECKS_END) or host.log("info").read_text()
        if not args.rehearse and "cuda:0/" not in info:
            print(info)
            return 1
        peers = [Peer(host, workload, ["compile"] * args.rehearse) for workload in workloads]
        with ThreadPoolExecutor(1 if args.rehearse else 4) as pool:
            checks = [pool.submit(host.test, suite) for suite in ("kernels", "networks", "runtime")]
            checks += [pool.submit(host.test, "kernels", tool) for tool in ("memcheck", "racecheck")]
            checks += [pool.submit(host.train_and_detect, model) for model in ("edge:atto", "hpunet:small")]
        rows = [Row("device", "none: a rehearsal" if args.rehearse else info.splitlines()[-1].strip())]
        rows += [check.result() for check in checks]
        # One that has not compiled in time starts again, for its eager modes alone.
        late = [index for index, peer in enumerate(peers) if not peer.is_ready_by(COMPILING_END)]
        for index in late:
            peers[index] = Peer(host, workloads[index], ["compile"])
        for index in late:
            peers[index].is_ready_by(COMPILING_END + 40)
        times = [peer.times() for peer in peers]
        rows += [compare(host, workload, each) for workload, each in zip(workloads, times, strict=True)]
        rows += host.kernels()
        table = "".join(f"{row.name:<58}{row.result}\n" for row in rows)
        (args.logs / "table.txt").write_text(table)
        everything = (f"==== {log.name}\n{log.read_text()}\n" for log in sorted(host.logs.iterdir()))
        (args.logs / "logs.txt").write_text("".join(everything))
    print(f"{table}{time.monotonic() - STARTED:.0f} s; the logs are in {args.logs / 'logs.txt'}")
    return 1 if any(row.failed for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())

"""The engines that run an exported network. As a program, it prints one's peak memory without PyTorch's beside it.

python onnx_engines.py ENGINE network.onnx THREADS BATCH SIZE
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

NAMES = ["onnxruntime-f32", "openvino-f32", "openvino-bf16"]


def peak_megabytes() -> int:
    """The most that this process has had resident."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return round(int(kilobytes) / 1024)


def load(name: str, path: Path, threads: int) -> Callable[[np.ndarray], np.ndarray]:
    """From an image to its mask."""
    if name.startswith("onnxruntime"):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(path, options)
        return lambda image: session.run(None, {"image": image})[1]

    import openvino

    hints = {"INFERENCE_PRECISION_HINT": name.removeprefix("openvino-"), "INFERENCE_NUM_THREADS": threads}
    model = openvino.compile_model(path, "CPU", hints)
    return lambda image: model(image)[1]


def main() -> None:
    name, path, threads, batch, size = sys.argv[1:]
    engine = load(name, Path(path), int(threads))
    for _ in range(3):
        engine(np.ones((int(batch), 3, int(size), int(size)), np.float32))
    print(peak_megabytes())


if __name__ == "__main__":
    main()

"""Moves each network's weights from PyTorch to forgery, trains them a little, and moves them back.

    python check_round_trip.py ../../build/bin/forgery

Both ways, the map of `forgery detect` must be the one that PyTorch computes from the same file.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import edge_guided_net
import hpunet
import numpy as np
import torch
from make_fixtures import outputs_of, prepare
from PIL import Image
from safetensors.torch import load_file, save_file
from skimage import data
from torch import nn


def forgery(*arguments: object) -> None:
    subprocess.run([sys.argv[1], *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def compare(network: nn.Module, model: Path, photo: Path) -> None:
    network.load_state_dict(load_file(model), strict=True)
    image = torch.from_numpy(np.array(Image.open(photo))).permute(2, 0, 1)[None].double() / 255
    expected = 255 * outputs_of(network.eval()(image), image)["mask"].sigmoid().squeeze().numpy()
    maps = model.with_suffix("")
    forgery("detect", photo, "--model", model, "--out", maps, "--precision", "f32", "--raw")
    error = np.abs(np.array(Image.open(next(maps.glob("*map.png")))) - expected).max()
    print(f"{model.name}: the map spans {np.ptp(expected):.0f} levels, and differs by at most {error:.3f}")
    assert error < 0.55  # half a level is the rounding to 8 bits
    assert np.ptp(expected) > 10


def round_trip(preset: str, network: nn.Module, folder: Path) -> None:
    (folder / "photos").mkdir()
    photo, weights = folder / "photos/photo.png", folder / "state_dict.safetensors"
    Image.fromarray(data.astronaut()[:128, 128:288]).save(photo)
    prepare(network)
    save_file(network.state_dict(), weights)
    forgery("import", weights, "--model", preset, "--out", folder / "imported.safetensors")
    compare(network, folder / "imported.safetensors", photo)
    short = ["--steps", 2, "--batch", 2, "--crop", 64, "--label-tree", "model" if "hpunet" in preset else "auto"]
    forgery("train", "--model", preset, "--weights", weights, "--photos", photo.parent, "--out", folder, *short)
    compare(network, folder / "model.safetensors", photo)


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.set_default_dtype(torch.float64)
    for preset, network in {
        "edge:atto": edge_guided_net.EdgeGuidedNet(edge_guided_net.PRESETS["atto"]),
        "hpunet:small": hpunet.HpuNet(hpunet.PRESETS["small"]),
    }.items():
        print(preset)
        with tempfile.TemporaryDirectory() as folder:
            round_trip(preset, network, Path(folder))


if __name__ == "__main__":
    main()

"""Writes ConvNeXt weights as timm and transformers save them, with an image and what those libraries make of it.

    python make_convnext_fixtures.py ../../tests/fixtures/convnext   # the tiny random networks that the tests keep
    python make_convnext_fixtures.py FOLDER --timm convnext_atto FILE.safetensors

For the second form, set FORGERY_CONVNEXT_FIXTURES=FOLDER and run test_train.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import timm
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

DEPTHS, WIDTHS = [1, 1, 2, 1], [4, 6, 8, 8]


def randomized(network: nn.Module) -> nn.Module:
    """GRN starts at zero and the layer scale at 1e-6, which would hide both."""
    for parameter in network.parameters():
        parameter.add_(0.3 * torch.randn_like(parameter))
    return network


def save(network: nn.Module, image: Tensor, stages: Sequence[Tensor], depths: list[int], path: Path) -> None:
    tensors = {**network.state_dict(), "test.image": image.permute(0, 2, 3, 1)}
    tensors |= {f"test.stage.{index}": stage.permute(0, 2, 3, 1) for index, stage in enumerate(stages)}
    metadata = {"sizes": json.dumps({"depths": depths, "widths": [stage.shape[1] for stage in stages]})}
    save_file({name: value.contiguous() for name, value in tensors.items()}, path, metadata)


def save_timm(network: timm.models.ConvNeXt, image: Tensor, path: Path) -> None:
    stages = network.eval().forward_intermediates(image, indices=4, intermediates_only=True)
    save(network, image, stages, [len(stage.blocks) for stage in network.stages], path)


def save_transformers(network: nn.Module, image: Tensor, path: Path) -> None:
    save(network, image, network.eval()(image, output_hidden_states=True).hidden_states[1:], DEPTHS, path)


def save_tiny_networks(folder: Path) -> None:
    image = torch.randn(1, 3, 32, 64)
    # Between them: linear layers stored as matrices and as convolutions, and names with and without a prefix.
    sizes = {"depths": DEPTHS, "dims": WIDTHS, "num_classes": 2}
    first = timm.models.ConvNeXt(**sizes)
    second = timm.models.ConvNeXt(**sizes, use_grn=True, ls_init_value=None, conv_mlp=True)
    save_timm(randomized(first), image, folder / "timm-v1.safetensors")
    save_timm(randomized(second), image, folder / "timm-v2.safetensors")
    first = transformers.ConvNextModel(transformers.ConvNextConfig(depths=DEPTHS, hidden_sizes=WIDTHS))
    config = transformers.ConvNextV2Config(depths=DEPTHS, hidden_sizes=WIDTHS)
    second = transformers.ConvNextV2ForImageClassification(config)
    save_transformers(randomized(first), image, folder / "transformers-v1.safetensors")
    save_transformers(randomized(second), image, folder / "transformers-v2.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timm", nargs=2, metavar=("NAME", "FILE"), help="a timm network and its trained weights")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.timm is None:
        save_tiny_networks(args.folder)
        return
    network = timm.create_model(args.timm[0])
    network.load_state_dict(load_file(args.timm[1]))
    save_timm(network, torch.randn(1, 3, 224, 224), args.folder / f"{args.timm[0]}.safetensors")


if __name__ == "__main__":
    main()

"""Writes what the PyTorch networks compute, for tests/models/parity_test.cpp to compare with.

python make_fixtures.py ../../tests/fixtures/parity      # the small networks that the tests keep
python make_fixtures.py FOLDER edge:atto edge:tiny       # whole presets; set FORGERY_PARITY_FIXTURES=FOLDER
"""

import argparse
import copy
import dataclasses
import json
from pathlib import Path

import edge_guided_net
import hpunet
import torch
from layers import resize_like
from safetensors.torch import save_file
from skimage import data
from torch import Tensor, nn

SMALL = edge_guided_net.Config((1, 1, 2, 1), (6, 8, 10, 12), 8, 4)
Config = edge_guided_net.Config | hpunet.Config
Output = edge_guided_net.Output | hpunet.Output
CONFIGS: dict[str, Config] = {
    "edge-small": SMALL,
    "edge-small-traces": dataclasses.replace(SMALL, noise_width=4, spectrum_width=4),
    **{f"edge:{name}": config for name, config in edge_guided_net.PRESETS.items()},
    "hpunet-small": hpunet.Config(3, 1, 2),
    "hpunet-ablated": hpunet.Config(
        2, 1, 1, dice=0.5, rgb=False, frequency=False, dual_attention=False, threshold_cbam=False, branches=2
    ),
    **{f"hpunet:{name}": config for name, config in hpunet.PRESETS.items()},
}
# The three images' labels, and their classes in the paper's tree. The second stops early.
LABELS = {"forged/partial/gan/styleclip": (1, 2, 3, 5), "forged/partial": (1, 2, -1, -1), "real": (0, 0, 0, 0)}


def photos(top: int, height: int, width: int) -> Tensor:
    """Crops of real photos. The dither keeps filters' responses off zero, where their slopes jump."""
    whole = [data.astronaut(), data.coffee(), data.chelsea()]
    crops = torch.stack([torch.from_numpy(photo[top : top + height, 150 : 150 + width]) for photo in whole])
    return ((crops + torch.rand(crops.shape)) / 256).float().double().permute(0, 3, 1, 2)


def relative_error(actual: Tensor, expected: Tensor) -> float:
    return ((actual.double() - expected).norm() / expected.norm()).item()


def flat_gradient(network: nn.Module) -> Tensor:
    return torch.cat([value.grad.flatten() for value in network.parameters() if value.grad is not None])


def prepare(network: nn.Module) -> None:
    """Moves vectors off their first values, which would hide GRN, and takes batch statistics from real photos."""
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(
                (0.2 if parameter.ndim == 1 else 0.5 / parameter[0].numel() ** 0.5) * torch.randn_like(parameter)
            )
        # Batch norm over three pooled values, and the maximum over pixels, turn rounding into jumps. At full weight they
        # move PyTorch's own bf16 gradient by 13 to 54% from one draw to the next, which would hide a real fault.
        for name, parameter in network.named_parameters():
            parameter.mul_({"decoder.psp_modules.0.1.batch_norm.weight": 0.02, "score.weight": 0.1}.get(name, 1))
            if isinstance(network, hpunet.HpuNet):
                parameter.mul_(0.1 if name.endswith("detect.weight") else 1)
                parameter.copy_(parameter.half())  # which halves what its many weights take in the file
        for step in range(30):
            network(photos(5 * step, 96, 128))
    network.load_state_dict({k: v.float() if v.is_floating_point() else v for k, v in network.state_dict().items()})


def outputs_of(output: Output, image: Tensor) -> dict[str, Tensor]:
    if isinstance(output, hpunet.Output):
        first = output.classes[0]
        named = {"score": first[:, 1:].logsumexp(dim=1) - first[:, 0], "mask": resize_like(output.masks[-1], image)}
        for level, (classes, mask) in enumerate(zip(*output), start=4 - len(output.masks)):
            named |= {f"classes.{level}": classes, f"masks.{level}": mask}
        return named
    sides = {f"side_edges.{index}": side for index, side in enumerate(output.side_edges)}
    return {"score": output.score, "mask": output.mask, "edges": output.edge, **sides}


def loss_of(config: Config, output: Output, mask: Tensor) -> Tensor:
    if isinstance(output, edge_guided_net.Output):
        return edge_guided_net.loss(output, mask)
    assert isinstance(config, hpunet.Config)
    return hpunet.loss(output, mask, torch.tensor(list(LABELS.values())), config.dice)


def narrowed(value: Tensor) -> Tensor:
    """A copy in the smallest type that loses nothing."""
    if not value.is_floating_point():
        return value.clone()
    return value.half() if torch.equal(value.half().double(), value) else value.float()


def autocast_errors(
    config: Config, network: nn.Module, image: Tensor, mask: Tensor, logits: Tensor, gradient: Tensor
) -> list[float]:
    """PyTorch's own bf16 errors in the frozen mask and the gradient, averaged over inputs that round differently."""
    errors = []
    for _ in range(8):
        trial, nudged = copy.deepcopy(network), image * (1 + 1e-6 * torch.randn_like(image))
        with torch.autocast("cpu", torch.bfloat16):
            mask_error = relative_error(outputs_of(trial.eval()(nudged), image)["mask"], logits)
            output = trial.train()(nudged)
        loss_of(config, output, mask).backward()
        errors.append([mask_error, relative_error(flat_gradient(trial), gradient)])
    return torch.tensor(errors).mean(dim=0).tolist()


def make_fixture(config: Config, path: Path) -> None:
    torch.manual_seed(0)
    fields = {name: value for name, value in dataclasses.asdict(config).items() if name != "parents"}
    metadata = {"architecture": "edge", "config": json.dumps(fields)}
    network: nn.Module
    if isinstance(config, hpunet.Config):
        network, height, width = hpunet.HpuNet(config), 32 * config.stem_stride, 64
        metadata |= {"architecture": "hpunet", "labels": " ".join(LABELS)}
    else:
        network, height, width = edge_guided_net.EdgeGuidedNet(config), 64, 96
    prepare(network)
    image = photos(100, height, width).requires_grad_()
    mask = torch.zeros(3, 1, height, width)
    mask[0, :, 10:40, 21:70] = mask[1, :, -19:, :33] = 1
    tensors = {name: narrowed(value) for name, value in network.state_dict().items()}
    tensors |= {"input.image": image.float().permute(0, 2, 3, 1), "input.mask": mask.half().permute(0, 2, 3, 1)}

    single = copy.deepcopy(network).float()
    with torch.no_grad():
        frozen = outputs_of(network.eval()(image), image)
    tensors |= {f"frozen.{name}": value.float() for name, value in frozen.items()}

    loss = loss_of(config, network.train()(image), mask.double())
    loss.backward()
    gradient = flat_gradient(network)
    errors = autocast_errors(config, single, image.detach().float(), mask.float(), frozen["mask"], gradient)
    metadata["autocast_error"], metadata["autocast_gradient_error"] = map(str, errors)
    assert image.grad is not None
    tensors |= {"training.loss": loss, "gradient.image": image.grad.float().permute(0, 2, 3, 1)}
    tensors |= {f"gradient.{name}": value.grad for name, value in network.named_parameters() if value.grad is not None}
    tensors |= {f"after.{name}": value for name, value in network.state_dict().items() if "running" in name}
    save_file({name: value.detach().contiguous() for name, value in tensors.items()}, path, metadata)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("networks", nargs="*", default=[name for name in CONFIGS if ":" not in name])
    args = parser.parse_args()
    torch.set_default_dtype(torch.float64)
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.networks:
        make_fixture(CONFIGS[name], args.folder / f"{name.replace(':', '-')}.safetensors")


if __name__ == "__main__":
    main()

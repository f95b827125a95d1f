"""The edge-guided network in PyTorch: ConvNeXt V2, MEAC edge decoder, UperNet.

Encoder parameters carry timm's names and decoder parameters those of
transformers' UperNetHead, so both halves can be checked against outside code.
Images are RGB in [0, 1], with sides that are multiples of 32.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from layers import ConvNormRelu, resize_like, widened
from torch import Tensor, nn
from traces import BlockSpectrumBranch, NoiseBranch


@dataclass(frozen=True)
class Config:
    depths: tuple[int, ...]
    widths: tuple[int, ...]
    decoder_width: int
    edge_width: int
    noise_width: int = 0  # the paper's network has neither branch
    spectrum_width: int = 0


PRESETS = {
    "atto": Config((2, 2, 6, 2), (40, 80, 160, 320), 64, 16),
    "tiny": Config((3, 3, 9, 3), (96, 192, 384, 768), 256, 32),
    "base": Config((3, 3, 27, 3), (128, 256, 512, 1024), 512, 64),
}


class Output(NamedTuple):
    """Logits. `mask` has the image's size, `edge` stride 4, `side_edges` strides 4 to 32."""

    score: Tensor
    mask: Tensor
    edge: Tensor
    side_edges: list[Tensor]


class ChannelNorm(nn.LayerNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class GlobalResponseNorm(nn.Module):
    """Scales each channel of an NHWC map by its energy relative to the other channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor) -> Tensor:
        energy = torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True)
        share = energy / (energy.mean(dim=-1, keepdim=True) + 1e-6)
        return torch.addcmul(self.bias, x, 1 + self.weight * share)


class Mlp(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fc1 = nn.Linear(width, 4 * width)
        self.grn = GlobalResponseNorm(4 * width)
        self.fc2 = nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.fc2(self.grn(F.gelu(self.fc1(x))))


class ConvNextBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(width, width, 7, padding=3, groups=width)
        self.norm = nn.LayerNorm(width, eps=1e-6)
        self.mlp = Mlp(width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mlp(self.norm(self.conv_dw(x).permute(0, 2, 3, 1))).permute(0, 3, 1, 2)


class ConvNextStage(nn.Module):
    def __init__(self, inputs: int | None, width: int, depth: int) -> None:
        super().__init__()
        halve = [ChannelNorm(inputs), nn.Conv2d(inputs, width, 2, stride=2)] if inputs else []
        self.downsample = nn.Sequential(*halve)
        self.blocks = nn.Sequential(*(ConvNextBlock(width) for _ in range(depth)))

    def forward(self, x: Tensor, hint: Tensor | None = None) -> Tensor:
        x = self.downsample(x)
        return self.blocks(x if hint is None else x + hint)


class ConvNextV2(nn.Module):
    def __init__(self, depths: tuple[int, ...], widths: tuple[int, ...]) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, widths[0], 4, stride=4), ChannelNorm(widths[0]))
        self.stages = nn.ModuleList(map(ConvNextStage, (None, *widths), widths, depths))
        for module in self.modules():
            if isinstance(module, (nn.Conv2d, nn.Linear)):
                nn.init.trunc_normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)

    def forward(self, x: Tensor, hints: tuple[Tensor | None, ...] = (None,) * 4) -> list[Tensor]:
        x, features = self.stem(x), []
        for stage, hint in zip(self.stages, hints):
            x = stage(x, hint)
            features.append(x)
        return features


class PyramidPooling(nn.Module):
    def __init__(self, inputs: int, width: int, bins: tuple[int, ...] = (1, 2, 3, 6)) -> None:
        super().__init__()
        for level, size in enumerate(bins):
            self.add_module(str(level), nn.Sequential(nn.AdaptiveAvgPool2d(size), ConvNormRelu(inputs, width, 1)))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, *(resize_like(pool(x), x) for pool in self.children())], dim=1)


class UperNet(nn.Module):
    def __init__(self, inputs: list[int], width: int) -> None:
        super().__init__()
        self.psp_modules = PyramidPooling(inputs[-1], width)
        self.bottleneck = ConvNormRelu(inputs[-1] + 4 * width, width, 3)
        self.lateral_convs = nn.ModuleList(ConvNormRelu(n, width, 1) for n in inputs[:-1])
        self.fpn_convs = nn.ModuleList(ConvNormRelu(width, width, 3) for _ in inputs[:-1])
        self.fpn_bottleneck = ConvNormRelu(len(inputs) * width, width, 3)
        self.classifier = nn.Conv2d(width, 1, 1)

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the fused stride-4 features and the mask logits made from them."""
        top = self.bottleneck(self.psp_modules(features[-1]))
        levels = [top]
        for i in reversed(range(len(features) - 1)):
            top = self.lateral_convs[i](features[i]) + resize_like(top, features[i])
            levels.insert(0, self.fpn_convs[i](top))
        fused = self.fpn_bottleneck(torch.cat([levels[0], *(resize_like(x, levels[0]) for x in levels[1:])], dim=1))
        return fused, self.classifier(fused)


class Meac(nn.Module):
    """One scale of edge artifact capturing: the image's edge map gates a shallow stack."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.reduce = ConvNormRelu(inputs + 3, width, 1)
        self.gate = nn.Conv2d(3, width, 3, padding=1)
        self.refine = nn.Sequential(ConvNormRelu(width, width, 3), ConvNormRelu(width, width, 3))
        self.side = nn.Conv2d(width, 1, 1)

    def forward(self, features: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
        x = self.reduce(torch.cat([features, guide], dim=1)) * torch.sigmoid(self.gate(guide))
        x = x + self.refine(x)
        return x, self.side(x)


class EdgeGuidedNet(nn.Module):
    laplacian: Tensor
    mean: Tensor
    std: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.encoder = ConvNextV2(config.depths, config.widths)
        self.norms = nn.ModuleList(ChannelNorm(n) for n in config.widths)
        self.meac = nn.ModuleList(Meac(n, config.edge_width) for n in config.widths)
        self.edge_fusion = nn.Conv2d(4 * config.edge_width, 1, 1)
        self.decoder = UperNet([n + config.edge_width for n in config.widths], config.decoder_width)
        self.score = nn.Linear(2 * config.decoder_width, 1)
        self.noise = NoiseBranch(config.noise_width, config.widths[0]) if config.noise_width else None
        self.spectrum = BlockSpectrumBranch(config.spectrum_width, config.widths[1]) if config.spectrum_width else None
        laplacian = torch.tensor([[0.0, 1, 0], [1, -4, 1], [0, 1, 0]]).repeat(3, 1, 1, 1)
        self.register_buffer("laplacian", laplacian, persistent=False)
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1), persistent=False)

    def edge_guides(self, image: Tensor) -> list[Tensor]:
        """Laplacian magnitude at strides 4 to 32. The log keeps sensor noise visible beside strong edges."""
        with torch.autocast(image.device.type, enabled=False):  # bf16 would round away one-level differences
            response = F.conv2d(F.pad(255 * image, (1, 1, 1, 1), mode="replicate"), self.laplacian, groups=3)
            guides = [F.avg_pool2d(torch.log1p(response.abs()), 4)]
        for _ in range(3):
            guides.append(F.avg_pool2d(guides[-1], 2))
        return guides

    def forward(self, image: Tensor) -> Output:
        hints = tuple(None if branch is None else branch(image) for branch in (self.noise, self.spectrum, None, None))
        encoded = self.encoder((image - self.mean) / self.std, hints)
        features = [norm(x) for norm, x in zip(self.norms, encoded)]
        edges, sides = zip(*(meac(x, g) for meac, x, g in zip(self.meac, features, self.edge_guides(image))))
        edge = self.edge_fusion(torch.cat([edges[0], *(resize_like(x, edges[0]) for x in edges[1:])], dim=1))
        fused, mask = self.decoder([torch.cat(pair, dim=1) for pair in zip(features, edges)])
        # Mean and maximum both combine exactly across the tiles of a large photo.
        score = self.score(torch.cat([fused.mean(dim=(2, 3)), fused.amax(dim=(2, 3))], dim=1))
        return Output(score[:, 0], resize_like(mask, image), edge, list(sides))


def dice_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Pooled over the batch, so that an authentic image's empty mask still gives a gradient."""
    p = torch.sigmoid(widened(logits))
    return 1 - (2 * (p * target).sum() + 1) / (p.sum() + target.sum() + 1)


def edge_target(mask: Tensor) -> Tensor:
    """The band of pixels within three of the forged region's boundary."""
    return F.max_pool2d(mask, 7, 1, 3) * F.max_pool2d(1 - mask, 7, 1, 3)


def loss(output: Output, mask: Tensor) -> Tensor:
    """Equations 3 to 5 with gamma 0.1 and both lambdas 1."""
    band = edge_target(mask)

    def edge_dice(logits: Tensor) -> Tensor:
        return dice_loss(logits, F.max_pool2d(band, band.shape[2] // logits.shape[2]))

    localization = dice_loss(output.mask, mask) + 0.1 * F.binary_cross_entropy_with_logits(widened(output.mask), mask)
    classification = F.binary_cross_entropy_with_logits(widened(output.score), mask.amax(dim=(1, 2, 3)))
    edges = sum(map(edge_dice, output.side_edges)) / len(output.side_edges) + edge_dice(output.edge)
    return localization + classification + edges

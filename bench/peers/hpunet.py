"""HPUNet in PyTorch: context features, dense multi-scale interaction, progressive heads.

Images are RGB in [0, 1], with sides that are multiples of 8 times the stem's stride.
Lists over levels run from coarse to fine.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from layers import ConvNormRelu, conv_norm, resize_like, srm_filters, widened
from torch import Tensor, nn

# For each level after the first, every class's parent on the level above. Class 0 is "real".
#   level 1: real, forged
#   level 2: real, full, partial
#   level 3: real, full/gan, full/diffusion, partial/gan, partial/diffusion, partial/manual
#   level 4: real, biggan, fusedream, ddpm, glide, styleclip, inpaint-anything, paint-by-example, copy-move
AITFAKE_PARENTS = ((0, 1, 1), (0, 1, 1, 2, 2, 2), (0, 1, 1, 2, 2, 3, 4, 4, 5))


@dataclass(frozen=True)
class Config:
    width: int  # of the finest branch; each coarser one doubles it
    blocks: int  # residual blocks per branch in each of the three interaction stages
    stem_stride: int
    parents: tuple[tuple[int, ...], ...] = AITFAKE_PARENTS
    dice: float = 0  # the weight of a Dice loss, which the paper does not have
    # The rows of the paper's ablation tables that change the network. Those that drop a loss term need no twin.
    rgb: bool = True
    noise: bool = True
    frequency: bool = True
    dual_attention: bool = True
    threshold_cbam: bool = True
    branches: int = 4  # only this many of the finest levels predict


PRESETS = {"small": Config(16, 1, 2), "paper": Config(16, 2, 1), "wide": Config(32, 2, 1)}


class Output(NamedTuple):
    """Logits for each level that predicts."""

    classes: list[Tensor]
    masks: list[Tensor]


class ExternalAttention(nn.Module):
    """Attention to a learned memory: softmax over pixels, then L1 normalization over slots."""

    def __init__(self, width: int, slots: int = 64) -> None:
        super().__init__()
        self.keys = nn.Linear(width, slots, bias=False)
        self.values = nn.Linear(slots, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        attention = self.keys(x.flatten(2).transpose(1, 2)).softmax(dim=1)
        attention = attention / (attention.sum(dim=2, keepdim=True) + 1e-12)
        return x + self.values(attention).transpose(1, 2).reshape(x.shape)


class DualAttention(nn.Module):
    """External attention over positions, weighted by thresholded channel similarity (equation 1)."""

    threshold: Tensor

    def __init__(self, width: int, alpha: float = 0.1, beta: float = 0.1) -> None:
        super().__init__()
        self.external = ExternalAttention(width)
        self.alpha, self.beta = alpha, beta
        self.register_buffer("threshold", torch.tensor(0.5))

    def feed_back(self, detection_accuracy: float, localization_f1: float) -> None:
        """Called after each validation: the better the model does, the fewer channels are adjusted."""
        self.threshold.fill_(min(max((detection_accuracy + localization_f1) / 2, 0.5), 0.95))

    def forward(self, x: Tensor) -> Tensor:
        unit = F.normalize(x.flatten(2), dim=2)
        others = (unit @ unit.transpose(1, 2)) * (1 - torch.eye(x.shape[1], device=x.device))
        similarity = others.sum(dim=2) / (x.shape[1] - 1)
        weight = torch.sigmoid(F.layer_norm(similarity, similarity.shape[1:]))
        gain = 1 + self.alpha * (weight > self.threshold) - self.beta * (weight < 1 - self.threshold)
        return self.external(x) * (weight * gain).to(x.dtype)[:, :, None, None]


class ContextFeatures(nn.Module):
    srm: Tensor
    laplacian: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        self.rgb, self.noise, self.frequency = (
            conv_norm(inputs, width, 3, config.stem_stride) if wanted else None
            for inputs, wanted in ((3, config.rgb), (9, config.noise), (9, config.frequency))
        )
        self.mix = ConvNormRelu((config.rgb + config.noise) * width, width, 1)
        self.attention = DualAttention(width) if config.dual_attention else nn.Identity()
        self.join = ConvNormRelu((1 + config.frequency) * width, width, 1)
        self.register_buffer("srm", srm_filters(), persistent=False)
        laplacian = torch.tensor([[0.0, 1, 0], [1, -4, 1], [0, 1, 0]]).repeat(3, 1, 1, 1)
        self.register_buffer("laplacian", laplacian, persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        def filtered(kernel: Tensor, dilation: int) -> Tensor:
            margin = kernel.shape[2] // 2 * dilation
            return F.conv2d(F.pad(255 * image, (margin,) * 4, mode="replicate"), kernel, dilation=dilation, groups=3)

        with torch.autocast(image.device.type, enabled=False):  # bf16 would round away one-level differences
            noise = filtered(self.srm, 1).clamp(-3, 3)
            bands = torch.cat([filtered(self.laplacian, dilation) for dilation in (1, 2, 4)], dim=1) / 32
        spatial = [F.relu(branch(x)) for branch, x in ((self.rgb, 2 * image - 1), (self.noise, noise)) if branch]
        frequency = [F.relu(self.frequency(bands))] if self.frequency else []
        return self.join(torch.cat([self.attention(self.mix(torch.cat(spatial, dim=1))), *frequency], dim=1))


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = conv_norm(width, width, 3), conv_norm(width, width, 3)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(F.relu(self.first(x))))


class Interaction(nn.Module):
    """Refines every branch, then adds every other branch to it at its own resolution."""

    def __init__(self, widths: list[int], blocks: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(nn.Sequential(*(ResidualBlock(n) for _ in range(blocks))) for n in widths)
        self.links = nn.ModuleList(
            nn.ModuleList(nn.Identity() if source == target else conv_norm(source, target, 1) for source in widths)
            for target in widths
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        maps = [branch(x) for branch, x in zip(self.branches, maps)]

        def carried(source: int, target: int) -> Tensor:
            link = self.links[target][source]
            if source < target:
                return resize_like(link(maps[source]), maps[target])
            return link(F.avg_pool2d(maps[source], 2 ** (source - target)) if source > target else maps[source])

        return [F.relu(sum(carried(source, target) for source in range(4))) for target in range(4)]


class ThresholdCbam(nn.Module):
    """t-CBAM: soft thresholding by channel, then by position. Each threshold is mean |x| times an attention weight."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = max(width // 4, 1)
        self.channel = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        size = x.abs()
        mean = size.mean(dim=(2, 3))
        weight = torch.sigmoid(self.channel(mean) + self.channel(size.amax(dim=(2, 3))))
        size = F.relu(size - (mean * weight)[:, :, None, None])
        mean = size.mean(dim=1, keepdim=True)
        weight = torch.sigmoid(self.spatial(torch.cat([mean, size.amax(dim=1, keepdim=True)], dim=1)))
        return x.sign() * F.relu(size - mean * weight)


class Level(nn.Module):
    def __init__(self, width: int, coarser: int, classes: int, threshold_cbam: bool) -> None:
        super().__init__()
        self.skip = ThresholdCbam(width) if threshold_cbam else nn.Identity()
        self.decode = ConvNormRelu(width + coarser, width, 3)
        if classes > 0:
            self.detect = nn.Linear(2 * width, classes)
            self.locate = nn.Sequential(ConvNormRelu(width, width, 3), nn.Conv2d(width, 1, 1))


class HpuNet(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        widths = [config.width << shift for shift in (3, 2, 1, 0)]
        for index, parents in enumerate(config.parents, 1):  # on the device, since a CUDA graph cannot hold an upload
            self.register_buffer(f"parents{index}", torch.tensor(parents), persistent=False)
        self.context = ContextFeatures(config)
        self.halvings = nn.ModuleList(conv_norm(n // 2, n, 3, 2) for n in reversed(widths[:-1]))
        self.stages = nn.Sequential(*(Interaction(widths, config.blocks) for _ in range(3)))
        self.first_level = 4 - config.branches
        classes = [0] * self.first_level + [2, *map(len, config.parents)][self.first_level :]
        self.levels = nn.ModuleList(map(Level, widths, (0, *widths), classes, [config.threshold_cbam] * 4))

    def forward(self, image: Tensor) -> Output:
        maps = [self.context(image)]
        for halve in self.halvings:
            maps.insert(0, F.relu(halve(maps[0])))
        output, x = Output([], []), None
        for index, (level, features) in enumerate(zip(self.levels, self.stages(maps))):
            skip = level.skip(features)
            x = level.decode(skip if x is None else torch.cat([skip, resize_like(x, skip)], dim=1))
            if index < self.first_level:
                continue
            classes, gated = level.detect(torch.cat([x.mean(dim=(2, 3)), x.amax(dim=(2, 3))], dim=1)), x
            if index > self.first_level:
                parents = getattr(self, f"parents{index}")
                classes = classes * (1 + output.classes[-1].softmax(dim=1)[:, parents])  # equation 2
                gated = x * torch.sigmoid(resize_like(output.masks[-1], x))  # equation 3
            output.classes.append(classes)
            output.masks.append(level.locate(gated))
        return output


@cache
def sobel_filters(device: torch.device, dtype: torch.dtype) -> Tensor:
    """Made once, since a CUDA graph cannot hold an upload."""
    along_x = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]], device=device, dtype=dtype)
    return torch.stack([along_x, along_x.T])[:, None]


def sobel_loss(predicted: Tensor, mask: Tensor) -> Tensor:
    """Equation 7 with absolute differences; the signed mean as printed cancels to nothing."""
    return 2 * F.conv2d(mask - predicted, sobel_filters(mask.device, mask.dtype)).abs().mean()


def loss(output: Output, mask: Tensor, labels: Tensor, dice: float = 0) -> Tensor:
    """Equation 8. `labels` holds one class per image and level, and -1 where that level is unknown."""
    predicted = torch.sigmoid(resize_like(widened(output.masks[-1]), mask))
    total = sobel_loss(predicted, mask)
    if dice > 0:
        total = total + dice * (1 - (2 * (predicted * mask).sum() + 1) / (predicted.sum() + mask.sum() + 1))
    for classes, logits, label in zip(output.classes, output.masks, labels.T[-len(output.classes) :]):
        total = total + F.cross_entropy(widened(classes), label, ignore_index=-1, reduction="sum") / len(label)
        target = F.avg_pool2d(mask, mask.shape[2] // logits.shape[2])
        total = total + F.binary_cross_entropy_with_logits(widened(logits), target)
    return total

"""The PyTorch twins of include/forgery/nn/traces.hpp: two inputs that neither paper has."""

import math

import torch
import torch.nn.functional as F
from layers import ConvNormRelu, srm_filters
from torch import Tensor, nn

RARITY_RANGE = 62
RARITY_PRIOR = 2


def patches(x: Tensor, size: int) -> Tensor:
    """Each size-by-size block as one pixel, with its values ordered by row, column and channel."""
    blocks = x.unflatten(3, (-1, size)).unflatten(2, (-1, size))
    return blocks.permute(0, 3, 5, 1, 2, 4).flatten(1, 3)


def rarity(x: Tensor) -> Tensor:
    """How much rarer each magnitude is, within its image and channel, than the commonest larger one."""
    magnitude = x.detach().abs().clamp(max=RARITY_RANGE).flatten(2)
    bins, beyond = magnitude.long(), magnitude.frac()
    counts = magnitude.new_zeros(*x.shape[:2], RARITY_RANGE + 2)
    counts = counts.scatter_add(2, bins, 1 - beyond).scatter_add(2, bins + 1, beyond)
    counts[:, :, RARITY_RANGE] = 0
    peaks = counts.flip(2).cummax(2).values.flip(2)

    def height(histogram: Tensor) -> Tensor:
        return histogram.gather(2, bins).lerp(histogram.gather(2, bins + 1), beyond) + RARITY_PRIOR

    return torch.log(height(peaks) / height(counts)).view(x.shape)


class Hint(ConvNormRelu):
    """A branch's last layer: no ReLU, and faint at first."""

    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__(inputs, outputs, size)
        self.conv = nn.Conv2d(inputs, outputs, size, stride=size, bias=False)
        nn.init.constant_(self.batch_norm.weight, 0.1)

    def forward(self, x: Tensor) -> Tensor:
        return self.batch_norm(self.conv(x))


class NoiseBranch(nn.Module):
    srm: Tensor

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.first = ConvNormRelu(36, width, 1)
        self.middle = ConvNormRelu(width, width, 3)
        self.last = Hint(width, outputs, 2)
        self.register_buffer("srm", srm_filters(), persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        with torch.autocast(image.device.type, enabled=False):
            residuals = F.conv2d(F.pad(255 * image, (2, 2, 2, 2), mode="replicate"), self.srm, groups=3).clamp(-6, 6)
        by_filter = [patches(residuals[:, index::3], 2) for index in range(3)]
        return self.last(self.middle(self.first(torch.cat(by_filter, dim=1))))


class BlockSpectrumBranch(nn.Module):
    transform: Tensor
    centring: Tensor

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.first = ConvNormRelu(128, width, 1)
        self.last = Hint(width, outputs, 1)
        basis = torch.cos(torch.outer(torch.arange(8.0), torch.arange(8.0) + 0.5) * math.pi / 8) / 2
        basis[0] = math.sqrt(1 / 8)
        luma = 255 * torch.tensor([0.299, 0.587, 0.114])
        transform = torch.einsum("vy,ux,c->vucyx", basis, basis, luma).flatten(0, 1)
        self.register_buffer("transform", transform, persistent=False)
        self.register_buffer("centring", -1024 * torch.eye(64)[0], persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        with torch.autocast(image.device.type, enabled=False):
            spectrum = F.conv2d(image, self.transform, self.centring, stride=8)
            cues = torch.cat([torch.log1p(spectrum.abs()), rarity(spectrum)], dim=1)
        return self.last(self.first(cues))

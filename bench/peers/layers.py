"""Pieces that both PyTorch networks use."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def resize_like(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, size=like.shape[2:], mode="bilinear", align_corners=False)


def widened(x: Tensor) -> Tensor:
    """Losses are taken in float32 or better."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


class ConvNormRelu(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        self.batch_norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.batch_norm(self.conv(x)))


def conv_norm(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


def srm_filters() -> Tensor:
    """Three high-pass filters of the spatial rich model, each applied to every colour channel."""
    square3 = F.pad(torch.tensor([[-1.0, 2, -1], [2, -4, 2], [-1, 2, -1]]) / 4, (1, 1, 1, 1))
    rows = [[-1.0, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2], [2, -6, 8, -6, 2], [-1, 2, -2, 2, -1]]
    second_order = F.pad(torch.tensor([[1.0, -2, 1]]) / 2, (1, 1, 2, 2))
    return torch.stack([square3, torch.tensor(rows) / 12, second_order])[:, None].repeat(3, 1, 1, 1)

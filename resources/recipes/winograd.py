"""Residual blocks by Winograd's convolution, which takes a fifth of the products. It makes training on a CPU quicker.

Pictures are laid out as rows x columns x batch x channels, so that each step is one product of matrices.
"""

import functools

import torch
from torch import Tensor, nn

TILE = 6
POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
"""Where the polynomials are evaluated, besides infinity."""


class Blocks(nn.Sequential):
    """Plain `Residual` blocks, on squares whose side is a multiple of `TILE`."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or x.is_cuda:
            return super().forward(x)
        x = x.permute(2, 3, 0, 1).contiguous()
        for block in self:
            first, _, second = block.body
            x = torch.relu_(x + _normalised(second, torch.relu_(_normalised(first, x))))
        return x.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def _normalised(pair: nn.Sequential, x: Tensor) -> Tensor:
    convolution, norm = pair
    y = _convolved(x, convolution.weight)
    return norm(y.flatten(0, 2)[..., None, None]).view(y.shape)


def _convolved(x: Tensor, kernels: Tensor) -> Tensor:
    side, _, batch, width = x.shape
    into, for_kernels, back = _transforms(side)
    tiles, points = side // TILE, len(POINTS) + 1
    weights = (for_kernels @ kernels.permute(2, 3, 1, 0).reshape(9, -1)).view(points, 1, points, width, width)
    products = _on_both_axes(into, x).view(points, tiles, points, tiles * batch, width) @ weights
    return _on_both_axes(back, products).view(x.shape)


def _on_both_axes(transform: Tensor, x: Tensor) -> Tensor:
    rows, columns = transform.shape
    return transform.expand(rows, -1, -1).bmm((transform @ x.view(columns, -1)).view(rows, columns, -1))


@functools.cache
def _transforms(side: int) -> tuple[Tensor, Tensor, Tensor]:
    """Toom and Cook's matrices for the input, with its padding and tiling, for the kernels and for the output."""

    def powers(count: int) -> Tensor:
        finite = torch.tensor(POINTS, dtype=torch.float64)[:, None] ** torch.arange(count)
        return torch.cat([finite, torch.eye(count)[-1:]])

    tiled = torch.eye(side + 2, dtype=torch.float64)[1:-1].unfold(1, TILE + 2, TILE)
    into = (tiled @ powers(TILE + 2).inverse()).permute(2, 1, 0).flatten(0, 1)
    back = torch.einsum("ps,tu->tspu", powers(TILE), torch.eye(side // TILE).double()).reshape(side, -1)
    return into.float().contiguous(), torch.kron(powers(3), powers(3)).float(), back.float()

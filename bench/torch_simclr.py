"""SimCLR's training in PyTorch, on grey images of 28 × 28."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch_networks import build_mlp, build_resnet18

TEMPERATURE = 0.1
MIN_CROP_AREA = 0.6


def sample_uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count).uniform_(low, high)


def augment(images: Tensor) -> Tensor:
    """Applies an independent random flip, crop and blur to each of the images [n, 1, 28, 28].

    Each operation is one batched call, which is faster than torchvision's per-image transforms.
    """
    n = len(images)
    area = sample_uniform(n, MIN_CROP_AREA, 1)
    aspect = sample_uniform(n, -math.log(4 / 3), math.log(4 / 3)).exp()
    sides = torch.stack([area * aspect, area / aspect], 1).sqrt().clamp(max=1)
    centres = (1 - sides) * sample_uniform(2 * n, -1, 1).view(n, 2)
    sides[:, 0] *= sample_uniform(n, -1, 1).sign()
    grid = nn.functional.affine_grid(torch.cat([sides.diag_embed(), centres.unsqueeze(2)], 2), list(images.shape), align_corners=False)
    cropped = nn.functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    blur_kernel = (torch.tensor([-0.5, 0, -0.5]) / sample_uniform(n, 0.1, 2).square().unsqueeze(1)).softmax(1)
    padded = nn.functional.pad(cropped.transpose(0, 1), [1] * 4, mode="reflect")
    return nn.functional.conv2d(padded, blur_kernel.view(n, 1, 3, 1) * blur_kernel.view(n, 1, 1, 3), groups=n).transpose(0, 1)


class SimCLR:
    def __init__(self, rows: np.ndarray, batch: int) -> None:
        self.images = torch.as_tensor(rows).view(-1, 1, 28, 28)
        self.batch = batch
        self.network = nn.Sequential(build_resnet18(), build_mlp([512, 512, 128]))
        self.adam = torch.optim.Adam(self.network.parameters(), lr=1e-3, fused=True)

    def step(self) -> None:
        indices = torch.randperm(len(self.images))[: self.batch].repeat(2)
        normalized = nn.functional.normalize(self.network(augment(self.images[indices]).flatten(1)))
        similarity = (normalized @ normalized.T / TEMPERATURE).fill_diagonal_(-torch.inf)
        self.adam.zero_grad()
        nn.functional.cross_entropy(similarity, torch.arange(2 * self.batch).roll(self.batch)).backward()
        self.adam.step()

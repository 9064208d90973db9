"""Trains an autoencoder in PyTorch, in a stock and a tuned variant.

H is the metric of the data space, J is the decoder's Jacobian, and G = JᵀHJ is the metric that they induce on the latent space.
The distortion measure is F = E[tr G²] / E[tr G]². Hutchinson's estimator uses the product Gv with a Gaussian vector v.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.functional import jvp, vjp
from torch_networks import Autoencoder, build_resnet18
from workload import LEARNING_RATE, MIX_RANGE, Workload


class StockTrainer:
    """Uses torch.autograd.functional and one Hutchinson probe, as the paper does. arrays holds the rows and the metric's constants."""

    fused: bool | None = None

    def __init__(self, workload: Workload, arrays: Mapping[str, np.ndarray | Tensor], alpha: float | None = None) -> None:
        self.workload = workload
        self.alpha = workload.alpha if alpha is None else alpha
        self.arrays = {name: torch.as_tensor(array) for name, array in arrays.items()}
        self.network = Autoencoder(workload, arrays["rows"].shape[1])
        self.adam = torch.optim.Adam(self.network.parameters(), lr=LEARNING_RATE, fused=self.fused)
        self.features = build_resnet18().eval().requires_grad_(False) if workload.metric == "simclr" else nn.Identity()
        self.batches: list[Tensor] = []

    def step(self) -> None:
        rows = self.arrays["rows"]
        self.batches = self.batches or list(torch.randperm(len(rows)).split(self.workload.batch))
        self.adam.zero_grad()
        self.compute_loss(rows[self.batches.pop()]).backward()
        self.adam.step()

    def compute_loss(self, x: Tensor) -> Tensor:
        z: Tensor = self.network.encoder(x)
        if self.workload.model == "irvae":
            mean, log_variance = z.chunk(2, 1)
            z = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        loss = nn.functional.mse_loss(self.network.decoder(z), x)
        if self.workload.model == "irvae":
            log_scale = self.network.log_scale[0]
            divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2
            loss = x.shape[1] * (loss / 2 * (-2 * log_scale).exp() + log_scale + math.log(2 * math.pi) / 2) + divergence
        if not self.alpha:
            return loss
        mix = torch.empty(len(z), 1).uniform_(*MIX_RANGE)
        return loss + self.alpha * self.compute_distortion(torch.lerp(z.roll(1, 0), z, mix))

    def apply_metric_scale(self, x: Tensor, values: Tensor) -> Tensor:
        """Multiplies values [..., n, k] by the scale of H at x [n, d], for the metrics that have one."""
        if self.workload.metric == "height":
            return values * ((1 + x[:, 2:3].square()) / 20)
        if self.workload.metric == "invden":
            constants = self.arrays
            log_density = (
                x @ constants["linear"] + x.square().sum(1, keepdim=True) * constants["quadratic"] + constants["constant"]
            ).logsumexp(1, keepdim=True)
            return values * torch.sigmoid((constants["median"] - log_density) / constants["deviation"])
        return values

    def project(self, x: Tensor) -> Tensor:
        return x @ self.arrays["projection"] if self.workload.metric == "mahalanobis" else x

    def compute_distortion(self, z: Tensor) -> Tensor:
        """Returns the distortion measure F at the embeddings z [n, m]."""

        def compute_features(z: Tensor) -> Tensor:
            return self.project(self.features(self.network.decoder(z)))

        x, tangents = jvp(compute_features, z, torch.randn_like(z), create_graph=True)
        weighted_tangents = self.apply_metric_scale(x, tangents)
        _, gram_products = vjp(compute_features, z, weighted_tangents, create_graph=True)
        return compute_distortion_ratio(gram_products, (tangents * weighted_tangents).sum())


def compute_distortion_ratio(columns: Tensor, trace: Tensor) -> Tensor:
    """Returns F from each embedding's G or Gv [n, ...] and the sum of the traces of G."""
    return len(columns) * columns.square().sum() / trace.square()


class TunedTrainer(StockTrainer):
    """For MLPs only: explicit Jacobian-vector products, the exact G where isosweep computes it, and fused Adam."""

    fused = True

    def linearise(self, z: Tensor) -> tuple[Tensor, list[tuple[bool, Tensor]]]:
        """Returns the decoder's output and its Jacobian's factors: (True, weight [out, in]) or (False, derivatives [n, width])."""
        x = z
        factors = list[tuple[bool, Tensor]]()
        for layer in self.network.decoder:
            layer_input = x
            x = layer(x)
            if isinstance(layer, nn.Linear):
                factors.append((True, layer.weight))
            elif isinstance(layer, nn.ReLU):
                factors.append((False, x.detach().sign()))
            elif isinstance(layer, nn.SiLU):
                gate = layer_input.sigmoid()
                factors.append((False, torch.addcmul(gate, x, 1 - gate)))
            else:
                factors.append((False, x * (1 - x)))
        return x, factors

    def compute_distortion(self, z: Tensor) -> Tensor:
        x, factors = self.linearise(z)
        tangents = torch.eye(z.shape[1]).unsqueeze(1) if self.workload.is_exact else torch.randn_like(z)
        for is_weight, factor in factors:
            tangents = nn.functional.linear(tangents, factor) if is_weight else tangents * factor
        tangents = self.project(tangents)
        if self.workload.is_exact:
            columns = tangents.transpose(0, 1)
            gram = self.apply_metric_scale(x, (columns @ columns.mT).flatten(1))
            diagonals = gram[:, :: z.shape[1] + 1]  # Each row of gram is one flattened m × m matrix.
            return compute_distortion_ratio(gram, diagonals.sum())
        cotangents = self.apply_metric_scale(x, tangents)
        trace = (tangents * cotangents).sum()
        if self.workload.metric == "mahalanobis":
            cotangents = cotangents @ self.arrays["projection"].T
        for is_weight, factor in reversed(factors):
            cotangents = cotangents @ factor if is_weight else cotangents * factor
        return compute_distortion_ratio(cotangents, trace)

"""isosweep's networks as PyTorch modules."""

from itertools import pairwise

import torch
from torch import nn
from workload import INITIAL_LOG_SCALE, Workload

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU}


def build_mlp(sizes: list[int], activation: str = "relu") -> nn.Sequential:
    network = nn.Sequential()
    for inputs, outputs in pairwise(sizes):
        if len(network):
            network.append(ACTIVATIONS[activation]())
        network.append(nn.Linear(inputs, outputs))
    return network


class ToMaps(nn.Module):
    """Views rows in height, width, channel order as square feature maps in the channels_last layout, without a copy."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return rows.view(len(rows), self.side, self.side, -1).permute(0, 3, 1, 2)


class ToRows(nn.Module):
    """The inverse of ToMaps."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


def to_channels_last(network: nn.Sequential) -> nn.Sequential:
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def build_conv_networks(workload: Workload, side: int, channels: int) -> tuple[nn.Sequential, nn.Sequential]:
    activation = ACTIVATIONS[workload.activation]
    last_side = side >> len(workload.widths)
    flat_width = last_side**2 * workload.widths[-1]
    encoder_layers: list[nn.Module] = []
    decoder_layers: list[nn.Module] = []
    for outer, inner in pairwise([channels, *workload.widths]):
        encoder_layers += [nn.Conv2d(outer, inner, 4, stride=2, padding=1), activation()]
        decoder_layers = [activation(), nn.ConvTranspose2d(inner, outer, 4, stride=2, padding=1), *decoder_layers]
    encoder = nn.Sequential(ToMaps(side), *encoder_layers, ToRows(), nn.Linear(flat_width, workload.encoder_output_width))
    decoder = nn.Sequential(nn.Linear(workload.latent, flat_width), ToMaps(last_side), *decoder_layers, ToRows())
    return to_channels_last(encoder), to_channels_last(decoder)


class Autoencoder(nn.Module):
    def __init__(self, workload: Workload, width: int) -> None:
        super().__init__()
        if workload.kind == "conv":
            self.encoder, self.decoder = build_conv_networks(workload, 32, 3)
        else:
            self.encoder = build_mlp([width, *workload.widths, workload.encoder_output_width], workload.activation)
            self.decoder = build_mlp([workload.latent, *workload.widths[::-1], width], workload.activation)
        if workload.is_bounded:
            self.decoder.append(nn.Sigmoid())
        if workload.model == "irvae":
            self.log_scale = nn.Parameter(torch.tensor([INITIAL_LOG_SCALE]))


def build_resnet18() -> nn.Sequential:
    """Returns a network from rows of grey pixels to 512 features. channels_last is no faster on feature maps this small."""
    import torchvision  # Imported here, because the sweep's processes are timed from their start and do not need it.

    network = torchvision.models.resnet18()
    network.conv1 = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
    network.fc = nn.Identity()
    return nn.Sequential(nn.Unflatten(1, (1, 28, 28)), network)

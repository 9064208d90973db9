"""Rebuilds an exported model or chain as a PyTorch module."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from isosweep._errors import InputError
from isosweep._torch_layers import ConvertPixels, ScaleRows, UnscaleRows, parse_safetensors
from isosweep._torch_networks import build_autoencoder, build_feature_network, build_linear_maps, get_image_shape
from isosweep._torch_preprocessing import PreprocessRows, UndoPreprocessing

# The values of isosweep_export in model.json.
PLAIN_FORMAT, CHAIN_FORMAT, COMMAND_FORMAT, PREPROCESSING_FORMAT = 1, 2, 3, 4
# The files of a model's input method have this prefix, those of that method's input have it twice, and so on.
INPUT_PREFIX = "input."


class TorchModel(nn.Module):
    """encoder maps rows in the units of the training data to embeddings. decoder maps them back, or is None if the model has none."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module | None) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder = decoder

    def forward(self, rows: Tensor) -> Tensor:
        embeddings: Tensor = self.encoder(rows)
        return embeddings


def load_torch_model(directory: Path) -> TorchModel:
    # Building a layer draws its initial weights, which must not advance the caller's random number generator.
    with torch.random.fork_rng(devices=[]):
        return _load_chain(directory, "").eval()


def _load_chain(directory: Path, prefix: str) -> TorchModel:
    """Returns the chain from the dataset's rows to the embeddings of the model whose files start with prefix."""
    description = json.loads((directory / f"{prefix}model.json").read_bytes())
    export_format = description["isosweep_export"]
    weights_path = directory / f"{prefix}model.safetensors"
    subject = f"{'its input ' if prefix else ''}{description['model']}"
    if export_format == COMMAND_FORMAT:
        raise InputError("the model or its input is a command, so it has no PyTorch module; its own outputs are under Model.directory")
    if export_format not in (PLAIN_FORMAT, CHAIN_FORMAT, PREPROCESSING_FORMAT):
        raise InputError(f"the export has format {export_format}, and this package reads up to {PREPROCESSING_FORMAT}; upgrade it")
    architecture, state = parse_safetensors(weights_path.read_bytes())
    encoder, decoder = _build_networks(subject, description["model"], architecture, state)
    if export_format != CHAIN_FORMAT:
        if description["input"].get("extra_columns"):
            raise InputError(f"{subject} has no PyTorch module, because normalize_total sums columns that it does not take; use transform")
        image_shape = get_image_shape(description["input"].get("image"))
        conversion = ConvertPixels() if image_shape else PreprocessRows(state)
        scaling = ScaleRows(state, description["width"])
        unscaling = nn.Sequential(UnscaleRows(state, image_shape or (description["width"],)), UndoPreprocessing(state))
        return TorchModel(nn.Sequential(conversion, scaling, encoder), None if decoder is None else nn.Sequential(decoder, unscaling))
    input_model = _load_chain(directory, prefix + INPUT_PREFIX)
    chain_decoder = None if decoder is None or input_model.decoder is None else nn.Sequential(decoder, input_model.decoder)
    return TorchModel(nn.Sequential(input_model.encoder, encoder), chain_decoder)


def _build_networks(
    subject: str, model_name: str, architecture: Mapping[str, Any], state: Mapping[str, Tensor]
) -> tuple[nn.Module, nn.Module | None]:
    """Returns the encoder and the decoder between scaled rows and embeddings."""
    if "encoder.0.weight" in state or "encoder.1.weight" in state:
        return build_autoencoder(architecture, state)
    if "projection" in state and "reconstruction" in state:
        return build_linear_maps(state)
    if "network" in state:
        return build_feature_network(model_name, architecture, state), None
    if model_name == "raw":
        return nn.Identity(), nn.Identity()
    raise InputError(f"{subject} has no PyTorch module, because it embeds a row by searching its training rows; use transform")

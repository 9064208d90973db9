"""Builds the PyTorch equivalent of each network in ml/. Every network takes flat, scaled rows."""

import math
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from isosweep._torch_layers import Centre, FlattenToPixel, PrepareImageNetInput, ScaleRows, SelectMean, UnscaleRows, parse_safetensors
from isosweep._torch_preprocessing import ConvertTargetSum

State = Mapping[str, Tensor]

ACTIVATIONS: dict[str, type[nn.Module]] = {"relu": nn.ReLU, "silu": nn.SiLU, "elu": nn.ELU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}
# The ImageNet networks whose names differ in torchvision.
TORCHVISION_NAMES = {"convnext": "convnext_base", "mnasnet": "mnasnet0_5"}
# The kernel sizes of the strided convolutions of SimCLR's small backbone, and the largest side of its last feature map.
SMALL_BACKBONE_KERNEL_SIZES = 4, 4, 3
SMALL_BACKBONE_MAX_SIDE = 8


def get_image_shape(description: Mapping[str, Any] | None) -> tuple[int, ...]:
    """Returns the channels, height and width in description, or () if it does not describe an image."""
    if not description or not description.get("channels"):
        return ()
    return description["channels"], description["height"], description["width"]


def _load_weights[M: nn.Module](module: M, state: State, prefix: str = "") -> M:
    """Loads each of the module's tensors from state, which may hold others too."""
    module_state = module.state_dict()  # It carries the layers' versions, without which MNASNet does not load.
    module_state.update({name: state[prefix + name] for name in module_state if not name.endswith("num_batches_tracked")})
    module.load_state_dict(module_state)
    return module


def _build_mlp(sizes: Sequence[int], activation: type[nn.Module]) -> list[nn.Module]:
    """Returns linear layers with an activation between each two."""
    return [layer for size_pair in pairwise(sizes) for layer in (nn.Linear(*size_pair), activation())][:-1]


def build_autoencoder(architecture: Mapping[str, Any], state: State) -> tuple[nn.Module, nn.Module]:
    activation = ACTIVATIONS[architecture["activation"]]
    widths, latent = architecture["widths"] or [], architecture["latent"]
    is_variational = architecture.get("variational", False)
    encoder_width = 2 * latent if is_variational else latent
    shape = get_image_shape(architecture.get("image"))
    if shape:
        encoder: list[nn.Module] = [nn.Unflatten(1, shape)]
        decoder: list[nn.Module] = [nn.Flatten()]
        for channel_count in widths:
            encoder += [nn.Conv2d(shape[0], channel_count, 4, 2, 1), activation()]
            odd_sides = shape[1] % 2, shape[2] % 2
            decoder[:0] = [activation(), nn.ConvTranspose2d(channel_count, shape[0], 4, 2, 1, output_padding=odd_sides)]
            shape = channel_count, shape[1] // 2, shape[2] // 2
        encoder += [nn.Flatten(), nn.Linear(math.prod(shape), encoder_width)]
        decoder[:0] = [nn.Linear(latent, math.prod(shape)), nn.Unflatten(1, shape)]
    else:
        encoder = _build_mlp([architecture["input"], *widths, encoder_width], activation)
        decoder = _build_mlp([latent, *reversed(widths), architecture["input"]], activation)
    if is_variational:
        encoder.append(SelectMean())
    if architecture["output"]:
        decoder.append(ACTIVATIONS[architecture["output"]]())
    return _load_weights(nn.Sequential(*encoder), state, "encoder."), _load_weights(nn.Sequential(*decoder), state, "decoder.")


def build_linear_maps(state: State) -> tuple[nn.Module, nn.Module]:
    latent, width = state["projection"].shape
    projection = _load_weights(nn.Linear(width, latent, bias=False), {"weight": state["projection"]})
    reconstruction = _load_weights(nn.Linear(latent, width), {"weight": state["reconstruction"], "bias": state["mean"]})
    return nn.Sequential(Centre(state["mean"]), projection), reconstruction


def build_feature_network(model_name: str, description: Mapping[str, Any], state: State) -> nn.Module:
    """Returns the network of a feature model, whose tensor "network" holds the network's own safetensors file."""
    network_description, network_state = parse_safetensors(state["network"].numpy().tobytes())
    if model_name not in ("simclr", "classifier", "encoder"):
        network = _build_torchvision_features(TORCHVISION_NAMES.get(model_name, model_name))
        image_shape = get_image_shape(description["image"])
        return nn.Sequential(nn.Unflatten(1, image_shape), PrepareImageNetInput(description["size"]), _load_weights(network, network_state))
    network = _build_trained_features(network_description, network_state)
    if model_name != "encoder":
        return network
    # The network comes from another study, so the rows are converted from this study's scaling to that study's.
    width = description["width"]
    other_scaling = {name: tensor for name, tensor in network_state.items() if name in ("input.centre", "input.scale")}
    return nn.Sequential(UnscaleRows(state, (width,)), ConvertTargetSum(state, network_state), ScaleRows(other_scaling, width), network)


def _build_trained_features(description: Mapping[str, Any], state: State) -> nn.Module:
    """Returns the encoder of an autoencoder, a SimCLR backbone, or a classifier up to its last hidden layer."""
    if "activation" in description:
        return build_autoencoder(description, state)[0]
    image_shape = get_image_shape(description)
    if not image_shape:
        is_classifier = "channels" not in description
        sizes = description["sizes"][:-1] if is_classifier else description["sizes"]
        return _load_weights(nn.Sequential(*_build_mlp(sizes, nn.SiLU), nn.SiLU()), state)
    if description.get("backbone") == "small":
        backbone = _build_small_backbone(image_shape, state)
    else:
        backbone = _build_torchvision_features("resnet18")
        backbone.conv1 = nn.Conv2d(image_shape[0], 64, 7, 2, 3, bias=False)
    return nn.Sequential(nn.Unflatten(1, image_shape), _load_weights(backbone, state))


def _build_small_backbone(image_shape: tuple[int, ...], state: State) -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict()

    def add_block(number: int, kernel_size: int, stride: int, padding: int) -> None:
        output_count, input_count = state[f"conv{number}.weight"].shape[:2]
        layers[f"conv{number}"] = nn.Conv2d(input_count, output_count, kernel_size, stride, padding, bias=False)
        layers[f"bn{number}"] = nn.BatchNorm2d(output_count)
        layers[f"relu{number}"] = nn.ReLU()

    sides = list(image_shape[1:])
    for number, kernel_size in enumerate(SMALL_BACKBONE_KERNEL_SIZES, start=1):
        add_block(number, kernel_size, stride=2, padding=1)
        sides = [(side + 2 - kernel_size) // 2 + 1 for side in sides]
    if math.prod(sides) > SMALL_BACKBONE_MAX_SIDE**2:
        layers["pool"] = nn.AdaptiveAvgPool2d(SMALL_BACKBONE_MAX_SIDE)
    layers["to_pixel"] = FlattenToPixel()
    add_block(4, kernel_size=1, stride=1, padding=0)
    layers["flatten"] = nn.Flatten()
    return nn.Sequential(layers)


def _build_torchvision_features(name: str) -> nn.Module:
    """Returns one of torchvision's classifiers up to its pooled features."""
    import torchvision

    network: nn.Module = torchvision.models.get_model(name)
    setattr(network, "fc" if hasattr(network, "fc") else "classifier", nn.Flatten())
    return network

#!/usr/bin/env python3
"""Writes torchvision's features and Jacobian-vector products (JVPs) for the tests of ml/pretrained.

crosscheck.py calls write_crosscheck, which uses seeded weights and random images. The commands use real weights and images.
"""

import argparse
import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import torch
import torchvision
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

ML_DIRECTORY = Path(__file__).resolve().parent.parent / "ml"
TORCHVISION_NAMES = {
    "vgg16": "vgg16",
    "resnet18": "resnet18",
    "resnet34": "resnet34",
    "resnet50": "resnet50",
    "convnext": "convnext_base",
    "mnasnet": "mnasnet0_5",
}
# (image count, channels, height, width, resize target): the default target, both limits, and a reduction to an odd size.
CASES = {"grey-64": (4, 1, 28, 28, 64), "colour-32": (4, 3, 32, 32, 32), "colour-75": (2, 3, 90, 81, 75), "grey-224": (1, 1, 28, 28, 224)}
TANGENT_COUNT = 2
GREY_LEVEL = 1 / 255


def preprocess(images: Tensor, size: int) -> Tensor:
    resized = nn.functional.interpolate(images.expand(-1, 3, -1, -1), size=(size, size), mode="bilinear", align_corners=False)
    preset = torchvision.models.ResNet18_Weights.IMAGENET1K_V1.transforms()
    mean, deviation = (torch.tensor(values, dtype=images.dtype).view(3, 1, 1) for values in (preset.mean, preset.std))
    return (resized - mean) / deviation


def remove_classifier(model: nn.Module) -> None:
    setattr(model, "fc" if hasattr(model, "fc") else "classifier", nn.Flatten())


@torch.no_grad()
def build_seeded_model(network: str) -> nn.Module:
    """Returns a model without its classifier, with random weights and statistics: a value of 0 or 1 would hide their misuse."""
    torch.manual_seed(0)
    model: nn.Module = torchvision.models.get_model(TORCHVISION_NAMES[network])
    remove_classifier(model)
    for key, weight in model.named_parameters():
        if key.endswith("bias"):
            weight.normal_(0, 0.2)
        elif key.endswith(("layer_scale", "bn3.weight")):
            # These scale the residual branches of ConvNeXt and ResNet-50. Values near 1 would amplify rounding errors in each block.
            weight.uniform_(0.1, 0.5)
        elif weight.dim() == 1:
            weight.uniform_(0.5, 1.5)
        else:
            nn.init.kaiming_normal_(weight)
    # The running statistics become the statistics of one batch, so that activations keep their scale as in a trained network.
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    model(preprocess(torch.rand(16, 3, 32, 32), 64))
    return model.eval()


def load_trained_model(network: str, weights_path: Path) -> nn.Module:
    """Returns a float64 model without its classifier. The file's classifier tensors are ignored, since timm renames VGG's."""
    model: nn.Module = torchvision.models.get_model(TORCHVISION_NAMES[network])
    remove_classifier(model)
    arrays = load_file(weights_path)
    model.load_state_dict({key: torch.from_numpy(arrays[key]) for key in model.state_dict()})
    return model.double().eval()


def read_fashion_images() -> Tensor:
    """Returns the test images of ml/datasets/fashionsample, with values from 0 to 1."""
    idx_header_bytes = 16
    idx_file = gzip.decompress((ML_DIRECTORY / "datasets/fashionsample/t10k-images-idx3-ubyte.gz").read_bytes())
    pixels = np.frombuffer(idx_file, np.uint8, offset=idx_header_bytes)
    return torch.tensor(pixels).view(-1, 1, 28, 28) / 255


def read_cifar_images(batch_path: Path) -> Tensor:
    """Returns the images of a binary CIFAR-10 batch, with values from 0 to 1. Each record is a label byte and then the pixels."""
    records = np.fromfile(batch_path, np.uint8).reshape(-1, 1 + 3 * 32 * 32)
    return torch.tensor(records[:, 1:]).reshape(-1, 3, 32, 32) / 255


@torch.no_grad()
def write_case(path: Path, model: nn.Module, images: Tensor, size: int) -> None:
    """Writes float32 images and random tangents with their features and JVPs, computed in float64 and indexed by image."""
    tangents = torch.randn(TANGENT_COUNT, *images.shape)
    results = [torch.func.jvp(lambda x: model(preprocess(x, size)), (images.double(),), (tangent.double(),)) for tangent in tangents]
    features, products = zip(*results, strict=True)
    tensors = {"images": images, "tangents": tangents.transpose(0, 1), "features": features[0], "products": torch.stack(products, dim=1)}
    arrays = {key: tensor.float().contiguous().numpy() for key, tensor in tensors.items()}
    save_file(arrays, path, {"isosweep": json.dumps({"size": size})})


def write_seeded_cases(directory: Path, network: str) -> None:
    model = build_seeded_model(network)
    save_file({key: tensor.numpy() for key, tensor in model.state_dict().items()}, directory / f"{network}.safetensors")
    model.double()
    for case, (*image_dims, size) in CASES.items():
        write_case(directory / f"{network}.{case}.safetensors", model, torch.rand(image_dims), size)


def write_crosscheck(directory: Path) -> None:
    print(f"torch {torch.__version__}, torchvision {torchvision.__version__}", flush=True)
    for network in TORCHVISION_NAMES:
        write_seeded_cases(directory, network)


def write_trained_cases(directory: Path, network: str, weights_path: Path, cifar_path: Path | None) -> None:
    """Writes the files that write_seeded_cases writes, for the weights at weights_path and real images."""
    torch.manual_seed(0)
    model = load_trained_model(network, weights_path)
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(weights_path, directory / f"{network}.safetensors")
    fashion_images = read_fashion_images()
    cases = [("fashion", fashion_images[:4], 64), ("fashion", fashion_images[4:5], 224)]
    if cifar_path:
        cifar_images = read_cifar_images(cifar_path)
        cases += [("cifar", cifar_images[:4], 32), ("cifar", cifar_images[4:6], 75)]
    for dataset, images, size in cases:
        # A uniform background causes ties in max pooling, where the JVP is not defined. Noise below one grey level breaks the ties.
        noisy_images = images + GREY_LEVEL * torch.rand_like(images)
        write_case(directory / f"{network}.{dataset}-{size}.safetensors", model, noisy_images, size)


@torch.no_grad()
def write_stored_features(weights_path: Path) -> None:
    """Writes ml/pretrained/testdata/reference.json. weights_path is the model.safetensors of timm/resnet18.tv_in1k."""
    image_count = 3
    size = 64
    images = read_fashion_images()[:image_count].double()
    features = load_trained_model("resnet18", weights_path)(preprocess(images, size))
    document = {
        "source": f"scripts/reference_pretrained.py, torchvision {torchvision.__version__}",
        "imageCount": image_count,
        "size": size,
        "features": features.flatten().round(decimals=6).tolist(),
    }
    (ML_DIRECTORY / "pretrained/testdata/reference.json").write_text(json.dumps(document) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    testdata = commands.add_parser("testdata", help="write the ResNet-18 features in ml/pretrained/testdata")
    testdata.add_argument("weights", type=Path, help="the model.safetensors of timm/resnet18.tv_in1k")
    crosscheck = commands.add_parser("crosscheck", help="write the inputs of TestAgainstTorchvision for one network")
    crosscheck.add_argument("network", choices=TORCHVISION_NAMES)
    crosscheck.add_argument("weights", type=Path, help="a safetensors file with torchvision's tensor names")
    crosscheck.add_argument("output_directory", type=Path)
    crosscheck.add_argument("--cifar", type=Path, help="a binary CIFAR-10 batch, which adds colour images")
    arguments = parser.parse_args()
    if arguments.command == "testdata":
        write_stored_features(arguments.weights)
    else:
        write_trained_cases(arguments.output_directory, arguments.network, arguments.weights, arguments.cifar)


if __name__ == "__main__":
    main()

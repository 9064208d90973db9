"""The PyTorch layers that an exported model needs besides those of torch.nn, and the reader of its weights."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

HEADER_LENGTH_BYTES = 8


def parse_safetensors(file: bytes) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Returns the description that isosweep keeps in a file's metadata, and the tensors."""
    state = safetensors.torch.load(file)
    header_length = int.from_bytes(file[:HEADER_LENGTH_BYTES], "little")  # safetensors reads metadata only from a path.
    header = json.loads(file[HEADER_LENGTH_BYTES : HEADER_LENGTH_BYTES + header_length])
    return json.loads(header.get("__metadata__", {}).get("isosweep", "{}")), state


class _Scaling(nn.Module):
    """Holds the scaling in state as float64, so that a column with a large offset keeps its digits."""

    centre: Tensor
    scale: Tensor

    def __init__(self, state: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.register_buffer("centre", state.get("input.centre", torch.zeros(1)))
        self.register_buffer("scale", state.get("input.scale", torch.ones(1)))


class ScaleRows(_Scaling):
    """Flattens rows to width values, fills in missing values if the study did, and scales the rows."""

    fill: Tensor | None
    dtype_reference: Tensor

    def __init__(self, state: Mapping[str, Tensor], width: int) -> None:
        super().__init__(state)
        self.width = width
        self.register_buffer("fill", state.get("input.fill"))
        # This buffer follows the weights' dtype through calls such as double().
        self.register_buffer("dtype_reference", torch.zeros(0, dtype=torch.float32), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.flatten(1)
        if rows.shape[1] != self.width:
            raise ValueError(f"each row has {rows.shape[1]} values, and the model takes {self.width}")
        if self.fill is not None:
            rows = torch.where(rows.isnan(), self.fill, rows)
        return ((rows - self.centre) / self.scale).to(self.dtype_reference.dtype)


class UnscaleRows(_Scaling):
    """Converts scaled rows to the units of the training data, and gives each the shape row_shape."""

    def __init__(self, state: Mapping[str, Tensor], row_shape: tuple[int, ...]) -> None:
        super().__init__(state)
        self.row_shape = row_shape

    def forward(self, rows: Tensor) -> Tensor:
        return (rows * self.scale + self.centre).to(rows.dtype).reshape(-1, *self.row_shape)


class ConvertPixels(nn.Module):
    """Converts uint8 pixels to the range 0 to 1, in which floating-point pixels already are."""

    def forward(self, images: Tensor) -> Tensor:
        return images / 255 if images.dtype == torch.uint8 else images


class SelectMean(nn.Module):
    """Returns the first half of a variational encoder's output, whose second half is the log variance."""

    def forward(self, mean_and_log_variance: Tensor) -> Tensor:
        return mean_and_log_variance.chunk(2, dim=1)[0]


class Centre(nn.Module):
    """Subtracts the mean row. A bias of the next layer would lose digits if the mean is large."""

    mean: Tensor

    def __init__(self, mean: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)

    def forward(self, rows: Tensor) -> Tensor:
        return rows - self.mean


class FlattenToPixel(nn.Module):
    """Turns a feature map into the channels of one pixel, in the order of height, width and channel."""

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)[:, :, None, None]


class PrepareImageNetInput(nn.Module):
    """Resizes images to size × size, and standardizes them with ImageNet's statistics. It broadcasts grey images to RGB."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        resized: Tensor = nn.functional.interpolate(images, (self.size, self.size), mode="bilinear", align_corners=False)
        return (resized - self.mean) / self.deviation

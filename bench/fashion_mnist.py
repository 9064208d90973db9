"""Reads a directory of gzipped IDX files in MNIST's layout, for isosweep and its peers."""

import argparse
import gzip
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

INSTALLED_DIRECTORY = Path("/usr/share/datasets/fashion-mnist")  # From Debian's dataset-fashion-mnist package.
SAMPLE_DIRECTORY = Path(__file__).resolve().parent.parent / "ml/datasets/fashionsample"


@dataclass(frozen=True)
class Split:
    """Images as bytes [n, 28, 28] or rows as float32 [n, d], and their labels [n]."""

    values: np.ndarray
    labels: np.ndarray

    def __getitem__(self, indices: slice | np.ndarray) -> "Split":
        return Split(self.values[indices], self.labels[indices])

    def to_rows(self) -> np.ndarray:
        return flatten(self.values)


def flatten(values: np.ndarray) -> np.ndarray:
    """Returns rows of float32, with pixels from 0 to 1."""
    rows = values.reshape(len(values), -1)
    return rows / np.float32(255) if rows.dtype == np.uint8 else rows


@cache
def read_split(directory: Path, prefix: str = "train") -> Split:
    """Reads the images and labels of one split. prefix is "train" or "t10k"."""

    def read_payload(name: str, header_bytes: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((directory / f"{prefix}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header_bytes)

    return Split(read_payload("images-idx3", 16).reshape(-1, 28, 28), read_payload("labels-idx1", 8))


def make_dataset_config(directory: Path, validation: float = 0) -> dict[str, Any]:
    """Returns the value of a study's dataset key for the directory."""
    return {"name": "fashion-mnist", "path": str(directory.resolve()), "validation": validation}


def add_directory_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="?", default=INSTALLED_DIRECTORY, help="directory of the gzipped Fashion-MNIST files")

#!/usr/bin/env python3
"""Writes ml/manifold/testdata/reference.json with scikit-learn, and larger cases of the same form for the crosscheck."""

import gzip
import json
from pathlib import Path

import numpy as np
import sklearn
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import Isomap, LocallyLinearEmbedding, SpectralEmbedding

ML_DIRECTORY = Path(__file__).resolve().parent.parent / "ml"


def format_matrix(values: np.ndarray, digits: int = 8) -> dict[str, object]:
    return {"cols": values.shape[1], "data": [float(f"{v:.{digits}g}") for v in values.flat]}


def make_case(name: str, values: np.ndarray, new_count: int, neighbors: int, dimensions: int) -> dict[str, object]:
    """Fits on all but the last new_count rows and embeds those.

    SpectralEmbedding counts a row as its own neighbour and has no transform.
    """
    exact = values.astype(np.float32).astype(np.float64)
    rows = exact[:-new_count]
    new_rows = exact[-new_count:]
    isomap = Isomap(n_neighbors=neighbors, n_components=dimensions, eigen_solver="dense" if len(rows) < 500 else "arpack").fit(rows)
    spectral = SpectralEmbedding(n_components=dimensions, n_neighbors=neighbors + 1, random_state=0).fit(rows)
    lle = LocallyLinearEmbedding(n_neighbors=neighbors, n_components=dimensions, reg=1e-3, tol=1e-12, random_state=0).fit(rows)
    return {
        "name": name,
        "neighbors": neighbors,
        "rows": format_matrix(rows, digits=9),
        "others": format_matrix(new_rows, digits=9),
        "fitted": {
            "isomap": format_matrix(isomap.embedding_),
            "le": format_matrix(spectral.embedding_),
            "lle": format_matrix(lle.embedding_),
        },
        "new": {"isomap": format_matrix(isomap.transform(new_rows)), "lle": format_matrix(lle.transform(new_rows))},
    }


def write_cases(path: Path, cases: list[dict[str, object]]) -> None:
    path.write_text(json.dumps({"source": f"scripts/reference_manifold.py, scikit-learn {sklearn.__version__}", "cases": cases}) + "\n")


def write_crosscheck(directory: Path) -> None:
    """Writes the cases of ml/manifold's crosscheck test."""
    rng = np.random.default_rng(0)
    pixels = np.frombuffer(
        gzip.decompress((ML_DIRECTORY / "datasets/fashionsample/train-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16
    )
    # The noise breaks ties between distances, which the libraries may order differently.
    images = pixels.reshape(-1, 784)[:2200] + rng.uniform(0, 0.1, (2200, 784))
    write_cases(
        directory / "manifold.json",
        [
            make_case("images", images / 255, new_count=200, neighbors=10, dimensions=10),
            make_case("swiss roll", make_swiss_roll(4200, random_state=0)[0], new_count=200, neighbors=12, dimensions=2),
            make_case("table", rng.normal(size=(2200, 30)), new_count=200, neighbors=10, dimensions=5),
        ],
    )


def main() -> None:
    rng = np.random.default_rng(0)
    (ML_DIRECTORY / "manifold/testdata").mkdir(exist_ok=True)
    write_cases(
        ML_DIRECTORY / "manifold/testdata/reference.json",
        [
            make_case("swiss roll", make_swiss_roll(260, random_state=0)[0], new_count=10, neighbors=8, dimensions=2),
            make_case("table", rng.normal(size=(66, 12)), new_count=6, neighbors=5, dimensions=4),
        ],
    )


if __name__ == "__main__":
    main()

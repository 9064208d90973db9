#!/usr/bin/env python3
"""Writes ml/linear/testdata/reference.json with scikit-learn and SciPy, and records their versions."""

# mypy: disable-error-code="import-untyped"

import json
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from sklearn.decomposition import PCA, FastICA
from sklearn.manifold import ClassicalMDS
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph
from sklearn.neighbors import kneighbors_graph

OUTPUT = Path(__file__).resolve().parent.parent / "ml/linear/testdata/reference.json"
NEIGHBORS = 10

Matrix = NDArray[np.float64]


def generate_mixed_sources(row_count: int, width: int, source_count: int) -> Matrix:
    """Returns mixed uniform sources plus noise of decreasing variance, rounded to multiples of 1/4096, which are exact in float32."""
    rng = np.random.default_rng(0)
    rank = min(row_count, width)
    signal = rng.uniform(-3, 3, size=(row_count, source_count)) @ rng.normal(size=(source_count, width))
    noise = (rng.normal(size=(row_count, rank)) / np.arange(2, rank + 2)) @ rng.normal(size=(rank, width))
    return np.asarray(np.round((signal + noise + 5) * 4096) / 4096)


def solve_smallest_eigenpairs(z: Matrix, cost: Matrix, weights: Matrix, dimensions: int) -> dict[str, list[float]]:
    """Solves zᵀ·cost·z·v = λ·zᵀ·diag(weights)·z·v for the smallest λ, and scales the embeddings z·v to a weighted mean square of 1."""
    values, vectors = eigh(z.T @ cost @ z, (z.T * weights) @ z, subset_by_index=(0, dimensions - 1))
    return format_result(z @ vectors * np.sqrt(weights.sum()), values)


def format_result(embeddings: Matrix, eigenvalues: Matrix | None = None) -> dict[str, list[float]]:
    return {"codes": np.round(embeddings, 6).flatten().tolist(), "eigenvalues": [] if eigenvalues is None else eigenvalues.tolist()}


def make_case(row_count: int, width: int, dimensions: int, components: int) -> dict[str, Any]:
    """Embeds generated rows in the given dimensions. LPP and NPE first reduce the rows with PCA(components)."""
    rows = generate_mixed_sources(row_count, width, dimensions)
    pca = PCA(dimensions, svd_solver="full")
    mds = ClassicalMDS(dimensions)
    ica = FastICA(dimensions, whiten="unit-variance", tol=1e-12, max_iter=2000, random_state=0)
    z = PCA(components, svd_solver="full").fit_transform(rows)
    adjacency = kneighbors_graph(rows, NEIGHBORS).toarray()
    affinity = (adjacency + adjacency.T) / 2
    assert connected_components(affinity)[0] == 1
    degrees = affinity.sum(axis=1)
    residual = np.eye(row_count) - barycenter_kneighbors_graph(rows, NEIGHBORS, reg=1e-3).toarray()
    return {
        "width": width,
        "dimensions": dimensions,
        "components": components,
        "rows": rows.flatten().tolist(),
        "methods": {
            "pca": format_result(pca.fit_transform(rows), pca.explained_variance_),
            "mds": format_result(mds.fit_transform(rows), mds.eigenvalues_ / (row_count - 1)),
            "ica": format_result(ica.fit_transform(rows)),
            "lpp": solve_smallest_eigenpairs(z, np.diag(degrees) - affinity, degrees, dimensions),
            "npe": solve_smallest_eigenpairs(z, residual.T @ residual, np.ones(row_count), dimensions),
        },
    }


def write_cases(path: Path, cases: list[dict[str, Any]]) -> None:
    source = f"scripts/reference_linear.py, scikit-learn {sklearn.__version__}, SciPy {scipy.__version__}"
    path.write_text(json.dumps({"source": source, "cases": cases}) + "\n")


def write_crosscheck(directory: Path) -> None:
    """Writes the cases of ml/linear's crosscheck test: a table, image-sized rows, and more columns than rows."""
    table = make_case(row_count=2500, width=30, dimensions=5, components=30)
    images = make_case(row_count=2000, width=784, dimensions=8, components=64)
    wide = make_case(row_count=300, width=3000, dimensions=3, components=40)
    write_cases(directory / "linear.json", [table, images, wide])


def main() -> None:
    OUTPUT.parent.mkdir(exist_ok=True)
    tall = make_case(row_count=100, width=9, dimensions=3, components=9)
    wide = make_case(row_count=44, width=50, dimensions=2, components=8)
    write_cases(OUTPUT, [tall, wide])


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
# mypy: disable-error-code="import-untyped"
"""Writes the label-free scores to ml/scores/testdata/trustworthiness.json, and records the library versions."""

import json
from pathlib import Path

import numpy as np
import scipy
import sklearn
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph

OUTPUT = Path(__file__).resolve().parent.parent / "ml/scores/testdata/trustworthiness.json"


def compute_geodesic_correlation(rows: np.ndarray, embeddings: np.ndarray, k: int) -> float:
    """Returns the correlation of graph and embedding distances over all pairs. The k-nearest-neighbour graph must be connected."""
    graph_distances = shortest_path(kneighbors_graph(rows, k, mode="distance"), directed=False)
    return float(pearsonr(squareform(graph_distances, checks=False), pdist(embeddings)).statistic)


def main() -> None:
    # Multiples of 1/4096 are exact in float32 and fine enough to avoid tied distances, which scikit-learn breaks by row order.
    rows = np.round(np.random.default_rng(0).normal(size=(90, 12)) / np.arange(1, 13) * 4096) / 4096
    embeddings = rows[:, :2]
    ks = [1, 5, 12, 44]
    graph_ks = [5, 10, 89]
    OUTPUT.write_text(
        json.dumps(
            {
                "source": f"scripts/reference_trustworthiness.py, scikit-learn {sklearn.__version__}, SciPy {scipy.__version__}",
                "width": rows.shape[1],
                "rows": rows.flatten().tolist(),
                "dimensions": embeddings.shape[1],
                "codes": embeddings.flatten().tolist(),
                "ks": ks,
                "trustworthiness": [trustworthiness(rows, embeddings, n_neighbors=k) for k in ks],
                "continuity": [trustworthiness(embeddings, rows, n_neighbors=k) for k in ks],
                "graphKs": graph_ks,
                "correlation": [compute_geodesic_correlation(rows, embeddings, k) for k in graph_ks],
            },
            allow_nan=False,
        )
        + "\n"
    )


if __name__ == "__main__":
    main()

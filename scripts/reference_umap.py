#!/usr/bin/env python3
"""Writes ml/umap/testdata/reference.json with umap-learn, and records its version."""

import gzip
import json
from pathlib import Path

import numpy as np
import umap
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

TESTDATA = Path(__file__).resolve().parent.parent / "ml/umap/testdata"


def read_sample(name: str, header_bytes: int) -> np.ndarray:
    path = TESTDATA.parent.parent / f"datasets/fashionsample/{name}-ubyte.gz"
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


def measure_quality(dimensions: int) -> dict[str, float]:
    """Returns the mean scores of three seeds, fitted on 1,500 images of the Fashion-MNIST sample and applied to its test images."""
    train, test = (read_sample(f"{prefix}-images-idx3", 16).reshape(-1, 784)[:1500] / np.float32(255) for prefix in ("train", "t10k"))
    train_labels, test_labels = (read_sample(f"{prefix}-labels-idx1", 8)[:1500] for prefix in ("train", "t10k"))
    models = [umap.UMAP(n_components=dimensions, random_state=seed, n_jobs=1).fit(train) for seed in range(3)]
    accuracies = [100 * KNeighborsClassifier(5).fit(m.embedding_, train_labels).score(m.transform(test), test_labels) for m in models]
    return {
        "dimensions": dimensions,
        "trustworthiness": float(np.mean([trustworthiness(train, m.embedding_) for m in models])),
        "accuracy": float(np.mean(accuracies)),
    }


def main() -> None:
    rows = np.round(np.random.default_rng(0).normal(size=(30, 4)) * 4096) / 4096
    graph = umap.UMAP(n_neighbors=6, random_state=0, n_jobs=1).fit(rows).graph_.toarray()
    (TESTDATA / "reference.json").write_text(
        json.dumps(
            {
                "source": f"scripts/reference_umap.py, umap-learn {umap.__version__}",
                "rows": rows.flatten().tolist(),
                "graph": graph.flatten().tolist(),
                "curves": [[min_dist, *umap.umap_.find_ab_params(1, min_dist)] for min_dist in (0, 0.1, 0.5, 1)],
                "quality": [measure_quality(dimensions) for dimensions in (2, 3, 20)],
            }
        )
        + "\n"
    )


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Writes ml/tsne/testdata/reference.json with scikit-learn and openTSNE, and records their versions."""

import gzip
import json
from pathlib import Path

import numpy as np
import openTSNE
import sklearn
from scipy.spatial.distance import pdist, squareform
from scipy.special import rel_entr
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities_nn
from sklearn.neighbors import kneighbors_graph

ML_DIRECTORY = Path(__file__).resolve().parent.parent / "ml"
IDX_HEADER_BYTES = 16
IMAGE_COUNT = 1000
PERPLEXITY = 30


def draw_gaussian_rows(seed: int, row_count: int) -> np.ndarray:
    """Returns rows of 4 columns, rounded to multiples of 1/4096, which are exact in float32."""
    return np.round(np.random.default_rng(seed).normal(size=(row_count, 4)) * 4096) / 4096


def compute_affinities() -> dict[str, object]:
    """Returns Gaussian rows and their joint probabilities P, from the 3 × perplexity nearest neighbours of each row."""
    perplexity = 4
    rows = draw_gaussian_rows(seed=0, row_count=30)
    squared_distances = kneighbors_graph(rows, 3 * perplexity, mode="distance").power(2)
    probabilities = _joint_probabilities_nn(squared_distances, perplexity, verbose=0).toarray()
    return {"perplexity": perplexity, "width": rows.shape[1], "rows": rows.flatten().tolist(), "joint": probabilities.flatten().tolist()}


def embed_new_rows() -> dict[str, object]:
    """Returns a 2-dimensional fit by openTSNE, and its embeddings of new rows. theta=0 makes the repulsion exact."""
    perplexity = 10
    training_rows = draw_gaussian_rows(seed=1, row_count=60)
    new_rows = draw_gaussian_rows(seed=2, row_count=20)
    model = openTSNE.TSNE(perplexity=perplexity, negative_gradient_method="bh", theta=0, random_state=0).fit(training_rows)
    new_embeddings = model.transform(new_rows)  # This also translates the training embeddings in model.
    arrays = {"trainingRows": training_rows, "trainingEmbeddings": model, "newRows": new_rows, "newEmbeddings": new_embeddings}
    return {"perplexity": perplexity, "width": new_rows.shape[1]} | {name: array.flatten().tolist() for name, array in arrays.items()}


def measure_quality(dimensions: int) -> dict[str, float]:
    """Returns the scores of a fit to the first IMAGE_COUNT images of the Fashion-MNIST sample."""
    file = gzip.decompress((ML_DIRECTORY / "datasets/fashionsample/train-images-idx3-ubyte.gz").read_bytes())
    rows = np.frombuffer(file, np.uint8, offset=IDX_HEADER_BYTES).reshape(-1, 784)[:IMAGE_COUNT] / np.float32(255)
    embeddings = TSNE(dimensions, perplexity=PERPLEXITY, random_state=0).fit_transform(rows)
    # TSNE.kl_divergence_ is not used: it is approximate, and in 3 dimensions it refers to a kernel with 2 degrees of freedom.
    squared_distances = kneighbors_graph(rows, 3 * PERPLEXITY, mode="distance").power(2)
    probabilities = _joint_probabilities_nn(squared_distances, PERPLEXITY, verbose=0).toarray()
    kernels = 1 / (1 + pdist(embeddings, "sqeuclidean"))
    similarities = squareform(kernels / (2 * kernels.sum()))
    return {
        "dimensions": dimensions,
        "divergence": float(rel_entr(probabilities, similarities).sum()),
        "trustworthiness": float(trustworthiness(rows, embeddings, n_neighbors=5)),
    }


def main() -> None:
    document = {
        "source": f"scripts/reference_tsne.py, scikit-learn {sklearn.__version__}, openTSNE {openTSNE.__version__}",
        "affinities": compute_affinities(),
        "transform": embed_new_rows(),
        "imageCount": IMAGE_COUNT,
        "quality": [measure_quality(dimensions) for dimensions in (1, 2, 3)],
    }
    (ML_DIRECTORY / "tsne/testdata/reference.json").write_text(json.dumps(document) + "\n")


if __name__ == "__main__":
    main()

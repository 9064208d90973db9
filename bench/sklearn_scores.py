"""The scores of isosweep's scoring step, computed with scikit-learn and SciPy."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

K_VALUES = 1, 5, 10, 20
NEIGHBOUR_COUNT = 10
SAMPLE_ROW_COUNT = 1000
GRAPH_ROW_COUNT = 2000
# Shortest paths start at the first PATH_SOURCE_COUNT rows of the graph.
PATH_SOURCE_COUNT = 100


class KNN:
    """A k-nearest-neighbour classifier that builds one index for all held-out splits and runs one search for all k."""

    def __init__(self, embeddings: np.ndarray, labels: np.ndarray) -> None:
        self.index = NearestNeighbors().fit(embeddings)
        self.labels = labels

    def compute_accuracies(self, embeddings: np.ndarray, labels: np.ndarray, k_values: tuple[int, ...] = K_VALUES) -> dict[str, float]:
        neighbour_labels = self.labels[self.index.kneighbors(embeddings, max(k_values), return_distance=False)]
        votes = np.eye(self.labels.max() + 1, dtype=np.uint8)[neighbour_labels]  # One-hot [row, neighbour, class].
        return {f"acc{k}": 100 * float(np.mean(votes[:, :k].sum(1).argmax(1) == labels)) for k in k_values}


def sample_rows(rows: np.ndarray, embeddings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    indices = np.random.default_rng(0).permutation(len(rows))[:count]
    return rows[indices], embeddings[indices]


def compute_trustworthiness(rows: np.ndarray, embeddings: np.ndarray, count: int = SAMPLE_ROW_COUNT, k: int = NEIGHBOUR_COUNT) -> float:
    return float(trustworthiness(*sample_rows(rows, embeddings, count), n_neighbors=k))


def compute_geodesic_correlation(rows: np.ndarray, embeddings: np.ndarray) -> float:
    rows, embeddings = sample_rows(rows, embeddings, GRAPH_ROW_COUNT)
    graph = kneighbors_graph(rows, NEIGHBOUR_COUNT, mode="distance")
    graph_distances = dijkstra(graph, directed=False, indices=range(PATH_SOURCE_COUNT))
    latent_distances = cdist(embeddings[:PATH_SOURCE_COUNT], embeddings)
    is_connected = np.isfinite(graph_distances)
    return float(np.corrcoef(graph_distances[is_connected], latent_distances[is_connected])[0, 1])


def compute_all_scores(knn: KNN, rows: np.ndarray, embeddings: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Returns the scores of held-out embeddings, for a method without a decoder."""
    return knn.compute_accuracies(embeddings, labels) | {
        "trustworthiness": compute_trustworthiness(rows, embeddings),
        "continuity": compute_trustworthiness(embeddings, rows),
        "geodesic_correlation": compute_geodesic_correlation(rows, embeddings),
    }

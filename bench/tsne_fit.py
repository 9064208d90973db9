"""Compares the time and embedding quality of t-SNE in a study with openTSNE at its default settings."""

import statistics
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import fashion_mnist
import numpy as np
from scipy.sparse import coo_matrix
from scipy.spatial.distance import cdist
from scipy.special import rel_entr
from sklearn.decomposition import PCA
from sklearn_scores import KNN, compute_all_scores
from timing import Benchmark, print_rows, time_call
from umap_fit import Run, run_isosweep

# The rows are this many principal components of the images, which is the width of a feature network's output.
FEATURE_COUNT = 256
PERPLEXITY = 30
K = 5
DISTANCE_BLOCK_ROWS = 16


@dataclass(frozen=True)
class Workload:
    train: fashion_mnist.Split
    test: fashion_mnist.Split
    dimensions: int


def read_workload(directory: Path, row_count: int, dimensions: int) -> Workload:
    train = fashion_mnist.read_split(directory)[:row_count]
    test = fashion_mnist.read_split(directory, "t10k")[: row_count // 4]
    pca = PCA(FEATURE_COUNT, svd_solver="covariance_eigh").fit(train.to_rows())
    train_features, test_features = (fashion_mnist.Split(pca.transform(split.to_rows()), split.labels) for split in (train, test))
    return Workload(train_features, test_features, dimensions)


def run_tsne(workload: Workload, seed: int) -> Run:
    return run_isosweep(workload.train, workload.test, seed, {"model": "tsne", "perplexity": PERPLEXITY, "latent": workload.dimensions})


def run_opentsne(workload: Workload, seed: int) -> Run:
    import openTSNE  # Imported here, because other benchmarks do not need it.

    train, test = workload.train, workload.test
    # "auto" selects interpolation from 10,000 rows, which openTSNE implements for at most 2 dimensions.
    gradient_method = "auto" if workload.dimensions <= 2 else "bh"
    tsne = openTSNE.TSNE(workload.dimensions, PERPLEXITY, negative_gradient_method=gradient_method, random_state=seed, n_jobs=1)
    embeddings = {}

    def fit_model() -> None:
        embeddings["train"] = tsne.fit(train.values)

    def score_model() -> None:
        embeddings["test"] = embeddings["train"].transform(test.values)
        compute_all_scores(KNN(embeddings["train"], train.labels), test.values, embeddings["test"], test.labels)

    fit_seconds = time_call(fit_model)
    scoring_seconds = time_call(score_model)
    return Run(fit_seconds, scoring_seconds, np.array(embeddings["train"]), np.array(embeddings["test"]))


def compute_exact_affinities(rows: np.ndarray) -> coo_matrix:
    """Returns the joint probabilities P from an exact neighbour search, so that neither implementation is scored on its own P."""
    from openTSNE.affinity import PerplexityBasedNN

    return PerplexityBasedNN(rows, PERPLEXITY, method="exact").P.tocoo()


def compute_kl_divergence(affinities: coo_matrix, embeddings: np.ndarray) -> float:
    """Returns KL(P ‖ Q), with the normaliser of Q summed over all pairs of rows."""
    embeddings = embeddings.astype(np.float64)
    normaliser = -float(len(embeddings))  # This cancels the kernel of each row with itself, which is 1.
    for first in range(0, len(embeddings), DISTANCE_BLOCK_ROWS):
        block = embeddings[first : first + DISTANCE_BLOCK_ROWS]
        normaliser += np.sum(1 / (1 + cdist(block, embeddings, "sqeuclidean")))
    squared_distances = np.sum((embeddings[affinities.row] - embeddings[affinities.col]) ** 2, axis=1)
    similarities = 1 / (1 + squared_distances) / normaliser
    return float(np.sum(rel_entr(affinities.data, similarities)))


def format_quality(workload: Workload, affinities: coo_matrix, runs: tuple[Run, ...]) -> str:
    def compute_accuracy(run: Run) -> float:
        knn = KNN(run.train_embeddings, workload.train.labels)
        return knn.compute_accuracies(run.test_embeddings, workload.test.labels, (K,))[f"acc{K}"]

    divergence = statistics.mean(compute_kl_divergence(affinities, run.train_embeddings) for run in runs)
    return f"KL divergence {divergence:.4f}, acc{K} {statistics.mean(map(compute_accuracy, runs)):.2f}"


def compare_tsne(directory: Path, row_count: int, dimensions: int, name: str, rounds: int) -> list[str]:
    workload = read_workload(directory, row_count, dimensions)
    isosweep_runs, peer_runs = zip(*[(run_tsne(workload, seed), run_opentsne(workload, seed)) for seed in range(rounds)], strict=True)
    print_rows(f"{name}, fit", [run.fit_seconds for run in isosweep_runs], {"openTSNE": [run.fit_seconds for run in peer_runs]})
    scoring = f"{name}, embedding and scoring {len(workload.test.labels):,} more"
    print_rows(scoring, [run.scoring_seconds for run in isosweep_runs], {"openTSNE": [run.scoring_seconds for run in peer_runs]})
    affinities = compute_exact_affinities(workload.train.values)
    return [
        f"{name}, {implementation}: {format_quality(workload, affinities, runs)}"
        for implementation, runs in (("isosweep", isosweep_runs), ("openTSNE", peer_runs))
    ]


def list_benchmarks(directory: Path) -> list[Benchmark]:
    return [
        Benchmark(f"t-SNE, {row_count:,} rows, m = {dimensions}", partial(compare_tsne, directory, row_count, dimensions), long=True)
        for row_count in (5000, 54_000)
        for dimensions in (2, 3)
    ]

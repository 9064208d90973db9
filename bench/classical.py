"""Times the study steps of the classical methods, the Gaussian mixture and KNN against scikit-learn on the same rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fashion_mnist
import isosweep_cli
import numpy as np
from sklearn import datasets, decomposition, manifold, mixture
from sklearn_scores import KNN, compute_all_scores
from timing import Benchmark, compare, time_call
from workload import COMPONENT_COUNT

PEERS: dict[str, Callable[[], Any]] = {
    "pca": lambda: decomposition.PCA(2),
    "mds": lambda: manifold.ClassicalMDS(2),
    "ica": lambda: decomposition.FastICA(2, random_state=0),
    "isomap": lambda: manifold.Isomap(n_neighbors=10),
    "le": lambda: manifold.SpectralEmbedding(n_neighbors=11, random_state=0),  # n_neighbors includes the row itself.
    "lle": lambda: manifold.LocallyLinearEmbedding(n_neighbors=10, random_state=0),
}
SMALL_IMAGE_SET = "2,000 images"
LARGE_IMAGE_SET = "10,000 images"
TABLE = "a table of 5,000 × 30"


def read_first_images(directory: Path, count: int) -> np.ndarray:
    # FastICA divides by zero if the first column is constant, as a corner pixel is. The roll moves a central pixel there.
    return np.roll(fashion_mnist.read_split(directory)[:count].to_rows(), 400, axis=1)


def generate_table() -> np.ndarray:
    return np.array(datasets.make_classification(5000, 30, n_informative=8, n_redundant=10, n_classes=4, random_state=0)[0], np.float32)


def compare_fit(model: str, make_rows: Callable[[], np.ndarray], name: str, rounds: int) -> None:
    """Compares the graph and fit times in the manifests of a fresh isosweep process with a warmed-up scikit-learn."""
    rows = make_rows()
    PEERS[model]().fit(rows[:300])  # Warm-up.
    with isosweep_cli.create_study(methods=[{"model": model}]) as study:
        study.set_dataset_arrays(path=rows, test=rows[:5] + 0.01)  # Without test rows, the study would hold some out.
        compare(
            name,
            partial(study.time_recorded_steps, "graph", "fit"),
            {"scikit-learn": partial(time_call, lambda: PEERS[model]().fit(rows))},
            rounds,
        )


def compare_mixture(directory: Path, name: str, rounds: int) -> None:
    peer = partial(
        mixture.GaussianMixture(COMPONENT_COUNT, covariance_type="spherical", random_state=0).fit,
        fashion_mnist.read_split(directory).to_rows(),
    )
    with isosweep_cli.create_study(
        dataset=fashion_mnist.make_dataset_config(directory), methods=[{"model": "irae", "metric": "invden", "components": COMPONENT_COUNT}]
    ) as study:
        compare(name, partial(study.time_recorded_steps, "gmm"), {"scikit-learn": partial(time_call, peer)}, rounds)


def compare_scoring(directory: Path, width: int, name: str, rounds: int) -> None:
    """Times the whole scoring step on both sides, since a study runs KNN only there. width < 784 scores principal components."""
    train = fashion_mnist.read_split(directory)
    test = fashion_mnist.read_split(directory, "t10k")
    if width < train.values[0].size:
        pca = decomposition.PCA(width, random_state=0).fit(train[:5000].to_rows())
        train, test = (fashion_mnist.Split(pca.transform(split.to_rows()), split.labels) for split in (train, test))
    train_rows = train.to_rows()
    queries = test.to_rows()
    peer = partial(time_call, lambda: compute_all_scores(KNN(train_rows, train.labels), queries, queries, test.labels))
    with isosweep_cli.create_study(methods=[{"model": "raw"}]) as study:
        study.set_dataset_arrays(path=train.values, labels=train.labels, test=test.values, test_labels=test.labels)
        compare(name, partial(study.time_recorded_steps, "score"), {"scikit-learn": peer}, rounds)


def measure_full_scale(directory: Path, name: str, rounds: int) -> list[str]:
    notes = []
    for model in ["raw", *PEERS, "lpp", "npe", "rca", "itml"]:
        with isosweep_cli.create_study(dataset=fashion_mnist.make_dataset_config(directory), methods=[{"model": model}]) as study:
            total_seconds, peak_bytes = study.run()
        notes.append(f"{name}, {model}: {total_seconds:.0f} s and {peak_bytes / 1e6:,.0f} MB")
    return notes


def list_benchmarks(directory: Path) -> list[Benchmark]:
    inputs: dict[str, Callable[[], np.ndarray]] = {
        SMALL_IMAGE_SET: partial(read_first_images, directory, 2000),
        LARGE_IMAGE_SET: partial(read_first_images, directory, 10_000),
        TABLE: generate_table,
    }
    return [
        Benchmark("GMM, 60,000 × 784", partial(compare_mixture, directory)),
        *(
            Benchmark(
                f"KNN within the whole scoring step, 60,000 × 10,000 × {width}",
                partial(compare_scoring, directory, width),
                long=width == 784,
            )
            for width in (2, 16, 784)
        ),
        *(
            Benchmark(
                f"classical: {model}, {data}",
                partial(compare_fit, model, make_rows),
                long=(model, data) in (("mds", TABLE), ("isomap", LARGE_IMAGE_SET)),
            )
            for model in PEERS
            for data, make_rows in inputs.items()
            if (model, data) != ("mds", LARGE_IMAGE_SET)  # scikit-learn takes minutes to decompose the n × n matrix.
        ),
        Benchmark("full scale", partial(measure_full_scale, directory), cores=2, opt_in=True),
    ]

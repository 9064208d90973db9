"""Compares the time and embedding quality of UMAP in a study with a seeded, warmed-up umap-learn."""

import statistics
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import fashion_mnist
import isosweep_cli
import numpy as np
from sklearn_scores import KNN, compute_all_scores, compute_trustworthiness
from timing import Benchmark, print_rows, time_call

TRUSTWORTHINESS_ROW_COUNT = 5000
K = 5


@dataclass
class Run:
    fit_seconds: float
    # The time to embed and score the test rows, which is one step in a study.
    scoring_seconds: float
    train_embeddings: np.ndarray
    test_embeddings: np.ndarray


def run_isosweep(train: fashion_mnist.Split, test: fashion_mnist.Split, seed: int, method: dict[str, object]) -> Run:
    with isosweep_cli.create_study(seeds=[seed], methods=[method]) as study:
        study.set_dataset_arrays(path=train.values, labels=train.labels, test=test.values, test_labels=test.labels)
        study.run()
        model = study.export("model")
        return Run(
            study.sum_recorded_seconds("fit"),
            study.sum_recorded_seconds("score"),
            np.load(model / "train.npy"),
            np.load(model / "test.npy"),
        )


def run_umap_learn(train: fashion_mnist.Split, test: fashion_mnist.Split, seed: int) -> Run:
    import umap  # Imported here, because the import takes seconds and other benchmarks do not need it.

    model = umap.UMAP(random_state=seed, n_jobs=1)
    queries = test.to_rows()
    embeddings = []

    def score() -> None:
        embeddings.append(model.transform(queries))
        compute_all_scores(KNN(model.embedding_, train.labels), queries, embeddings[0], test.labels)

    return Run(time_call(partial(model.fit, train.to_rows())), time_call(score), model.embedding_, embeddings[0])


def format_quality(train: fashion_mnist.Split, test: fashion_mnist.Split, runs: tuple[Run, ...]) -> str:
    def average_trustworthiness(split: fashion_mnist.Split, embeddings: list[np.ndarray]) -> float:
        return statistics.mean(compute_trustworthiness(split.to_rows(), points, TRUSTWORTHINESS_ROW_COUNT, K) for points in embeddings)

    train_trustworthiness = average_trustworthiness(train, [run.train_embeddings for run in runs])
    test_trustworthiness = average_trustworthiness(test, [run.test_embeddings for run in runs])
    accuracy = statistics.mean(
        KNN(run.train_embeddings, train.labels).compute_accuracies(run.test_embeddings, test.labels, (K,))[f"acc{K}"] for run in runs
    )
    return f"trustworthiness {train_trustworthiness:.4f} of fitted rows and {test_trustworthiness:.4f} of test rows, acc{K} {accuracy:.2f}"


def compare_umap(directory: Path, count: int, name: str, rounds: int) -> list[str]:
    train = fashion_mnist.read_split(directory)[:count]
    test = fashion_mnist.read_split(directory, "t10k")[: count // 4]
    # umap-learn switches to approximate search at 4,096 rows, so this warm-up compiles everything that the timed runs call.
    run_umap_learn(train[:4100], test[:200], 0)
    isosweep_runs, peer_runs = zip(
        *[(run_isosweep(train, test, seed, {"model": "umap"}), run_umap_learn(train, test, seed)) for seed in range(rounds)], strict=True
    )
    print_rows(f"{name}, fit", [run.fit_seconds for run in isosweep_runs], {"umap-learn": [run.fit_seconds for run in peer_runs]})
    scoring = f"{name}, embedding and scoring {len(test.labels):,} more"
    print_rows(scoring, [run.scoring_seconds for run in isosweep_runs], {"umap-learn": [run.scoring_seconds for run in peer_runs]})
    return [
        f"{name}, {implementation}: {format_quality(train, test, runs)}"
        for implementation, runs in (("isosweep", isosweep_runs), ("umap-learn", peer_runs))
    ]


def list_benchmarks(directory: Path) -> list[Benchmark]:
    return [Benchmark(f"UMAP, {count:,} images", partial(compare_umap, directory, count), long=count > 10_000) for count in (2000, 60_000)]

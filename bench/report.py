"""Times the report command against a warmed-up matplotlib that draws only the latent space plots."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

import fashion_mnist
import isosweep_cli
import numpy as np
from timing import Benchmark, compare, time_call

# Each method has one trial, so each trial gets a panel with the embeddings of all rows.
METHODS = [{"model": model} for model in ("pca", "ica", "ae", "irae")]


def plot_latent_spaces(exports: list[Path], labels: np.ndarray, file: Path) -> None:
    from matplotlib.figure import Figure  # matplotlib is optional.

    figure = Figure(figsize=(5 * len(exports), 5))
    for axes, export in zip(figure.subplots(1, len(exports)), exports, strict=True):
        embeddings = np.concatenate([np.load(export / f"{split}.npy") for split in ("train", "test")])
        for label in np.unique(labels):  # Markers of one colour are drawn far faster than a scatter with a colour for each.
            axes.plot(*embeddings[labels == label].T, ".", markersize=2, markeredgewidth=0, label=str(label))
        axes.set(title=export.name, aspect="equal")
    figure.legend(*axes.get_legend_handles_labels())
    figure.savefig(file)


def compare_report(directory: Path, name: str, rounds: int) -> None:
    labels = np.concatenate([fashion_mnist.read_split(directory, part).labels for part in ("train", "t10k")])
    with isosweep_cli.create_study(
        dataset=fashion_mnist.make_dataset_config(directory), network={"widths": [32]}, train={"epochs": 1, "lr": 1e-3}, methods=METHODS
    ) as study:
        study.run()
        exports = [study.export(result["model"], trial) for trial, result in enumerate(study.read_results())]
        time_peer = None
        if find_spec("matplotlib"):
            time_peer = partial(time_call, lambda: plot_latent_spaces(exports, labels, study.directory / "latent.png"))
            time_peer()  # Warm-up.
        compare(name, lambda: study.run_command("report", "study").seconds, {"matplotlib, the latent spaces alone": time_peer}, rounds)


def list_benchmarks(directory: Path) -> list[Benchmark]:
    return [Benchmark("report of 4 trials with 70,000 points each", partial(compare_report, directory), cores=2)]

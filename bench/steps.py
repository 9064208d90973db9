"""Times optimizer steps from the timestamps at which the command's log lines arrive."""

import math
from functools import partial
from pathlib import Path

import fashion_mnist
import isosweep_cli
import numpy as np
import step_peers
from sklearn.datasets import make_s_curve
from timing import Benchmark, compare
from workload import Workload

# The target duration of the extra steps of the long run.
TARGET_EXTRA_SECONDS = 3
CONVOLUTIONAL = partial(Workload, kind="conv", data="colour", widths=(32, 64, 128), batches=1)
WORKLOADS = {
    "AE": Workload(model="ae"),
    "IRAE, identity, m = 2": Workload(),
    "IRAE, identity, m = 2, bfloat16": Workload(precision="bfloat16"),
    "IRAE, identity, m = 2, after 3,000 steps": Workload(warmup_steps=3000),
    "IRAE, identity, m = 3": Workload(latent=3),
    "IRAE, identity, m = 128": Workload(latent=128),
    "IRAE, SiLU": Workload(activation="silu"),
    "IRAE, invden": Workload(metric="invden"),
    "IRAE, mahalanobis": Workload(metric="mahalanobis"),
    "IRAE, height, S-curve": Workload(metric="height", data="s-curve", activation="silu"),
    "IRAE, ResNet-18 metric": Workload(metric="simclr", batches=1),
    "IRAE, convolutional, m = 128": CONVOLUTIONAL(latent=128),
    "IRAE, convolutional, m = 2": CONVOLUTIONAL(),
    "IRAE, 2×64, batch 30": Workload(widths=(64, 64), batch=30, batches=60),
    "IRAE, 2×1000, batch 500": Workload(widths=(1000, 1000), batch=500, batches=2),
    "IRAE, widths 300 and 77, m = 5, batch 73": Workload(widths=(300, 77), latent=5, batch=73),
    "IRVAE": Workload(model="irvae"),
    "SimCLR, batch 128": Workload(model="simclr", batch=128, batches=1),
}


def load_values(workload: Workload, directory: Path) -> np.ndarray:
    """Returns the workload's data for one epoch of full batches."""
    count = workload.batch * workload.batches
    if workload.data == "s-curve":
        return np.array(make_s_curve(count, random_state=0)[0], np.float32)
    grey = fashion_mnist.read_split(directory).values
    if workload.data == "colour":  # Each channel is a different image.
        return np.pad(np.stack(np.split(grey[: 3 * count], 3), axis=-1), [(0, 0), (2, 2), (2, 2), (0, 0)])
    return grey[:count]


class StepTimer:
    """Returns the seconds per optimizer step: a long job's time minus a short job's, divided by the number of extra steps.

    The difference excludes compilation and saving. With concurrent trials, the steps of all trials are counted.
    """

    def __init__(self, study: isosweep_cli.Study, workload: Workload, values: np.ndarray, trial_count: int = 1) -> None:
        self.study = study
        self.workload = workload
        self.trial_count = trial_count
        self.store: Path | None = None
        study.set_dataset_arrays(path=values, test=values[:20] // 2)
        study.update_keys(seeds=list(range(trial_count)))
        # These metrics add jobs to the study, which would compete with training for the CPU unless they are cached.
        min_cached_epochs = 1 if workload.metric in ("mahalanobis", "simclr") else 0
        self.cached_epochs = max(min_cached_epochs, math.ceil(workload.warmup_steps / workload.batches))
        if self.cached_epochs:
            study.update_keys(**workload.make_study_keys(self.cached_epochs))
            study.run()
            self.store = (study.directory / "home/store").rename(study.directory / "start")
        # All rounds subtract this time, so a slow outlier would favour isosweep.
        self.short_job_seconds = min(self.time_job(1) for _ in range(2))
        self.extra_epochs = math.ceil(TARGET_EXTRA_SECONDS / self.short_job_seconds)

    def time_job(self, epochs: int, *flags: str) -> float:
        self.study.reset_home(self.store)
        self.study.update_keys(**self.workload.make_study_keys(self.cached_epochs + epochs))
        kind = "simclr" if self.workload.model == "simclr" else "fit"
        return self.study.time_logged_steps(kind, f"--slots={self.trial_count}", *flags, count=self.trial_count)

    def __call__(self) -> float:
        while True:
            extra_epochs = self.extra_epochs
            difference = self.time_job(1 + extra_epochs) - self.short_job_seconds
            self.extra_epochs = math.ceil(extra_epochs * TARGET_EXTRA_SECONDS / max(difference, TARGET_EXTRA_SECONDS / 10))
            if difference >= TARGET_EXTRA_SECONDS / 2:
                return difference / (extra_epochs * self.workload.batches * self.trial_count)


def compare_step(workload: Workload, directory: Path, jax_python: str | None, name: str, rounds: int) -> None:
    values = load_values(workload, directory)
    with isosweep_cli.create_study() as study:
        step_timer = StepTimer(study, workload, values)
        with step_peers.start_peer_timers(workload, values, jax_python) as peers:
            compare(name, step_timer, peers, rounds)


def list_benchmarks(directory: Path, jax_python: str | None) -> list[Benchmark]:
    return [Benchmark(f"step: {name}", partial(compare_step, workload, directory, jax_python)) for name, workload in WORKLOADS.items()]

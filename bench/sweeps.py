"""Times sweeps over α, from the start of the command until results.csv is written, against stock PyTorch under Optuna."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import fashion_mnist
import isosweep_cli
import optuna_sweep
from optuna_sweep import REDUCTION_FACTOR, VALIDATION_FRACTION, Sweep
from timing import Benchmark, print_rows, time_alternately
from workload import Workload

PRECISIONS = "float32", "bfloat16"


@dataclass
class SweepTimer:
    """Times isosweep's sweep. Each run appends (optimizer steps, total seconds, overhead fraction) to measurements."""

    sweep: Sweep
    slots: int
    precision: str
    measurements: list[tuple[float, float, float]] = field(default_factory=list)

    def __call__(self) -> float:
        sweep = self.sweep
        keys = Workload(precision=self.precision).make_study_keys(sweep.epochs)
        keys["dataset"] = fashion_mnist.make_dataset_config(Path(sweep.directory), VALIDATION_FRACTION)
        if sweep.limit:
            keys["dataset"]["limit"] = sweep.limit
        keys["search"] = {"strategy": "halving", "factor": REDUCTION_FACTOR} if sweep.pruning else "grid"
        keys["methods"][0]["alpha"] = sweep.alphas
        with isosweep_cli.create_study(**keys) as study:
            study.device = sweep.device
            results_seconds, total_seconds = study.time_run(f"--slots={self.slots}")
            fits = [manifest["values"] for manifest in study.read_manifests("fit")]
        # Scoring runs concurrently, and its delay of training counts as step time, so the overhead fraction is a lower bound.
        training_seconds = sum(fit["step_seconds"] for fit in fits)
        overhead_fraction = 1 - training_seconds / (self.slots * total_seconds)
        step_count = sum(fit["steps_taken"] for fit in fits)
        self.measurements.append((step_count, total_seconds, overhead_fraction))
        return results_seconds

    def format_summary(self) -> str:
        steps, total_seconds, overhead_fraction = map(statistics.median, zip(*self.measurements, strict=True))
        overhead_text = f"; outside training steps, {overhead_fraction:.1%} of cores × wall time" if self.sweep.device == "cpu" else ""
        return f"{steps:,.0f} steps, {total_seconds:.1f} s with its report{overhead_text}"


def compare_sweep(sweep: Sweep, precisions: Sequence[str], concurrency: int, name: str, rounds: int) -> list[str]:
    """Prints a row for each precision and returns the notes. The peer trains in float32 and is timed once per round."""
    timers = {precision: SweepTimer(sweep, concurrency, precision) for precision in precisions}
    peer_steps = []

    def time_peer() -> float:
        elapsed, steps = optuna_sweep.run_sweep(sweep, concurrency)
        peer_steps.append(steps)
        return elapsed

    times = time_alternately({**timers, "peer": time_peer}, rounds)
    for precision in precisions:
        print_rows(f"{name}, {precision}", times[precision], {"stock PyTorch under Optuna": times["peer"]})
    return [
        *(f"{name}, {precision}: {timer.format_summary()}" for precision, timer in timers.items()),
        f"{name}, the peer: {statistics.median(peer_steps):,.0f} steps",
    ]


def compare_start_up(name: str, rounds: int) -> None:
    """Times one trial of two optimizer steps on the bundled sample, so that nearly all the time is start-up."""
    sweep = Sweep(str(fashion_mnist.SAMPLE_DIRECTORY), epochs=1, alphas=(0.01,), limit=220)
    compare_sweep(sweep, ["float32"], concurrency=1, name=name, rounds=rounds)


def list_benchmarks(directory: Path, epochs: int) -> list[Benchmark]:
    return [Benchmark("start-up: a tiny study", compare_start_up, cores=2)] + [
        Benchmark(
            f"sweep: 9 values of α, {label}",
            partial(compare_sweep, Sweep(str(directory), epochs, pruning=pruning), PRECISIONS, 2),
            cores=2,
            long=True,
        )
        for label, pruning in (("no pruning", False), ("halving", True))
    ]

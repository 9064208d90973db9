"""Times the whole guided chain, through the command, against the paper's training of one IRAE in stock PyTorch."""

from pathlib import Path

import isosweep_cli
import step_peers
from steps import load_values
from timing import Benchmark, print_rows
from workload import Workload

# The paper trains for 300 epochs of 600 batches. The peer's time is this many times that of its timed steps.
PAPER_STEP_COUNT = 180_000
GUIDED_METHOD = {
    "model": "irae",
    "alpha": 0.001,
    "regularizer_batch": 25,
    "train": {"epochs": 20},
    "guide": {"model": "umap", "input": {"model": "simclr"}},
}


def list_benchmarks(directory: Path | None) -> list[Benchmark]:
    """Returns the benchmark on the gzipped MNIST files in directory, or nothing without them."""
    if directory is None:
        return []

    def run(name: str, rounds: int) -> list[str]:
        workload = Workload()
        arrays = step_peers.prepare_arrays(workload, load_values(workload, directory))
        time_peer_step = step_peers.make_torch_timers(workload, arrays)["stock PyTorch"]
        isosweep_times, peer_times = [], []
        dataset = {"name": "mnist", "path": str(directory.resolve())}
        with isosweep_cli.create_study(dataset=dataset, methods=[GUIDED_METHOD]) as study:
            for _ in range(rounds):
                study.reset_home()
                step_seconds_before = time_peer_step()
                isosweep_times.append(study.run("--slots=1").seconds)
                peer_times.append(PAPER_STEP_COUNT * (step_seconds_before + time_peer_step()) / 2)
            result = study.read_results()[0]
        print_rows(name, isosweep_times, {f"{PAPER_STEP_COUNT:,} steps in stock PyTorch": peer_times})
        return [f"{name}: test acc5 {float(result['test_acc5']):.2f}, distortion {float(result['test_distortion']):.2f}"]

    return [Benchmark("SimCLR, UMAP and a guided IRAE", run, long=True)]

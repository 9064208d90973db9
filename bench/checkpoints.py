"""Times a checkpoint against torch.save, and measures resume time, peak memory and a fully cached run."""

import os
from functools import partial
from pathlib import Path

import fashion_mnist
import isosweep_cli
import torch
from step_peers import prepare_arrays
from steps import StepTimer, load_values
from timing import Benchmark, compare, time_step
from torch_irae import StockTrainer
from workload import Workload


def save_torch_checkpoint(trainer: StockTrainer, file: Path) -> None:
    """Writes the checkpoint to a temporary file, syncs it and renames it to file."""
    with file.with_suffix(".new").open("wb") as temporary:
        torch.save({"model": trainer.network.state_dict(), "adam": trainer.adam.state_dict()}, temporary)
        temporary.flush()
        os.fsync(temporary.fileno())
    os.replace(temporary.name, file)


def compare_checkpoint(directory: Path, name: str, rounds: int) -> None:
    workload = Workload()
    epochs = 3
    values = load_values(workload, directory)
    trainer = StockTrainer(workload, prepare_arrays(workload, values))
    trainer.step()
    with isosweep_cli.create_study() as study:
        time_job = partial(StepTimer(study, workload, values).time_job, epochs)

        def time_checkpoint() -> float:
            """Returns the seconds per checkpoint, from a job that saves after every optimizer step and a job that saves once."""
            extra_seconds = time_job("--checkpoint-interval=1ns") - time_job("--checkpoint-interval=1h")
            extra_checkpoint_count = epochs * workload.batches - 1
            return extra_seconds / extra_checkpoint_count

        time_peer = partial(time_step, partial(save_torch_checkpoint, trainer, study.directory / "checkpoint.pt"), lambda: None)
        compare(name, time_checkpoint, {"torch.save and fsync": time_peer}, rounds)


def measure_commands(directory: Path, name: str, rounds: int) -> list[str]:
    keys = {
        "dataset": fashion_mnist.make_dataset_config(directory),
        "train": {"epochs": 3},
        "methods": [{"model": "irae"}, {"model": "irae", "metric": "invden"}],
    }
    flags = "--slots=2", "--checkpoint-interval=2s"
    with isosweep_cli.create_study(**keys) as study:
        study.time_until_logged('"step": "fit"', *flags, kill_delay=5)
        resume_seconds = study.time_until_logged("resumed", *flags)
        study.reset_home()
        return [
            f"training again after kill -9: {resume_seconds:.2f} s",
            f"peak memory, two trials at a time: {study.run(*flags).peak_bytes / 1e6:.0f} MB",
            f"a fully cached study: {study.run().seconds:.2f} s",
        ]


def list_benchmarks(directory: Path) -> list[Benchmark]:
    return [
        Benchmark("checkpoint of 4×256 with Adam's moments", partial(compare_checkpoint, directory)),
        Benchmark("whole commands", partial(measure_commands, directory), cores=2, opt_in=True),
    ]

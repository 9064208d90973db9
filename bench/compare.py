#!/usr/bin/env python3
"""Times isosweep and its peers alternately on the same cores, and prints the figures of docs/performance.md. Linux only."""

import argparse
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import chain
import checkpoints
import classical
import custom_dataset
import fashion_mnist
import report
import steps
import sweeps
import torch
import tsne_fit
import umap_fit
from threadpoolctl import threadpool_limits
from timing import TABLE_HEADER, Benchmark


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    fashion_mnist.add_directory_argument(parser)
    parser.add_argument(
        "--only", action="append", metavar="PATTERN", help="run the rows whose name matches this regular expression; may be repeated"
    )
    parser.add_argument("--list", action="store_true", help="print the rows' names, and run nothing")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds of each row")
    parser.add_argument("--long-rounds", type=int, default=1, help="rounds of the rows that --list marks as long")
    parser.add_argument("--epochs", type=int, default=3, help="epochs of a sweep's trials")
    parser.add_argument("--mnist", type=Path, help="directory of the gzipped MNIST files; without it, the guided chain is not run")
    parser.add_argument("--jax-python", help="a Python that has JAX; without one, that peer is not run")
    return parser.parse_args()


def set_cpu_affinity(cores: list[int]) -> None:
    """Restricts all threads of this process, and so the processes that it starts, to the given cores."""
    for thread in os.listdir("/proc/self/task"):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), cores)
    torch.set_num_threads(len(cores))
    threadpool_limits(len(cores))


def run_benchmarks(benchmarks: list[Benchmark], rounds: int, long_rounds: int) -> bool:
    """Runs the benchmarks and prints the table and its notes. Continues after a failure, and returns whether all succeeded."""
    cores = sorted(os.sched_getaffinity(0))
    notes = []
    passed = True
    print(TABLE_HEADER)
    for benchmark in benchmarks:
        if benchmark.cores > len(cores):
            notes.append(f"{benchmark.name}: needs {benchmark.cores} cores, but ran on {len(cores)}")
        set_cpu_affinity(cores[-benchmark.cores :])
        try:
            notes += benchmark.run(benchmark.name, long_rounds if benchmark.long else rounds) or []
        except RuntimeError as error:
            print(f"| {benchmark.name} | failed | | |", flush=True)
            print(error, file=sys.stderr)
            passed = False
    print("", *(f"- {note}" for note in notes), sep="\n")
    return passed


def main() -> None:
    arguments = parse_arguments()
    directory = arguments.data
    benchmarks = [
        *steps.list_benchmarks(directory, arguments.jax_python),
        *classical.list_benchmarks(directory),
        *umap_fit.list_benchmarks(directory),
        *tsne_fit.list_benchmarks(directory),
        *chain.list_benchmarks(arguments.mnist),
        *custom_dataset.list_benchmarks(directory),
        *checkpoints.list_benchmarks(directory),
        *report.list_benchmarks(directory),
        *sweeps.list_benchmarks(directory, arguments.epochs),
    ]
    for pattern in arguments.only or []:
        if not any(re.search(pattern, benchmark.name) for benchmark in benchmarks):
            sys.exit(f"--only {pattern!r} matches no row; --list prints their names")
    if arguments.only:
        benchmarks = [benchmark for benchmark in benchmarks if any(re.search(pattern, benchmark.name) for pattern in arguments.only)]
    if arguments.list:
        for benchmark in benchmarks:
            print(benchmark.name + (" (long)" if benchmark.long else "") + (" (with --only)" if benchmark.opt_in else ""))
        return
    if not arguments.only:
        benchmarks = [benchmark for benchmark in benchmarks if not benchmark.opt_in]
    if not run_benchmarks(benchmarks, arguments.rounds, arguments.long_rounds):
        sys.exit(1)


if __name__ == "__main__":
    main()

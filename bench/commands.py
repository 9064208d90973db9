#!/usr/bin/env python3
"""Measures sweeps of a user's script beside Ray Tune and Optuna, for docs/performance.md. It needs Linux and two cores.

  overhead  the time that each tool adds to a trivial trial
  kill      the steps that each tool repeats or loses after kill -9 of all its processes, and a restart
  memory    a worker's peak memory while it stores and restores a large checkpoint; needs temporal and minio on PATH
  python    what a call through the Python package costs over the command

For overhead, Ray Tune has its fastest settings: the class API, reused actors, and no dashboard, loggers or progress output.
Optuna runs its trials in threads, and records them in a journal file.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from command_memory import measure_memory
from command_python import compare_python_calls
from command_sweep import Sweep
from command_tools import Isosweep, Peer, Tool, finish_sweep, kill_process_tree
from timing import time_alternately, time_call

SECTIONS = "overhead", "kill", "memory", "python"
SLOT_COUNT = 2
RAY_SCRIPT, OPTUNA_SCRIPT = "ray_commands.py", "optuna_commands.py"


def time_direct_sweep(sweep: Sweep) -> float:
    with ThreadPoolExecutor(sweep.slots) as pool:
        return time_call(lambda: list(pool.map(sweep.run_trial, range(sweep.trial_count))))


def time_sweep(tool: Tool, sweep: Sweep) -> float:
    with TemporaryDirectory() as directory:
        start_time = time.perf_counter()
        finished_count = finish_sweep(tool, sweep, Path(directory))
        seconds = time.perf_counter() - start_time
    if finished_count != sweep.trial_count:
        raise RuntimeError(f"{tool} finished {finished_count} of {sweep.trial_count} trials")
    return seconds


def compare_overhead(peer_python: str, trial_count: int, rounds: int) -> None:
    """A tool's overhead is its wall time less that of a thread pool that starts the script, divided by the number of trials."""
    tools: dict[str, Tool] = {
        "isosweep": Isosweep(),
        "Ray Tune": Peer(peer_python, RAY_SCRIPT),
        "Optuna": Peer(peer_python, OPTUNA_SCRIPT),
        "Ray Tune, calling a function instead": Peer(peer_python, RAY_SCRIPT, in_process=True),
        "Optuna, calling a function instead": Peer(peer_python, OPTUNA_SCRIPT, in_process=True),
    }

    def measure_seconds(sweep: Sweep) -> dict[str, list[float]]:
        timers = {name: partial(time_sweep, tool, sweep) for name, tool in tools.items()}
        return time_alternately({"direct": partial(time_direct_sweep, sweep), **timers}, rounds)

    def compute_extra_seconds(times: Mapping[str, list[float]], name: str) -> float:
        tool = tools[name]
        starts_script = not (isinstance(tool, Peer) and tool.in_process)
        return statistics.median(times[name]) - (statistics.median(times["direct"]) if starts_script else 0)

    startup_times = measure_seconds(Sweep(SLOT_COUNT, SLOT_COUNT))  # This also warms the file cache.
    times = measure_seconds(Sweep(trial_count, SLOT_COUNT))
    print(f"\n{trial_count} trivial trials, {SLOT_COUNT} at a time. The script alone takes {statistics.median(times['direct']):.2f} s.\n")
    print("| tool | wall time (range) | overhead for each trial | start and exit | overhead without those |\n|---|---|---|---|---|")
    for name in tools:
        extra_seconds = compute_extra_seconds(times, name)
        startup_seconds = compute_extra_seconds(startup_times, name)
        marginal_seconds = (extra_seconds - startup_seconds) / (trial_count - SLOT_COUNT)
        wall_time = f"{statistics.median(times[name]):.2f} s ({min(times[name]):.2f} to {max(times[name]):.2f})"
        overhead = f"{1000 * extra_seconds / trial_count:.1f} ms"
        print(f"| {name} | {wall_time} | {overhead} | {startup_seconds:.2f} s | {1000 * marginal_seconds:.1f} ms |", flush=True)


def count_wasted_steps(sweep: Sweep, kill_step_count: int, tool: Tool) -> tuple[int, int, int]:
    """Kills the sweep after kill_step_count steps, and resumes it. Returns the repeated steps, the steps never run and the lost trials."""
    with TemporaryDirectory() as directory:
        step_log = Path(directory, "steps")
        step_log.touch()
        sweep = replace(sweep, step_log=str(step_log))
        with tool.start_sweep(sweep, Path(directory)) as process:
            while step_log.read_text().count("\n") < kill_step_count:
                if process.poll() is not None:
                    raise RuntimeError(f"{tool} exited before it was killed:\n{Path(directory, 'log').read_text()[-3000:]}")
                time.sleep(sweep.step_seconds / 2)
            kill_process_tree(process.pid)
        finished_count = finish_sweep(tool, sweep, Path(directory))
        steps = step_log.read_text().splitlines()
    return len(steps) - len(set(steps)), sweep.trial_count * sweep.step_count - len(set(steps)), sweep.trial_count - finished_count


def compare_kills(peer_python: str, trial_seconds: int, rounds: int) -> None:
    """The script mostly sleeps and the result is a count, so the tools run at the same time."""
    tools: dict[str, Tool] = {
        "isosweep, default": Isosweep(),
        "isosweep, --checkpoint-interval=1s": Isosweep(("--checkpoint-interval=1s",)),
        "Ray Tune, Tuner.restore, default (10 s between snapshots)": Peer(peer_python, RAY_SCRIPT),
        "Ray Tune, Tuner.restore, TUNE_GLOBAL_CHECKPOINT_S=1": Peer(peer_python, RAY_SCRIPT, variables={"TUNE_GLOBAL_CHECKPOINT_S": "1"}),
        "Optuna, SQLite with heartbeats, retries and an artifact for each checkpoint": Peer(peer_python, OPTUNA_SCRIPT),
    }
    sweep = Sweep(2 * SLOT_COUNT, SLOT_COUNT, step_count=round(trial_seconds / Sweep.step_seconds))
    generator = random.Random(0)
    counts_by_round = []
    for round_index in range(rounds):
        # The kill comes during the second wave of trials, at points that are spread evenly over the rounds.
        wave_fraction = 0.05 + 0.9 * (round_index + generator.random()) / rounds
        kill_step_count = round((1 + wave_fraction) * SLOT_COUNT * sweep.step_count)
        with ThreadPoolExecutor(len(tools)) as pool:
            counts_by_round.append(list(pool.map(partial(count_wasted_steps, sweep, kill_step_count), tools.values())))
    print(f"\n{sweep.trial_count} trials of {trial_seconds} s, {SLOT_COUNT} at a time. The script writes a checkpoint every second.\n")
    print("| tool | repeated work, mean (each kill) | steps never run | trials without a result |\n|---|---|---|---|")
    for name, counts in zip(tools, zip(*counts_by_round, strict=True), strict=True):
        repeated_counts, missing_counts, lost_trial_counts = zip(*counts, strict=True)
        seconds = [count * sweep.step_seconds for count in repeated_counts]
        repeated_work = f"{statistics.mean(seconds):.1f} s ({', '.join(f'{value:.1f}' for value in seconds)})"
        print(f"| {name} | {repeated_work} | {sum(missing_counts)} | {sum(lost_trial_counts)} |", flush=True)


def print_memory(megabytes: int) -> None:
    print(f"\nA checkpoint of {megabytes:,} MB is stored and restored. The columns in brackets are for one of 1 MB.\n")
    print("| process and store | peak resident memory | peak anonymous memory | wall time |\n|---|---|---|---|")
    for name, has_worker, uses_minio in [
        ("worker, MinIO", True, True),
        ("worker, a directory", True, False),
        ("run with its embedded Temporal server, a directory", False, False),
    ]:
        large, small = (measure_memory(size, os.sched_getaffinity(0), has_worker, uses_minio) for size in (megabytes, 1))
        cells = [f"{large[0]:.0f} MB ({small[0]:.0f})", f"{large[1]:.0f} MB ({small[1]:.0f})", f"{large[2]:.1f} s ({small[2]:.1f})"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--peer-python", default=sys.executable, help='an interpreter with "ray[tune]" and optuna')
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds, and kills of each tool")
    parser.add_argument("--trials", type=int, default=200, help="trials of overhead")
    parser.add_argument("--trial-seconds", type=int, default=60, help="duration of each trial of kill")
    parser.add_argument("--checkpoint-megabytes", type=int, default=2000, help="size of the checkpoint of memory")
    arguments = parser.parse_args()
    sections = arguments.sections or SECTIONS
    if not set(sections) <= set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Without cached bytecode, each of Ray's processes takes seconds longer to start.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:SLOT_COUNT])
    peer_python = os.path.abspath(arguments.peer_python) if os.sep in arguments.peer_python else arguments.peer_python
    if {"overhead", "kill"} & set(sections):
        print_versions = "from importlib.metadata import version; print('Ray', version('ray'), 'and Optuna', version('optuna'))"
        subprocess.run([peer_python, "-c", print_versions], check=True)
    if "overhead" in sections:
        compare_overhead(peer_python, arguments.trials, arguments.rounds)
    if "kill" in sections:
        compare_kills(peer_python, arguments.trial_seconds, arguments.rounds)
    if "memory" in sections:
        print_memory(arguments.checkpoint_megabytes)
    if "python" in sections:
        print("\n| | command | Python | ratio (range) |\n|---|---|---|---|")
        compare_python_calls(arguments.rounds)


if __name__ == "__main__":
    main()

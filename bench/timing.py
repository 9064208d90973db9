"""Times implementations alternately and prints their ratios. It uses only the standard library, so that any peer can import it."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Timer = Callable[[], float]
TABLE_HEADER = "| | isosweep | peer | ratio (range) |\n|---|---|---|---|"


@dataclass(frozen=True)
class Benchmark:
    """One benchmark of the table. It does no setup until run is called."""

    name: str
    # Takes the name and the number of rounds, prints lines of the table, and returns notes to print below it.
    run: Callable[[str, int], list[str] | None]
    cores: int = 1
    # One round takes half a minute or more.
    long: bool = False
    # The benchmark has no peer, and runs only when --only selects it.
    opt_in: bool = False


def time_call(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def time_step(step: Callable[[], object], synchronize: Callable[[], object]) -> float:
    """Returns the seconds per step: the median of three blocks of about 0.3 s after a warm-up. synchronize waits for pending steps."""

    def time_block(step_count: int) -> float:
        start_time = time.perf_counter()
        for _ in range(step_count):
            step()
        synchronize()
        return (time.perf_counter() - start_time) / step_count

    estimated_seconds = time_block(1)
    if estimated_seconds < 0.2:  # The first call of a fast step is mostly warm-up.
        estimated_seconds = time_block(3)
    step_count = max(1, round(0.3 / estimated_seconds))
    return statistics.median(time_block(step_count) for _ in range(3))


def time_alternately(timers: Mapping[str, Timer], rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            times[name].append(timer())
    return times


def format_median(times: Sequence[float]) -> str:
    median = statistics.median(times)
    return f"{median:,.2f} s" if median >= 1 else f"{1000 * median:.{1 if median >= 0.01 else 2}f} ms"


def print_rows(name: str, isosweep_times: Sequence[float], peers: Mapping[str, Sequence[float]]) -> None:
    """Prints a line for each peer, the fastest first. A peer without times was not run."""
    first_cells = f"| {name} | {format_median(isosweep_times)} |"
    for peer, peer_times in sorted(peers.items(), key=lambda item: statistics.median(item[1] or [float("inf")])):
        if peer_times:
            ratios = [peer_time / isosweep_time for isosweep_time, peer_time in zip(isosweep_times, peer_times, strict=True)]
            ratio_range = f"{min(ratios):.2f} to {max(ratios):.2f}" if len(ratios) > 1 else "one round"
            label = f"{peer}: " if peer else ""
            print(f"{first_cells} {label}{format_median(peer_times)} | {statistics.median(ratios):.2f}× ({ratio_range}) |", flush=True)
        else:
            print(f"{first_cells} {peer}: not run | |", flush=True)
        first_cells = "| | |"


def compare(name: str, isosweep_timer: Timer, peers: Mapping[str, Timer | None], rounds: int) -> None:
    """Times isosweep and each peer once per round, and prints the rows. A peer is None if it is not installed."""
    times = time_alternately({"isosweep": isosweep_timer} | {peer: timer for peer, timer in peers.items() if timer}, rounds)
    print_rows(name, times["isosweep"], {peer: times.get(peer, []) for peer in peers})

"""Runs bin/isosweep as a subprocess, in a temporary directory with its own home."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
RUN_ARGUMENTS = "run", "study.yaml", "--log-level=info"
RESULTS_PATH = "results/study/results.csv"


class Usage(NamedTuple):
    """The wall time and the peak resident memory of a command."""

    seconds: float
    peak_bytes: float


@dataclass
class Study:
    directory: Path
    device: str = "cpu"

    def start_command(self, *arguments: str) -> subprocess.Popen[str]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ISOSWEEP_")}
        environment["ISOSWEEP_DEVICE"] = self.device
        command = [str(ROOT / "bin/isosweep"), *arguments, "--home=home"]
        return subprocess.Popen(command, cwd=self.directory, env=environment, text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def run_command(self, *arguments: str) -> Usage:
        """Runs a command to completion. Raises RuntimeError if it fails."""
        start_time = time.perf_counter()
        process = self.start_command(*arguments)
        peak_bytes = 0.0
        while True:
            # The child's own rusage would include this process's memory at the fork.
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM"):
                    peak_bytes = 1024 * float(line.split()[1])
            poll_interval = max(0.01, (time.perf_counter() - start_time) / 100)
            try:
                _, log = process.communicate(timeout=poll_interval)
            except subprocess.TimeoutExpired:
                continue
            if process.returncode:
                raise RuntimeError(log)
            return Usage(time.perf_counter() - start_time, peak_bytes)

    def update_keys(self, **keys: Any) -> None:
        file = self.directory / "study.yaml"
        file.write_text(json.dumps(json.loads(file.read_text()) | keys))

    def run(self, *flags: str) -> Usage:
        return self.run_command(*RUN_ARGUMENTS, *flags)

    def time_run(self, *flags: str) -> tuple[float, float]:
        """Runs the study. Returns the seconds until it wrote results.csv and until it exited."""
        start_time = time.time()
        total_seconds = self.run_command("run", "study.yaml", *flags).seconds
        return (self.directory / RESULTS_PATH).stat().st_mtime - start_time, total_seconds

    def read_results(self) -> list[dict[str, str]]:
        with (self.directory / RESULTS_PATH).open() as results:
            return list(csv.DictReader(results))

    def export(self, directory: str, trial_index: int = 0) -> Path:
        """Exports the trial at trial_index of results.csv to directory."""
        self.run_command("export", self.read_results()[trial_index]["id"], "--out", directory)
        return self.directory / directory

    def set_dataset_arrays(self, **arrays: np.ndarray) -> None:
        """Sets the dataset to the arrays, unscaled and without validation rows. The keywords are dataset keys, such as path and test."""
        for key, array in arrays.items():
            np.save(self.directory / f"{key}.npy", array)
        unscaled = {} if arrays["path"].dtype == np.uint8 else {"scale": "none"}
        self.update_keys(dataset={key: f"{key}.npy" for key in arrays} | {"validation": 0} | unscaled)

    def reset_home(self, store: Path | None = None) -> None:
        """Deletes the home, and copies store into a new one if store is given."""
        shutil.rmtree(self.directory / "home", ignore_errors=True)
        if store:
            shutil.copytree(store, self.directory / "home/store")

    @contextmanager
    def stream_log(self, *flags: str) -> Iterator[Iterator[str]]:
        """Starts a run, yields an iterator over its log lines, and kills it on exit. Reading past the last line raises RuntimeError."""

        def read_lines() -> Iterator[str]:
            previous_lines = []
            for line in process.stderr or []:
                previous_lines.append(line)
                yield line
            raise RuntimeError("the run exited before the expected log line:\n" + "".join(previous_lines[-5:]))

        with self.start_command(*RUN_ARGUMENTS, *flags) as process:
            try:
                yield read_lines()
            finally:
                process.kill()

    def time_until_logged(self, text: str, *flags: str, kill_delay: float = 0) -> float:
        """Returns the seconds until a run logs text. The run is killed kill_delay seconds later."""
        start_time = time.perf_counter()
        with self.stream_log(*flags) as lines:
            next(line for line in lines if text in line)
            elapsed = time.perf_counter() - start_time
            time.sleep(kill_delay)
        return elapsed

    def time_logged_steps(self, kind: str, *flags: str, count: int = 1) -> float:
        """Runs until count pipeline steps of a kind have finished. Returns the seconds since the log reported the first start."""
        with self.stream_log(*flags) as lines:
            events = (line for line in lines if f'"step": "{kind}"' in line)
            next(line for line in events if "\tstarted\t" in line)
            start_time = time.perf_counter()
            for _ in range(count):
                if '"diverged": true' in next(line for line in events if "\tfinished\t" in line):
                    raise RuntimeError(f"a {kind} step diverged")
            return time.perf_counter() - start_time

    def read_manifests(self, *kinds: str) -> list[dict[str, Any]]:
        manifests = (json.loads(path.read_text())["body"] for path in self.directory.glob("home/store/manifests/*/*/*.json"))
        return [manifest for manifest in manifests if manifest["step"]["kind"] in kinds]

    def sum_recorded_seconds(self, *kinds: str) -> float:
        """Returns the total seconds in the manifests of the given step kinds."""
        return sum(float(manifest["seconds"]) for manifest in self.read_manifests(*kinds))

    def time_recorded_steps(self, *kinds: str) -> float:
        """Runs with an empty store until a step of the last kind finishes. Returns the recorded seconds of all the given kinds."""
        self.reset_home()
        self.time_logged_steps(kinds[-1])
        return self.sum_recorded_seconds(*kinds)


@contextmanager
def create_study(**keys: Any) -> Iterator[Study]:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "study.yaml").write_text(json.dumps(keys))
        yield Study(Path(directory))

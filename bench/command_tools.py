"""Starts a sweep of command_script.py under isosweep or a peer, and kills all of its processes."""

import json
import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

import isosweep_cli
from command_sweep import SCRIPT, Sweep


class Tool(Protocol):
    def start_sweep(self, sweep: Sweep, directory: Path) -> subprocess.Popen[bytes]:
        """Starts the sweep in directory, or resumes it if it was started there before."""

    def count_finished_trials(self, directory: Path) -> int: ...


def start_process(command: list[str], directory: Path, variables: Mapping[str, str]) -> subprocess.Popen[bytes]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ISOSWEEP_")}
    with (directory / "log").open("ab") as log:
        return subprocess.Popen(command, cwd=directory, env={**environment, **variables}, stdout=log, stderr=log)


@dataclass
class Isosweep:
    flags: tuple[str, ...] = ()

    def start_sweep(self, sweep: Sweep, directory: Path) -> subprocess.Popen[bytes]:
        (directory / SCRIPT.name).write_bytes(SCRIPT.read_bytes())
        model = {"command": [sweep.python, SCRIPT.name], "files": [SCRIPT.name], "params": sweep.get_params() | {"index": 0}}
        study = {
            "models": {"script": model},
            "objective": {"score": "loss", "direction": "minimize"},
            "methods": [{"model": "script", "index": list(range(sweep.trial_count))}],
        }
        (directory / "study.yaml").write_text(json.dumps(study))
        command = [str(isosweep_cli.ROOT / "bin/isosweep"), "run", "study.yaml", "--home=home", "--device=cpu", f"--slots={sweep.slots}"]
        return start_process([*command, *self.flags], directory, {})

    def count_finished_trials(self, directory: Path) -> int:
        return sum(row["state"] == "done" for row in isosweep_cli.Study(directory).read_results())


@dataclass
class Peer:
    python: str
    script_name: str
    in_process: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)

    def start_sweep(self, sweep: Sweep, directory: Path) -> subprocess.Popen[bytes]:
        argument = json.dumps(asdict(sweep) | {"in_process": self.in_process})
        return start_process([self.python, str(SCRIPT.with_name(self.script_name)), argument], directory, self.variables)

    def count_finished_trials(self, directory: Path) -> int:
        return int((directory / "finished_count").read_text())


def finish_sweep(tool: Tool, sweep: Sweep, directory: Path) -> int:
    """Runs or resumes the sweep until the tool exits, and returns the number of trials that it reports as finished."""
    if tool.start_sweep(sweep, directory).wait():
        raise RuntimeError(f"{tool} failed:\n{(directory / 'log').read_text()[-3000:]}")
    return tool.count_finished_trials(directory)


def kill_process_tree(pid: int) -> None:
    """Sends SIGKILL to a process and its descendants. All are suspended first, so that none can react to the end of another."""
    pids = [pid]
    for parent in pids:
        with suppress(ProcessLookupError, FileNotFoundError):
            os.kill(parent, signal.SIGSTOP)
            for children in Path(f"/proc/{parent}/task").glob("*/children"):
                with suppress(FileNotFoundError):
                    pids.extend(map(int, children.read_text().split()))
    for descendant in reversed(pids):
        with suppress(ProcessLookupError):
            os.kill(descendant, signal.SIGKILL)

"""Measures a worker's peak memory while it stores and restores a large checkpoint."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import isosweep_cli
from orchestration import start_team

# Successive halving pauses two candidates. The better one writes the checkpoint, and its second rung checks what was restored.
SCRIPT = """
import json, os, zlib
params = json.load(open("params.json"))
is_restored = False
if params["is_large"] and "stop_at" in params:
    block, checksum = os.urandom(1_000_000), 0
    with open("checkpoint.new", "wb") as file:
        for _ in range(params["megabytes"]):
            file.write(block)
            checksum = zlib.crc32(block, checksum)
        file.write(checksum.to_bytes(4))
    os.replace("checkpoint.new", "checkpoint")
elif params["is_large"]:
    checksum = 0
    with open("checkpoint", "rb") as file:
        for _ in range(params["megabytes"]):
            checksum = zlib.crc32(file.read(1_000_000), checksum)
        is_restored = file.read() == checksum.to_bytes(4)
    os.remove("checkpoint")
json.dump({"validation": {"gain": params["is_large"] + is_restored}}, open("outputs/scores.json", "w"))
"""


@dataclass
class ObservedStudy(isosweep_cli.Study):
    """A study whose worker runs commands, and keeps its store in the home unless uses_minio is set."""

    uses_minio: bool = False
    worker_pid: int = 0

    def start_command(self, *arguments: str) -> subprocess.Popen[str]:
        if arguments[0] != "worker":
            return super().start_command(*arguments)
        if not self.uses_minio:
            settings = self.directory / "home/settings.yaml"
            settings.write_text(json.dumps({"temporal": json.loads(settings.read_text())["temporal"]}))
        worker = super().start_command(*arguments, "--allow-commands")
        self.worker_pid = worker.pid
        return worker


def read_memory_megabytes(pid: int) -> dict[str, float]:
    """Returns the sizes in a process's status, such as RssAnon. It returns {} for a process that has exited and is not yet reaped."""
    fields = (line.split() for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.endswith("kB"))
    return {name.rstrip(":"): int(kibibytes) * 1024 / 1e6 for name, kibibytes, _ in fields}


def measure_memory(megabytes: int, cores: set[int], has_worker: bool, uses_minio: bool) -> tuple[float, float, float]:
    """Returns the peak total and anonymous resident megabytes of the worker, or of "run" if it has none, and the study's seconds."""
    model = {
        "command": [sys.executable, "script.py"],
        "files": ["script.py"],
        "params": {"is_large": False, "megabytes": megabytes, "epochs": 2},
        "budget": "epochs",
    }
    keys = {
        "models": {"script": model},
        "objective": {"score": "gain", "direction": "maximize"},
        "search": {"strategy": "halving", "factor": 2},
        "methods": [{"model": "script", "is_large": [False, True]}],
    }
    with ExitStack() as stack:
        study = ObservedStudy(Path(stack.enter_context(TemporaryDirectory())), uses_minio=uses_minio)
        (study.directory / "study.yaml").write_text(json.dumps(keys))
        (study.directory / "script.py").write_text(SCRIPT)
        if has_worker:
            stack.enter_context(start_team(study, [cores], slots=1))
        start_time = time.perf_counter()
        process = stack.enter_context(study.start_command("run", "study.yaml", "--slots=1"))
        peak_total = peak_anonymous = 0.0
        while process.poll() is None:
            memory = read_memory_megabytes(study.worker_pid or process.pid)
            peak_total = max(peak_total, memory.get("VmHWM", 0))
            peak_anonymous = max(peak_anonymous, memory.get("RssAnon", 0))  # The kernel keeps no peak of this size.
            time.sleep(0.005)
        seconds = time.perf_counter() - start_time
        if process.returncode or max(float(row["validation_gain"]) for row in study.read_results()) != 2:
            raise RuntimeError(f"the checkpoint was not restored intact:\n{process.communicate()[1]}")
        return peak_total, peak_anonymous, seconds

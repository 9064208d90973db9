"""Describes a sweep of command_script.py, and runs one trial of it for a peer. It uses only the standard library."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).resolve().with_name("command_script.py")


@dataclass(frozen=True)
class Sweep:
    trial_count: int
    slots: int
    step_count: int = 0
    step_seconds: float = 0.1
    checkpoint_steps: int = 10
    step_log: str = "/dev/null"
    # The interpreter of the script, which is the same for all tools.
    python: str = sys.executable
    # A peer calls the script's compute_loss in its own process, instead of starting the script.
    in_process: bool = False

    def get_params(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("step_count", "step_seconds", "checkpoint_steps", "step_log")}

    def run_trial(self, index: int, checkpoint: bytes | None = None, store_checkpoint: Callable[[Path], None] | None = None) -> float:
        """Runs the script in a new directory, from checkpoint if that is given, and returns its loss."""
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "outputs").mkdir()
            Path(directory, "params.json").write_text(json.dumps(self.get_params() | {"index": index}))
            if checkpoint:
                Path(directory, "checkpoint").write_bytes(checkpoint)
            with subprocess.Popen([self.python, SCRIPT], cwd=directory, stdout=subprocess.PIPE) as process:
                for _ in process.stdout or []:
                    if store_checkpoint:
                        store_checkpoint(Path(directory, "checkpoint"))
            return float(json.loads(Path(directory, "outputs/scores.json").read_text())["validation"]["loss"])

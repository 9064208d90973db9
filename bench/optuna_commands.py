"""Runs or resumes a sweep of command_script.py under Optuna, in the working directory. The argument is a Sweep as JSON."""

import json
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from command_script import compute_loss
from command_sweep import Sweep
from optuna.artifacts import FileSystemArtifactStore, download_artifact, upload_artifact
from optuna.storages import BaseStorage, RDBStorage, RetryHeartbeatStaleTrialCallback, fail_stale_trials
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState


class SerializedStorage(RDBStorage):  # type: ignore[misc]
    """SQLite has no row locks, so two threads could otherwise take the same queued trial. A database server would prevent that."""

    lock = threading.Lock()

    def set_trial_state_values(self, *arguments: Any, **keywords: Any) -> Any:
        with self.lock:
            return super().set_trial_state_values(*arguments, **keywords)


def open_storage(sweep: Sweep) -> BaseStorage:
    """Returns the fastest persistent storage. A sweep with steps gets a database, since only that can detect and retry a killed trial."""
    if not sweep.step_count:
        return JournalStorage(JournalFileBackend("journal"))
    return SerializedStorage("sqlite:///optuna.db", heartbeat_interval=1, heartbeat_stale_trial_callback=RetryHeartbeatStaleTrialCallback())


def compute_objective(sweep: Sweep, trial: optuna.Trial) -> float:
    artifact_store = FileSystemArtifactStore(".")

    def store_checkpoint(path: Path) -> None:
        artifact_id = upload_artifact(artifact_store=artifact_store, file_path=str(path), study_or_trial=trial)
        trial.set_user_attr("checkpoint", artifact_id)  # A retried trial inherits the attribute.

    index = trial.suggest_int("index", 0, sweep.trial_count - 1)
    if sweep.in_process:
        return compute_loss(index)
    checkpoint = None
    if "checkpoint" in trial.user_attrs:
        with tempfile.TemporaryDirectory() as directory:
            download_artifact(artifact_store=artifact_store, file_path=f"{directory}/file", artifact_id=trial.user_attrs["checkpoint"])
            checkpoint = Path(directory, "file").read_bytes()
    return sweep.run_trial(index, checkpoint, store_checkpoint)


def count_trials(study: optuna.Study, state: TrialState) -> int:
    return len(study.get_trials(deepcopy=False, states=[state]))


def main() -> None:
    sweep = Sweep(**json.loads(sys.argv[1]))
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        study_name="sweep", storage=open_storage(sweep), sampler=optuna.samplers.RandomSampler(), load_if_exists=True
    )
    if not study.trials:
        for index in range(sweep.trial_count):
            study.enqueue_trial({"index": index})
    while count_trials(study, TrialState.RUNNING):  # The trials of a killed run are queued again once their heartbeats are stale.
        time.sleep(0.5)
        fail_stale_trials(study)
    study.optimize(partial(compute_objective, sweep), n_trials=count_trials(study, TrialState.WAITING), n_jobs=sweep.slots)
    finished_indices = {trial.params["index"] for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])}
    Path("finished_count").write_text(str(len(finished_indices)))


if __name__ == "__main__":
    main()

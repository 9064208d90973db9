"""Runs or resumes a sweep of command_script.py under Ray Tune, in the working directory. The argument is a Sweep as JSON."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from command_script import compute_loss
from command_sweep import Sweep


def keep_ray_on_loopback() -> None:
    """By default Ray listens on all interfaces, reports its usage, and queries cloud metadata servers. Call this before importing it."""
    os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "HOME": os.getcwd()}
    # Even with usage reports off, Ray asks the metadata servers for the cloud provider unless this file exists.
    Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")


def define_trivial_trainable() -> type:
    """Returns the trainable for a sweep without checkpoints. Ray Tune runs a class faster than a function, which gets its own thread."""
    from ray import tune

    class TrivialTrainable(tune.Trainable):  # type: ignore[misc]
        def step(self) -> dict[str, Any]:
            sweep = Sweep(**self.config["sweep"])
            run_trial = compute_loss if sweep.in_process else sweep.run_trial
            return {"loss": run_trial(self.config["index"]), "done": True}

        def reset_config(self, new_config: dict[str, Any]) -> bool:
            return True

    return TrivialTrainable


def train_with_checkpoints(config: dict[str, Any]) -> None:
    from ray import tune

    def store_checkpoint(path: Path) -> None:
        with tempfile.TemporaryDirectory() as directory:
            shutil.copy(path, directory)
            tune.report({}, checkpoint=tune.Checkpoint.from_directory(directory))

    sweep = Sweep(**config["sweep"])
    checkpoint_bytes = None
    checkpoint = tune.get_checkpoint()
    if checkpoint:
        with checkpoint.as_directory() as directory:
            checkpoint_bytes = Path(directory, "checkpoint").read_bytes()
    tune.report({"loss": sweep.run_trial(config["index"], checkpoint_bytes, store_checkpoint)})


def main() -> None:
    keep_ray_on_loopback()
    # Ray otherwise lowers its workers' priority, and leaves its logs in /tmp/ray.
    os.environ |= {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "RAY_worker_niceness": "0", "RAY_TMPDIR": os.getcwd()}
    import ray
    from ray import tune

    fields = json.loads(sys.argv[1])
    sweep = Sweep(**fields)
    ray.init(address="local", num_cpus=sweep.slots, resources={"TPU": 0}, include_dashboard=False, log_to_driver=False)
    train = train_with_checkpoints if sweep.step_count else define_trivial_trainable()
    experiment = os.path.abspath("sweep")
    param_space = {"index": tune.grid_search(range(sweep.trial_count)), "sweep": fields}
    if tune.Tuner.can_restore(experiment):
        tuner = tune.Tuner.restore(experiment, train, resume_errored=True, param_space=param_space)
    else:
        checkpoint_config = tune.CheckpointConfig(checkpoint_at_end=False)
        run_config = tune.RunConfig(name="sweep", storage_path=os.getcwd(), verbose=0, checkpoint_config=checkpoint_config)
        tuner = tune.Tuner(train, param_space=param_space, tune_config=tune.TuneConfig(reuse_actors=True), run_config=run_config)
    finished_count = sum("loss" in result.metrics for result in tuner.fit())
    Path("finished_count").write_text(str(finished_count))


if __name__ == "__main__":
    main()

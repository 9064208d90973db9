"""Runs examples/beta-vae at a small size."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.metrics import silhouette_score

import isosweep
from support import ROOT, require_module, run_quietly, wait_until
from team import start_process, start_servers

require_module("torch")

# Python imports this module at startup. It blocks the script when epoch 3 is trained but not saved, before the rung at epoch 4.
BLOCKING_SITECUSTOMIZE = """
import fcntl, os, signal, isosweep
def block_at_epoch_3(trial, step, *arguments):
    if step == 3:
        lock = open(os.environ["LOCK_PATH"] + ".new", "w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.rename(lock.name, os.environ["LOCK_PATH"])
        signal.pause()
isosweep.Trial.report = block_at_epoch_3
"""


def copy_example(directory: Path) -> Path:
    """Returns the study of a copy in which two candidates train for 4 epochs, and the better one for 8."""
    path = shutil.copytree(ROOT / "examples/beta-vae", directory / "example") / "study.yaml"
    study = YAML(typ="safe").load(path)
    study["dataset"]["limit"] = 500
    study["search"] = {"strategy": "halving", "factor": 2}
    study["methods"] = [{"model": "beta_vae", "beta": [1, 8], "epochs": 8, "width": 32}]
    path.write_text(json.dumps(study))
    return path


def keep_only_trial(study_path: Path, beta: int) -> None:
    study = json.loads(study_path.read_text())
    methods = [study["methods"][0] | {"beta": beta}]
    study_path.write_text(json.dumps({"dataset": study["dataset"], "models": study["models"], "methods": methods}))


def is_unlocked(path: Path) -> bool:
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory: pytest.TempPathFactory) -> pd.DataFrame:
    return run_quietly(copy_example(tmp_path_factory.mktemp("uninterrupted")))


def test_example_is_a_valid_study() -> None:
    plan = subprocess.check_output(["isosweep", "plan", ROOT / "examples/beta-vae/study.yaml"], text=True)
    assert "beta_vae" in plan


def test_halving_selects_by_the_silhouette(uninterrupted: pd.DataFrame) -> None:
    assert sorted(uninterrupted["state"]) == ["done", "pruned"]
    trial = uninterrupted.query("selected").iloc[0]
    model = isosweep.load_model(trial["id"])
    embeddings = model.load_embeddings().query("split == 'validation'")

    assert trial["validation_silhouette"] == pytest.approx(silhouette_score(embeddings[["z1", "z2"]], embeddings["label"]), abs=1e-6)
    assert trial["test_elbo"] < 0
    assert (model.directory / "outputs/weights.pt").exists()
    assert pd.read_csv(model.directory / "curve.csv")["step"].tolist() == list(range(1, 9))
    with pytest.raises(isosweep.InputError, match="is a command"):
        model.to_torch()


def test_sweep_survives_a_killed_worker_and_retrains_only_after_an_edit(
    uninterrupted: pd.DataFrame, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    study_path = copy_example(tmp_path)
    script_path = study_path.with_name("vae.py")
    lock_path = tmp_path / "script.lock"
    (tmp_path / "sitecustomize.py").write_text(BLOCKING_SITECUSTOMIZE)
    blocking_variables = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}", "LOCK_PATH": str(lock_path)}
    worker_command = "isosweep worker --allow-commands --checkpoint-interval=10ms --log-level=warn"
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("ISOSWEEP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ISOSWEEP_HEARTBEAT_TIMEOUT", "2s")

    with start_servers(tmp_path) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        subprocess.run(["isosweep", "run", study_path, "--detach"], check=True)
        with start_process(f"{worker_command} --slots=1", tmp_path, **blocking_variables) as worker:
            wait_until(lock_path.exists, "the script is in its third epoch")
            wait_until(lambda: any(tmp_path.glob("objects/isosweep/checkpoints/*/*/xl.meta")), "MinIO has a checkpoint")
            assert not is_unlocked(lock_path)
            worker.kill()
        wait_until(lambda: is_unlocked(lock_path), "the script has ended with its worker")

        with start_process(f"{worker_command} --slots=2", tmp_path):
            resumed = run_quietly(study_path)
            logs = "".join(subprocess.check_output(["isosweep", "logs", trial_id], text=True) for trial_id in resumed["id"])
            best_trial = resumed.query("selected").iloc[0]
            keep_only_trial(study_path, int(best_trial["beta"]))
            os.utime(script_path, (0, 0))
            touched = run_quietly(study_path)
            script_path.write_text(script_path.read_text().replace("nn.SiLU()", "nn.Tanh()"))
            edited = run_quietly(study_path)

    assert re.search(r"resumed after epoch [12]\n", logs)
    assert resumed["digest"].notna().all()
    pd.testing.assert_frame_equal(resumed.drop(columns="cached"), uninterrupted.drop(columns="cached"), check_exact=True)
    assert touched[["cached", "digest"]].values.tolist() == [[True, best_trial["digest"]]]
    assert edited[["cached", "state"]].values.tolist() == [[False, "done"]]
    assert edited["digest"][0] != best_trial["digest"]

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pytest

import isosweep
from support import require_module


@pytest.fixture
def trial(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> isosweep.Trial:
    (tmp_path / "params.json").write_text('{"beta": 1.0, "name": "β", "seed": 3}', encoding="utf-8")
    monkeypatch.setenv("ISOSWEEP_TRIAL_DIR", str(tmp_path))
    return isosweep.get_trial()


def test_get_trial_imports_no_slow_module(trial: isosweep.Trial) -> None:
    script = "import isosweep, sys; isosweep.get_trial().save_scores('test', {'a': 1}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-S", "-c", script], text=True).split()
    assert "isosweep._trial" in modules
    assert not {"numpy", "pandas", "typing", "subprocess", "pathlib"} & set(modules)


def test_get_trial_reads_params_and_explains_missing_files(trial: isosweep.Trial, tmp_path: Path) -> None:
    assert trial.params == {"beta": 1.0, "name": "β", "seed": 3}
    assert trial.stop_at is None
    with pytest.raises(FileNotFoundError, match="has no params.json"):
        isosweep.get_trial(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="supervised: true"):
        trial.load_labels("train")
    with pytest.raises(ValueError, match="split is 'val'"):
        trial.load_split("val")


def test_failed_save_keeps_the_previous_checkpoint(trial: isosweep.Trial) -> None:
    def save_partially(state: bytes, file: BinaryIO) -> None:
        file.write(state)
        file.flush()
        raise OSError("no space left on device")

    assert trial.load_checkpoint() is None
    trial.save_checkpoint({"epoch": 1})
    with pytest.raises(OSError, match="no space"):
        trial.save_checkpoint(b"truncated", save_partially)
    assert trial.load_checkpoint() == {"epoch": 1}


def test_outputs_are_strict_json(trial: isosweep.Trial, tmp_path: Path) -> None:
    trial.report(np.int64(1), 10, np.float32(0.5), kl=float("inf"))
    trial.report(2)
    trial.save_scores("validation", {"a": np.float64(1.5)})
    trial.save_scores("validation", {"b": float("nan")})
    trial.save_scores("test", {"a": 2})

    assert (tmp_path / "progress.jsonl").read_text() == '{"step": 1, "total": 10, "loss": 0.5, "kl": null}\n{"step": 2}\n'
    assert json.loads((tmp_path / "outputs/scores.json").read_text()) == {"validation": {"a": 1.5, "b": None}, "test": {"a": 2}}
    assert os.listdir(tmp_path / "outputs") == ["scores.json"]


def test_create_output_path_stays_inside_outputs(trial: isosweep.Trial, tmp_path: Path) -> None:
    trial.create_output_path("plots/loss.txt").write_text("1")
    assert (tmp_path / "outputs/plots/loss.txt").exists()
    for name in "../checkpoint", str(tmp_path / "other"), "":
        with pytest.raises(ValueError, match="inside outputs/"):
            trial.create_output_path(name)


@pytest.mark.filterwarnings("error")
def test_trial_accepts_tensors_that_need_gradients(trial: isosweep.Trial, tmp_path: Path) -> None:
    torch = require_module("torch")
    embeddings = torch.tensor([[1, 2, 3], [4, 5, 6]], dtype=torch.bfloat16, requires_grad=True).T

    trial.save_embedding("train", embeddings)
    trial.report(1, loss=embeddings.sum())

    np.testing.assert_array_equal(np.load(tmp_path / "outputs/train.npy"), np.float32([[1, 4], [2, 5], [3, 6]]), strict=True)
    assert json.loads((tmp_path / "progress.jsonl").read_text())["loss"] == 21

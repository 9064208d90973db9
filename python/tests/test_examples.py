import json
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest

import isosweep
from support import ROOT, run_quietly


def test_script_sweep_selects_the_lowest_loss() -> None:
    results = run_quietly(ROOT / "examples/script-sweep/study.yaml")

    assert results["state"].tolist() == ["done"] * 4 + ["diverged"] * 2
    assert results.index[results["selected"]].tolist() == [results["validation_loss"].idxmin()]
    model = isosweep.load_model(results.query("selected")["id"].iloc[0])
    assert json.loads((model.directory / "outputs/minimum.json").read_text()) == pytest.approx({"x": 1, "y": 1}, abs=0.05)
    with pytest.raises(isosweep.InputError, match="has no embeddings"):
        model.load_embeddings()


def test_notebook_runs_and_shows_progress(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)

    nbclient.execute(notebook, cwd=ROOT / "examples")

    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    (progress,) = (output["text/plain"] for output in outputs if "seed=0: done" in output.get("text/plain", ""))
    assert progress.count("seed=0: done") == 4
    assert "running" not in progress
    assert "\x1b" not in progress
    assert "token=" not in nbformat.writes(notebook)
    assert any("image/png" in output for output in outputs)


def test_run_gives_scripts_the_callers_interpreter_and_reports_their_failures(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text("""
import sys, isosweep
trial = isosweep.get_trial()
assert trial.params["steps"] == 1, "steps must be 1"
trial.create_output_path("prefix.txt").write_text(sys.prefix)
""")
    study = {
        "models": {"script": {"command": ["python", "script.py"], "files": [Path("script.py")], "params": {"steps": 1}}},
        "methods": [{"model": "script", "steps": range(1, 3)}],
    }

    with pytest.raises(isosweep.StudyError, match="(?s)1 of 2 trials failed.*AssertionError: steps must be 1") as caught:
        run_quietly(study)

    results = caught.value.results
    assert results["param_steps"].tolist() == [1, 2]
    assert (isosweep.load_model(results["id"][0]).directory / "outputs/prefix.txt").read_text() == sys.prefix


def test_run_reports_constraints_and_a_failed_score(wine: pd.DataFrame) -> None:
    study = {"objective": {"score": "acc5", "constraints": {"mse": {"max": 0.3}}}, "methods": [{"model": "pca", "latent": [1, 10]}]}
    results = run_quietly(study, wine, "cultivar")
    assert results[["feasible", "violated_constraints"]].values.tolist() == [[False, ["mse"]], [True, None]]

    scores = {"broken": {"command": ["python", "-c", "raise SystemExit('no licence')"]}}
    with pytest.raises(isosweep.StudyError, match="(?s)^2 of 2 trials failed: score broken: .*no licence") as caught:
        run_quietly(study | {"scores": scores}, wine, "cultivar")
    assert caught.value.results["validation_acc5"].equals(results["validation_acc5"])

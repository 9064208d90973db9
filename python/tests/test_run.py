import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import isosweep
from support import PCA_STUDY, require_module, run_quietly


def test_run_equals_the_command_on_a_csv_file(wine: pd.DataFrame, tmp_path: Path) -> None:
    study = {"train": {"epochs": 2}, "methods": [{"model": "irae", "alpha": np.array([1e-5, 1.0])}, {"model": "pca"}]}
    actual = run_quietly(study, wine, "cultivar", output_directory=tmp_path / "python")

    wine.to_csv(tmp_path / "wine.csv")
    (tmp_path / "study.yaml").write_text("""
        dataset: {path: wine.csv, label: cultivar, id: sample}
        train: {epochs: 2}
        methods: [{model: irae, alpha: [1e-5, 1]}, {model: pca}]
    """)
    subprocess.run(["isosweep", "run", "study.yaml", "--home=home"], cwd=tmp_path, check=True, capture_output=True)
    expected = pd.read_csv(tmp_path / "results/study/results.csv", dtype={"id": str})

    assert [column for column in actual.columns if column not in ("baseline", "cached")] == list(expected.columns)
    columns = ["id", "model", "digest", "selected", "steps", "alpha", "validation_acc5", "test_mse"]
    pd.testing.assert_frame_equal(actual[columns], expected[columns], check_dtype=False)
    assert actual["widths"][0] == [64]
    assert actual["epochs"].dtype == "Int64"
    assert actual.attrs["dataset"]["train_rows"] == 128
    assert (tmp_path / "python/report.html").exists()
    assert os.listdir() == []


def test_run_gives_each_data_type_the_same_model(wine: pd.DataFrame) -> None:
    frame = wine.drop(columns="cultivar")
    rows = frame.to_numpy()
    labels = wine["cultivar"]
    expected = run_quietly(PCA_STUDY, rows, labels.to_numpy())
    for data, data_labels in [
        (rows.tolist(), labels.tolist()),
        (np.asfortranarray(rows), labels.astype(str)),
        (scipy.sparse.lil_array(rows), labels.astype("category")),
        (frame.astype(pd.SparseDtype(float)), labels.astype("Int64")),
    ]:
        actual = run_quietly(PCA_STUDY, data, data_labels)
        assert actual[["digest", "test_acc5"]].equals(expected[["digest", "test_acc5"]]), type(data)


def test_run_reads_anndata_like_the_equal_dataframe(wine: pd.DataFrame, monkeypatch: pytest.MonkeyPatch) -> None:
    anndata = require_module("anndata")
    monkeypatch.setattr("isosweep._data.BLOCK_VALUE_COUNT", 1000)
    frame = wine.drop(columns="cultivar")
    cells = anndata.AnnData(frame.astype(float), obs=wine[["cultivar"]].astype("category"))
    cells.X = scipy.sparse.csr_matrix(cells.X)

    actual = run_quietly(PCA_STUDY, cells, "cultivar")

    assert actual["id"].equals(run_quietly(PCA_STUDY, wine, "cultivar")["id"])
    model = isosweep.load_model(actual["id"][0])
    pd.testing.assert_frame_equal(model.transform(cells[::-2, ::-1]), model.transform(frame[::-2]))
    with pytest.raises(isosweep.InputError, match="obs has no column 'kind'"):
        run_quietly(PCA_STUDY, cells, "kind")


def test_run_resolves_paths_against_the_study_file(wine: pd.DataFrame, tmp_path: Path) -> None:
    pd.DataFrame({"row": wine.index, "chunklet": np.arange(len(wine)) // 4}).to_csv(tmp_path / "links.csv", index=False)
    path = tmp_path / "study.yaml"
    path.write_text("""
        name: from-file
        dataset: {path: absent.csv, label: cultivar, test: 0.5}
        methods: [{model: rca, chunklets: links.csv, shrinkage: 1e-2}]
    """)

    results = run_quietly(path, wine)

    assert results.attrs["study"] == "from-file"
    assert results.attrs["dataset"]["train_rows"] == 80
    assert results[["state", "shrinkage"]].values.tolist() == [["done", 0.01]]
    assert sorted(os.listdir(tmp_path)) == ["links.csv", "study.yaml"]


def test_run_takes_a_study_file_without_data_and_reuses_results(tmp_path: Path) -> None:
    path = tmp_path / "-moons.yaml"
    path.write_text("{dataset: {name: two-moons, limit: 50}, methods: [{model: pca}]}")
    assert run_quietly(str(path))["cached"].tolist() == [False]
    assert run_quietly(path)["cached"].tolist() == [True]


def test_run_takes_held_out_tables_in_the_dataset(wine: pd.DataFrame) -> None:
    frame = wine.drop(columns="cultivar")
    dataset = {"test": frame[1::2], "test_labels": wine["cultivar"][1::2], "validation": 0}
    results = run_quietly(PCA_STUDY | {"dataset": dataset}, frame[::2], wine["cultivar"][::2])

    embeddings = isosweep.load_model(results["id"][0]).load_embeddings()
    assert embeddings.index.tolist() == [*wine.index[::2], *wine.index[1::2]]
    assert embeddings["split"].tolist() == ["train"] * 89 + ["test"] * 89


@pytest.mark.parametrize(
    ("study", "change", "labels", "message"),
    [
        ({"methods": [{"model": "pca", "alpha": 1}]}, lambda frame: frame, None, r'^study: .*"alpha"'),
        (PCA_STUDY, lambda frame: frame.assign(ash=np.nan), None, r'data\.parquet.*"ash".*missing'),
        (PCA_STUDY, lambda frame: frame, "colour", "colour` matches no name"),
        (PCA_STUDY, lambda frame: frame, [1, 2, 3], r"\b3\b.*\b178\b|\b178\b.*\b3\b"),
        (PCA_STUDY, lambda frame: frame.rename(columns={"ash": "hue"}), None, "several columns named 'hue'"),
        (PCA_STUDY, lambda frame: frame.assign(ash=[1, "a"] * 89), None, "mixed or unsupported types.*ash"),
        (PCA_STUDY, lambda frame: frame[::-1], pd.Series(1, [f"w{i:03}" for i in range(1, 179)]), "in another order"),
        (PCA_STUDY, lambda frame: {"a": 1}, None, "type dict is not an array"),
        (PCA_STUDY, lambda frame: None, [1], "labels needs data"),
        (PCA_STUDY | {"seeds": {1}}, lambda frame: frame, None, "type set"),
        ("absent.yaml", lambda frame: None, None, "cannot read the study"),
    ],
)
def test_run_raises_input_error(wine: pd.DataFrame, study: object, change: object, labels: object, message: str) -> None:
    with pytest.raises(isosweep.InputError, match=message) as caught:
        run_quietly(study, change(wine), labels)
    assert "/isosweep-" not in str(caught.value), "the message names a temporary file"


def test_run_raises_study_error_with_the_finished_trials() -> None:
    rows = np.random.default_rng(0).normal(size=(60, 1)) * [1, 2, 4]  # PCA finds only at its fit that the rank is 1.
    study = {"methods": [{"model": "pca", "latent": [1, 2]}]}

    with pytest.raises(isosweep.StudyError, match="^1 of 2 trials failed: .*rank") as caught:
        run_quietly(study, rows)

    restored_error = pickle.loads(pickle.dumps(caught.value))
    assert str(restored_error) == str(caught.value)
    assert restored_error.results["state"].tolist() == ["done", "failed"]
    assert run_quietly(study, rows, check=False)["state"].tolist() == ["done", "failed"]


def test_run_issues_warnings_at_the_calling_line(wine: pd.DataFrame, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(isosweep.IsosweepWarning, match='categorical.*"cultivar"') as records:
        isosweep.run(PCA_STUDY, wine.astype({"cultivar": "category"}))

    assert {record.filename for record in records} == {__file__}
    progress = capsys.readouterr().err
    assert "pca m=2" in progress
    assert "categorical" not in progress


def test_run_redraws_progress_on_a_terminal_and_stops_on_keyboard_interrupt(tmp_path: Path) -> None:
    script = """
import json, os, isosweep
study = {"name": "long", "dataset": {"name": "two-moons", "limit": 500}, "train": {"epochs": 100000}, "methods": [{"model": "ae"}]}
try:
    isosweep.run(study, home="home")
except KeyboardInterrupt:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        print("no child remains")
"""
    reader, writer = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    command = [sys.executable, "-c", "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + script]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=writer, text=True) as process:
        os.close(writer)
        terminal_text = b""
        while b"\x1b[A" not in terminal_text or b"loss" not in terminal_text:
            terminal_text += os.read(reader, 4096)
        process.send_signal(signal.SIGINT)
        while b"Interrupted" not in terminal_text:
            terminal_text += os.read(reader, 4096)
        assert process.communicate()[0] == "no child remains\n"
    os.close(reader)

    status = json.loads(subprocess.check_output(["isosweep", "status", "long", "--json", "--home=home"], cwd=tmp_path))
    assert status["trials"][0]["steps"] > 0, "the interrupted trial has no checkpoint"
    assert os.listdir(tmp_path) == ["home"]


def test_run_reports_a_missing_command(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(isosweep.IsosweepError, match="not on PATH"):
        run_quietly({"dataset": "two-moons"} | PCA_STUDY)

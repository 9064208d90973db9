import gc
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import isosweep
from support import PCA_STUDY, assert_close, fit_model

ROW_IDS = ["=SUM(A1)", "-a;+b", "007", "NA", "細胞, 1", 'say "x"', *(f"é{number}" for number in range(54))]


@pytest.fixture(scope="module")
def table() -> pd.DataFrame:
    """A table with unusual IDs, column names and dtypes."""
    generator = np.random.default_rng(0)
    columns = {
        "長さ (µm)": generator.normal(size=60),
        'a,b"c': generator.normal(size=60).astype(np.float32),
        "=count": pd.array([None, *generator.integers(0, 9, 59)], dtype="Int64"),
        "id": generator.normal(size=60) > 0,
        7: generator.integers(0, 5, 60).astype(np.uint8),
        "time": 1.7e9 + generator.normal(size=60),
    }
    return pd.DataFrame(columns, index=ROW_IDS)


@pytest.fixture(scope="module")
def model(table: pd.DataFrame) -> isosweep.Model:
    """A PCA that keeps every dimension, and so reconstructs table exactly."""
    labels = [None, np.nan, *["ähre", "+"] * 29]
    return fit_model({"dataset": {"missing": "zero"}, "latent": 6} | PCA_STUDY, table, labels)


def test_round_trip_keeps_ids_columns_and_values(table: pd.DataFrame, model: isosweep.Model) -> None:
    embeddings = model.transform(table)
    rows = model.inverse_transform(embeddings)

    assert embeddings.columns.tolist() == ["z1", "z2", "z3", "z4", "z5", "z6"]
    assert set(embeddings.dtypes) == {np.dtype(np.float32)}
    pd.testing.assert_frame_equal(rows, table.fillna({"=count": 0}).astype(float).rename(columns=str), rtol=0, atol=1e-4)


def test_transform_matches_columns_by_name_and_keeps_any_index(table: pd.DataFrame, model: isosweep.Model) -> None:
    expected = model.transform(table).to_numpy()[[5, 2, 2]]
    index = pd.MultiIndex.from_tuples([("a", 1), ("b", 2), ("b", 2)])

    actual = model.transform(table.iloc[[5, 2, 2], ::-1].set_axis(index))

    assert actual.index.equals(index)
    assert_close(actual, expected)
    with pytest.raises(isosweep.InputError, match='lacks 1 needed column: "time"'):
        model.transform(table.drop(columns="time"))


def test_load_embeddings_returns_the_rows_in_input_order(table: pd.DataFrame, model: isosweep.Model) -> None:
    embeddings = model.load_embeddings()

    assert embeddings.index.tolist() == ROW_IDS
    assert embeddings["label"].fillna("none").tolist() == ["none", "none", *["ähre", "+"] * 29]
    assert set(embeddings["split"]) == {"train", "validation", "test"}
    assert_close(embeddings.filter(like="z"), model.transform(table))


def test_transform_of_an_array_equals_scikit_learn() -> None:
    rows = np.random.default_rng(1).normal(size=(80, 4)) * [5, 3, 1, 0.1]
    model = fit_model({"dataset": {"scale": "none"}} | PCA_STUDY, rows)
    reference = PCA(2).fit(rows[model.load_embeddings()["split"] == "train"])

    embeddings = model.transform(rows)

    assert_close(np.abs(embeddings), np.abs(reference.transform(rows)))
    assert_close(model.inverse_transform(embeddings), reference.inverse_transform(reference.transform(rows)))
    masked_rows = np.ma.masked_array(rows[:2], [[False] * 4, [True, False, False, False]])
    assert np.isnan(model.transform(masked_rows, missing="nan")).tolist() == [[False, False], [True, True]]
    with pytest.raises(isosweep.InputError, match="missing"):
        model.transform(masked_rows)


def test_pickle_and_save_outlive_the_temporary_export(table: pd.DataFrame, model: isosweep.Model, tmp_path: Path) -> None:
    original = isosweep.load_model(model.description["id"])
    directory = original.directory
    pickled = pickle.dumps(original)
    original.save(tmp_path / "export")
    del original
    gc.collect()

    assert not os.path.exists(directory)
    for restored in pickle.loads(pickled), isosweep.load_model(tmp_path / "export"):
        pd.testing.assert_frame_equal(restored.transform(table), model.transform(table))


def test_load_model_raises_input_error(tmp_path: Path) -> None:
    with pytest.raises(isosweep.InputError, match="--no-such-tag"):
        isosweep.load_model("--no-such-tag")
    with pytest.raises(isosweep.InputError, match='not a directory from "isosweep export"'):
        isosweep.load_model(tmp_path)

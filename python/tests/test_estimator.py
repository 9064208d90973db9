import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from isosweep import IRAE, InputError, IsosweepError
from support import assert_close

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def frame(wine: pd.DataFrame) -> pd.DataFrame:
    return wine.drop(columns="cultivar")


@pytest.fixture(scope="module")
def fitted(frame: pd.DataFrame, tmp_path_factory: pytest.TempPathFactory) -> IRAE:
    """An estimator whose home has been deleted. y is continuous, as in a regression pipeline."""
    home = tmp_path_factory.mktemp("deleted_home")
    estimator = IRAE(3, epochs=20, batch_size=89, widths=(16, 16), home=home).fit(frame, frame["hue"])
    shutil.rmtree(home)
    return estimator


def test_grid_search_tunes_a_pipeline_in_parallel(frame: pd.DataFrame, wine: pd.DataFrame) -> None:
    pipeline = make_pipeline(IRAE(epochs=40, widths=[32]), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"irae__n_components": np.array([1, 4])}, cv=2, n_jobs=2, error_score="raise")

    search.fit(frame, wine["cultivar"])

    assert search.best_params_ == {"irae__n_components": 4}
    assert search.best_score_ > 0.85
    assert search.best_estimator_[:-1].transform(frame).shape == (178, 4)


def test_fit_trains_on_every_row_and_is_reproducible(frame: pd.DataFrame, fitted: IRAE) -> None:
    stored = fitted.model_.load_embeddings().query("split == 'train'")
    assert fitted.n_iter_ == 20 * 2
    assert_close(stored.filter(like="z"), fitted.transform(frame))
    same_seed = clone(fitted).set_params(home=None)
    np.testing.assert_array_equal(same_seed.fit_transform(scipy.sparse.csr_array(frame.to_numpy())), fitted.transform(frame))
    assert not np.allclose(same_seed.set_params(random_state=None).fit_transform(frame), fitted.transform(frame))


def test_set_output_keeps_the_row_order_and_index(frame: pd.DataFrame, fitted: IRAE) -> None:
    order = np.random.default_rng(0).permutation(len(frame))

    actual = pickle.loads(pickle.dumps(fitted)).set_output(transform="pandas").transform(frame.iloc[order])

    assert actual.index.equals(frame.index[order])
    assert actual.columns.tolist() == ["irae0", "irae1", "irae2"]
    assert_close(actual, fitted.transform(frame)[order])


def test_pickle_loads_in_another_process(frame: pd.DataFrame, fitted: IRAE) -> None:
    script = "import pickle, sys; estimator, X = pickle.load(sys.stdin.buffer); pickle.dump(estimator.transform(X), sys.stdout.buffer)"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((fitted, frame)))
    np.testing.assert_array_equal(pickle.loads(output), fitted.transform(frame))
    assert not Path(fitted.home).exists()


def test_score_is_the_negative_reconstruction_error(frame: pd.DataFrame, fitted: IRAE) -> None:
    reconstruction = fitted.inverse_transform(fitted.transform(frame))
    assert fitted.score(frame) == pytest.approx(-np.mean((reconstruction - frame.to_numpy()) ** 2))


def test_fit_passes_labels_and_missing_values(frame: pd.DataFrame, wine: pd.DataFrame) -> None:
    incomplete_frame = frame.mask(np.eye(*frame.shape, dtype=bool))
    estimator = IRAE(metric="classifier", epochs=1, missing="mean", method_params={"classifier": {"epochs": 1}})
    with pytest.warns(UserWarning, match="missing"):
        estimator.fit(incomplete_frame, wine["cultivar"])
    assert estimator.model_.description["input"]["classes"] == ["1", "2", "3"]


def test_invalid_use_raises(frame: pd.DataFrame, fitted: IRAE) -> None:
    with pytest.raises(NotFittedError):
        clone(fitted).transform(frame)
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="NaN"):
        IRAE().fit(frame.assign(ash=np.nan))
    with pytest.raises(InputError, match="alpha"):
        IRAE(alpha=-1).fit(frame)
    with pytest.raises(IsosweepError, match="diverged"):
        IRAE(epochs=5, alpha=1e6, learning_rate=1, activation="relu", widths=[64] * 16, scale="none").fit(frame * 1e8)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_dont_overwrite_parameters,
        estimator_checks.check_methods_subset_invariance,
    ],
)
def test_passes_scikit_learn_check(check: object) -> None:
    check("IRAE", IRAE(epochs=1, widths=(4,)))

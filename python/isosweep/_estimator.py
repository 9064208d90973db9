"""The IRAE as a scikit-learn transformer."""

import numbers
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from isosweep._errors import IsosweepError
from isosweep._model import load_model
from isosweep._run import read_results, run_study

# A study needs a test split, so the first row serves as one while all rows are trained on. These warnings concern only that split.
TEST_SPLIT_WARNINGS = "test rows also occur among the training rows", "its embeddings have no projection"


class IRAE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An isometrically regularized autoencoder, which the isosweep command trains on all rows of X.

    A parameter that is None has the default of a study, which may depend on the shape of X.

    Args:
        n_components: The number of dimensions of the embedding.
        alpha: The weight of the isometric regularizer.
        metric: The Riemannian metric, such as "identity" or "invden". Only "classifier" and supervised Mahalanobis metrics use y.
        widths: The units of each hidden layer of the encoder.
        activation: "relu", "silu", "elu" or "tanh".
        epochs: The number of passes over X.
        batch_size: The number of rows in each training step.
        learning_rate: Adam's learning rate.
        scale: How each column is scaled: "standard", "minmax" or "none".
        missing: "median", "mean" or "zero" fills in NaN. With None, NaN is an error.
        method_params: Further keys of the method, such as {"epsilon": 0.1} or {"input": {"model": "pca"}}.
        random_state: The seed. With None or a RandomState, each fit draws one.
        device: The device that trains, such as "cpu" or "cuda".
        home: A home in which fits are cached and can resume. With None, each fit uses a temporary one.
        verbose: Whether fit shows its progress.

    Attributes:
        model_: The fitted isosweep.Model, which has to_torch and save.
        n_iter_: The number of training steps.
        n_features_in_: The number of columns of X.
        feature_names_in_: The column names of X, if it had any.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        alpha: float = 0.01,
        metric: str = "identity",
        widths: Sequence[int] | None = None,
        activation: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        scale: str = "standard",
        missing: str | None = None,
        method_params: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        device: str | None = None,
        home: str | os.PathLike[str] | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.metric = metric
        self.widths = widths
        self.activation = activation
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.scale = scale
        self.missing = missing
        self.method_params = method_params
        self.random_state = random_state
        self.device = device
        self.home = home
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing is not None
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Trains the autoencoder on X [n_samples, n_features]."""
        X = self._validate_rows(X, reset=True)
        if self.missing == "drop":
            raise ValueError('missing is "drop", but a transformer must keep every row; use "median", "mean" or "zero"')
        labels = y if self._needs_labels() else None
        with tempfile.TemporaryDirectory(prefix="isosweep-") as directory:
            home = self.home or Path(directory, "home")
            flags = {"home": home, "device": self.device, "dashboard_address": "off"}
            # The working directory may be read-only, and is needed only for relative paths in method_params.
            base_directory = Path.cwd() if self.method_params else Path(directory)
            outcome = run_study(self._build_study(X, labels), X, labels, base_directory, self.verbose, flags, TEST_SPLIT_WARNINGS)
            results = read_results(outcome, check=True)
            trials = results[~results["baseline"]]
            if len(trials) != 1:
                raise ValueError(f"the parameters describe {len(trials)} trials; give each a single value, or use isosweep.run")
            trial = trials.iloc[0]
            if trial["state"] != "done":
                raise IsosweepError(f"the fit ended in the state {trial['state']}; lower learning_rate or alpha")
            self.model_ = load_model(trial["id"], home=home)
        self.n_iter_ = int(trial["steps"])
        self._n_features_out = int(trial["latent"])
        return self

    def transform(self, X: Any) -> Any:
        """Returns the float32 embeddings [n_samples, n_components] of X, in the order of its rows."""
        check_is_fitted(self)
        return self.model_.transform(self._validate_rows(X, reset=False), no_check=True)

    def inverse_transform(self, X: Any) -> Any:
        """Returns the rows [n_samples, n_features] that the decoder gives for the embeddings X."""
        check_is_fitted(self)
        return self.model_.inverse_transform(check_array(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Returns the negative mean squared error of the reconstruction of X, in the units of X."""
        check_is_fitted(self)
        rows = self._validate_rows(X, reset=False)
        reconstruction = self.model_.inverse_transform(self.model_.transform(rows, no_check=True))
        return -float(np.nanmean(np.square(np.asarray(reconstruction - rows))))

    def _validate_rows(self, X: Any, reset: bool) -> Any:
        ensure_all_finite = True if self.missing is None else "allow-nan"
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=ensure_all_finite)

    def _needs_labels(self) -> bool:
        """Returns whether the method is supervised. y is otherwise ignored, since it may be a regression target."""
        return self.metric == "classifier" or _names_supervised_model(self.method_params)

    def _build_study(self, X: Any, labels: Any) -> dict[str, Any]:
        dataset = {"validation": 0, "test": X[:1], "scale": self.scale, "missing": self.missing}
        if labels is not None:
            dataset |= {"test_labels": np.asarray(labels)[:1], "stratify": False}
        is_seed = isinstance(self.random_state, numbers.Integral)
        seed = self.random_state if is_seed else check_random_state(self.random_state).randint(2**31)
        method = {"model": "irae", "metric": self.metric, "alpha": self.alpha, **(self.method_params or {})}
        return {
            "dataset": _omit_none(dataset),
            "latent": self.n_components,
            "seeds": [seed],
            "network": _omit_none({"widths": self.widths, "activation": self.activation}),
            "train": _omit_none({"epochs": self.epochs, "batch": self.batch_size, "lr": self.learning_rate}),
            "methods": [method],
        }


def _names_supervised_model(keys: object) -> bool:
    if isinstance(keys, Mapping):
        return any(_names_supervised_model(value) for value in keys.values())
    return isinstance(keys, str) and keys in ("classifier", "rca", "itml")


def _omit_none(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if value is not None}

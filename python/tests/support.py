"""Functions that several test modules share."""

import importlib.util
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
import pytest

import isosweep

ROOT = Path(__file__).resolve().parents[2]
PCA_STUDY = {"methods": [{"model": "pca"}]}


def skip_unless_ci(reason: str) -> None:
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def require_module(name: str) -> ModuleType:
    if not importlib.util.find_spec(name):
        skip_unless_ci(f"{name} is not installed")
    return importlib.import_module(name)


def require_binary(name: str) -> None:
    if not shutil.which(name):
        skip_unless_ci(f"{name} is not on PATH")


def wait_until(condition: Callable[[], object], description: str, timeout_seconds: float = 180) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting until {description}"
        time.sleep(0.02)


def run_quietly(study: Any, data: Any = None, labels: Any = None, **keywords: Any) -> pd.DataFrame:
    return isosweep.run(study, data, labels, progress=False, **keywords)


def fit_model(study: Any, data: Any, labels: Any = None) -> isosweep.Model:
    return isosweep.load_model(run_quietly(study, data, labels)["id"][0])


def assert_close(actual: Any, expected: Any, tolerance: float = 1e-4) -> None:
    """Compares shapes and values. tolerance is relative to the largest expected magnitude."""
    actual = np.asarray(actual, dtype=np.float64)
    expected = np.asarray(expected, dtype=np.float64)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())

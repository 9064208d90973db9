"""The exceptions and the warning category of this package."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


class IsosweepError(Exception):
    """The isosweep command failed. The message is the command's own."""


class InputError(IsosweepError, ValueError):
    """A study, dataset, model or setting is invalid."""


class StudyError(IsosweepError):
    """A step of a study failed, or the study was cancelled. results holds every trial, including the finished ones."""

    def __init__(self, message: str, results: pd.DataFrame) -> None:
        super().__init__(message, results)  # Unpickling passes these arguments to the constructor.
        self.results = results

    def __str__(self) -> str:
        return str(self.args[0])


class IsosweepWarning(UserWarning):
    """A warning that the isosweep command printed."""


def issue_warning(message: str) -> None:
    """Issues an IsosweepWarning, attributed to the first caller outside this package."""
    warnings.warn(message, IsosweepWarning, skip_file_prefixes=(f"{Path(__file__).parent}/",))

"""Converts the JSON of a study's results to a DataFrame."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

# The fields of a trial that precede its parameters and that follow its scores, with their dtypes. They are those of results.csv.
LEADING_COLUMNS: dict[str, Any] = {
    "id": str, "model": str, "metric": object, "latent": int, "seed": int, "state": str, "selected": bool, "steps": int,
}  # fmt: skip
TRAILING_COLUMNS: dict[str, Any] = {
    "baseline": bool, "cached": bool, "supervised": bool, "caveats": object, "digest": object, "error": object,
}  # fmt: skip
# The fields that have a column only if some trial has them.
OPTIONAL_COLUMNS: dict[str, Any] = {"feasible": "boolean", "violated_constraints": object, "unfinished_scores": object}
# The fields that map names to numbers. Each name becomes the column FIELD_NAME.
NUMBER_FIELDS = "validation", "test", "fit"
# A parameter gets the prefix param_ if its name matches, as in results.csv.
RESERVED_NAME_PATTERN = re.compile("|".join([*LEADING_COLUMNS, *TRAILING_COLUMNS, *OPTIONAL_COLUMNS, "(validation|test|fit|param)_.*"]))


def convert_results(document: Mapping[str, Any]) -> pd.DataFrame:
    """Returns a row for each trial and baseline. The document's other fields become the attrs."""
    trials = [*(document["trials"] or []), *({**trial, "baseline": True} for trial in document.get("baselines") or [])]
    leading_columns = _convert_fields(trials, LEADING_COLUMNS)
    result_columns = {}
    for field in NUMBER_FIELDS:
        for name, values in _transpose_field(trials, field).items():
            result_columns[f"{field}_{name}"] = pd.Series(values, dtype=float)
    result_columns |= _convert_fields(trials, TRAILING_COLUMNS)
    optional_dtypes = {name: dtype for name, dtype in OPTIONAL_COLUMNS.items() if any(name in trial for trial in trials)}
    result_columns |= _convert_fields(trials, optional_dtypes)
    parameter_columns = {}
    for name, values in _transpose_field(trials, "recipe").items():
        column = f"param_{name}" if RESERVED_NAME_PATTERN.fullmatch(name) else name
        parameter_columns[column] = _convert_parameter(values)
    frame = pd.DataFrame(leading_columns | parameter_columns | result_columns)
    frame.attrs.update({key: value for key, value in document.items() if key not in ("trials", "baselines")})
    return frame


def _convert_fields(trials: list[dict[str, Any]], dtypes: Mapping[str, Any]) -> dict[str, pd.Series]:
    """Returns a column for each field in dtypes. An omitted field is false or 0 if its dtype is bool or int, and otherwise missing."""
    return {
        name: pd.Series([trial.get(name, dtype() if dtype in (bool, int) else None) for trial in trials], dtype=dtype)
        for name, dtype in dtypes.items()
    }


def _transpose_field(trials: list[dict[str, Any]], field: str) -> dict[str, list[Any]]:
    """Returns, for each name in any trial's field, every trial's value or None."""
    mappings = [trial.get(field) or {} for trial in trials]
    return {name: [mapping.get(name) for mapping in mappings] for name in sorted(set().union(*mappings))}


def _convert_parameter(values: list[Any]) -> pd.Series:
    """Integers and booleans that some trials lack get a nullable dtype, instead of becoming floats or objects."""
    types = {type(value) for value in values}
    if types == {int, type(None)}:
        return pd.Series(values, dtype="Int64")
    if types == {bool, type(None)}:
        return pd.Series(values, dtype="boolean")
    return pd.Series(values)

"""Turns a study and in-memory data into a study file for the isosweep command."""

import datetime
import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from isosweep._data import choose_id_column, write_labels, write_rows
from isosweep._errors import InputError

# Each dataset key that can hold rows, with the key of those rows' labels.
LABELS_KEY_BY_ROWS_KEY = {"path": "labels", "validation": "validation_labels", "test": "test_labels"}
# The dataset keys that name a column which holds no measurement.
ANNOTATION_KEYS = "label", "id", "group"


def read_study(path: Path) -> dict[str, Any]:
    """Parses a study file as YAML 1.2, in which 1e-4 is a number, as it is for the isosweep command."""
    try:
        study = YAML(typ="safe", pure=True).load(path)
    except (OSError, YAMLError) as error:
        raise InputError(f"cannot read the study: {error}") from None
    if not isinstance(study, dict):
        raise InputError(f"{path} must hold a mapping with keys such as methods")
    return study


def attach_data(study: Mapping[str, Any], data: Any, labels: Any, directory: Path) -> dict[str, Any]:
    """Returns a copy of study whose dataset reads data and labels. It writes them, and any arrays in the dataset, to directory."""
    original = study.get("dataset")
    if data is None and labels is not None:
        raise InputError("labels needs data; for a dataset in a file, set dataset.label or dataset.labels in the study")
    if data is None and not isinstance(original, Mapping):
        return dict(study)
    dataset = dict(original) if isinstance(original, Mapping) else {}
    if data is not None:
        dataset.pop("name", None)
        dataset["path"] = Path(data).absolute() if isinstance(data, str | os.PathLike) else data
    if labels is not None:
        dataset.pop("label", None)
        dataset.pop("labels", None)
        dataset["label" if isinstance(labels, str) else "labels"] = labels
    return {**study, "dataset": _write_arrays(dataset, directory)}


def _is_in_memory(value: object) -> bool:
    return not isinstance(value, str | os.PathLike | Number | None)


def _write_arrays(dataset: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Returns dataset with the path of a file in directory instead of each in-memory value."""
    tables = {key: dataset[key] for key in LABELS_KEY_BY_ROWS_KEY if _is_in_memory(dataset.get(key))}
    id_column = _get_id_column(dataset, tables)
    annotation_columns = dict.fromkeys(dataset[key] for key in ANNOTATION_KEYS if dataset.get(key) not in (None, id_column))
    paths = {}
    for rows_key, labels_key in LABELS_KEY_BY_ROWS_KEY.items():
        if rows_key in tables:
            stem = directory / ("data" if rows_key == "path" else rows_key)
            paths[rows_key] = write_rows(tables[rows_key], stem, id_column, list(annotation_columns))
        if _is_in_memory(dataset.get(labels_key)):
            paths[labels_key] = write_labels(dataset[labels_key], tables.get(rows_key), directory / labels_key)
    return dataset | paths | ({"id": id_column} if id_column else {})


def _get_id_column(dataset: Mapping[str, Any], tables: Mapping[str, Any]) -> str | None:
    """Returns the column that the tables' indexes become, or None if the dataset's id is another column or the indexes are no IDs."""
    if "path" not in tables or any(isinstance(dataset.get(key), str | os.PathLike) for key in LABELS_KEY_BY_ROWS_KEY):
        return None  # A file would lack the column.
    names = {choose_id_column(table) for table in tables.values()}
    name = names.pop() if len(names) == 1 else None
    return name if dataset.get("id", name) == name else None


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, os.PathLike | datetime.date):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"the study holds {value!r} of type {type(value).__name__}; it can hold only dicts, lists, numbers, text and paths")


def _format_study(study: Mapping[str, Any]) -> str:
    """Returns the study as JSON, which is valid YAML."""
    return json.dumps(study, default=_convert_to_json, ensure_ascii=False)


def compute_default_name(study: Mapping[str, Any], data_directory: Path) -> str:
    """Returns a name that depends on the study and its data, so that different studies can run at the same time."""
    digest = hashlib.sha256(_format_study(study).replace(str(data_directory), "").encode())
    for path in sorted(data_directory.iterdir()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"python-{digest.hexdigest()[:8]}"


@contextmanager
def create_study_file(study: Mapping[str, Any], base_directory: Path) -> Iterator[Path]:
    """Yields a hidden temporary file with the study. It lies in base_directory, since the study's paths are relative to its file."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=base_directory, prefix=".isosweep-", suffix=".json") as file:
        file.write(_format_study(study))
        file.flush()
        yield Path(file.name)

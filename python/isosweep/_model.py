"""Applies an exported model."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from isosweep._binary import check_binary, format_flags
from isosweep._data import get_row_index, write_rows
from isosweep._errors import InputError

if TYPE_CHECKING:
    from isosweep._torch import TorchModel

# The apostrophe that the isosweep command puts before text which a spreadsheet would run as a formula.
FORMULA_ESCAPE_PATTERN = r"""(^|[;\t\r\n])'([\s"]*[=+\-@＝＋－＠﹦﹢﹣﹫])"""


def load_model(model: str | os.PathLike[str], **settings: object) -> Model:
    """Returns the model of a trial's ID, a tag or an exported directory. A directory takes precedence over a tag with its name.

    settings are flags of "isosweep export", such as home="cache". The result needs neither the store nor the home.
    """
    if os.path.isdir(model):
        return Model(model)
    storage = _TemporaryExport()
    check_binary(["export", *format_flags({"out": storage.path, **settings}), "--", os.fspath(model)])
    exported_model = Model(storage.path)
    exported_model._storage = storage
    return exported_model


class _TemporaryExport:
    """A directory that is deleted when this object is garbage-collected, which tempfile.TemporaryDirectory would warn of."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="isosweep-model-")
        weakref.finalize(self, _delete_directory, self.path, os.getpid())


def _delete_directory(path: str, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # A forked child shares the directory with its parent.
        shutil.rmtree(path, ignore_errors=True)


class Model:
    """A fitted model in an exported directory. description holds its model.json. A pickle of it contains the whole export."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory).absolute()
        self._storage: _TemporaryExport | None = None
        try:
            self.description: dict[str, Any] = json.loads((self.directory / "model.json").read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f'{directory} is not a directory from "isosweep export": {error}') from None

    def __repr__(self) -> str:
        return f"<isosweep.Model {self.description['model']}, trial {self.description['id']}>"

    def __getstate__(self) -> dict[str, bytes]:
        return {str(path.relative_to(self.directory)): path.read_bytes() for path in self.directory.rglob("*") if path.is_file()}

    def __setstate__(self, files: dict[str, bytes]) -> None:
        storage = _TemporaryExport()
        for name, contents in files.items():
            path = Path(storage.path, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
        Model.__init__(self, storage.path)
        self._storage = storage

    def transform(self, data: Any, **options: object) -> Any:
        """Returns the float32 embeddings of an array, DataFrame, sparse matrix, AnnData or path, in the order of its rows.

        A DataFrame or AnnData is matched by column name, and gives a DataFrame with its index and the columns z1, z2 and so on.
        Other data gives an array. options are flags of "isosweep embed", such as missing="nan" or device="cuda".
        """
        embeddings = self._convert_rows("embed", data, "output.npy", options)
        index = get_row_index(data)
        return embeddings if index is None else pd.DataFrame(embeddings, index=index, columns=_list_embedding_columns(embeddings))

    def inverse_transform(self, embeddings: Any, **options: object) -> Any:
        """Returns the rows that the decoder gives for embeddings, as float64 in the units of the training data.

        A DataFrame gives a DataFrame with its index and the training data's columns. Images are always a float32 array
        [n, channels, height, width] with values from 0 to 1. options are flags of "isosweep decode".
        """
        if "image" in self.description["input"]:
            return self._convert_rows("decode", embeddings, "output.npy", options)
        # An .npy output is float32, which would lose the digits of a column with a large offset, such as a timestamp.
        rows = self._convert_rows("decode", embeddings, "output.csv", options)
        index = get_row_index(embeddings)
        return rows if index is None else pd.DataFrame(rows, index=index, columns=self.description["input"].get("columns"))

    def load_embeddings(self) -> pd.DataFrame:
        """Returns the embeddings that the trial computed for its dataset, in the columns z1, z2 and so on, with their split and label.

        The index holds the rows' IDs as text, or else their positions. The order is that of the data, or of each file in turn.
        """
        paths = [self.directory / f"{split}.npy" for split in ("train", "validation", "test")]
        arrays = [np.load(path) for path in paths if path.exists()]
        if not arrays:
            raise InputError(f"trial {self.description['id']} has no embeddings")
        embeddings = np.concatenate(arrays)
        rows = pd.read_csv(self.directory / "rows.csv", dtype=str, keep_default_na=False, na_values={"label": [""]})
        text = rows.filter(["id", "split", "label", "group"]).replace(FORMULA_ESCAPE_PATTERN, r"\1\2", regex=True)
        frame = pd.DataFrame(embeddings, columns=_list_embedding_columns(embeddings)).join(text)
        frame.index = pd.Index(rows["row"].astype(int))
        if self.description["input"].get("one_file"):
            frame = frame.sort_index()
        return frame.set_index("id").rename_axis(self.description["input"]["id"]) if "id" in frame else frame

    def to_torch(self) -> TorchModel:
        """Returns the model as a PyTorch module in evaluation mode, with the submodules encoder and decoder.

        Raises InputError for a model that is not a network or a linear map, such as umap.
        """
        from isosweep._torch import load_torch_model

        return load_torch_model(self.directory)

    def save(self, directory: str | os.PathLike[str]) -> None:
        """Copies the export to directory, which must not exist."""
        shutil.copytree(self.directory, directory)

    def _convert_rows(self, command: str, data: Any, output_name: str, options: dict[str, object]) -> np.ndarray:
        """Runs "isosweep embed" or "isosweep decode" on data, and returns the numbers of the output file."""
        with tempfile.TemporaryDirectory(prefix="isosweep-") as directory:
            input_path = write_rows(data, Path(directory, "data"))
            output_path = Path(directory, output_name)
            replacements = {re.escape(f"{directory}/"): "", re.escape(str(self.directory)): "the model"}
            check_binary([command, *format_flags({"out": output_path, **options}), str(self.directory), str(input_path)], replacements)
            if output_path.suffix == ".npy":
                return np.asarray(np.load(output_path))
            return _read_numbers(output_path, self.description["width"])


def _list_embedding_columns(embeddings: np.ndarray) -> list[str]:
    return [f"z{index + 1}" for index in range(embeddings.shape[1])]


def _read_numbers(path: Path, column_count: int) -> np.ndarray:
    """Returns the last column_count columns of a CSV file, which may start with a column of IDs."""
    table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(block_size=1 << 26), pyarrow.csv.ParseOptions(newlines_in_values=True))
    return np.column_stack([column.cast(pa.float64(), safe=False).to_numpy() for column in table.columns[-column_count:]])

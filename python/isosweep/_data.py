"""Writes arrays, DataFrames, sparse matrices and AnnData objects in the formats that the isosweep command reads."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from isosweep._errors import InputError

# An AnnData's matrix is made dense in blocks of about this many values.
BLOCK_VALUE_COUNT = 1 << 25


def _is_anndata(data: object) -> bool:
    anndata = sys.modules.get("anndata")  # No instance exists unless the caller has imported the module.
    return anndata is not None and isinstance(data, anndata.AnnData)


def _is_sparse(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def get_row_index(data: Any) -> pd.Index | None:
    """Returns the index of a DataFrame or the obs_names of an AnnData, and None for any other data."""
    if isinstance(data, pd.DataFrame):
        return data.index
    return data.obs_names if _is_anndata(data) else None


def choose_id_column(data: Any) -> str | None:
    """Returns an unused column name for the index of data. It returns None if the index only counts rows, or does not identify them."""
    index = get_row_index(data)
    if index is None or index.equals(pd.RangeIndex(len(index))) or not index.is_unique:
        return None
    if index.nlevels == 1 and index.hasnans:
        return None
    columns = [*data.var_names, *data.obs.columns] if _is_anndata(data) else data.columns
    used_names = {str(column).casefold() for column in columns}
    name = str(index.name or "id")
    while name.casefold() in used_names:
        name += "_"
    return name


def write_rows(data: Any, stem: Path, id_column: str | None = None, obs_columns: Sequence[str] = ()) -> Path:
    """Writes data to stem plus the extension of its format, and returns that path. If data is a path, it returns it unchanged.

    A table gets its index as the column id_column, unless that is None. An AnnData also gets the columns obs_columns of its obs.
    """
    if isinstance(data, str | os.PathLike):
        return Path(data).absolute()
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if isinstance(data, pd.DataFrame):
        return _write_parquet([_convert_frame(data, id_column)], stem)
    if _is_anndata(data):
        return _write_parquet(_convert_anndata(data, id_column, obs_columns), stem)
    if _is_sparse(data):
        path = stem.with_suffix(".npz")
        sys.modules["scipy.sparse"].save_npz(path, data.tocsr(), compressed=False)
        return path
    return _write_npy(_convert_array(data), stem)


def write_labels(labels: Any, data: Any, stem: Path) -> Path:
    """Writes a label for each row of data, by position, and returns the path. If labels is a path, it returns it unchanged."""
    if isinstance(labels, str | os.PathLike):
        return Path(labels).absolute()
    index = get_row_index(data)
    if isinstance(labels, pd.Series) and index is not None and not labels.index.equals(index) and set(labels.index) == set(index):
        raise InputError("labels has the index of data in another order; align it with labels.loc[data.index], or pass labels.to_numpy()")
    array = np.asarray(labels)
    if array.dtype.kind not in "biuf":
        objects = np.asarray(labels, dtype=object)  # np.asarray(["a", np.nan]) would hold the text "nan".
        array = np.where(pd.isna(objects), "", objects).astype(str)
    return _write_npy(array, stem)


def _convert_array(data: Any) -> np.ndarray:
    if hasattr(data, "detach"):  # A PyTorch tensor.
        data = data.detach().cpu()
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, data.data)
    try:
        array = np.asarray(data)
        return np.where(pd.isna(array), np.nan, array).astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError(f"data of type {type(data).__name__} is not an array of numbers: {error}") from None


def _convert_frame(frame: pd.DataFrame, id_column: str | None) -> pa.Table:
    frame = frame.set_axis([str(column) for column in frame.columns], axis="columns")
    if not frame.columns.is_unique:
        raise InputError(f"data has several columns named {frame.columns[frame.columns.duplicated()][0]!r}; give them distinct names")
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):  # Arrow has no sparse columns.
            frame[name] = np.asarray(frame[name])
    try:
        table = pa.Table.from_pandas(frame, preserve_index=False)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise InputError(f"data has a column of mixed or unsupported types: {'; '.join(map(str, error.args))}") from None
    return table if id_column is None else table.append_column(id_column, pa.array([str(key) for key in frame.index], pa.string()))


def _convert_anndata(data: Any, id_column: str | None, obs_columns: Sequence[str]) -> Iterable[pa.Table]:
    """Yields the rows of data.X in blocks."""
    if data.X is None:
        raise InputError("the AnnData has no X; set it, or pass a layer or an entry of obsm as data")
    for name in obs_columns:
        if name not in data.obs:
            raise InputError(f"the AnnData's obs has no column {name!r}; its columns are {', '.join(map(str, data.obs.columns))}")
    names = [*map(str, data.var_names), *obs_columns, *filter(None, [id_column])]
    repeated_names = pd.Index(names)[pd.Index(names).duplicated()]
    if len(repeated_names):
        raise InputError(f"the AnnData has several columns named {repeated_names[0]!r}; call var_names_make_unique(), or rename it in obs")
    annotations = _convert_frame(data.obs[list(obs_columns)], None).columns
    if id_column:
        annotations.append(pa.array(list(data.obs_names), pa.string()))
    block_row_count = max(1, BLOCK_VALUE_COUNT // max(1, data.n_vars))
    for start in range(0, max(1, data.n_obs), block_row_count):
        block = data.X[start : start + block_row_count]
        columns = np.asfortranarray(block.toarray() if _is_sparse(block) else block).T
        yield pa.Table.from_arrays([*columns, *(column.slice(start, block_row_count) for column in annotations)], names=names)


def _write_parquet(tables: Iterable[pa.Table], stem: Path) -> Path:
    path = stem.with_suffix(".parquet")
    remaining_tables = iter(tables)
    first_table = next(remaining_tables)
    with pq.ParquetWriter(path, first_table.schema, use_dictionary=False, write_statistics=False) as writer:
        writer.write_table(first_table)
        for table in remaining_tables:
            writer.write_table(table)
    return path


def _write_npy(array: np.ndarray, stem: Path) -> Path:
    path = stem.with_suffix(".npy")
    np.save(path, array, allow_pickle=False)
    return path

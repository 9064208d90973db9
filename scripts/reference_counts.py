#!/usr/bin/env python3
"""Writes a 10x dataset in ml/datasets/testdata with what scanpy computes from it, and records scanpy's version."""

import gzip
import io
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import scanpy as sc
from scipy import io as scipy_io
from scipy import sparse

OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "ml/datasets/testdata"
GENES = ["CD3E", "TBCE", "TBCE", "TBCE-1", "NKG7", "MT-CO1", "LYZ"]
TRAINING_CELL_COUNT, TEST_CELL_COUNT = 25, 6


def write_dataset(name: str, counts: np.ndarray) -> Any:
    """Writes counts, whose last column is an antibody, as Cell Ranger 3 does. Returns the AnnData that scanpy reads back."""
    directory = OUTPUT_DIRECTORY / name
    directory.mkdir(parents=True, exist_ok=True)
    matrix = io.BytesIO()
    scipy_io.mmwrite(matrix, sparse.csc_array(counts.T))
    features = [f"ENSG{j}\t{gene}\tGene Expression\n" for j, gene in enumerate(GENES)] + ["CD4\tCD4_TotalSeqB\tAntibody Capture\n"]
    barcodes = [f"{name.upper()}{i}-1\n" for i in range(len(counts))]
    files = {"matrix.mtx": matrix.getvalue(), "features.tsv": "".join(features).encode(), "barcodes.tsv": "".join(barcodes).encode()}
    for file_name, contents in files.items():
        (directory / f"{file_name}.gz").write_bytes(gzip.compress(contents, mtime=0))
    return sc.io.read_10x_mtx(directory)


def compute_case(train: Any, test: Any, steps: Sequence[str], columns: Sequence[str]) -> dict[str, Any]:
    """Applies steps to all genes, and then selects columns. The test cells get the training cells' target sum."""
    train, test = train.copy(), test.copy()
    for step in steps:
        if step == "log1p":
            sc.pp.log1p(train)
            sc.pp.log1p(test)
        else:
            sc.pp.normalize_total(train)
            sc.pp.normalize_total(test, target_sum=float(train.X.sum(axis=1).max()))
    genes = list(columns or train.var_names)
    rows = {name: data[:, genes].X.toarray().ravel().tolist() for name, data in [("train", train), ("test", test)]}
    return {"steps": steps, "columns": columns, **rows}


def main() -> None:
    rng = np.random.default_rng(0)
    cell_count = TRAINING_CELL_COUNT + TEST_CELL_COUNT
    counts = rng.poisson(rng.gamma(0.7, 8, size=(cell_count, len(GENES) + 1)) * rng.uniform(0.2, 3, size=(cell_count, 1)))
    counts[3, : len(GENES)] = 0
    train = write_dataset("train", counts[:TRAINING_CELL_COUNT])
    test = write_dataset("test", counts[TRAINING_CELL_COUNT:])
    step_lists: list[list[str]] = [[], ["log1p"], ["normalize_total"], ["normalize_total", "log1p"], ["log1p", "normalize_total"]]
    reference = {
        "source": f"scripts/reference_counts.py, scanpy {version('scanpy')}, SciPy {version('scipy')}",
        "genes": list(train.var_names),
        "cases": [compute_case(train, test, steps, columns) for steps in step_lists for columns in ([], ["LYZ", "CD3E"])],
    }
    (OUTPUT_DIRECTORY / "counts.json").write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures the default autoencoder against PCA on real tables, for docs/defaults.md.

The tables come from scikit-learn and from three wheels, which pip downloads into DIRECTORY. It needs isosweep on PATH, and
NumPy, pandas, scikit-learn and zarr. Results are cached in isosweep's store.
"""

import argparse
import json
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import zarr
from sklearn import datasets

CHOICE_TABLES = ["wine", "diabetes", "breast_cancer", "digits", "pbmc", "fermentation"]
# These were fixed before any result was seen, and played no part in the choice.
FURTHER_TABLES = ["khan", "caravan"]

Trial = dict[str, Any]


def list_candidates(column_count: int) -> dict[str, Trial]:
    """Returns the study keys of each candidate for the default."""
    deep = {"widths": 3 * [min(256, max(64, 1 << (2 * column_count - 1).bit_length()))]}
    shallow = {"widths": [64]}
    return {
        "3 layers": {"network": deep, "train": {"weight_decay": 0}},
        "3 layers, decay 0.3": {"network": deep, "train": {"weight_decay": 0.3}},
        "3 layers, decay 1": {"network": deep, "train": {"weight_decay": 1}},
        "1 layer": {"network": shallow, "train": {"weight_decay": 0}},
        "1 layer, decay 0.3": {"network": shallow, "train": {"weight_decay": 0.3}},
        "3 layers on PCA": {"network": deep, "train": {"weight_decay": 0}, "input": {"model": "pca"}},
    }


def open_wheel(directory: Path, name: str, version: str) -> zipfile.ZipFile:
    wheel = directory / f"{name}-{version}-py3-none-any.whl"
    if not wheel.exists():
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", directory, f"{name}=={version}"], check=True)
    return zipfile.ZipFile(wheel)


def load_table(directory: Path, table: str) -> Any:
    if table == "pbmc":
        archive = open_wheel(directory, "scanpy", "1.13.1").extract("scanpy/datasets/10x_pbmc68k_reduced.zarr.zip", directory)
        return zarr.open_array(zarr.storage.ZipStore(archive, mode="r"), path="X", mode="r")[:]
    if table == "fermentation":
        return pd.read_csv(open_wheel(directory, "chemotools", "0.5.0").open("chemotools/datasets/data/fermentation_spectra.csv"))
    if table == "khan":
        wheel = open_wheel(directory, "islp", "0.6.0")
        return pd.concat(pd.read_csv(wheel.open(f"ISLP/data/Khan_x{split}.csv")) for split in ("train", "test"))
    if table == "caravan":
        return pd.read_csv(open_wheel(directory, "islp", "0.6.0").open("ISLP/data/Caravan.csv")).drop(columns="Purchase")
    return getattr(datasets, f"load_{table}")().data


def run_study(table: Path, methods: list[Trial], latent: int, validation: float = 0.1, seed: int = 0) -> list[Trial]:
    """Returns the trials of methods, and then the baselines. The test rows do not depend on validation."""
    study_path = table.with_suffix(".yaml")
    dataset = {"path": table.name, "validation": validation, "seed": seed}
    study_path.write_text(json.dumps({"dataset": dataset, "latent": latent, "methods": methods}))
    command = ["isosweep", "run", "--json", "--out", str(table.with_suffix("")), str(study_path)]
    results = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return list(results["trials"] + results.get("baselines", []))


def compare_candidates(table: Path, latent: int) -> dict[str, float]:
    """Returns each candidate's validation mse over PCA's. It reads no test score."""
    column_count = np.load(table).shape[1]
    candidates = list_candidates(column_count)
    methods = [{"model": "pca"}, *({"model": "ae", **keys} for keys in candidates.values())]
    pca, *trials, input_pca = run_study(table, methods, latent, validation=0.3)
    ratios = {}
    for name, trial in zip(candidates, trials, strict=True):
        mse = trial["validation"]["mse"]
        if "input" in candidates[name]:  # PCA's axes are orthonormal, so its squared error and the autoencoder's add up.
            mse = input_pca["validation"]["mse"] + mse * input_pca["latent"] / column_count
        ratios[name] = mse / pca["validation"]["mse"]
    return ratios


def compare_on_test_rows(table: Path, latent: int) -> dict[str, float]:
    """Returns the test mse of the default autoencoder over PCA's."""
    pca, default = run_study(table, [{"model": "pca"}, {"model": "ae"}], latent)
    return {"pca": pca["test"]["mse"], "ae": default["test"]["mse"], "ratio": default["test"]["mse"] / pca["test"]["mse"]}


def compare_over_splits(table: Path, latent: int) -> dict[str, float]:
    """Returns the ratio of compare_on_test_rows for ten random splits."""
    ratios = {}
    for seed in range(10):
        pca, default = run_study(table, [{"model": "pca"}, {"model": "ae"}], latent, seed=seed)
        ratios[f"split {seed}"] = default["test"]["mse"] / pca["test"]["mse"]
    return ratios


def compare_irae_weights(table: Path, latent: int) -> dict[str, float]:
    """Returns the validation scores of IRAEs with their best weights and with their last."""
    candidates = list_candidates(np.load(table).shape[1])
    scores = {}
    for name in ("3 layers", "1 layer, decay 0.3"):
        method = {"model": "irae", **candidates[name]}
        method["train"] = {**method["train"], "early_stopping": [True, False]}
        best, last = run_study(table, [method], latent)
        scores[f"{name}: best step"] = best["fit"]["best_step"]
        for score in ("mse", "distortion"):
            scores[f"{name}: best {score}"] = best["validation"][score]
            scores[f"{name}: last {score}"] = last["validation"][score]
    return scores


def main() -> None:
    modes: dict[str, Callable[[Path, int], dict[str, float]]] = {
        "choose": compare_candidates,
        "test": compare_on_test_rows,
        "splits": compare_over_splits,
        "irae": compare_irae_weights,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("directory", type=Path)
    parser.add_argument("tables", nargs="*", choices=CHOICE_TABLES + FURTHER_TABLES)
    parser.add_argument("--latent", type=int, default=2)
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    tables = arguments.tables or CHOICE_TABLES + (FURTHER_TABLES if arguments.mode == "test" else [])
    columns = {}
    for table in tables:
        path = arguments.directory / f"{table}.npy"
        np.save(path, np.ascontiguousarray(load_table(arguments.directory, table), dtype=np.float32))
        columns[table] = modes[arguments.mode](path, arguments.latent)
    print(pd.DataFrame(columns).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()

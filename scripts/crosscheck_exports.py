"""Runs the Python examples of docs/models.md on real exports, and compares their embeddings with isosweep's."""

import json
import os
import re
import subprocess
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent


def run_isosweep(*arguments: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ISOSWEEP_")}
    return subprocess.check_output([ROOT / "bin/isosweep", *arguments, "--home=home"], text=True, env=environment)


def check_exports(directory: Path) -> None:
    page = (ROOT / "docs/models.md").read_text()
    loading_code, network_code, linear_code, *_ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    wine = pd.read_csv(ROOT / "examples/data/wine.csv")
    images = np.random.default_rng(0).integers(0, 256, (80, 3, 12, 20), np.uint8)
    rows_by_path = {"wine.csv": wine.drop(columns=["sample", "cultivar"]).to_numpy(), "images.npy": images.reshape(len(images), -1) / 255}
    table = {"path": "wine.csv", "label": "cultivar", "id": "sample"}
    networks = [{"model": "irae", "network": {"activation": ["relu", "silu", "elu", "tanh"]}}, {"model": "vae"}]
    convolutions = [{"model": ["ae", "vae"], "network": {"kind": "conv", "widths": [4, 8]}}]
    studies = [
        (table, networks + [{"model": ["pca", "ica", "lpp", "itml"]}]),
        (table | {"scale": "minmax"}, [{"model": ["ae", "pca"]}]),
        (table | {"scale": "none"}, [{"model": ["ae", "pca"]}]),
        ({"path": "images.npy"}, [{"model": ["ae", "pca"]}, *convolutions]),
    ]
    with chdir(directory):
        wine.to_csv("wine.csv", index=False)
        np.save("images.npy", images)
        for dataset, methods in studies:
            Path("study.yaml").write_text(json.dumps({"dataset": dataset, "train": {"epochs": 20}, "methods": methods}))
            for trial in json.loads(run_isosweep("run", "study.yaml", "--json"))["trials"]:
                run_isosweep("export", trial["id"], "--out", "model")
                run_isosweep("embed", "model", dataset["path"], "--out", "embeddings.npy")
                namespace: dict[str, Any] = {"rows": rows_by_path[dataset["path"]]}
                exec(loading_code, namespace)
                exec(network_code if "widths" in trial["recipe"] else linear_code, namespace)
                expected = np.load("embeddings.npy")
                error = np.abs(namespace["embeddings"].detach().numpy() - expected).max() / np.abs(expected).max()
                print(f"{dataset['path']} {dataset.get('scale', '')} {trial['model']} {trial['params']}: {error:.1e}", flush=True)
                if not error < 1e-5:
                    raise AssertionError(f"PyTorch's embeddings have a relative error of {error:.1e}, expected below 1e-5")

"""Times the commands that load a large table and embed rows, on two cores, against warmed-up pandas and PyTorch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import fashion_mnist
import isosweep_cli
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import torch
from safetensors.torch import load_file
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from timing import Benchmark, compare, time_call
from torch import nn
from torch_networks import build_mlp

COLUMN_COUNT = 50
LATENT_SIZE = 2
BLOCK_ROW_COUNT = 2048


def write_table(path: Path, row_count: int) -> None:
    values = np.random.default_rng(0).standard_normal((row_count, COLUMN_COUNT)).round(6)
    pyarrow.csv.write_csv(pa.table({f"c{j}": values[:, j] for j in range(COLUMN_COUNT)}), path)


def time_pandas_load(path: Path, engine: str) -> float:
    """Returns the seconds to read, split and standardise a table, the same work as isosweep's loading."""

    def load() -> None:
        table = pd.read_csv(path, dtype=np.float32, engine=engine).to_numpy()  # type: ignore[call-overload]
        train, _ = train_test_split(table, test_size=0.2)
        StandardScaler(copy=False).fit(train).transform(train)

    return time_call(load)


def time_torch_embed(model: Path, rows: Path, widths: list[int], reconstruct: bool) -> float:
    """Returns the seconds to read the files and save the embeddings. reconstruct also computes each row's error, as embed does."""

    @torch.inference_mode()
    def embed() -> None:
        state = load_file(model / "model.safetensors")
        x = np.load(rows, mmap_mode="r")
        centre, scale = (state.pop(name, torch.tensor(default)).float() for name, default in (("input.centre", 0), ("input.scale", 1)))
        sizes = [x[0].size, *widths, LATENT_SIZE]
        network = nn.ModuleDict({"encoder": build_mlp(sizes, "silu"), "decoder": build_mlp(sizes[::-1], "silu")})
        network.load_state_dict(state)
        embeddings = []
        for start in range(0, len(x), BLOCK_ROW_COUNT):
            block = torch.tensor(x[start : start + BLOCK_ROW_COUNT]).flatten(1)
            block = block / 255 if x.dtype == np.uint8 else (block - centre) / scale
            embeddings.append(network["encoder"](block))
            if reconstruct:
                decoded = network["decoder"](embeddings[-1])
                ((decoded.sigmoid_() if x.dtype == np.uint8 else decoded) - block).square_().mean(1)
        np.save(rows.with_name("torch.npy"), torch.cat(embeddings).numpy())

    return time_call(embed)


def compare_embed(make_rows: Callable[[], np.ndarray], widths: list[int], name: str, rounds: int) -> list[str]:
    rows = make_rows()
    keys = {"dataset": {"path": "train.npy"}, "network": {"widths": widths}, "train": {"epochs": 1}, "methods": [{"model": "ae"}]}
    with isosweep_cli.create_study(**keys) as study:
        for file, count in ("train", 2000), ("one", 1), ("tenth", len(rows) // 10), ("all", len(rows)):
            np.save(study.directory / f"{file}.npy", rows[:count])
        study.run()
        model = study.export("model")

        def embed(file: str, *flags: str) -> isosweep_cli.Usage:
            return study.run_command("embed", "model", f"{file}.npy", "--out", "embeddings.npy", *flags)

        def time_embed(*flags: str) -> float:
            return embed("all", *flags).seconds

        for flags in [], ["--no-check"]:
            time_peer = partial(time_torch_embed, model, study.directory / "all.npy", widths, reconstruct=not flags)
            compare(", ".join([name, *flags]), partial(time_embed, *flags), {"PyTorch": time_peer}, rounds)
        np.testing.assert_allclose(np.load(study.directory / "embeddings.npy"), np.load(study.directory / "torch.npy"), atol=1e-4)
        best_runs = [min(embed(file) for _ in range(rounds)) for file in ("one", "tenth", "all")]
        return [format_measurements(f"{name}; one row, a tenth, all", best_runs)]


def format_measurements(name: str, measurements: list[isosweep_cli.Usage]) -> str:
    return f"{name}: " + "; ".join(f"{elapsed:.2f} s and {peak_bytes / 1e6:.0f} MB" for elapsed, peak_bytes in measurements)


def compare_load(name: str, rounds: int) -> list[str]:
    with isosweep_cli.create_study(dataset={"path": "table.csv"}, methods=[{"model": "pca"}]) as study:
        table = study.directory / "table.csv"
        large_runs = []
        write_table(table, 100_000)
        small_run = min(study.run_command("plan", "study.yaml") for _ in range(rounds))
        write_table(table, 1_000_000)

        def time_load() -> float:
            large_runs.append(study.run_command("plan", "study.yaml"))
            return large_runs[-1].seconds

        compare(
            name, time_load, {f"pandas, engine {engine}": partial(time_pandas_load, table, engine) for engine in ("c", "pyarrow")}, rounds
        )
    return [format_measurements("load 100,000 and 1,000,000 rows, of 20 and 200 MB in float32", [small_run, min(large_runs)])]


def list_benchmarks(directory: Path) -> list[Benchmark]:
    def generate_table() -> np.ndarray:
        return np.random.default_rng(0).standard_normal((1_000_000, COLUMN_COUNT), np.float32)

    return [
        Benchmark("load, 1,000,000 × 50 of CSV", compare_load, cores=2),
        Benchmark("embed, 1,000,000 × 50", partial(compare_embed, generate_table, [128] * 3), cores=2),
        Benchmark("embed, 60,000 images", partial(compare_embed, lambda: fashion_mnist.read_split(directory).values, [256] * 4), cores=2),
    ]

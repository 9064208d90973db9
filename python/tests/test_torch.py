"""Compares each PyTorch module with the isosweep command's own embed and decode."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import isosweep
from support import assert_close, fit_model, require_module, run_quietly

torch = require_module("torch")

ACTIVATIONS = ["relu", "silu", "elu", "tanh"]
SHORT_TRAINING = {"train": {"epochs": 2}, "network": {"widths": [6, 5]}, "simclr": {"epochs": 1}, "classifier": {"epochs": 1}}


def assert_reproduces(model: isosweep.Model, rows: np.ndarray, has_decoder: bool) -> None:
    module = model.to_torch()
    expected = model.transform(rows)
    with torch.no_grad():
        assert_close(module(torch.tensor(rows)), expected)
        assert (module.decoder is not None) == has_decoder
        if has_decoder:
            assert_close(module.decoder(torch.tensor(expected)), model.inverse_transform(expected))


def assert_study_reproduces(study: dict[str, Any], rows: np.ndarray, labels: Any, trial_count: int, has_decoder: bool = True) -> None:
    trials = run_quietly(SHORT_TRAINING | study, rows, labels).query("not baseline")
    assert len(trials) == trial_count
    for trial_id in trials["id"]:
        assert_reproduces(isosweep.load_model(trial_id), rows[:9], has_decoder)


@pytest.fixture(scope="module")
def rows(wine: pd.DataFrame) -> np.ndarray:
    return wine.drop(columns="cultivar").to_numpy()


def create_images(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (40, *shape), np.uint8)


def test_to_torch_reproduces_table_models_and_chains(rows: np.ndarray, wine: pd.DataFrame) -> None:
    methods = [
        {"model": "irae", "network": {"activation": ACTIVATIONS}},
        {"model": ["vae", "pca", "ica", "rca"]},
        {"model": "raw"},
        {"model": "vae", "input": {"model": "ae", "latent": 4, "input": {"model": "pca", "latent": 6}}},
    ]
    assert_study_reproduces({"methods": methods}, rows, wine["cultivar"], trial_count=10)


@pytest.mark.parametrize("scale", ["minmax", "none"])
def test_to_torch_scales_rows_and_fills_missing_values(rows: np.ndarray, scale: str) -> None:
    incomplete_rows = np.where(np.eye(*rows.shape), np.nan, rows)
    study = {"dataset": {"scale": scale, "missing": "median"}, "methods": [{"model": "ae"}]}
    assert_study_reproduces(study, incomplete_rows, None, trial_count=1)


def create_counts(seed: int, mean: float) -> np.ndarray:
    counts = np.random.default_rng(seed).poisson(mean, (60, 6))
    counts[1] = 0
    return counts


@pytest.mark.parametrize("steps", [["normalize_total", "log1p"], ["log1p", "normalize_total"]])
def test_to_torch_preprocesses_counts(steps: list[str]) -> None:
    study = {"dataset": {"preprocess": steps}, "methods": [{"model": "ae"}, {"model": "ae", "input": {"model": "pca", "latent": 3}}]}
    assert_study_reproduces(study, create_counts(0, 4), None, trial_count=2)


def test_to_torch_converts_the_target_sum_for_an_imported_encoder() -> None:
    study = SHORT_TRAINING | {"dataset": {"preprocess": ["normalize_total", "log1p"]}}
    encoder_id = run_quietly(study | {"methods": [{"model": "ae"}]}, create_counts(0, 4), None)["id"].iloc[0]
    methods = [{"model": "encoder", "encoder": encoder_id}]
    assert_study_reproduces(study | {"methods": methods}, create_counts(1, 30), None, trial_count=1, has_decoder=False)


def test_to_torch_rejects_totals_over_other_columns() -> None:
    study = {"dataset": {"preprocess": ["normalize_total"], "columns": ["a", "b", "c"]}, "methods": [{"model": "pca"}]}
    model = fit_model(study, pd.DataFrame(create_counts(0, 4), columns=list("abcdef")))
    with pytest.raises(isosweep.InputError, match="sums columns that it does not take"):
        model.to_torch()


def test_to_torch_keeps_the_digits_of_a_large_offset(rows: np.ndarray) -> None:
    model = fit_model({"methods": [{"model": "pca"}]}, rows + 1e9)
    with torch.no_grad():
        assert_close(model.to_torch()(torch.tensor(rows + 1e9)), model.transform(rows + 1e9))
        embeddings = model.transform(rows + 1e9)
        assert_close(model.to_torch().double().decoder(torch.tensor(embeddings).double()) - 1e9, model.inverse_transform(embeddings) - 1e9)


def test_to_torch_reproduces_convolutions_on_odd_sides() -> None:
    methods = [
        {"model": "ae", "network": {"kind": "conv", "activation": ACTIVATIONS}},
        {"model": "vae", "network": {"kind": ["conv", "mlp"]}},
    ]
    assert_study_reproduces({"methods": methods}, create_images(3, 11, 14) / 255, None, trial_count=6)


def test_to_torch_reproduces_feature_networks_of_tables(rows: np.ndarray, wine: pd.DataFrame) -> None:
    other_model = fit_model(SHORT_TRAINING | {"dataset": {"scale": "minmax"}, "methods": [{"model": "vae"}]}, rows)
    methods = [
        {"model": ["simclr", "classifier"]},
        {"model": "encoder", "encoder": other_model.description["id"]},
        {"model": "pca", "input": {"model": "simclr"}},
    ]
    assert_study_reproduces({"methods": methods}, rows, wine["cultivar"], trial_count=4, has_decoder=False)


@pytest.mark.parametrize(("backbone", "shape"), [("small", (3, 12, 20)), ("small", (1, 70, 66)), ("resnet18", (1, 16, 16))])
def test_to_torch_reproduces_simclr_backbones(backbone: str, shape: tuple[int, ...]) -> None:
    require_module("torchvision")
    methods = [{"model": "simclr", "simclr": {"backbone": backbone, "epochs": 0}}]
    assert_study_reproduces({"methods": methods}, create_images(*shape), None, trial_count=1, has_decoder=False)


def test_to_torch_reproduces_an_imagenet_network(tmp_path: Path) -> None:
    torch.manual_seed(0)
    network = require_module("torchvision").models.mnasnet0_5()
    for layer in network.modules():
        layer.momentum = None  # The batch below then sets each batch norm's statistics, so that the features depend on the image.
    network(torch.randn(16, 3, 32, 32))
    require_module("safetensors.torch").save_file(network.state_dict(), tmp_path / "weights.safetensors")
    methods = [{"model": "mnasnet", "weights": tmp_path / "weights.safetensors", "size": 32}]
    assert_study_reproduces({"methods": methods}, create_images(1, 12, 20), None, trial_count=1, has_decoder=False)


def test_to_torch_is_differentiable_and_leaves_the_random_state(rows: np.ndarray) -> None:
    model = fit_model(SHORT_TRAINING | {"methods": [{"model": "vae"}]}, rows)
    random_state = torch.get_rng_state()

    module = model.to_torch().double()

    assert torch.equal(torch.get_rng_state(), random_state)
    assert torch.autograd.gradcheck(lambda x: module.decoder(module(x)), torch.tensor(rows[:2], requires_grad=True))
    with pytest.raises(ValueError, match="each row has 1 values, and the model takes 13"):
        module(torch.zeros(2, 1))


def test_to_torch_rejects_models_without_a_network(rows: np.ndarray) -> None:
    study = {"methods": [{"model": "umap"}, {"model": "pca", "input": {"model": "isomap", "latent": 3}}]}
    trial_ids = run_quietly(study, rows)["id"]
    with pytest.raises(isosweep.InputError, match="^umap has no PyTorch module"):
        isosweep.load_model(trial_ids[0]).to_torch()
    with pytest.raises(isosweep.InputError, match="^its input isomap has no PyTorch module"):
        isosweep.load_model(trial_ids[1]).to_torch()
    with pytest.raises(isosweep.InputError, match="umap has no decoder"):
        isosweep.load_model(trial_ids[0]).inverse_transform(np.zeros((1, 2)))

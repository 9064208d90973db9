"""Prepares the data, the metric's constants and a timer for each peer implementation of an optimizer step."""

import copy
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import fashion_mnist
import numpy as np
import timing
import torch
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from torch_irae import StockTrainer, TunedTrainer
from torch_simclr import SimCLR
from workload import COMPONENT_COUNT, PROJECTION_RANK, Workload

Arrays = dict[str, np.ndarray]


def prepare_arrays(workload: Workload, values: np.ndarray) -> Arrays:
    rows = fashion_mnist.flatten(values)
    arrays = {"rows": rows}
    if workload.metric == "mahalanobis":
        arrays["projection"] = PCA(PROJECTION_RANK, random_state=0).fit(rows).components_.T
    if workload.metric == "invden":
        mixture = GaussianMixture(COMPONENT_COUNT, covariance_type="spherical", random_state=0).fit(rows)
        means = mixture.means_
        precisions = mixture.precisions_
        log_density = mixture.score_samples(rows)
        arrays |= {  # A component's log density at x is x·linear + |x|²·quadratic + constant.
            "linear": means.T * precisions,
            "quadratic": -precisions / 2,
            "constant": np.log(mixture.weights_) + (rows.shape[1] * np.log(precisions / (2 * np.pi)) - precisions * (means**2).sum(1)) / 2,
            "median": np.median(log_density),
            "deviation": np.maximum(1, log_density.std()),
        }
    return {name: np.array(array, np.float32, order="C") for name, array in arrays.items()}


def time_torch_step(step: Callable[[], None]) -> float:
    return timing.time_step(step, torch.cuda.synchronize if torch.get_default_device().type == "cuda" else lambda: None)


def make_torch_timers(workload: Workload, arrays: Arrays) -> dict[str, timing.Timer]:
    """Returns a timer for each PyTorch variant. Every round starts from the weights and Adam state after workload.warmup_steps."""
    if workload.model == "simclr":
        return {"PyTorch": partial(time_torch_step, SimCLR(arrays["rows"], workload.batch).step)}
    variants: dict[str, type[StockTrainer]] = {"stock PyTorch": StockTrainer}
    if workload.kind == "mlp" and workload.metric != "simclr":
        variants["tuned PyTorch"] = TunedTrainer
    fastest_variant = variants.get("tuned PyTorch", StockTrainer)
    warmed_up = fastest_variant(workload, arrays)
    for _ in range(workload.warmup_steps):
        warmed_up.step()

    def time_variant(variant: type[StockTrainer]) -> float:
        trainer = variant(workload, arrays)
        trainer.network.load_state_dict(warmed_up.network.state_dict())
        adam_moments = copy.deepcopy(warmed_up.adam.state_dict()["state"])
        trainer.adam.load_state_dict(trainer.adam.state_dict() | {"state": adam_moments})
        torch.set_flush_denormal(variant is TunedTrainer)
        try:
            return time_torch_step(trainer.step)
        finally:
            torch.set_flush_denormal(False)

    return {name: partial(time_variant, variant) for name, variant in variants.items()}


@contextmanager
def start_jax_process(python: str, workload: Workload, arrays: Arrays) -> Iterator[Callable[[str], float]]:
    """Yields a function from the operands' dtype to seconds per step. JAX inherits the CPU affinity and is idle between calls."""
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, allow_pickle=False, **arrays)
        command = [python, str(Path(__file__).with_name("jax_irae.py")), json.dumps(asdict(workload)), file.name]
        with subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

            def time_jax_step(operand_dtype: str) -> float:
                assert process.stdout
                print(operand_dtype, file=process.stdin, flush=True)
                if not (line := process.stdout.readline()):
                    raise RuntimeError(f"the JAX peer failed under {python}")
                return float(line)

            time_jax_step("float32")  # Wait for compilation, which would compete with isosweep's first round for the core.
            yield time_jax_step


@contextmanager
def start_peer_timers(workload: Workload, values: np.ndarray, jax_python: str | None) -> Iterator[dict[str, timing.Timer | None]]:
    arrays = prepare_arrays(workload, values)
    peers = dict[str, timing.Timer | None](make_torch_timers(workload, arrays))
    with ExitStack() as stack:
        if "simclr" not in (workload.model, workload.metric):
            time_jax_step = stack.enter_context(start_jax_process(jax_python, workload, arrays)) if jax_python else None
            for operand_dtype in {"float32", workload.precision}:
                name = "JAX" if operand_dtype == "float32" else f"JAX, {operand_dtype} products"
                peers[name] = partial(time_jax_step, operand_dtype) if time_jax_step else None
        yield peers

"""Trains an autoencoder in JAX, with the whole step under jit. It runs as a subprocess in a Python that has JAX.

The arguments are a Workload as JSON and an .npz file with the rows and the metric's constants. Each line of standard input
names the dtype of the matmul operands. For each, the script prints the seconds per optimizer step.
"""

import json
import math
import sys
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import timing
from workload import INITIAL_LOG_SCALE, LEARNING_RATE, MIX_RANGE, Workload

Array = Any
Layers = list[tuple[Array, Array]]
Weights = dict[str, Any]
# The weights, Adam's two moments, the number of steps and a random key.
State = tuple[Weights, Weights, Weights, Array, Array]
LAYOUT = "NHWC", "HWIO", "NHWC"


def initialize_weights(workload: Workload, width: int) -> Weights:
    rng = np.random.default_rng(0)

    def initialize_layer(*shape: int) -> tuple[Array, Array]:
        bound = math.prod(shape[:-1]) ** -0.5
        return np.float32(rng.uniform(-bound, bound, shape)), np.float32(rng.uniform(-bound, bound, shape[-1]))

    kernel = list[int]()
    sizes = [width, *workload.widths]
    last_width = workload.widths[-1]
    if workload.kind == "conv":
        kernel = [4, 4]
        sizes = [3, *workload.widths]
        # Each convolution halves the side of the 32 × 32 image.
        last_width = last_width * (32 >> len(workload.widths)) ** 2
    weights: Weights = {
        "encoder": [
            *(initialize_layer(*kernel, a, b) for a, b in pairwise(sizes)),
            initialize_layer(last_width, workload.encoder_output_width),
        ],
        "decoder": [initialize_layer(workload.latent, last_width), *(initialize_layer(*kernel, a, b) for a, b in pairwise(sizes[::-1]))],
    }
    if workload.model == "irvae":
        weights["log_scale"] = np.float32(INITIAL_LOG_SCALE)
    return weights


@dataclass(frozen=True)
class Training:
    workload: Workload
    operand_dtype: str

    def apply_layers(self, layers: Layers, x: Array, convolve: Any) -> Array:
        for i, (weight, bias) in enumerate(layers):
            x = getattr(jax.nn, self.workload.activation)(x) if i else x
            if weight.ndim == 2:
                inputs = x.reshape(len(x), -1).astype(self.operand_dtype)
                x = jnp.dot(inputs, weight.astype(self.operand_dtype), preferred_element_type=jnp.float32) + bias
            else:
                side = math.isqrt(x.size // len(x) // weight.shape[2])
                x = convolve(x.reshape(len(x), side, side, -1), weight, (2, 2), "SAME", dimension_numbers=LAYOUT) + bias
        return x.reshape(len(x), -1)

    def decode(self, weights: Weights, z: Array) -> Array:
        x = self.apply_layers(weights["decoder"], z, jax.lax.conv_transpose)
        return jax.nn.sigmoid(x) if self.workload.is_bounded else x

    def compute_scale(self, arrays: dict[str, Array], x: Array) -> Array:
        """Returns the scalar [n] by which the data space metric H multiplies the identity at x [n, d]."""
        if self.workload.metric == "height":
            return (1 + x[:, 2] ** 2) / 20
        if self.workload.metric == "invden":
            log_density = jax.nn.logsumexp(
                x @ arrays["linear"] + (x * x).sum(1, keepdims=True) * arrays["quadratic"] + arrays["constant"], 1
            )
            return jax.nn.sigmoid((arrays["median"] - log_density) / arrays["deviation"])
        return jnp.ones(len(x))

    def compute_distortion(self, weights: Weights, arrays: dict[str, Array], z: Array, key: Array) -> Array:
        """Returns the distortion measure E[tr G²] / E[tr G]² at the embeddings z [n, m]. See torch_irae.py for G."""

        def compute_features(z: Array) -> Array:
            x = self.decode(weights, z)
            return x @ arrays["projection"] if self.workload.metric == "mahalanobis" else x

        x, jvp = jax.linearize(compute_features, z)
        scale = self.compute_scale(arrays, x)
        n, m = z.shape
        if self.workload.is_exact:
            tangents = jax.vmap(jvp)(jnp.eye(m)[:, None].repeat(n, 1))
            gram = scale * jnp.sum(tangents[:, None] * tangents, -1)
            return n * jnp.sum(gram**2) / jnp.trace(gram).sum() ** 2
        tangents = jvp(jax.random.normal(key, z.shape))
        weighted_tangents = scale[:, None] * tangents
        return n * jnp.sum(jax.linear_transpose(jvp, z)(weighted_tangents)[0] ** 2) / jnp.sum(tangents * weighted_tangents) ** 2

    def compute_loss(self, weights: Weights, arrays: dict[str, Array], key: Array) -> Array:
        rows_key, noise_key, mix_key, probe_key = jax.random.split(key, 4)
        x = arrays["rows"][jax.random.randint(rows_key, (self.workload.batch,), 0, len(arrays["rows"]))]
        z = self.apply_layers(weights["encoder"], x, jax.lax.conv_general_dilated)
        if self.workload.model == "irvae":
            mean, log_variance = jnp.split(z, 2, 1)
            z = mean + jnp.exp(log_variance / 2) * jax.random.normal(noise_key, mean.shape)
        loss = jnp.mean((self.decode(weights, z) - x) ** 2)
        if self.workload.model == "irvae":
            divergence = jnp.sum(mean**2 + jnp.exp(log_variance) - 1 - log_variance, 1).mean() / 2
            loss = (
                x.shape[1] * (loss / 2 * jnp.exp(-2 * weights["log_scale"]) + weights["log_scale"] + math.log(2 * math.pi) / 2) + divergence
            )
        if not self.workload.alpha:
            return loss
        mix = jax.random.uniform(mix_key, (len(z), 1), jnp.float32, *MIX_RANGE)
        partner = jnp.roll(z, 1, 0)
        return loss + self.workload.alpha * self.compute_distortion(weights, arrays, partner + mix * (z - partner), probe_key)

    def step(self, state: State, arrays: dict[str, Array]) -> State:
        """Takes one Adam step with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8."""
        weights, first_moment, second_moment, step_count, key = state
        gradients = jax.grad(self.compute_loss)(weights, arrays, jax.random.fold_in(key, step_count))
        step_count = step_count + 1
        first_moment = jax.tree.map(lambda moment, gradient: moment + 0.1 * (gradient - moment), first_moment, gradients)
        second_moment = jax.tree.map(lambda moment, gradient: moment + 0.001 * (gradient**2 - moment), second_moment, gradients)
        bias_correction = jnp.sqrt(1 - 0.999**step_count)
        rate = LEARNING_RATE * bias_correction / (1 - 0.9**step_count)
        weights = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8 * bias_correction), weights, first_moment, second_moment)
        return weights, first_moment, second_moment, step_count, key


def main() -> None:
    settings = json.loads(sys.argv[1])
    workload = Workload(**settings | {"widths": tuple(settings["widths"])})
    arrays = {name: jnp.asarray(array) for name, array in np.load(sys.argv[2]).items()}

    @cache
    def compile_and_warm_up(operand_dtype: str) -> tuple[Any, State]:
        step = partial(jax.jit(Training(workload, operand_dtype).step, donate_argnums=0), arrays=arrays)
        weights = initialize_weights(workload, arrays["rows"].shape[1])
        zero_moment = jax.tree.map(np.zeros_like, weights)
        state = jax.tree.map(jnp.array, (weights, zero_moment, zero_moment, np.int32(0), jax.random.PRNGKey(0)))
        for _ in range(1 + workload.warmup_steps):
            state = step(state)
        return step, jax.block_until_ready(state)

    def time_training_step(step: Any, start: State) -> float:
        state = jax.tree.map(jnp.copy, start)

        def advance() -> None:
            nonlocal state
            state = step(state)

        elapsed = timing.time_step(advance, lambda: jax.block_until_ready(state))
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state[0])):
            raise RuntimeError("training diverged")
        return elapsed

    for line in sys.stdin:
        print(time_training_step(*compile_and_warm_up(line.strip())), flush=True)


if __name__ == "__main__":
    main()

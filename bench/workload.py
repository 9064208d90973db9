"""The parameters of a timed optimizer step, shared by isosweep and its peers."""

from dataclasses import dataclass
from typing import Any

ALPHA = 0.01
VARIATIONAL_ALPHA = 100
LEARNING_RATE = 1e-4
# The range of the weight that interpolates between two embeddings.
MIX_RANGE = -0.2, 1.2
# The rank of the mahalanobis metric's projection, and the component count of the invden metric's mixture.
PROJECTION_RANK = 32
COMPONENT_COUNT = 10
INITIAL_LOG_SCALE = -1.5


@dataclass(frozen=True)
class Workload:
    # ae, irae or irvae; simclr trains the feature network, and ignores the autoencoder's settings.
    model: str = "irae"
    # identity, invden, mahalanobis, height, or simclr for an untrained ResNet-18.
    metric: str = "identity"
    # grey images of 28 × 28, colour images of 32 × 32, or s-curve.
    data: str = "grey"
    kind: str = "mlp"
    widths: tuple[int, ...] = (256,) * 4
    latent: int = 2
    activation: str = "relu"
    batch: int = 100
    precision: str = "float32"
    # Optimizer steps per epoch. The short run is one epoch, so this must be small.
    batches: int = 20
    # Optimizer steps before timing starts.
    warmup_steps: int = 0

    @property
    def alpha(self) -> float:
        return {"irae": ALPHA, "irvae": VARIATIONAL_ALPHA}.get(self.model, 0)

    @property
    def is_exact(self) -> bool:
        """Whether isosweep computes the latent metric tensor exactly instead of using one Hutchinson probe."""
        return self.latent <= 8

    @property
    def is_bounded(self) -> bool:
        """Whether the decoder ends in a sigmoid."""
        return self.data != "s-curve"

    @property
    def encoder_output_width(self) -> int:
        """A variational encoder outputs a mean and a log-variance for each latent dimension."""
        return self.latent * (2 if self.model == "irvae" else 1)

    def make_study_keys(self, epochs: int) -> dict[str, Any]:
        """Returns all keys of the study file except dataset."""
        if self.model == "simclr":
            simclr = {"backbone": "resnet18", "epochs": epochs, "batch": self.batch}
            return {"methods": [{"model": "irae", "metric": "simclr", "simclr": simclr}]}
        settings: dict[str, dict[str, Any]] = {
            "invden": {"epsilon": 1, "components": COMPONENT_COUNT},
            "mahalanobis": {"mahalanobis": {"model": "pca", "latent": PROJECTION_RANK}},
            "simclr": {"simclr": {"backbone": "resnet18", "epochs": 0}},
        }
        regulariser = {"metric": self.metric, "alpha": self.alpha} | settings.get(self.metric, {}) if self.alpha else {}
        return {
            "latent": self.latent,
            "network": {"kind": self.kind, "widths": self.widths, "activation": self.activation},
            "train": {"epochs": epochs, "batch": self.batch, "lr": LEARNING_RATE, "schedule": "constant", "precision": self.precision},
            "methods": [{"model": self.model} | regulariser],
        }

#!/usr/bin/env python3
"""Writes the reference values in ml/*/testdata with scikit-learn and PyTorch. Each file records the library version."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
import torch
import torchvision
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from torch import nn
from torchvision.transforms import functional as transforms

ML_DIRECTORY = Path(__file__).resolve().parent.parent / "ml"


def write_reference(package: str, library: str, values: dict[str, Any]) -> None:
    document = {"source": f"scripts/references.py, {library}", **values}
    text = json.dumps(document, default=lambda array: array.flatten().tolist())
    (ML_DIRECTORY / package / "testdata" / "reference.json").write_text(text + "\n")


def generate_blobs(rng: np.random.Generator, labels: np.ndarray, width: int, separation: float) -> np.ndarray:
    """Returns rows around one centre per class, rounded to multiples of 1/256, which are exact in float32."""
    centres = separation * np.eye(labels.max() + 1, width)
    rows = centres[labels] + rng.normal(size=(len(labels), width)) * (0.5 + 0.25 * labels[:, None])
    return np.asarray(np.round(rows * 256) / 256)


def write_gmm_reference() -> None:
    rng = np.random.default_rng(0)
    rows = generate_blobs(rng, rng.choice(3, 400, p=[0.5, 0.3, 0.2]), 5, separation=3.5)
    fit = GaussianMixture(3, covariance_type="spherical", tol=1e-9, max_iter=1000, random_state=0).fit(rows)
    order = np.argsort(fit.covariances_)
    write_reference(
        "gmm",
        f"scikit-learn {sklearn.__version__}",
        {
            "rows": rows,
            "weights": fit.weights_[order],
            "means": fit.means_[order],
            "variances": fit.covariances_[order],
            "logDensity": fit.score_samples(rows),
        },
    )


def write_knn_reference() -> None:
    """Uses two classes and odd k to avoid tied votes, which scikit-learn breaks by class name."""
    rng = np.random.default_rng(1)
    ks = [1, 5, 11, 21]
    cases = []
    for width in (3, 14):
        train_labels = rng.integers(2, size=250)
        test_labels = rng.integers(2, size=80)
        train = generate_blobs(rng, train_labels, width, separation=1)
        test = generate_blobs(rng, test_labels, width, separation=1)
        cases.append(
            {
                "width": width,
                "train": train,
                "trainLabels": train_labels,
                "test": test,
                "testLabels": test_labels,
                "accuracy": [100 * KNeighborsClassifier(k).fit(train, train_labels).score(test, test_labels) for k in ks],
            }
        )
    write_reference("scores", f"scikit-learn {sklearn.__version__}", {"ks": ks, "cases": cases})


def write_autoencoder_reference() -> None:
    """Runs 30 Adam steps with a cosine schedule and records the final distortion. Full batches make it independent of shuffling."""
    torch.manual_seed(0)
    encoder = nn.Sequential(nn.Linear(6, 8), nn.SiLU(), nn.Linear(8, 2))
    decoder = nn.Sequential(nn.Linear(2, 8), nn.SiLU(), nn.Linear(8, 6), nn.Sigmoid())
    model = nn.ModuleDict({"encoder": encoder, "decoder": decoder})
    rows = torch.rand(20, 6)
    steps = 30
    initial_weights = {name: value.clone() for name, value in model.state_dict().items()}
    adam = torch.optim.Adam(model.parameters(), lr=0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps)
    losses = []
    for _ in range(steps):
        loss = nn.functional.mse_loss(decoder(encoder(rows)), rows)
        adam.zero_grad()
        torch.autograd.backward(loss)
        adam.step()
        schedule.step()
        losses.append(loss.item())
    embeddings = encoder(rows).detach()
    jacobian = torch.vmap(torch.func.jacfwd(decoder))(embeddings)
    gram = jacobian.mT @ jacobian
    mean_trace = gram.diagonal(dim1=1, dim2=2).sum(1).mean()
    mean_trace_of_square = (gram @ gram).diagonal(dim1=1, dim2=2).sum(1).mean()
    ratio = mean_trace_of_square / mean_trace**2
    write_reference(
        "autoencoder",
        f"PyTorch {torch.__version__}",
        {
            "rows": rows,
            "initial": initial_weights,
            "losses": losses,
            "codes": embeddings,
            "mse": nn.functional.mse_loss(decoder(embeddings), rows).item(),
            "distortion": 2 * ratio.item() - 1,  # m · ratio - 1 for m = 2, which is 0 for a scaled isometry.
        },
    )


def write_adamw_reference() -> None:
    """Runs 30 AdamW steps with a cosine schedule on tanh(x·W + b)². Only the matrix is decayed."""
    torch.manual_seed(0)
    rows = torch.rand(20, 6)
    weight = torch.randn(6, 3, requires_grad=True)
    bias = torch.randn(3, requires_grad=True)
    initial = [weight.detach().clone(), bias.detach().clone()]
    groups: list[dict[str, object]] = [{"params": [weight]}, {"params": [bias], "weight_decay": 0}]
    adamw = torch.optim.AdamW(groups, lr=0.02, weight_decay=2)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adamw, 30)
    for _ in range(30):
        adamw.zero_grad()
        torch.autograd.backward((rows @ weight + bias).tanh().square().mean())
        adamw.step()
        schedule.step()
    write_reference("training", f"PyTorch {torch.__version__}", {"rows": rows, "initial": initial, "final": [weight, bias]})


def write_cosine_reference() -> None:
    """The rows have very different lengths. Point 0 is a zero row, which is nearer than any row with a negative cosine."""
    rng = np.random.default_rng(2)
    rows = (rng.normal(size=(50, 12)) * np.exp(3 * rng.normal(size=(50, 1)))).astype(np.float32)
    rows[0] = 0
    points, queries = rows[:40], rows[40:]
    distances, indices = NearestNeighbors(n_neighbors=40, metric="cosine").fit(points).kneighbors(queries)
    values = {"points": points, "queries": queries, "distances": distances, "indices": indices}
    write_reference("neighbors", f"scikit-learn {sklearn.__version__}", values)


def write_simclr_reference() -> None:
    torch.manual_seed(0)
    image = torch.rand(3, 6, 5)
    projections = torch.randn(8, 4)
    normalized = nn.functional.normalize(projections)
    logits = (normalized @ normalized.T / 0.2).fill_diagonal_(-torch.inf)
    write_reference(
        "simclr",
        f"torchvision {torchvision.__version__}",
        {
            "image": image,
            "projections": projections,
            "loss": nn.functional.cross_entropy(logits, torch.arange(8).roll(4)).item(),
            "changed": {
                "crop": transforms.hflip(transforms.resized_crop(image, 1, 2, 4, 3, [6, 5], antialias=False)),
                "blur": transforms.gaussian_blur(image, [3, 3], [0.8, 0.8]),
                "brightness": transforms.adjust_brightness(image, 1.3),
                "contrast": transforms.adjust_contrast(image, 1.3),
                "saturation": transforms.adjust_saturation(image, 0.7),
                "grey": transforms.rgb_to_grayscale(image, 3),
                "grey jitter": transforms.adjust_contrast(transforms.adjust_brightness(image.view(1, 18, 5), 1.3), 0.7),
                "hue up": transforms.adjust_hue(image, 0.1),
                "hue down": transforms.adjust_hue(image, -0.1),
            },
        },
    )


if __name__ == "__main__":
    write_gmm_reference()
    write_knn_reference()
    write_autoencoder_reference()
    write_adamw_reference()
    write_cosine_reference()
    write_simclr_reference()

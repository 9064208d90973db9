"""A β-VAE (Higgins and others, 2017) as an isosweep model. It resumes exactly from the checkpoint of its last epoch."""

import torch
from torch import Tensor, nn

import isosweep


class VAE(nn.Module):
    """A variational autoencoder for rows of pixels from 0 to 1."""

    def __init__(self, row_width: int, hidden_width: int, latent: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(row_width, hidden_width), nn.SiLU(), nn.Linear(hidden_width, 2 * latent))
        self.decoder = nn.Sequential(nn.Linear(latent, hidden_width), nn.SiLU(), nn.Linear(hidden_width, row_width))

    def encode(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the mean and the log variance of each row's posterior."""
        mean, log_variance = self.encoder(rows).chunk(2, dim=1)
        return mean, log_variance

    def compute_loss(self, rows: Tensor, beta: float) -> Tensor:
        """Returns the mean over rows of the reconstruction loss plus beta times the KL divergence. beta = 1 gives the negative ELBO."""
        mean, log_variance = self.encode(rows)
        noise = torch.randn(mean.shape).to(mean.device)  # All randomness comes from the CPU's generator, which the checkpoint holds.
        logits = self.decoder(mean + noise * torch.exp(log_variance / 2))
        reconstruction_loss = nn.functional.binary_cross_entropy_with_logits(logits, rows, reduction="sum")
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2
        return (reconstruction_loss + beta * divergence) / len(rows)


def train(trial: isosweep.Trial, model: VAE, rows: Tensor) -> None:
    """Trains from the last checkpoint to the last epoch, or to the epoch at which successive halving pauses the trial."""
    params = trial.params
    optimizer = torch.optim.Adam(model.parameters(), lr=params["lr"])
    finished_epochs = 0
    checkpoint = trial.load_checkpoint(lambda file: torch.load(file, map_location="cpu"))
    if checkpoint:
        model.load_state_dict(checkpoint["model"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        torch.set_rng_state(checkpoint["random_state"])
        finished_epochs = checkpoint["epoch"]
        print(f"resumed after epoch {finished_epochs}")

    last_epoch = trial.stop_at or params["epochs"]
    for epoch in range(finished_epochs + 1, last_epoch + 1):
        loss_sum = 0.0
        for indices in torch.randperm(len(rows)).split(params["batch"]):
            loss = model.compute_loss(rows[indices], params["beta"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            loss_sum += loss.item() * len(indices)
        trial.report(epoch, last_epoch, loss_sum / len(rows))
        # An exact resume needs all that later epochs depend on: the weights, Adam's moments and the random state.
        state = {"epoch": epoch, "model": model.state_dict(), "optimizer": optimizer.state_dict(), "random_state": torch.get_rng_state()}
        trial.save_checkpoint(state, torch.save)


def main() -> None:
    trial = isosweep.get_trial()
    params = trial.params
    device = "cuda" if torch.cuda.is_available() else "cpu"
    rows_by_split = {split: torch.from_numpy(trial.load_split(split)).to(device) for split in ("train", "validation", "test")}
    torch.manual_seed(params["seed"])
    model = VAE(rows_by_split["train"].shape[1], params["width"], params["latent"]).to(device)

    train(trial, model, rows_by_split["train"])

    with torch.no_grad():
        for split, rows in rows_by_split.items():
            trial.save_embedding(split, model.encode(rows)[0])
        for split in "validation", "test":
            trial.save_scores(split, {"elbo": -model.compute_loss(rows_by_split[split], beta=1)})
    torch.save(model.state_dict(), trial.create_output_path("weights.pt"))


if __name__ == "__main__":
    main()

"""A sweep over α in stock PyTorch under Optuna.

As a script it runs one worker. The arguments are a Sweep as JSON and the path of the study's journal.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import fashion_mnist
import numpy as np
import optuna
import torch
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sklearn_scores import KNN
from torch_irae import StockTrainer
from workload import Workload

VALIDATION_FRACTION = 0.1
REDUCTION_FACTOR = 3


@dataclass(frozen=True)
class Sweep:
    directory: str
    epochs: int
    # The paper's grid.
    alphas: tuple[float, ...] = (1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100)
    pruning: bool = False
    # The maximum number of training and validation rows, or 0 for all.
    limit: int = 0
    device: str = "cpu"


def open_study(journal: str, pruner: optuna.pruners.BasePruner | None = None) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = JournalStorage(JournalFileBackend(journal))
    return optuna.create_study(study_name="sweep", storage=storage, pruner=pruner, direction="maximize", load_if_exists=True)


def run_sweep(sweep: Sweep, process_count: int) -> tuple[float, int]:
    """Runs the sweep. Returns the seconds from starting the workers until the last trial ends, and the total optimizer steps."""
    with tempfile.TemporaryDirectory() as directory:
        study = open_study(f"{directory}/journal")
        for alpha in sweep.alphas:
            study.enqueue_trial({"alpha": alpha})
        command = [sys.executable, __file__, json.dumps(asdict(sweep)), f"{directory}/journal"]
        start_time = time.time()
        workers = [subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}) for _ in range(process_count)]
        exit_codes = [worker.wait() for worker in workers]
        if any(exit_codes):
            raise RuntimeError("a worker of the Optuna sweep failed")
        trials = study.trials[: len(sweep.alphas)]
        end_time = max(trial.datetime_complete.timestamp() for trial in trials if trial.datetime_complete)
        return end_time - start_time, sum(trial.user_attrs["steps"] for trial in trials)


class Worker:
    def __init__(self, sweep: Sweep) -> None:
        full_train, test = (fashion_mnist.read_split(Path(sweep.directory), part) for part in ("train", "t10k"))
        order = np.random.default_rng(0).permutation(len(full_train.labels))[: sweep.limit or None]
        validation_count = round(VALIDATION_FRACTION * len(order))
        splits = {"train": full_train[order[validation_count:]], "validation": full_train[order[:validation_count]], "test": test}
        self.sweep = sweep
        self.labels = {name: split.labels for name, split in splits.items()}
        self.rows = {name: torch.as_tensor(split.to_rows()) for name, split in splits.items()}
        self.step_count = sweep.epochs * math.ceil((len(order) - validation_count) / Workload.batch)
        self.first_rung_step = math.ceil(self.step_count / REDUCTION_FACTOR**2)

    @torch.inference_mode()
    def compute_scores(self, trainer: StockTrainer, final: bool) -> dict[str, float]:
        """Returns all scores if final, and otherwise only the validation acc5 that a rung needs."""

        def encode(split: str) -> torch.Tensor:
            return torch.cat([trainer.network.encoder(block) for block in torch.split(self.rows[split], 2048)])

        knn = KNN(encode("train").cpu().numpy(), self.labels["train"])
        scores = dict[str, float]()
        if not final:
            return {"validation_acc5": knn.compute_accuracies(encode("validation").cpu().numpy(), self.labels["validation"], (5,))["acc5"]}
        for split in "validation", "test":
            embeddings = encode(split)
            error = torch.nn.functional.mse_loss(trainer.network.decoder(embeddings), self.rows[split]).item()
            split_scores = knn.compute_accuracies(embeddings.cpu().numpy(), self.labels[split]) | {"mse": error}
            scores |= {f"{split}_{name}": value for name, value in split_scores.items()}
        return scores

    def objective(self, trial: optuna.Trial) -> float:
        if trial.number >= len(self.sweep.alphas):  # The queue is empty.
            trial.study.stop()
            raise optuna.TrialPruned
        torch.manual_seed(0)
        trainer = StockTrainer(Workload(), {"rows": self.rows["train"]}, trial.suggest_categorical("alpha", self.sweep.alphas))
        rungs = (self.first_rung_step, REDUCTION_FACTOR * self.first_rung_step) if self.sweep.pruning else ()
        for step in range(1, self.step_count + 1):
            trainer.step()
            if step in rungs:
                trial.report(self.compute_scores(trainer, final=False)["validation_acc5"], step)
                if trial.should_prune():
                    trial.set_user_attr("steps", step)
                    raise optuna.TrialPruned
        scores = self.compute_scores(trainer, final=True)
        trial.set_user_attr("steps", self.step_count)
        trial.set_user_attr("scores", scores)
        return scores["validation_acc5"]


def main() -> None:
    sweep = Sweep(**json.loads(sys.argv[1]))
    if sweep.device != "cpu":  # Setting a default device slows every PyTorch call, so it is not set for the CPU.
        torch.set_default_device(sweep.device)
    worker = Worker(sweep)
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=worker.first_rung_step, reduction_factor=REDUCTION_FACTOR)
    open_study(sys.argv[2], pruner).optimize(worker.objective)


if __name__ == "__main__":
    main()

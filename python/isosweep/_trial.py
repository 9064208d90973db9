"""The files through which a script and isosweep exchange a trial's inputs and outputs; see docs/scripts.md.

Every trial imports this module, so NumPy and pickle are imported only by the methods that need them.
"""

from __future__ import annotations

import json
import math
import os
from contextlib import contextmanager

TYPE_CHECKING = False  # Type checkers read this name as true, and importing typing would slow every trial.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from pathlib import Path
    from typing import Any, BinaryIO, SupportsFloat

    from numpy.typing import NDArray

SPLITS = "train", "validation", "test"
SCORED_SPLITS = "validation", "test"


def get_trial(directory: str | os.PathLike[str] | None = None) -> Trial:
    """Returns the trial for which isosweep started this script.

    directory defaults to ISOSWEEP_TRIAL_DIR, or else to the working directory. To debug a script without isosweep, run it in a
    directory that holds a params.json.
    """
    return Trial(directory or os.environ.get("ISOSWEEP_TRIAL_DIR", "."))


class Trial:
    """The working directory of a command. params holds the contents of its params.json."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = os.path.abspath(directory)
        try:
            with open(self._join_path("params.json"), encoding="utf-8") as file:
                self.params: dict[str, Any] = json.load(file)
        except FileNotFoundError:
            raise FileNotFoundError(
                f"{self.directory} has no params.json; run this script as a study's command, or write that file to debug it"
            ) from None
        self._scores: dict[str, dict[str, float | None]] = {}

    @property
    def stop_at(self) -> int | None:
        """The value of the model's budget parameter at which successive halving pauses this run, or None to train to the end."""
        return self.params.get("stop_at")

    def load_split(self, split: str, *, memory_map: bool = False) -> NDArray[Any]:
        """Returns the float32 rows of "train", "validation" or "test". For a score, the rows are the trial's embeddings.

        With memory_map, the array is read-only and is read from disk on demand.
        """
        return self._load_input(split, "", memory_map, "the study has no dataset, or the scored trial has no embeddings")

    def load_labels(self, split: str) -> NDArray[Any]:
        """Returns the int64 class index of each row of split, with -1 for a row without a label."""
        return self._load_input(split, "_labels", False, 'the dataset has no labels, or the model lacks "supervised: true"')

    def save_checkpoint(self, state: Any, save: Callable[[Any, BinaryIO], object] | None = None) -> None:
        """Replaces the checkpoint atomically with what save(state, file) writes. save defaults to pickle.dump; torch.save also fits."""
        import pickle

        with self._replace_file("checkpoint") as file:
            (save or pickle.dump)(state, file)

    def load_checkpoint(self, load: Callable[[BinaryIO], Any] | None = None) -> Any:
        """Returns load(file) of the last checkpoint, or None if there is none.

        load defaults to pickle.load, which trusts everyone who can write to the store. torch.load reads only tensors and plain data.
        """
        import pickle

        path = self._join_path("checkpoint")
        if not os.path.exists(path):
            return None
        with open(path, "rb") as file:
            return (load or pickle.load)(file)

    def report(self, step: int, total: int | None = None, loss: SupportsFloat | None = None, **values: SupportsFloat) -> None:
        """Reports that step of total steps are done, for the progress display and the loss curve."""
        record: dict[str, float | None] = {"step": int(step)}
        if total is not None:
            record["total"] = int(total)
        if loss is not None:
            record["loss"] = _convert_number(loss)
        record |= {name: _convert_number(value) for name, value in values.items()}
        with open(self._join_path("progress.jsonl"), "a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")

    def save_embedding(self, split: str, embedding: Any) -> None:
        """Saves the embeddings [rows of split, latent], given as an array or a PyTorch tensor. Save all three splits or none."""
        import numpy as np

        _validate_split(split, SPLITS)
        if hasattr(embedding, "detach"):  # NumPy cannot read a tensor that needs gradients, is on a GPU or holds bfloat16.
            embedding = embedding.detach().cpu().float()
        with self._replace_file(f"outputs/{split}.npy") as file:
            np.save(file, np.asarray(embedding, dtype=np.float32, order="C"))

    def save_scores(self, split: str, scores: Mapping[str, SupportsFloat]) -> None:
        """Adds scores for "validation" or "test" to those that this object has saved. A NaN or infinite score means divergence."""
        _validate_split(split, SCORED_SPLITS)
        self._scores.setdefault(split, {}).update({name: _convert_number(value) for name, value in scores.items()})
        with self._replace_file("outputs/scores.json") as file:
            file.write(json.dumps(self._scores, sort_keys=True).encode())

    def create_output_path(self, name: str) -> Path:
        """Returns the path at which to write a further output such as "weights.pt", and creates its parent directories."""
        from pathlib import Path

        output_directory = Path(self._join_path("outputs"))
        path = Path(os.path.normpath(output_directory / name))
        if output_directory not in path.parents:
            raise ValueError(f"name is {name!r}; it must be a relative path inside outputs/")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _join_path(self, name: str) -> str:
        return os.path.join(self.directory, name)

    def _load_input(self, split: str, suffix: str, memory_map: bool, absence_cause: str) -> NDArray[Any]:
        import numpy as np

        _validate_split(split, SPLITS)
        name = f"inputs/{split}{suffix}.npy"
        if not os.path.exists(self._join_path(name)):
            raise FileNotFoundError(f"the trial has no {name}: {absence_cause}")
        array: NDArray[Any] = np.load(self._join_path(name), mmap_mode="r" if memory_map else None)
        return array

    @contextmanager
    def _replace_file(self, name: str) -> Iterator[BinaryIO]:
        """Yields a temporary file that is renamed to name on success. It lies outside outputs/, where every file is stored."""
        path = self._join_path(name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        temporary_path = self._join_path(f".{os.path.basename(name)}.{os.getpid()}.tmp")
        with open(temporary_path, "wb") as file:
            yield file
        os.replace(temporary_path, path)


def _validate_split(split: str, allowed: tuple[str, ...]) -> None:
    if split not in allowed:
        raise ValueError(f"split is {split!r}; it must be one of {', '.join(allowed)}")


def _convert_number(value: SupportsFloat) -> float | None:
    """Returns value as a float, or None if it is NaN or infinite, which JSON cannot represent."""
    number = float(value.item() if hasattr(value, "item") else value)  # float() warns of a tensor that needs gradients.
    return number if math.isfinite(number) else None

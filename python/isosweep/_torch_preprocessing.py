"""The steps of dataset.preprocess as PyTorch modules."""

import json
from collections.abc import Mapping

import torch
from torch import Tensor, nn


def _parse_preprocessing(state: Mapping[str, Tensor]) -> tuple[list[str], float]:
    """Returns the steps in state and their target sum, which is 0 without normalize_total."""
    tensor = state.get("input.preprocess")
    preprocessing = {} if tensor is None else json.loads(tensor.numpy().tobytes())
    return preprocessing.get("steps", []), preprocessing.get("target_sum", 0)


class PreprocessRows(nn.Module):
    """Applies the steps in state. Missing values stay NaN, and a row whose total is 0 stays zero."""

    def __init__(self, state: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.steps, self.target_sum = _parse_preprocessing(state)

    def forward(self, rows: Tensor) -> Tensor:
        if self.steps and (rows < 0).any():
            raise ValueError(f"the rows have a negative value, and the model's preprocessing {self.steps} takes counts")
        for step in self.steps:
            if step == "log1p":
                rows = rows.log1p()
            else:
                totals = rows.flatten(1).nansum(1, keepdim=True)
                rows = rows.flatten(1) / torch.where(totals == 0, 1, totals) * self.target_sum
        return rows


class UndoPreprocessing(nn.Module):
    """Inverts a last step of log1p. normalize_total has no inverse."""

    def __init__(self, state: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.is_logarithmic = _parse_preprocessing(state)[0][-1:] == ["log1p"]

    def forward(self, rows: Tensor) -> Tensor:
        return rows.expm1() if self.is_logarithmic else rows


class ConvertTargetSum(nn.Module):
    """Converts preprocessed rows from the target sum in state to that in other_state, which has the same steps."""

    def __init__(self, state: Mapping[str, Tensor], other_state: Mapping[str, Tensor]) -> None:
        super().__init__()
        steps, target_sum = _parse_preprocessing(state)
        self.ratio = _parse_preprocessing(other_state)[1] / target_sum if target_sum else 1.0
        self.is_logarithmic = target_sum > 0 and steps[-1] == "log1p"

    def forward(self, rows: Tensor) -> Tensor:
        return (rows.expm1() * self.ratio).log1p() if self.is_logarithmic else rows * self.ratio

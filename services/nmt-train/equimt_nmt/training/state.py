"""Training progress and loss history, shared by all engines."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from equimt_nmt.pretrained_embeddings import EmbeddingTable
from equimt_nmt.settings import TrainingHyperparameters
from equimt_nmt.training.batches import DataPosition


class LossPoint(BaseModel):
    """Mean negative log-likelihoods per target token. The training loss covers the steps since the previous point."""

    step: int
    target_tokens: int
    train_loss: float
    dev_loss: float


class TrainingState(BaseModel):
    """The progress saved in a checkpoint. The learning rate and random state are derived from `step`."""

    step: int = 0
    position: DataPosition = DataPosition()
    target_tokens: int = 0
    likelihood: float = 0.0
    """The summed negative log-likelihood since the last point of `curve`."""
    curve: list[LossPoint] = []

    def record_step(self, token_count: int, loss_sum: float) -> None:
        """Advance by one step with `token_count` target tokens and a summed loss of `loss_sum`."""
        self.step += 1
        self.target_tokens += token_count
        self.likelihood += loss_sum

    def add_point(self, dev_loss: float) -> LossPoint:
        """Append and return a point with `dev_loss` and the mean training loss since the previous point."""
        token_count = self.target_tokens - (self.curve[-1].target_tokens if self.curve else 0)
        point = LossPoint(
            step=self.step,
            target_tokens=self.target_tokens,
            train_loss=round(self.likelihood / token_count, 5),
            dev_loss=round(dev_loss, 5),
        )
        self.curve.append(point)
        self.likelihood = 0.0
        return point

    def is_finished(self, training: TrainingHyperparameters) -> bool:
        """Return whether the step limit or the early-stopping criterion of `training` is reached."""
        if (
            training.patience
            and self.curve
            and find_best_point(self.curve) not in self.curve[-training.patience :]
        ):
            return True
        return self.step >= training.steps

    def save(self, directory: Path) -> None:
        """Write the state to `counters.json` in `directory`."""
        (directory / "counters.json").write_text(self.model_dump_json())

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the state from `counters.json` in `directory`."""
        return cls.model_validate_json((directory / "counters.json").read_bytes())


def find_best_point(curve: list[LossPoint]) -> LossPoint:
    """Return the point of `curve` with the lowest validation loss."""
    return min(curve, key=lambda point: point.dev_loss)


def write_summary(
    output_directory: Path,
    curve: list[LossPoint],
    training: TrainingHyperparameters,
    weights: Mapping[str, np.ndarray],
    embedding_tables: Mapping[str, EmbeddingTable],
    **engine_metadata: object,
) -> None:
    """Write `training.json` to `output_directory`.

    It contains `curve`, the size of `weights`, the coverage of `embedding_tables` and any `engine_metadata`.
    """
    summary = {
        **engine_metadata,
        "steps": curve[-1].step,
        "target_tokens": curve[-1].target_tokens,
        "best_step": find_best_point(curve).step,
        "kept_step": (find_best_point(curve) if training.keep == "best" else curve[-1]).step,
        "parameters": sum(weight.size for weight in weights.values()),
        "coverage": {side: table.coverage for side, table in embedding_tables.items()},
        "curve": [point.model_dump() for point in curve],
    }
    (output_directory / "training.json").write_text(json.dumps(summary, indent=1))

"""Save the model to one file after an epoch. Co-occurrence counts are deterministic, so are not saved."""

import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from equimt_core.errors import InputError
from equimt_core.pipeline.stage import StageContext, tolerate_checkpoint_failure
from equimt_embeddings.settings import DEFAULT_CHECKPOINT_SECONDS, EmbeddingSettings
from equimt_embeddings.stages import TRAIN

CHECKPOINT_FILE, STAGING_DIRECTORY = "glove.checkpoint", "draft"

log = logging.getLogger(__name__)


class Checkpointer:
    """Saves `arrays` and restores them in place, copying one array at a time.

    A checkpoint is valid only for the same `settings` and `text_checksum`. `context` provides its storage.
    """

    def __init__(
        self,
        arrays: Sequence[np.ndarray],
        settings: EmbeddingSettings,
        text_checksum: int,
        context: StageContext,
    ) -> None:
        self.arrays, self.epochs, self.context = arrays, settings.epochs, context
        # GloVe can continue for more epochs; word2vec's learning rate schedule depends on their number.
        values = settings.model_dump(
            mode="json", exclude=set() if settings.method == "word2vec" else {"epochs"}
        )
        self.identity = {"version": TRAIN.version, "text": text_checksum, "settings": values}
        self.interval_seconds = context.options.get("checkpoint_seconds", DEFAULT_CHECKPOINT_SECONDS)
        self.next_save_time = time.monotonic() + self.interval_seconds

    def restore(self) -> list[Any]:
        """Load the checkpoint if it matches the text and settings, and return the losses of its epochs."""
        directory = self.context.checkpoints.restore()
        if directory is None:
            return []
        try:
            with (directory / CHECKPOINT_FILE).open("rb") as file:
                header = json.loads(file.readline())
                losses = header["losses"]
                if header["of"] != self.identity or len(losses) > self.epochs:
                    log.warning(
                        "training from scratch: the checkpoint does not match the text or the settings"
                    )
                    return []
                for array in self.arrays:
                    array[:] = np.load(file)
        except ValueError, EOFError:
            raise InputError(
                f"{directory / CHECKPOINT_FILE} is corrupt; delete it to train from scratch"
            ) from None
        self.context.record["resumed_after_epoch"] = len(losses)
        return losses

    def save_if_due(self, losses: list[Any]) -> None:
        """Save the arrays and `losses` if the checkpoint interval has elapsed and more epochs remain."""
        if time.monotonic() < self.next_save_time or len(losses) == self.epochs:
            return
        directory = self.context.scratch / STAGING_DIRECTORY
        directory.mkdir(exist_ok=True)
        with (directory / CHECKPOINT_FILE).open("wb") as file:
            file.write(json.dumps({"of": self.identity, "losses": losses}).encode() + b"\n")
            for array in self.arrays:
                np.save(file, array)
            file.write(b"\n")  # raises on a full disk, where np.save may truncate silently
        with tolerate_checkpoint_failure():
            self.context.checkpoints.save(directory)
        self.next_save_time = time.monotonic() + self.interval_seconds


class LocalCheckpoints:
    """Checkpoint storage in `directory`, which is also the scratch directory of the stage."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def restore(self) -> Path | None:
        """Return the directory if it has a checkpoint, and otherwise None."""
        return self.directory if (self.directory / CHECKPOINT_FILE).exists() else None

    def save(self, directory: Path) -> None:
        """Replace the checkpoint with the one in `directory`, by an atomic rename."""
        (directory / CHECKPOINT_FILE).replace(self.directory / CHECKPOINT_FILE)

    def clear(self) -> None:
        """Delete the checkpoint and any staged copy."""
        for path in self.directory / CHECKPOINT_FILE, self.directory / STAGING_DIRECTORY / CHECKPOINT_FILE:
            path.unlink(missing_ok=True)

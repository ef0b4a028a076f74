"""The torch training backend: steps, validation and checkpoints for one rank."""

import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from equimt_core.pipeline.stage import StageContext
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.settings import TrainSettings
from equimt_nmt.training.batches import DataPosition, iterate_batches
from equimt_nmt.training.loop import BEST_WEIGHTS_FILE, OPTIMIZER_FILE, WEIGHTS_FILE, require_finite_loss
from equimt_nmt.training.state import TrainingState
from equimt_nmt.training.trainer import Trainer


class _PendingGradient(NamedTuple):
    target_tokens: int
    next_position: DataPosition
    read_totals: Callable[[], list[float]]
    """Waits for the loss, the gradient norm and the stop requests, each summed over the ranks."""


class TorchBackend:
    """Implements `TrainingBackend`. All ranks train and validate; only rank 0 snapshots and saves weights."""

    def __init__(
        self,
        trainer: Trainer,
        settings: TrainSettings,
        context: StageContext,
        checkpoint_directory: Path | None,
        stop_event: threading.Event,
    ) -> None:
        self._trainer, self._devices, self._context, self._stop_event = (
            trainer,
            trainer.devices,
            context,
            stop_event,
        )
        self.training_state, self._is_stopping = TrainingState(), False
        self._best_weights: dict[str, Tensor] = {}
        if checkpoint_directory:
            self._restore_checkpoint(checkpoint_directory)
        corpus, self._dev_pairs = (
            TokenizedCorpus(context.inputs["ids"], "train"),
            TokenizedCorpus(context.inputs["ids"], "dev").read_all(),
        )
        self._batches = iterate_batches(
            corpus, settings.training.batch_tokens, settings.seed, self.training_state.position
        )
        self._last_step = settings.training.steps
        self._next_gradient: _PendingGradient | None = None

    def run_step(self, step: int) -> tuple[int, float]:
        """Train step number `step`, and return its target token count and summed loss.

        With look-ahead, the next gradient is enqueued before this loss is read, so the GPU does not idle. It
        changes no checkpointed state. A non-finite loss raises before a checkpoint is saved.
        """
        gradient = self._next_gradient or self._start_gradient(step)
        self._trainer.optimizer.step(step)
        look_ahead = self._trainer.looks_ahead and step < self._last_step
        self._next_gradient = self._start_gradient(step + 1) if look_ahead else None
        loss_sum, gradient_norm, stop_requests = gradient.read_totals()
        require_finite_loss(loss_sum + gradient_norm, step)
        self.training_state.position, self._is_stopping = gradient.next_position, stop_requests > 0
        return gradient.target_tokens, loss_sum

    def _start_gradient(self, step: int) -> _PendingGradient:
        batch, next_position = next(self._batches)
        metrics = self._trainer.compute_gradients(batch, step)
        # Ranks receive a signal at different times, so the stop flag is all-reduced.
        stop_flag = metrics.new_full((1,), self._stop_event.is_set())
        read_totals = self._devices.start_all_reduce_sum(torch.cat([metrics, stop_flag]))
        return _PendingGradient(batch.target_tokens, next_position, read_totals)

    def compute_dev_loss(self) -> float:
        """Return the mean validation loss per target token."""
        return self._trainer.compute_loss(self._dev_pairs)

    def snapshot_weights(self) -> None:
        """Copy the current weights to the CPU on rank 0, as the candidate for the final model."""
        if self._devices.rank == 0:
            self._best_weights = self._copy_weights_to_cpu()

    def get_final_weights(self) -> dict[str, Tensor]:
        """Return the weight snapshot, or the current weights if there is none, on the CPU."""
        return self._best_weights or self._copy_weights_to_cpu()

    def is_stop_requested(self) -> bool:
        """Return whether training is stopping because of a signal."""
        return self._is_stopping

    def save_checkpoint(self) -> None:
        """Save a checkpoint from rank 0. When stopping, the other ranks wait until it is saved."""
        if self._devices.rank == 0:
            directory = self._context.scratch / "checkpoint"
            directory.mkdir(exist_ok=True)  # it may remain from a failed save
            self.training_state.save(directory)
            safetensors.torch.save_file(self._trainer.model.state_dict(), directory / WEIGHTS_FILE)
            safetensors.torch.save_file(self._trainer.optimizer.state, directory / OPTIMIZER_FILE)
            safetensors.torch.save_file(self._best_weights, directory / BEST_WEIGHTS_FILE)
            self._context.checkpoints.save(directory)
            shutil.rmtree(directory)
        if self._is_stopping:  # barrier: torchrun kills the saving rank if another exits first
            self._devices.all_reduce_sum(torch.zeros(1, device=self._devices.device))

    def _restore_checkpoint(self, directory: Path) -> None:
        self.training_state = TrainingState.load(directory)
        self._trainer.model.load_state_dict(safetensors.torch.load_file(directory / WEIGHTS_FILE))
        for name, tensor in safetensors.torch.load_file(directory / OPTIMIZER_FILE).items():
            self._trainer.optimizer.state[name].copy_(tensor)
        self._best_weights = safetensors.torch.load_file(directory / BEST_WEIGHTS_FILE)

    def _copy_weights_to_cpu(self) -> dict[str, Tensor]:
        return {
            name: weight.to("cpu", copy=True) for name, weight in self._trainer.model.state_dict().items()
        }

"""The engine-independent training loop: validation, progress reporting, checkpointing and stopping."""

import math
import time
from typing import Protocol

from equimt_core.errors import InputError, RetryableError
from equimt_core.pipeline.stage import StageContext, tolerate_checkpoint_failure
from equimt_nmt.settings import HardwareSettings, TrainingHyperparameters
from equimt_nmt.training.state import TrainingState, find_best_point

WEIGHTS_FILE, OPTIMIZER_FILE, BEST_WEIGHTS_FILE = (
    "weights.safetensors",
    "optimizer.safetensors",
    "best.safetensors",
)
"""The files of a checkpoint, in addition to `counters.json`."""
OUT_OF_MEMORY_MESSAGE = "the GPU ran out of memory; lower hardware.pass_tokens"


class TrainingBackend(Protocol):
    """The operations that an engine provides to the training loop. Losses are negative log-likelihoods."""

    training_state: TrainingState

    def run_step(self, step: int) -> tuple[int, float]:
        """Train on the next batch as step number `step`. Return its target token count and summed loss."""

    def compute_dev_loss(self) -> float:
        """Return the mean loss per target token on the validation set."""

    def snapshot_weights(self) -> None:
        """Copy the current weights as the candidate for the final model."""

    def is_stop_requested(self) -> bool:
        """Return whether a stop signal was received."""

    def save_checkpoint(self) -> None:
        """Save a checkpoint to the store."""


def run_training_loop(
    backend: TrainingBackend, training: TrainingHyperparameters, context: StageContext
) -> None:
    """Train `backend` as `training` specifies, reporting progress to `context`.

    On a stop signal, save a checkpoint and raise RetryableError.
    """
    state, checkpoint_seconds = backend.training_state, HardwareSettings(**context.options).checkpoint_seconds
    first_step, start_token_count = state.step + 1, state.target_tokens
    start_time = last_save_time = time.perf_counter()
    while not state.is_finished(training):
        step = state.step + 1
        token_count, loss_sum = backend.run_step(step)
        state.record_step(token_count, require_finite_loss(loss_sum, step))
        if step % training.validate_every == 0 or step == training.steps:
            point = state.add_point(require_finite_loss(backend.compute_dev_loss(), step))
            context.record["dev_loss"] = point.dev_loss
            if training.keep == "best" and find_best_point(state.curve) is point:
                backend.snapshot_weights()

        now, loss = time.perf_counter(), round(loss_sum / token_count, 5)
        tokens_per_second = round((state.target_tokens - start_token_count) / (now - start_time))
        context.record.update(target_tokens_per_second=tokens_per_second, loss=loss)
        context.progress(step, training.steps, f"loss {loss:.2f}, {tokens_per_second:,} tokens/s")
        if step == first_step:  # exclude start-up and compilation from the throughput
            start_time, start_token_count = now, state.target_tokens

        if state.is_finished(training):
            return
        if backend.is_stop_requested():
            backend.save_checkpoint()
            raise RetryableError(f"stopped and saved at step {step}; rerun the command to resume")
        if now - last_save_time >= checkpoint_seconds:
            with tolerate_checkpoint_failure():
                backend.save_checkpoint()
            last_save_time = time.perf_counter()


def require_finite_loss(loss: float, step: int) -> float:
    """Return `loss`, or raise InputError naming `step` if it is NaN or infinite."""
    if not math.isfinite(loss):
        raise InputError(
            f"the loss is not finite at step {step}; lower the learning rate or lengthen the warm-up"
        )
    return loss

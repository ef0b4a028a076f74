"""The training backend that controls OpenNMT-py's worker processes, one step at a time."""

import threading
from dataclasses import dataclass
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.pipeline.stage import CheckpointStorage
from equimt_nmt.opennmt.workers import WorkerGroup
from equimt_nmt.training.loop import BEST_WEIGHTS_FILE, OPTIMIZER_FILE, OUT_OF_MEMORY_MESSAGE, WEIGHTS_FILE
from equimt_nmt.training.state import TrainingState


@dataclass
class OpenNmtBackend:
    """Implements `TrainingBackend` by sending requests to `workers`."""

    workers: WorkerGroup
    training_state: TrainingState
    state_directory: Path
    """The directory that is saved as a checkpoint."""
    checkpoints: CheckpointStorage
    stop_event: threading.Event
    _is_paused: bool = False
    """The workers run their first step without a request, and pause after each step."""

    def run_step(self, step: int) -> tuple[int, float]:
        """Wait for the workers to run step number `step`. Return its target token count and summed loss."""
        if self._is_paused:
            self.workers.resume()
        reports, self._is_paused = self.workers.wait_for_reports(), True
        if any(report["dropped"] for report in reports):
            raise InputError(OUT_OF_MEMORY_MESSAGE)
        return sum(report["tokens"] for report in reports), sum(report["likelihood"] for report in reports)

    def compute_dev_loss(self) -> float:
        """Return the mean validation loss per target token, computed by rank 0."""
        return self.workers.call_first_rank("compute_dev_loss")

    def snapshot_weights(self) -> None:
        """Make rank 0 write its current weights to `BEST_WEIGHTS_FILE`."""
        self.workers.call_first_rank("save_weights", self.state_directory / BEST_WEIGHTS_FILE)

    def is_stop_requested(self) -> bool:
        """Return whether a stop signal was received."""
        return self.stop_event.is_set()

    def save_checkpoint(self) -> None:
        """Save the weights, the optimizer state and the training state to the store."""
        self.workers.call_first_rank("save_weights", self.state_directory / WEIGHTS_FILE)
        self.workers.call_first_rank("save_optimizer", self.state_directory / OPTIMIZER_FILE)
        self.training_state.save(self.state_directory)
        self.checkpoints.save(self.state_directory)

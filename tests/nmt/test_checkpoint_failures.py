"""Training when saving a checkpoint fails."""

import numpy as np
import pytest

from equimt_core.errors import InputError, RetryableError, UnavailableError
from equimt_core.pipeline.stage import NullCheckpointStorage
from support import copy_task


class FailingCheckpoints(NullCheckpointStorage):
    def __init__(self, error):
        self.error, self.attempt_count = error, 0

    def save(self, directory):
        self.attempt_count += 1
        raise self.error


@pytest.mark.parametrize("error", [UnavailableError("503"), InputError("403"), OSError(5, "I/O error")])
def test_training_continues_after_failed_periodic_checkpoints(run_training, caplog, error):
    settings, checkpoints = copy_task.create_train_settings(steps=4), FailingCheckpoints(error)
    context = run_training(settings, options={"checkpoint_seconds": 0}, checkpoints=checkpoints)
    assert checkpoints.attempt_count == caplog.text.count("checkpoint failed") == 3
    np.testing.assert_equal(copy_task.load_weights(context), copy_task.load_weights(run_training(settings)))


@pytest.mark.parametrize("error", [RetryableError("stopped"), OSError(28, "No space left on device")])
def test_stop_signal_or_full_disk_during_a_checkpoint_ends_training(run_training, error):
    with pytest.raises(RetryableError):
        run_training(
            copy_task.create_train_settings(steps=4),
            options={"checkpoint_seconds": 0},
            checkpoints=FailingCheckpoints(error),
        )

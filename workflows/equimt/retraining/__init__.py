"""Scheduled retraining. A cycle is `begin_cycle`, the run's tasks under either runner, then `finish_cycle`."""

from equimt.retraining.cycle import begin_cycle, finish_cycle
from equimt.retraining.cycle_record import RetrainingCycle

__all__ = ["RetrainingCycle", "begin_cycle", "finish_cycle"]

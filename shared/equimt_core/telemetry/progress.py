"""Metrics of a running task. The stage writes a snapshot file, and a background thread pushes it."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from equimt_core.progress import Progress
from equimt_core.task import Task
from equimt_core.telemetry.pushgateway import PushgatewayClient

INTERVAL_SECONDS = 2.0
"""The delay between pushes and before the first push, so a short task sends nothing."""

GAUGES = {
    "start_time": ("equimt_task_start_time_seconds", "Start time of the current attempt of the task."),
    "progress_time": (
        "equimt_task_progress_timestamp_seconds",
        "Time of the last progress update of the task.",
    ),
    "fraction": ("equimt_task_progress_ratio", "Completed fraction of the task."),
    # The remaining keys are keys of `StageContext.record`.
    "loss": ("equimt_training_loss", "Training loss of the last update, in nats per target token."),
    "dev_loss": (
        "equimt_training_validation_loss",
        "Last validation loss, in nats per target token.",
    ),
    "target_tokens_per_second": (
        "equimt_training_target_tokens_per_second",
        "Throughput over all devices, since the start of the current attempt.",
    ),
}


@dataclass
class SnapshotWriter:
    """A `Progress` that also writes a snapshot file. It is picklable, so torchrun workers can report too."""

    wrapped_progress: Progress
    record: dict[str, Any]
    file: Path
    _next_write_time: float = 0.0

    def __call__(self, done: int, total: int, message: str) -> None:
        self.wrapped_progress(done, total, message)
        if time.monotonic() >= self._next_write_time:
            self._next_write_time = time.monotonic() + INTERVAL_SECONDS / 2
            values = self.record | {"progress_time": time.time(), "fraction": done / total if total else None}
            snapshot = {key: float(value) for key in GAUGES if (value := values.get(key)) is not None}
            # The name is unique per thread, because a stage may report from several threads.
            temporary_path = self.file.with_suffix(f".{threading.get_native_id()}")
            temporary_path.write_text(json.dumps(snapshot))
            temporary_path.replace(self.file)


@contextmanager
def push_snapshots(client: PushgatewayClient, task: Task, snapshot_file: Path) -> Iterator[None]:
    """Push `snapshot_file` through `client` periodically, and delete the series of `task` on any exit."""
    start_time, stop_event = time.time(), threading.Event()

    def build_families() -> list[Metric]:
        values = {"start_time": start_time} | (
            json.loads(snapshot_file.read_bytes()) if snapshot_file.exists() else {}
        )
        return [GaugeMetricFamily(*GAUGES[key], value) for key, value in values.items()]

    def push_until_stopped() -> None:
        if stop_event.wait(INTERVAL_SECONDS):
            return
        while not stop_event.is_set():
            client.try_request(lambda: client.update_task(task.stage, task.name, build_families()))
            stop_event.wait(INTERVAL_SECONDS)
        client.delete_task(task.stage, task.name)

    thread = client.start_request_thread(push_until_stopped)
    try:
        yield
    finally:
        stop_event.set()
        client.join_request_thread(thread)

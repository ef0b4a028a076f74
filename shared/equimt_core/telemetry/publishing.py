"""Publish Prometheus metrics to the Pushgateway at EQUIMT_PUSHGATEWAY, if that variable is set.

A Pushgateway retains a group of series until it is replaced or deleted, so no grouping key contains a run name.
"""

__lazy_modules__ = ["equimt_core.telemetry.progress", "equimt_core.telemetry.pushgateway"]

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from equimt_core.progress import Progress
from equimt_core.store.run_state import RunState
from equimt_core.task import Task
from equimt_core.telemetry.progress import SnapshotWriter, push_snapshots
from equimt_core.telemetry.pushgateway import PushgatewayClient

PUSHGATEWAY_VARIABLE = "EQUIMT_PUSHGATEWAY"
RESULTS_FILE = "metrics.prom"
"""The file in the last artifact of a run that has the study's results in Prometheus text format."""


def publish_results(run_state: RunState, task: Task) -> None:
    """Replace the study's published results if the artifact of `task` in `run_state` has a `metrics.prom`."""
    url = os.environ.get(PUSHGATEWAY_VARIABLE)
    if url and (artifact := run_state.get_manifest(task.name)) and RESULTS_FILE in artifact.files:
        with tempfile.TemporaryDirectory(prefix="equimt-") as directory:
            text = run_state.store.fetch_artifact(
                artifact, Path(directory, RESULTS_FILE), RESULTS_FILE
            ).read_text("utf-8")
        PushgatewayClient(url, run_state.header.study["name"]).replace_results(text)


def publish_retraining_outcome(
    study: str, outcome: str, released_at: datetime | None, unreadable_count: int = 0
) -> None:
    """Publish the `outcome` of a retraining run of `study` that has just ended.

    `released_at` is the time of the last release, and `unreadable_count` is the number of corpora that could not
    be read.
    """
    if url := os.environ.get(PUSHGATEWAY_VARIABLE):
        PushgatewayClient(url, study).push_retraining_outcome(
            outcome.replace(" ", "_"), released_at, unreadable_count
        )


@contextmanager
def publish_progress(
    run_state: RunState, task: Task, progress: Progress, metadata: dict[str, Any], directory: Path
) -> Iterator[Progress]:
    """Yield a wrapper of `progress` that also publishes the progress of `task` until the block exits.

    The loss and throughput are read from `metadata`, the study name from `run_state`, and the snapshot file is
    written in `directory`.
    """
    if url := os.environ.get(PUSHGATEWAY_VARIABLE):
        snapshot_writer = SnapshotWriter(progress, metadata, directory / "snapshot.json")
        with push_snapshots(
            PushgatewayClient(url, run_state.header.study["name"]), task, snapshot_writer.file
        ):
            yield snapshot_writer
    else:
        yield progress

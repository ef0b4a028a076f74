"""Execute one task of a run. This is the `python -m` entry point of every service, locally and in a pod."""

import argparse
import atexit
import gc
import importlib.metadata
import logging
import os
import pkgutil
import platform
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.errors import (
    EquimtError,
    InputError,
    RetryableError,
    exit_on_error,
    translate_disk_full_error,
)
from equimt_core.pipeline.cache_keys import ResolvedTask, resolve_task
from equimt_core.pipeline.stage import Stage, StageContext
from equimt_core.progress import Progress, ignore_progress
from equimt_core.settings import validate_settings
from equimt_core.store import Store, open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from equimt_core.store.objects import CorruptObjectError, StoredFile, download_files
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import FromStore, Task
from equimt_core.telemetry.publishing import publish_progress, publish_results

RECORDED_PACKAGES = ("ctranslate2", "gensim", "numba", "numpy", "sacrebleu", "sentencepiece", "torch")
STOPPED_MESSAGE = "stopped; rerun the command to resume"
_stop_requested = threading.Event()


@dataclass
class ProgressFile:
    """A `Progress` that writes `DONE/TOTAL message` to `path`, for the parent process to read."""

    path: Path
    _next_write_time: float = 0.0

    def __call__(self, done: int, total: int, message: str) -> None:
        if time.monotonic() >= self._next_write_time:
            self._next_write_time = time.monotonic() + 0.2
            self.write_progress(done, total, message)

    def write_progress(self, done: int, total: int, message: str) -> None:
        """Overwrite the file with `done`, `total` and `message`."""
        self.path.write_text(f"{done}/{total} {message}", encoding="utf-8")


@dataclass
class ArgoProgress(ProgressFile):
    """A `Progress` that writes to Argo's progress file."""

    _next_log_time: float = 0.0

    def write_progress(self, done: int, total: int, message: str) -> None:
        """Write `done` as a percentage of `total`, because Argo sums the totals of all tasks.

        Argo's format has no field for `message`, so it is logged.
        """
        self.path.write_text(f"{min(100, 100 * done // total) if total else 0}/100")
        if time.monotonic() >= self._next_log_time:
            self._next_log_time = time.monotonic() + 30
            print(f"{done}/{total or '?'} {message}", flush=True)


def reuse_cached_artifact(task: Task, resolved: ResolvedTask, run_state: RunState) -> bool:
    """Return whether `task` is skipped or the artifact for `resolved.key` already exists.

    In the second case, record the task as cached in `run_state`.
    """
    if (task_status := run_state.get_task_status(task.name)) and task_status.status == "skipped":
        return True
    if is_cached := run_state.store.get_manifest(resolved.key) is not None:
        run_state.record_status(task.name, TaskStatus(status="cached", key=resolved.key))
        publish_results(run_state, task)
    return is_cached


def run_task(
    task: Task, stage: Stage, run_state: RunState, thread_count: int, progress: Progress = ignore_progress
) -> None:
    """Run `stage` for `task` unless it is cached, publish its artifact and record it in `run_state`.

    The stage uses `thread_count` threads and reports to `progress`.
    """
    store, resolved = run_state.store, resolve_task(task, stage, run_state)
    if reuse_cached_artifact(task, resolved, run_state):
        return
    start_time = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="equimt-") as temporary_directory:
        work_directory = Path(temporary_directory)
        checkpoints = StoredCheckpoints(store, resolved.key, work_directory / "restored")
        inputs = _fetch_inputs(store, task, resolved, work_directory / "inputs")
        stage_metadata: dict[str, Any] = {}
        with publish_progress(run_state, task, progress, stage_metadata, work_directory) as progress:
            context = StageContext(
                inputs,
                work_directory / "output",
                work_directory / "scratch",
                thread_count,
                progress,
                checkpoints,
                task.options,
                stage_metadata,
            )
            context.output.mkdir()
            context.scratch.mkdir()
            pkgutil.resolve_name(stage.function)(
                validate_settings(stage.settings, task.settings, task.name), context
            )
        if not any(context.output.iterdir()):
            return  # several pods share the task, and only the first publishes
        if resolved.files and resolve_task(task, stage, run_state).key != resolved.key:
            raise RetryableError("an input file changed while it was being read; run it again")
        metadata = {
            "seconds": round(time.perf_counter() - start_time, 2),
            "threads": thread_count,
            "machine": platform.machine(),
            "packages": _get_package_versions(),
            **context.record,
        }
        store.publish_artifact(resolved.key, context.output, resolved.key_data, metadata)
        run_state.record_status(task.name, TaskStatus(status="done", key=resolved.key))
        checkpoints.clear()
    publish_results(run_state, task)


def _fetch_inputs(store: Store, task: Task, resolved: ResolvedTask, directory: Path) -> dict[str, Path]:
    fetched_paths = {
        name: store.fetch_artifact(manifest, directory / str(index) / path, path)
        for index, (name, (manifest, path)) in enumerate(resolved.artifacts.items())
    }
    for name, source in task.inputs.items():
        if isinstance(source, FromStore):
            fetched_paths[name] = _fetch_upload(store, source, directory / source.sha256) / (
                source.member or ""
            )
    return {name: resolved.files.get(name) or fetched_paths[name] for name in resolved.key_data["inputs"]}


def _fetch_upload(store: Store, source: FromStore, directory: Path) -> Path:
    if not (directory / source.name).exists():  # one archive may contain several inputs
        file = StoredFile(sha256=source.sha256, size=source.size)
        try:
            download_files(store.backend, "objects", {source.name: file}, directory)
        except CorruptObjectError as error:
            raise CorruptObjectError(f"{error}. Delete that object if it exists, and submit again") from None
    return directory / source.name


def _get_package_versions() -> dict[str, str]:
    imported_packages = ["equimt", *(name for name in RECORDED_PACKAGES if name in sys.modules)]
    versions = {
        name: package.version
        for name in imported_packages
        for package in importlib.metadata.distributions(name=name)
    }
    return {"python": platform.python_version(), **versions}


@contextmanager
def record_failure(task: Task, run_state: RunState) -> Iterator[None]:
    """Record a non-retryable exception as the failure of `task` in `run_state`, and re-raise it.

    If the process is killed, the runner records the failure instead.
    """
    try:
        with translate_disk_full_error():
            yield
    except RetryableError:
        raise
    except Exception as error:
        if _stop_requested.is_set():  # a library may wrap the exception from the signal handler
            raise RetryableError(STOPPED_MESSAGE) from error
        message = str(error) if isinstance(error, EquimtError) else traceback.format_exc()
        with suppress(EquimtError, OSError):  # do not mask the original exception
            if not run_state.get_manifest(task.name):  # another runner may have succeeded
                run_state.record_status(task.name, TaskStatus(status="failed", error=message[-4000:]))
        raise


def handle_stop_signal(signal_number: int, frame: FrameType | None) -> None:
    """Raise RetryableError, so that the stack unwinds, temporary files are deleted and the task is retried.

    `signal_number` and `frame` are ignored.
    """
    _stop_requested.set()
    raise RetryableError(STOPPED_MESSAGE)


def main(*stages: Stage) -> None:
    """Parse the command line and run the named task, whose stage must be one of `stages`."""
    parser = argparse.ArgumentParser(description="Run one task of a run.")
    parser.add_argument("--store", required=True)
    parser.add_argument("--run", required=True)
    parser.add_argument("--task", required=True)
    parser.add_argument("--threads", type=int, default=count_available_cores())
    parser.add_argument("--progress", type=Path, help="The file that progress is written to, as DONE/TOTAL.")
    arguments = parser.parse_args()
    atexit.register(gc.freeze)  # collecting torch's objects at exit takes 0.5 s
    logging.basicConfig(format="%(message)s")
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, handle_stop_signal)
    with exit_on_error(prefix=""):
        run_state = RunState.open_run(open_store(arguments.store, is_endpoint_verified=True), arguments.run)
        stages_by_name = {stage.name: stage for stage in stages}
        task = next((task for task in run_state.header.tasks if task.name == arguments.task), None)
        if task is None or task.stage not in stages_by_name:
            raise InputError(f"run {run_state.name} has no task {arguments.task!r} for this service")
        progress: Progress = ignore_progress
        if arguments.progress:
            progress = ProgressFile(arguments.progress)
        elif argo_progress_file := os.environ.get("ARGO_PROGRESS_FILE"):
            progress = ArgoProgress(Path(argo_progress_file))
        with record_failure(task, run_state):
            run_task(task, stages_by_name[task.stage], run_state, arguments.threads, progress)

"""The local runner: one process for each uncached task, with the cores divided among concurrent tasks."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from equimt.graph.planner import STAGES
from equimt.progress import create_progress_display, open_progress_bar
from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.concurrency.watchdog import guard_process_group
from equimt_core.errors import DISK_FULL_HINT, EquimtError, InputError, RetryableError
from equimt_core.pipeline.cache_keys import MissingInputError, resolve_task
from equimt_core.pipeline.worker import reuse_cached_artifact
from equimt_core.progress import Progress
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import Task

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
# Without these, glibc returns large tensors' memory to the OS after every step and page-faults it in again. Its
# small-block caches are disabled, because they fragment the heap between the tensors.
MALLOC_ENVIRONMENT = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
}


@dataclass(frozen=True)
class TaskFailure:
    """The name, exit code and error message of a failed task."""

    task: str
    exit_code: int
    message: str


@dataclass(frozen=True)
class _RunningTask:
    task: Task
    process: subprocess.Popen[bytes]
    directory: Path
    progress: Progress
    start_time: float


def resolve_core_count(max_count: int | None) -> int:
    """Return the number of available cores, limited to `max_count` if it is positive."""
    if max_count is not None and max_count < 0:
        raise InputError(f"cores cannot be negative (got {max_count}); omit it to use all cores")
    return min(max_count or count_available_cores(), count_available_cores())


class LocalRunner:
    """Runs the tasks of one run as local subprocesses."""

    def __init__(self, run_state: RunState, core_count: int) -> None:
        self._run_state, self._core_count = run_state, core_count
        self._display = create_progress_display()
        self._failures: list[TaskFailure] = []

    def run(self) -> list[TaskFailure]:
        """Run all tasks and return the failures. A failure blocks only the tasks that depend on its output."""
        tasks = self._run_state.header.tasks
        pending_tasks = {task.name: task for task in tasks}
        with self._display, open_progress_bar(self._run_state.name, self._display) as progress:
            while pending_tasks:
                progress(len(tasks) - len(pending_tasks), len(tasks), "")
                ready_tasks = [
                    task
                    for task in pending_tasks.values()
                    if pending_tasks.keys().isdisjoint(task.dependencies)
                ]
                self._run_batch(
                    [
                        pending_tasks.pop(task.name)
                        for task in ready_tasks
                        if task.stage == ready_tasks[0].stage
                    ]
                )
        return self._failures

    def _run_batch(self, batch: list[Task]) -> None:
        """Run `batch`, independent tasks of one stage.

        Small tasks are faster concurrently than sequentially on many threads.
        """
        queue = [task for task in batch if self._needs_execution(task)]
        is_exclusive = any(
            task.is_exclusive or (task.options.get("gpus") and shutil.which("nvidia-smi")) for task in queue
        )
        slot_count = 1 if is_exclusive else min(len(queue), self._core_count)
        running: list[tuple[_RunningTask, ExitStack]] = []
        with ExitStack() as batch_stack:
            while queue or running:
                while queue and len(running) < slot_count:
                    # Check the cache again, because two variants can have the same cache key.
                    if self._needs_execution(task := queue.pop(0)):
                        task_stack = batch_stack.enter_context(ExitStack())
                        task_context = self._start_task(task, self._core_count // slot_count)
                        running.append((task_stack.enter_context(task_context), task_stack))
                time.sleep(0.02)
                for running_task, task_stack in list(running):
                    if self._poll_task(running_task):
                        running.remove((running_task, task_stack))
                        task_stack.close()

    def _needs_execution(self, task: Task) -> bool:
        try:
            return not reuse_cached_artifact(
                task, resolve_task(task, STAGES[task.stage], self._run_state), self._run_state
            )
        except MissingInputError as error:
            self._run_state.record_status(task.name, TaskStatus(status="failed", error=str(error)))
            return False

    @contextmanager
    def _start_task(self, task: Task, thread_count: int) -> Iterator[_RunningTask]:
        with (
            tempfile.TemporaryDirectory(prefix="equimt-") as directory,
            open_progress_bar(task.name, self._display) as progress,
        ):
            # -P prevents a module in the working directory from shadowing an installed one.
            command = [sys.executable, "-P", "-m", task.service, f"--task={task.name}"]
            command += [f"--store={self._run_state.store.backend.location}", f"--run={self._run_state.name}"]
            command += [f"--threads={thread_count}", f"--progress={directory}/progress"]
            environment = MALLOC_ENVIRONMENT | os.environ | dict.fromkeys(THREAD_VARIABLES, str(thread_count))
            with Path(directory, "log").open("wb") as log_file:
                # In a separate process group, the task receives only this process's signal on Ctrl-C.
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log_file,
                    stderr=log_file,
                    env=environment,
                    process_group=0,
                )
            with guard_process_group(process):
                try:
                    yield _RunningTask(task, process, Path(directory), progress, time.perf_counter())
                finally:
                    process.terminate()
                    process.wait()

    def _poll_task(self, running_task: _RunningTask) -> bool:
        """Return whether `running_task` has exited.

        Update its progress bar if it has not, and record a failure if it failed.
        """
        if running_task.process.poll() is None:
            progress_file = running_task.directory / "progress"
            if progress_file.exists() and (
                match := re.match(r"(\d+)/(\d+) (.*)", progress_file.read_text("utf-8", "replace"))
            ):
                running_task.progress(int(match[1]), int(match[2]), match[3])
            return False
        task_name, exit_code = running_task.task.name, running_task.process.returncode
        log_text = (running_task.directory / "log").read_text("utf-8", "replace").strip()
        if exit_code == 0:
            elapsed_seconds = time.perf_counter() - running_task.start_time
            self._print_message(f"{task_name}: done in {elapsed_seconds:.1f} s\n{log_text}".strip())
            return True
        # Abort on a full disk, because the other tasks would also fail, possibly after hours.
        if DISK_FULL_HINT in log_text:
            raise RetryableError(f"{task_name}: {log_text}")
        if not shutil.disk_usage(running_task.directory).free:  # the disk was too full to write the log
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(running_task.directory.parent))
        message = (
            log_text
            if exit_code > 0
            else f"{log_text}\nkilled by signal {-exit_code}, possibly out of memory".strip()
        )
        if exit_code in (-signal.SIGKILL, -signal.SIGTERM):
            exit_code = RetryableError.exit_code
        is_known_code = exit_code in (InputError.exit_code, RetryableError.exit_code)
        self._failures.append(
            TaskFailure(task_name, exit_code if is_known_code else EquimtError.exit_code, message)
        )
        self._print_message(f"{task_name}: failed")
        self._run_state.record_status(task_name, TaskStatus(status="failed", error=message[-4000:]))
        return True

    def _print_message(self, text: str) -> None:
        self._display.console.print(text, soft_wrap=True)

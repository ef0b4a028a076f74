"""A workflow's lifecycle steps: `start`, `lookup` and `finish`. The local runner performs them in-process."""

import sys

from equimt.cluster import input_upload
from equimt.cluster.submission_payload import SubmissionPayload
from equimt.graph.planner import STAGES
from equimt.run_results import Run
from equimt_core.errors import EquimtError, InputError
from equimt_core.pipeline.cache_keys import resolve_task
from equimt_core.pipeline.worker import record_failure, reuse_cached_artifact
from equimt_core.store import Store
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import FromTask, Task
lazy from equimt.retraining import begin_cycle, finish_cycle


def start_run(store: Store, run_name: str, payload: SubmissionPayload) -> bool:
    """Create the run `run_name` in `store` from `payload`, and return whether it has work.

    A retraining cycle that finds no new corpus creates no run.
    """
    # A workflow from --dry-run still references external inputs, which must be accessible from this pod.
    tasks = input_upload.upload_inputs(payload.tasks, store)
    if payload.is_scheduled:
        return begin_cycle(store, run_name, payload.study, tasks, payload.watch_location)
    if RunState.create_run(store, payload.study, tasks, run_name).header.tasks != tasks:
        raise InputError(f"the store has a different run named {run_name}; use a new workflow name")
    return True


def is_cache_miss(run_state: RunState, task_name: str) -> bool:
    """Return whether the task `task_name` must run, without allocating its GPUs.

    A cache hit is recorded in `run_state`.
    """
    task = {task.name: task for task in run_state.header.tasks}[task_name]
    with record_failure(task, run_state):
        return not reuse_cached_artifact(task, resolve_task(task, STAGES[task.stage], run_state), run_state)


def finish_run(store: Store, run_name: str, is_scheduled: bool) -> int:
    """Finalise the run `run_name` in `store`, whatever the workflow's outcome, and return its exit code.

    If `is_scheduled`, the run's retraining cycle is finished too.
    """
    if (run_state := RunState.find_run(store, run_name)) is None:
        return 0  # no new corpus, or `start` failed, which already fails the workflow
    failures = _fail_unfinished_tasks(run_state)
    for task_name, error in failures.items():
        print(f"{task_name}: {error}", file=sys.stderr)
    if is_scheduled:
        print(retraining_cycle := finish_cycle(store, run_name))
        return retraining_cycle.exit_code
    finished_run = Run(run_state)
    if finished_run.has_results:
        run_state.mark_latest()
    if failures:
        return EquimtError.exit_code
    if finished_run.gate:
        print(f"Gate: {finished_run.gate['verdict']}", file=sys.stderr)
    return finished_run.gate["exit_code"] if finished_run.gate else 0


def _fail_unfinished_tasks(run_state: RunState) -> dict[str, str]:
    """Record every task without a status as failed. Return the error message of each failed task, keyed by name."""
    failures: dict[str, str] = {}
    for task in run_state.header.tasks:
        task_status = run_state.get_task_status(task.name)
        if task_status is None:
            task_status = TaskStatus(
                status="failed", error=_describe_unfinished_task(task, failures, run_state.name)
            )
            run_state.record_status(task.name, task_status)
        if task_status.status == "failed":
            failures[task.name] = task_status.error or "failed"
    return failures


def _describe_unfinished_task(task: Task, failures: dict[str, str], run_name: str) -> str:
    for source in task.inputs.values():
        if isinstance(source, FromTask) and not source.optional and source.task in failures:
            return f"needs {source.task}"
    return f"killed, stopped or out of retries; `equimt status {run_name}` shows Argo's message"

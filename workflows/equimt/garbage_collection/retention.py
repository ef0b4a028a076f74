"""The retention policy for runs."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import PurePosixPath

from equimt.garbage_collection.inventory import StoreInventory
from equimt_core.store.run_state import RunHeader, TaskStatus
from equimt_core.task import Task

FINALIZATION_GRACE_PERIOD = timedelta(hours=1)
"""The time allowed after a run's last task for writing its report and updating `latest`."""
WRITE_GRACE_PERIOD = timedelta(days=1)
"""A file younger than this may belong to a write in progress."""
INACTIVITY_TIMEOUT = timedelta(days=30)
"""A run with no activity for this long is considered stopped. A task can be queued for GPUs for weeks."""


@dataclass(frozen=True)
class RetentionPolicy:
    """The options that determine which runs and files are retained."""

    newest_count: int
    max_age_days: float
    pinned_runs: Collection[str]
    is_idle: bool
    """Whether the user asserts that no other process is using the store."""
    now: datetime

    def may_be_active(self, last_activity: datetime, timeout: timedelta) -> bool:
        """Return whether `last_activity` is within `timeout` of now and the store is not declared idle."""
        return not self.is_idle and self.now - last_activity < timeout


@dataclass(frozen=True)
class ScannedRun:
    """A run's header and task statuses, as read by a store scan."""

    name: str
    header: RunHeader
    task_statuses: dict[str, TaskStatus]
    """The recorded statuses, keyed by task name."""

    @cached_property
    def last_activity(self) -> datetime:
        """The creation time of the run's newest record."""
        return max(record.created_at for record in (self.header, *self.task_statuses.values()))

    @cached_property
    def pending_tasks(self) -> list[Task]:
        """The tasks that resuming would run: those without an output, and all their dependents."""
        pending: dict[str, Task] = {}
        for task in self.header.tasks:
            task_status = self.task_statuses.get(task.name)
            if (
                not task_status
                or task_status.status == "failed"
                or not pending.keys().isdisjoint(task.dependencies)
            ):
                pending[task.name] = task
        return list(pending.values())


def list_scanned_runs(inventory: StoreInventory) -> list[ScannedRun]:
    """Return the runs in `inventory`, newest first."""
    runs = []
    for record_name, header in inventory.headers.items():
        name = PurePosixPath(record_name).stem
        task_statuses = {
            task.name: inventory.task_statuses.get(f"ledgers/{name}/{task.name}.json")
            for task in header.tasks
        }
        runs.append(
            ScannedRun(
                name,
                header,
                {task: task_status for task, task_status in task_statuses.items() if task_status},
            )
        )
    return sorted(runs, key=lambda run: run.header.created_at, reverse=True)


def find_retention_reasons(
    runs: list[ScannedRun], inventory: StoreInventory, policy: RetentionPolicy
) -> dict[str, str]:
    """Return the reason that `policy` retains each of `runs`, keyed by run name.

    Runs without an entry are to be deleted. `inventory` provides the latest-run pointers, the checkpoints and the
    release state.
    """
    latest_runs = {pointer.run for pointer in inventory.pointers.values()}
    unfinished_cycles = {
        retraining_cycle.run
        for retraining_cycle in inventory.retraining_cycles.values()
        if retraining_cycle.outcome == "unfinished"
    }
    # A checkpoint does not record its run, so a recent one retains every unfinished run.
    checkpoint_files = inventory.files["checkpoints"].values()
    has_recent_checkpoint = any(
        policy.may_be_active(file.modified, WRITE_GRACE_PERIOD) for file in checkpoint_files
    )
    run_counts: Counter[str] = Counter()
    complete_run_counts: Counter[str] = Counter()
    reasons = {}
    for run in runs:
        study_name = run.header.study["name"]
        run_counts[study_name] += 1
        complete_run_counts[study_name] += not run.pending_tasks
        is_unfinished = len(run.task_statuses) < len(run.header.tasks) or run.name in unfinished_cycles
        rules = {
            "released": run.name == inventory.release_state.run,
            "rollback target": run.name in inventory.release_state.releases,
            "pinned by --keep": run.name in policy.pinned_runs,
            "latest results of its study": run.name in latest_runs,
            "may be running": is_unfinished
            and (has_recent_checkpoint or policy.may_be_active(run.last_activity, INACTIVITY_TIMEOUT)),
            # Incomplete runs do not count toward the limit for complete runs.
            "among its study's newest": (run_counts if run.pending_tasks else complete_run_counts)[study_name]
            <= policy.newest_count,
            "recent": (policy.now - run.last_activity) / timedelta(days=1) < policy.max_age_days,
            "just finished": policy.may_be_active(run.last_activity, FINALIZATION_GRACE_PERIOD),
        }
        if reason := next((reason for reason, applies in rules.items() if applies), None):
            reasons[run.name] = reason
    return reasons

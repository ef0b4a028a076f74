"""The stored state of a run: its task graph, and a status record for each finished task."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any, Literal

from equimt_core.errors import InputError
from equimt_core.store.artifacts import Manifest, Record, Store
from equimt_core.store.gc_lease import wait_for_gc
from equimt_core.store.objects import CorruptObjectError
from equimt_core.task import Task

LATEST = "latest"
RELEASED = "released"
FIRST_RELEASE_HINT = "`equimt retrain STUDY --force` creates the first release"
_SUMMARY_NAME = "_statuses"
"""The record name of the status summary. It is not a valid task name."""


class RunHeader(Record):
    """The study configuration and the tasks of a run."""

    study: dict[str, Any]
    tasks: list[Task]


class TaskStatus(Record):
    """The outcome of a finished task, with its artifact key or error message."""

    status: Literal["done", "cached", "failed", "skipped"]
    key: str | None = None
    error: str | None = None


class StatusSummary(TaskStatus):
    """All task statuses of a completed run, so that listing the run takes one read.

    Garbage collection reads it as an ordinary `TaskStatus`.
    """

    tasks: dict[str, str]


class RunReference(Record):
    """A mutable reference to a run, such as `latest` or `released`."""

    run: str | None
    artifacts: dict[str, str] = {}
    """Content digests by key, for artifacts that must be identical to those that the run produced."""


@dataclass(frozen=True)
class RunState:
    """Reads and writes the records of the run `name` in `store`."""

    store: Store
    name: str
    header: RunHeader

    @classmethod
    def create_run(
        cls, store: Store, study: dict[str, Any], tasks: list[Task], name: str | None = None
    ) -> "RunState":
        """Create a run of `study` with `tasks` in `store`.

        If `name` is given and that run exists, it is opened instead, so the call is idempotent.
        """
        header = RunHeader(study=study, tasks=tasks)
        if name:
            store.create_record(f"runs/{name}.json", header)
            run_state = cls.open_run(store, name)
        else:
            base_name = f"{study['name']}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
            names = (f"{base_name}-{attempt}" if attempt > 1 else base_name for attempt in count(1))
            run_state = cls(
                store,
                next(
                    candidate for candidate in names if store.create_record(f"runs/{candidate}.json", header)
                ),
                header,
            )
        wait_for_gc(store.backend)
        return run_state

    @classmethod
    def find_run(cls, store: Store, name: str) -> "RunState | None":
        """Return the run in `store` with exactly this `name`, or None."""
        header = store.read_record(f"runs/{name}.json", RunHeader)
        return cls(store, name, header) if header else None

    @classmethod
    def open_run(cls, store: Store, name: str) -> "RunState":
        """Open a run in `store`. Raise InputError if there is none for `name`.

        `name` is a run name, a study name (for its last finished run), `latest` or `released`.
        """
        named_reference = (
            store.read_record(f"refs/{name}.json", RunReference) if name in (LATEST, RELEASED) else None
        )
        reference = named_reference or store.read_record(f"refs/studies/{name}.json", RunReference)
        if reference and reference.run:
            return cls.from_reference(store, reference)
        if run_state := cls.find_run(store, name):
            return run_state
        if name == RELEASED:
            raise InputError(f"no model is released in {store.backend.location}; {FIRST_RELEASE_HINT}")
        raise InputError(
            f"no run {name!r} in the store {store.backend.location}; "
            "`equimt runs` lists its runs, and --store selects another store"
        )

    @classmethod
    def from_reference(cls, store: Store, reference: RunReference) -> "RunState":
        """Return the run in `store` that `reference` names, after verifying its artifact digests."""
        # Retraining may produce different weights, which have not passed the release gate.
        for key, digest in reference.artifacts.items():
            if (manifest := store.get_manifest(key)) and manifest.digest != digest:
                raise CorruptObjectError(
                    f"the model of {reference.run} was rebuilt after its release; "
                    f"restore artifacts/{key}.json, or use `equimt rollback`"
                )
        if run_state := cls.find_run(store, str(reference.run)):
            return run_state
        raise CorruptObjectError(f"{store.backend.location} has no runs/{reference.run}.json; restore it")

    @classmethod
    def list_runs(cls, store: Store) -> list["RunState"]:
        """Return all runs in `store`, newest first."""
        headers = store.read_records(
            (name for name in store.backend.list_names("runs") if name.endswith(".json")), RunHeader
        )
        runs = (
            cls(store, name.removeprefix("runs/").removesuffix(".json"), header)
            for name, header in headers.items()
        )
        return sorted(runs, key=lambda run: run.header.created_at, reverse=True)

    def mark_latest(self) -> None:
        """Point `latest` and the study's reference at this run, which has finished with results."""
        statuses = self.get_status_names()
        if {"pending", "failed"}.isdisjoint(statuses.values()):
            self.record_status(_SUMMARY_NAME, StatusSummary(status="done", tasks=statuses))
        for reference_name in (LATEST, f"studies/{self.header.study['name']}"):
            self.store.replace_record(f"refs/{reference_name}.json", RunReference(run=self.name))

    def record_status(self, task: str, task_status: TaskStatus) -> None:
        """Store `task_status` as the outcome of `task`."""
        self.store.replace_record(f"ledgers/{self.name}/{task}.json", task_status)

    def get_task_status(self, task: str) -> TaskStatus | None:
        """Return the status record of `task`, or None if it has not finished."""
        return self.store.read_record(f"ledgers/{self.name}/{task}.json", TaskStatus)

    def get_task_statuses(self) -> dict[str, TaskStatus | None]:
        """Return the status record of every task by name, with None for an unfinished task."""
        tasks = [task.name for task in self.header.tasks]
        return dict(zip(tasks, self.store.backend.map_requests(self.get_task_status, tasks), strict=True))

    def get_status_names(self) -> dict[str, str]:
        """Return the status of every task as a string, which is `pending` until the task has a record."""
        if summary := self.store.read_record(f"ledgers/{self.name}/{_SUMMARY_NAME}.json", StatusSummary):
            return summary.tasks
        return {
            task: task_status.status if task_status else "pending"
            for task, task_status in self.get_task_statuses().items()
        }

    def get_manifest(self, task: str) -> Manifest | None:
        """Return the manifest of the artifact of `task`, or None if it has none."""
        task_status = self.get_task_status(task)
        return self.store.get_manifest(task_status.key) if task_status and task_status.key else None

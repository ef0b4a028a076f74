"""Create, plan and run a study."""

import logging
from collections.abc import Sequence
from pathlib import Path

from equimt.graph import planner
from equimt.preflight import check_inputs
from equimt.run_results import Run
from equimt.runner import LocalRunner, TaskFailure, resolve_core_count
from equimt.study import Study, get_preset_path, load_study
from equimt.study.loading import Changes
from equimt_core.errors import EquimtError, InputError
from equimt_core.store import open_store
from equimt_core.store.run_state import RunState
from equimt_core.task import Task

log = logging.getLogger(__name__)


class RunFailedError(EquimtError):
    """Raised if some tasks failed. All tasks independent of them completed, and `run` has their results."""

    def __init__(self, run: Run, failures: list[TaskFailure]) -> None:
        tasks_by_message: dict[str, list[str]] = {}
        for failure in failures:
            tasks_by_message.setdefault(failure.message, []).append(failure.task)
        super().__init__(
            "\n".join(
                f"{', '.join(tasks)}: {error_message}" for error_message, tasks in tasks_by_message.items()
            )
        )
        self.run = run
        # The exit code is retryable (75) only if every failure is retryable.
        self.exit_code = min(failure.exit_code for failure in failures)


def init(file: str | Path = "study.yaml", preset: str = "demo") -> Path:
    """Write a copy of `preset` to `file` and return its path. Raise InputError if `file` exists."""
    content = get_preset_path(preset).read_bytes()
    try:
        with Path(file).open("xb") as stream:
            stream.write(content)
    except FileExistsError:
        raise InputError(f"{file} already exists; specify another file") from None
    return Path(file)


def plan(study: str | Path | Study, *, only: Sequence[str] = (), changes: Changes = ()) -> list[Task]:
    """Return the tasks of `study` in topological order, without reading any data.

    `only` selects variants by name, and `changes` overrides the study's settings.
    """
    return planner.plan_tasks(load_study(study, changes), only)


def run(
    study: str | Path | Study,
    *,
    store: str | Path | None = None,
    out: str | Path | None = None,
    only: Sequence[str] = (),
    changes: Changes = (),
    cores: int | None = None,
) -> Run:
    """Run the tasks of `study` that are not cached in `store`, and write the report into `out` if given.

    `only` and `changes` are as in `plan`. `cores` is the number of CPU cores to use.
    """
    study, cores = load_study(study, changes), resolve_core_count(cores)
    tasks, artifact_store = planner.plan_tasks(study, only), open_store(store)
    check_inputs(study, tasks)
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    # The default store is in the working directory, so a run from another directory has no cached tasks.
    if not artifact_store.backend.list_names("runs"):
        log.warning(
            "Starting a new store in %s; use --store to select another.", artifact_store.backend.location
        )
    run_state = RunState.create_run(artifact_store, study.model_dump(mode="json", by_alias=True), tasks)
    failures = LocalRunner(run_state, cores).run()
    finished_run = Run(run_state)
    # A run without results does not replace the earlier run as `latest`.
    if finished_run.has_results:
        run_state.mark_latest()
        if out is not None:
            finished_run.save_report(out)
    if failures:
        raise RunFailedError(finished_run, failures)
    return finished_run

"""Begin and finish a retraining cycle. Both operations are idempotent and can be interrupted at any point."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from equimt.retraining.corpus_discovery import list_corpus_directories
from equimt.retraining.cycle_record import (
    LAST_CYCLE_RECORD,
    RetrainingCycle,
    get_cycle_record_name,
    read_cycle_record,
)
from equimt.retraining.plan import (
    BASELINE_EVALUATION_TASK,
    BASELINE_STAGES,
    bind_cycle_inputs,
    list_model_artifact_keys,
)
from equimt.retraining.release_state import (
    ReleaseState,
    apply_gate_verdict,
    check_release_languages,
    read_admitted_corpora,
    read_release_state,
)
from equimt.retraining.snapshots import validate_and_snapshot
from equimt.run_results import Run
from equimt_core.errors import InputError
from equimt_core.store import Store, open_store
from equimt_core.store.backend import Backend
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import FromArtifact, Task
from equimt_core.telemetry.publishing import publish_retraining_outcome


def open_watch_backend(store: Store, watch: str | Path | None) -> Backend:
    """Return the backend for `watch`, by default the last cycle's location or else `corpora/` in `store`."""
    last_cycle = None if watch else store.read_record(LAST_CYCLE_RECORD, RetrainingCycle)
    return open_store(
        watch or (last_cycle and last_cycle.watch_location) or _get_default_watch_location(store)
    ).backend


def begin_cycle(
    store: Store,
    run_name: str,
    study: dict[str, Any],
    tasks: list[Task],
    watch: str | Path | None = None,
    force: bool = False,
) -> bool:
    """Create the run `run_name` from the planned `tasks` of `study` if a corpus is new or `force` is set.

    Return whether the run was created. Without `watch`, scan `corpora/` in `store`, so that another cycle cannot
    change a schedule's location.
    """
    retraining_cycle = store.read_record(get_cycle_record_name(run_name), RetrainingCycle)
    if retraining_cycle is None:
        retraining_cycle = _scan_corpora(
            store, run_name, study, open_watch_backend(store, watch or _get_default_watch_location(store))
        )
        if not retraining_cycle.new_corpora and not force:
            _publish_outcome(
                store,
                retraining_cycle.model_copy(update={"outcome": "nothing new"}),
                read_release_state(store),
            )
            return False
        store.create_record(get_cycle_record_name(run_name), retraining_cycle)
        store.replace_record(LAST_CYCLE_RECORD, retraining_cycle)

    corpora = {
        name: [
            [FromArtifact(key=snapshot.key, path=file) for file in group] for group in snapshot.file_groups
        ]
        for name, snapshot in retraining_cycle.snapshots.items()
    }
    tasks = bind_cycle_inputs(
        tasks,
        corpora,
        RunState.open_run(store, retraining_cycle.baseline_run) if retraining_cycle.baseline_run else None,
    )
    gate_task = next(task for task in tasks if task.name == "gate")
    run_state = RunState.create_run(store, study | {"gate": gate_task.settings}, tasks, run_name)
    for task in tasks:
        if task.name in (*BASELINE_STAGES, BASELINE_EVALUATION_TASK) and not task.inputs:
            run_state.record_status(task.name, TaskStatus(status="skipped"))
    return True


def finish_cycle(store: Store, run_name: str) -> RetrainingCycle:
    """Apply the gate's verdict on `run_name`, releasing the model if it passed, and return the cycle record.

    Without a verdict the release state is unchanged, and the next cycle retries. The run and the release state are
    in `store`.
    """
    run_state, retraining_cycle = RunState.open_run(store, run_name), read_cycle_record(store, run_name)
    retraining_cycle.task_errors = _find_root_failures(run_state)
    finished_run = Run(run_state)
    if run_state.get_manifest("report"):
        retraining_cycle.gender_balance = finished_run.results["balance"]
    if finished_run.has_results:
        run_state.mark_latest()
    if gate := finished_run.gate:
        retraining_cycle.verdict, retraining_cycle.gate_exit_code = gate["verdict"], gate["exit_code"]
        retraining_cycle.reasons = [check["reason"] for check in gate["checks"] if check["verdict"] != "pass"]
        manifests = filter(None, map(store.get_manifest, list_model_artifact_keys(run_state)))
        model = f"{run_name}/{run_state.header.study['gate']['variant']}"
        state = apply_gate_verdict(
            store, retraining_cycle, model, {manifest.key: manifest.digest for manifest in manifests}
        )
        retraining_cycle.outcome = state.get_outcome(run_name)
    else:
        state, retraining_cycle.outcome = read_release_state(store), "failed"
    _publish_outcome(store, retraining_cycle, state)
    store.replace_record(get_cycle_record_name(run_name), retraining_cycle)
    return retraining_cycle


def _scan_corpora(
    store: Store, run_name: str, study: dict[str, Any], watch_backend: Backend
) -> RetrainingCycle:
    watch = None if watch_backend.location == _get_default_watch_location(store) else watch_backend.location
    # A mistyped or unmounted path would otherwise look like a directory from which every corpus was removed.
    if watch and not watch.startswith("s3://") and not Path(watch).is_dir():
        raise InputError(f"the corpus directory {watch} does not exist; create it, or use --watch")
    state = read_release_state(store)
    directories = list_corpus_directories(watch_backend)
    languages = (study["source"], study["target"])
    check_release_languages(store, state, languages)
    admitted_snapshots = read_admitted_corpora(store, state.run)
    retraining_cycle = RetrainingCycle(
        study=study["name"],
        run=run_name,
        outcome="unfinished",
        watch_location=watch,
        snapshots={name: snapshot for name, snapshot in admitted_snapshots.items() if name in directories},
        removed_corpora=[name for name in admitted_snapshots if name not in directories],
        baseline_run=state.run,
        baseline_study=read_cycle_record(store, state.run).study if state.run else None,
    )
    for name, directory in directories.items():
        if (
            directory.has_marker
            and name not in state.holds
            and (validation := validate_and_snapshot(store, directory, languages))
        ):
            if validation.snapshot is None:
                retraining_cycle.corpus_errors[name] = str(validation.error)
            elif validation.snapshot != admitted_snapshots.get(name):
                retraining_cycle.new_corpora.append(name)
                retraining_cycle.snapshots[name] = validation.snapshot
    return retraining_cycle


def _publish_outcome(store: Store, retraining_cycle: RetrainingCycle, state: ReleaseState) -> None:
    retraining_cycle.created_at = datetime.now(UTC)
    retraining_cycle.released_at = state.releases[state.run].released_at if state.run else None
    store.replace_record(LAST_CYCLE_RECORD, retraining_cycle)
    publish_retraining_outcome(
        retraining_cycle.study,
        retraining_cycle.outcome,
        retraining_cycle.released_at,
        len(retraining_cycle.corpus_errors),
    )


def _find_root_failures(run_state: RunState) -> dict[str, str]:
    """Return the errors of the failed tasks that have no failed dependency, keyed by task name."""
    task_statuses = run_state.get_task_statuses()
    errors_by_task = {
        name: task_status.error or ""
        for name, task_status in task_statuses.items()
        if task_status and task_status.status == "failed"
    }
    return {
        task.name: errors_by_task[task.name]
        for task in run_state.header.tasks
        if task.name in errors_by_task and errors_by_task.keys().isdisjoint(task.dependencies)
    }


def _get_default_watch_location(store: Store) -> str:
    return f"{store.backend.location}/corpora"

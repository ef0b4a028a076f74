"""Build test stores with the real store and worker, using a trivial stage."""

import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from equimt_core.pipeline.stage import Stage
from equimt_core.pipeline.worker import run_task
from equimt_core.settings import Settings
from equimt_core.store.run_state import RunHeader, RunState, TaskStatus
from equimt_core.task import FromTask, Task


class TextSettings(Settings):
    """The settings of the test stage."""

    text: str


def append_text(settings, context):
    """Write the inputs followed by `settings.text`. Different settings often produce the same `initial` file."""
    input_text = "".join(
        (path / "all" if path.is_dir() else path).read_text() for path in context.inputs.values()
    )
    (context.output / "all").write_text(input_text + settings.text)
    (context.output / "initial").write_text(settings.text[0])


WRITE_STAGE = Stage("write", 1, TextSettings, f"{__name__}:append_text")


def create_task_chain(*texts, first_input=None):
    """Return one task for each of `texts`, each reading the previous task's output."""
    tasks, inputs = [], {"in": first_input} if first_input else {}
    for index, text in enumerate(texts):
        name = f"step/{index}"
        tasks.append(Task(name=name, service="none", stage="write", settings={"text": text}, inputs=inputs))
        inputs = {"in": FromTask(task=name)}
    return tasks


def get_time_days_ago(days):
    """Return the time `days` days before now."""
    return datetime.now(UTC) - timedelta(days=days)


def add_run(store, name, tasks, *, age_days=100, study="study", completed_count=None, has_failed=False):
    """Add a run that completed its first `completed_count` tasks `age_days` days ago, and return its state."""
    store.create_record(
        f"runs/{name}.json",
        RunHeader(study={"name": study}, tasks=tasks, created_at=get_time_days_ago(age_days)),
    )
    run_state = RunState.find_run(store, name)
    for task in tasks[:completed_count]:
        run_task(task, WRITE_STAGE, run_state, 1)
        run_state.record_status(
            task.name,
            run_state.get_task_status(task.name).model_copy(
                update={"created_at": get_time_days_ago(age_days)}
            ),
        )
    for task in tasks[completed_count:] if has_failed else ():
        run_state.record_status(
            task.name, TaskStatus(status="failed", created_at=get_time_days_ago(age_days))
        )
    return run_state


def run_all_tasks(run_state):
    """Run every task of `run_state`, reusing cached outputs."""
    for task in run_state.header.tasks:
        run_task(task, WRITE_STAGE, run_state, 1)


def read_output(run_state, task_index=-1):
    """Fetch and verify the whole artifact of the task at `task_index`, and return its text."""
    with tempfile.TemporaryDirectory() as directory:
        manifest = run_state.get_manifest(run_state.header.tasks[task_index].name)
        return (run_state.store.fetch_artifact(manifest, Path(directory)) / "all").read_text()


def backdate_files(store, days=100):
    """Set the modification time of every file in `store` to `days` days ago."""
    for file in Path(store.backend.location).rglob("*"):
        os.utime(file, (get_time_days_ago(days).timestamp(),) * 2)


def read_all_files(store):
    """Return the content of every file in `store` except the lock, keyed by name."""
    return {name: store.backend.read(name) for name in store.backend.list_names("") if name != "lock"}


def assert_consistent(store):
    """Assert that `store` has no dangling references."""
    for name in store.backend.list_names("artifacts"):
        if manifest := store.get_manifest(Path(name).stem):
            assert all(store.backend.read(f"objects/{file.sha256}") for file in manifest.files.values())
    for run_state in RunState.list_runs(store):
        for task in run_state.header.tasks:
            task_status = run_state.get_task_status(task.name)
            assert not (task_status and task_status.key) or run_state.get_manifest(task.name)

"""Property tests on random stores, with gc interrupted at a random point and then run to completion."""

import hashlib
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from equimt.api.gc import gc
from equimt.cluster.input_upload import upload_inputs
from equimt.retraining.cycle_record import RetrainingCycle
from equimt.retraining.release_state import apply_gate_verdict, read_release_state, roll_back_release
from equimt_core.store import open_store
from equimt_core.store.local import LocalBackend
from equimt_core.store.run_state import RunState
from equimt_core.task import FromArtifact, FromFile
from support.gc_stores import (
    add_run,
    assert_consistent,
    backdate_files,
    create_task_chain,
    read_all_files,
    read_output,
    run_all_tasks,
)

# Use few distinct texts, so that runs share artifacts and artifacts share objects.
TEXTS = st.sampled_from(["a", "b", "ab", "ba"])
RUNS = st.fixed_dictionaries(
    {
        "texts": st.lists(TEXTS, min_size=1, max_size=3),
        "first_input": st.sampled_from([None, None, "artifact", "corpus"]),
        "study": st.sampled_from(["one", "two"]),
        "age_days": st.sampled_from([0, 5, 20, 100, 200, 300]),
        "outcome": st.sampled_from(
            ["done", "done", "done", "latest", "released", "pinned", "stopped", "failed"]
        ),
    }
)


def populate_store(store, directory, runs):
    """Add `runs` to `store`. Return the names of the runs that gc must retain, and every run's outputs."""
    (directory / "corpus").mkdir()
    (directory / "corpus" / "all").write_text("ab")
    corpus_key = hashlib.sha256(b"corpus").hexdigest()
    store.publish_artifact(corpus_key, directory / "corpus", {"corpus": []}, {})
    required_runs, latest_by_study, results, previous_key = set(), {}, {}, corpus_key
    for index, run in enumerate(runs):
        name = f"run-{index}"
        outcome = run["outcome"]
        is_complete = run["outcome"] not in ("stopped", "failed")
        first_input = run["first_input"] and FromArtifact(
            key=corpus_key if run["first_input"] == "corpus" else previous_key
        )
        tasks = create_task_chain(*run["texts"], first_input=first_input)
        completed_count = len(tasks) - (not is_complete)
        run_state = add_run(
            store,
            name,
            tasks,
            age_days=run["age_days"],
            study=run["study"],
            completed_count=completed_count,
            has_failed=outcome == "failed",
        )
        results[name] = [read_output(run_state, task) for task in range(completed_count)]
        previous_key = (
            run_state.get_task_status(tasks[completed_count - 1].name).key
            if completed_count
            else previous_key
        )
        if outcome == "latest":
            run_state.mark_latest()
            latest_by_study[run["study"]] = name
        if outcome == "released":
            retraining_cycle = RetrainingCycle(
                study="one",
                run=name,
                outcome="released",
                verdict="pass",
                baseline_run=read_release_state(store).run,
            )
            store.create_record(f"ticks/{name}.json", retraining_cycle)
            apply_gate_verdict(
                store, retraining_cycle, name, {previous_key: store.get_manifest(previous_key).digest}
            )
        if outcome in ("released", "pinned") or run["age_days"] < (30 if outcome == "stopped" else 14):
            required_runs.add(name)
    return required_runs | set(latest_by_study.values()), results


@pytest.mark.slow
@settings(max_examples=30)
@given(st.lists(RUNS, min_size=3, max_size=8), TEXTS, st.integers(0, 12))
def test_interrupted_gc_never_deletes_referenced_data(runs, upload_text, deletion_limit):
    speedup_patches = patch("os.fsync"), patch("importlib.metadata.distributions", lambda name: [])
    with tempfile.TemporaryDirectory() as temporary_directory, speedup_patches[0], speedup_patches[1]:
        directory = Path(temporary_directory)
        store = open_store(directory / "store")
        required_runs, results = populate_store(store, directory, runs)
        (directory / "upload").write_text(upload_text)
        scheduled_tasks = upload_inputs(
            create_task_chain("!", first_input=FromFile(path=str(directory / "upload"))), store
        )
        backdate_files(store)
        pinned_runs = [f"run-{index}" for index, run in enumerate(runs) if run["outcome"] == "pinned"]
        options = {"store": directory / "store", "newest": 1, "keep": pinned_runs}
        initial_files, dry_run_result = read_all_files(store), gc(**options)
        assert required_runs <= dry_run_result.kept_runs.keys()
        # Each of the two studies may also retain its newest run and its newest complete run.
        assert len(dry_run_result.kept_runs.keys() - required_runs) <= 4

        def assert_outputs_intact():
            assert_consistent(store)
            for run_state in RunState.list_runs(store):
                assert [
                    read_output(run_state, index) for index in range(len(results[run_state.name]))
                ] == results[run_state.name]

        original_delete, call_counter = LocalBackend.delete, count()

        def delete_until_limit(backend, name):
            if next(call_counter) >= deletion_limit and "sweep-" not in name:
                raise InterruptedError
            original_delete(backend, name)

        with patch.object(LocalBackend, "delete", delete_until_limit), suppress(InterruptedError):
            gc(**options, delete=True)
        assert_outputs_intact()
        gc(**options, delete=True)
        assert_outputs_intact()
        assert read_all_files(store) == {
            name: file for name, file in initial_files.items() if name not in dry_run_result.files
        }
        manifests = [store.get_manifest(Path(name).stem) for name in store.backend.list_names("artifacts")]
        referenced_objects = {file.sha256 for manifest in manifests for file in manifest.files.values()}
        referenced_objects.add(hashlib.sha256(upload_text.encode()).hexdigest())
        assert {Path(name).name for name in store.backend.list_names("objects")} == referenced_objects

        assert {run_state.name for run_state in RunState.list_runs(store)} == dry_run_result.kept_runs.keys()
        for release in read_release_state(store).releases:
            roll_back_release(store, release)
            assert read_output(RunState.open_run(store, "released")) == results[release][-1]
        for run_state in [
            *RunState.list_runs(store),
            RunState.create_run(store, {"name": "scheduled"}, scheduled_tasks),
        ]:
            run_all_tasks(run_state)
            assert read_output(run_state).endswith(
                "".join(task.settings["text"] for task in run_state.header.tasks)
            )

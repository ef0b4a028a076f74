"""Test gc with concurrent writers that are paused inside their race windows."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from equimt.api.gc import gc
from equimt.cluster.input_upload import upload_inputs
from equimt_core.errors import RetryableError
from equimt_core.store import gc_lease, open_store
from equimt_core.store.run_state import RunState
from equimt_core.task import FromFile
from support.gc_stores import add_run, assert_consistent, create_task_chain, read_output, run_all_tasks


@pytest.fixture(params=["local", pytest.param("s3", marks=pytest.mark.slow)])
def store(request, tmp_path):
    """A store in which gc deletes the run `old`, with its artifact and its object."""
    store = open_store(tmp_path / "store" if request.param == "local" else request.getfixturevalue("bucket"))
    add_run(store, "old", create_task_chain("old"), age_days=101)
    add_run(store, "new", create_task_chain("new"))
    return store


def run_gc(store, progress=lambda *_: None):
    return gc(store.backend.location, delete=True, newest=1, progress=progress)


def inject_gc_before_write(store, monkeypatch, prefix):
    """Patch `store` to run a complete gc immediately before its first write under `prefix`."""
    original_swap, gc_results = store.backend.compare_and_swap, []

    def swap_after_gc(name, *arguments):
        if name.startswith(prefix) and not gc_results:
            gc_results.append(run_gc(store))
        return original_swap(name, *arguments)

    monkeypatch.setattr(store.backend, "compare_and_swap", swap_after_gc)
    return gc_results


def test_gc_retains_a_cached_artifact_before_its_task_status_is_recorded(store, monkeypatch):
    run_state = RunState.create_run(store, {"name": "running"}, create_task_chain("old"))
    gc_results = inject_gc_before_write(store, monkeypatch, "ledgers/")
    run_all_tasks(run_state)
    assert gc_results[0].runs == ["old"]
    assert (run_state.get_task_status("step/0").status, read_output(run_state)) == ("cached", "old")


def test_gc_retains_uploaded_objects_before_their_manifest_is_written(store, monkeypatch):
    run_state = RunState.create_run(store, {"name": "running"}, create_task_chain("ol", "d"))
    run_all_tasks(RunState.create_run(store, {"name": "first half"}, create_task_chain("ol")))
    gc_results = inject_gc_before_write(store, monkeypatch, "artifacts/")
    run_all_tasks(run_state)
    assert any(name.startswith("artifacts/") for name in gc_results[0].files)
    assert read_output(run_state) == "old"
    assert store.backend.list_names("claims") == []


@pytest.mark.parametrize("writer", ["create_run", "publish_artifact", "upload_inputs"])
def test_writer_that_starts_after_the_scan_waits_for_gc(store, tmp_path, monkeypatch, writer):
    monkeypatch.setattr(gc_lease, "LEASE_SECONDS", 10.0)
    (tmp_path / "input").write_text("old")
    early_run_state = RunState.create_run(store, {"name": "early"}, create_task_chain("ol", "d"))
    writer_blocked = threading.Event()
    monkeypatch.setattr(gc_lease.logger, "warning", lambda _: writer_blocked.set())

    def run_writer():
        tasks = create_task_chain("old")
        if writer == "upload_inputs":
            tasks = upload_inputs(
                create_task_chain("!", first_input=FromFile(path=str(tmp_path / "input"))), store
            )
        run_all_tasks(
            run_state := early_run_state
            if writer == "publish_artifact"
            else RunState.create_run(store, {"name": "late"}, tasks)
        )
        return run_state

    with ThreadPoolExecutor(1) as pool:
        futures = []

        def start_writer_after_deletion(*_):
            if not futures:
                futures.append(pool.submit(run_writer))
                futures[0].add_done_callback(lambda _: writer_blocked.set())
                assert writer_blocked.wait(60)

        run_gc(store, start_writer_after_deletion)
        assert read_output(futures[0].result()).startswith("old")
    assert_consistent(store)


@pytest.mark.slow
def test_writer_waits_for_a_renewed_gc_lease_but_not_an_expired_one(store, monkeypatch):
    monkeypatch.setattr(gc_lease, "LEASE_SECONDS", 1.5)
    with ThreadPoolExecutor(1) as pool:
        with gc_lease.hold_gc_lease(store.backend):
            waiter = pool.submit(gc_lease.wait_for_gc, store.backend)
            with pytest.raises(TimeoutError):
                waiter.result(timeout=2)
        waiter.result()
    store.backend.compare_and_swap(gc_lease.LEASE_PREFIX + "0" * 32, None, b"")
    gc_lease.wait_for_gc(store.backend)
    assert store.backend.list_names(".partial") == []


def test_gc_stops_deleting_after_its_lease_expires(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    old_manifest = add_run(store, "old", create_task_chain("old"), age_days=101).get_manifest("step/0")
    add_run(store, "new", create_task_chain("new"))
    one_hour_later = time.time() + 3600
    with pytest.raises(RetryableError, match="not renewed in time"):
        run_gc(store, lambda *_: monkeypatch.setattr(gc_lease.time, "time", lambda: one_hour_later))
    assert store.get_manifest(old_manifest.key) == old_manifest

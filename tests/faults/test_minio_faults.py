"""Fault injection against a real MinIO. Each fault must end in a valid artifact or a clear error."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from equimt_core.store import open_store
from equimt_core.store.run_state import RunState
from equimt_core.task import FromTask, Task
from faults import bulk_service
from support import minio_process

pytestmark = pytest.mark.slow

FIRST_PART_PATTERN = r"PUT \S+/objects/\S+partNumber=1"
NO_BACKOFF = {"EQUIMT_S3_RETRY_SECONDS": "0"}
TASKS = [
    Task(name="write", service="bulk", stage="write", settings={}, inputs={}),
    Task(
        name="copy",
        service="bulk",
        stage="copy",
        settings={},
        inputs={"weights": FromTask(task="write", path="weights")},
    ),
]


@pytest.fixture(scope="module")
def server(skip_or_fail, tmp_path_factory):
    if not minio_process.MINIO_EXECUTABLE:
        skip_or_fail(minio_process.NOT_INSTALLED_MESSAGE)
    with minio_process.MinioProcess(tmp_path_factory.mktemp("minio")) as minio:
        yield minio


@pytest.fixture
def store(server, monkeypatch):
    for variable, value in server.environment.items():
        monkeypatch.setenv(variable, value)
    return open_store(f"s3://{server.create_bucket()}")


@pytest.fixture
def run_state(store):
    return RunState.create_run(store, {"name": "faults"}, TASKS)


@pytest.fixture
def start_task(tmp_path):
    """Return a function that starts a task. With `suspend_after`, it blocks until the task is suspended."""
    processes = []

    def start_process(run_state, task="write", salt="first", suspend_after="", **variables):
        options = [f"--store={run_state.store.backend.location}", f"--run={run_state.name}", f"--task={task}"]
        process = subprocess.Popen(
            [sys.executable, bulk_service.__file__, *options],
            env=os.environ
            | {"SALT": salt, "SUSPEND_AFTER": suspend_after, "TMPDIR": str(tmp_path)}
            | variables,
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        if suspend_after:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.stderr.read()
        return process

    yield start_process
    for process in processes:
        process.kill()
        process.wait()
        process.stderr.close()


def wait_for_exit(process, *expected_codes):
    process.send_signal(signal.SIGCONT)
    stderr = process.communicate(timeout=120)[1]
    assert process.returncode in expected_codes, stderr
    assert "Traceback" not in stderr
    return stderr


def verify_artifact(run_state, directory):
    """Assert that the artifact's weights match its salt, and return the salt, which identifies the runner."""
    artifact_directory = run_state.store.fetch_artifact(
        run_state.get_manifest("write"), directory / "fetched"
    )
    salt = (artifact_directory / "salt").read_text()
    assert (artifact_directory / "weights").read_bytes() == bulk_service.generate_weights(salt)
    return salt


@pytest.mark.parametrize("parts_are_lost", [False, True])
def test_task_succeeds_when_minio_restarts_during_an_upload(
    server, run_state, start_task, tmp_path, parts_are_lost
):
    process = start_task(run_state, suspend_after=FIRST_PART_PATTERN)
    server.kill()
    if parts_are_lost:
        shutil.rmtree(server.data_directory / ".minio.sys" / "multipart")
    server.start()
    wait_for_exit(process, 0)
    assert verify_artifact(run_state, tmp_path) == "first"


def test_outage_longer_than_the_timeout_exits_with_the_retry_code(server, run_state, start_task, tmp_path):
    process = start_task(run_state, suspend_after=FIRST_PART_PATTERN, **NO_BACKOFF)
    server.kill()
    try:
        assert "no response from" in wait_for_exit(process, 75)
    finally:
        server.start()
    assert run_state.store.backend.list_names("artifacts") == []
    wait_for_exit(start_task(run_state, salt="second"), 0)
    assert verify_artifact(run_state, tmp_path) == "first"  # from the checkpoint


@pytest.mark.parametrize(
    ("request_pattern", "is_published", "expected_salt"),
    [
        pytest.param(r"PUT \S+/checkpoints/\w+/\w+/", False, "second", id="checkpoint file"),
        pytest.param(FIRST_PART_PATTERN, False, "first", id="first part"),
        pytest.param(r"POST \S+/objects/\S+uploadId", False, "first", id="last object"),
        pytest.param(r"PUT \S+/artifacts/", True, "first", id="manifest"),
    ],
)
def test_artifact_is_atomic_when_the_task_is_killed_during_a_write(
    run_state, start_task, tmp_path, request_pattern, is_published, expected_salt
):
    process = start_task(run_state, suspend_after=request_pattern)
    process.kill()
    process.wait()
    assert bool(run_state.store.backend.list_names("artifacts")) == is_published
    assert "needs write" in wait_for_exit(start_task(run_state, "copy"), 1)
    wait_for_exit(start_task(run_state, salt="second"), 0)
    assert verify_artifact(run_state, tmp_path) == expected_salt


@pytest.mark.parametrize(
    "request_pattern",
    [r"GET \S+/newest.json", r"PUT \S+/checkpoints/\w+/\w+/", FIRST_PART_PATTERN],
    ids=["start", "save", "upload"],
)
def test_concurrent_runners_of_one_task_share_one_artifact(
    store, run_state, start_task, tmp_path, request_pattern
):
    other_run = RunState.create_run(store, {"name": "other"}, TASKS)
    slow_process = start_task(run_state, salt="slow", suspend_after=request_pattern)
    wait_for_exit(start_task(other_run, salt="fast"), 0)
    first_manifest = other_run.get_manifest("write")
    wait_for_exit(slow_process, 0)
    assert run_state.get_manifest("write") == other_run.get_manifest("write") == first_manifest
    assert verify_artifact(run_state, tmp_path) == (
        "slow" if request_pattern == FIRST_PART_PATTERN else "fast"
    )
    assert store.backend.list_names("checkpoints") == []


def overwrite_object(store, name, content):
    assert store.backend.compare_and_swap(name, store.backend.read(name), content)


def corrupt_on_disk(server, store, name, file_pattern):
    """Flip a byte of the object `name` on MinIO's disk. MinIO detects the bad checksum, but has no replica."""
    object_directory = server.data_directory / store.backend.location.removeprefix("s3://") / name
    file = next(object_directory.rglob(file_pattern))
    content = bytearray(file.read_bytes())
    content[-20 if file_pattern == "xl.meta" else 100] ^= 0xFF
    file.write_bytes(content)


@pytest.mark.parametrize("fault", ["overwritten", "part.1", "part.3", "manifest", "manifest on disk"])
def test_corrupt_object_is_rejected_and_deleting_its_manifest_recovers(
    server, store, run_state, start_task, tmp_path, fault
):
    wait_for_exit(start_task(run_state), 0)
    manifest = run_state.get_manifest("write")
    weights_name, manifest_name = (
        f"objects/{manifest.files['weights'].sha256}",
        f"artifacts/{manifest.key}.json",
    )
    if fault == "overwritten":
        overwrite_object(store, weights_name, bulk_service.generate_weights("other"))
    elif fault == "manifest":
        overwrite_object(store, manifest_name, b'{"format": 1, "ke')
    else:
        corrupt_on_disk(
            server, store, *((manifest_name, "xl.meta") if "manifest" in fault else (weights_name, fault))
        )
    stderr = wait_for_exit(
        start_task(run_state, "copy", **NO_BACKOFF), 1 if fault in ("overwritten", "manifest") else 75
    )
    if fault.startswith("part"):
        assert f"{weights_name}. If only this object fails repeatedly, it is corrupt" in stderr
        store.backend.delete(weights_name)
        stderr = wait_for_exit(start_task(run_state, "copy"), 1)
    assert "corrupt" in stderr
    assert manifest_name in stderr
    assert store.backend.list_names("artifacts") == [manifest_name]

    store.backend.delete(manifest_name)
    second_run = RunState.create_run(store, {"name": "again"}, TASKS)
    for task in ("write", "copy"):
        wait_for_exit(start_task(second_run, task), 0)
    assert verify_artifact(second_run, tmp_path) == "first"


@pytest.mark.parametrize("name_pattern", [r"newest\.json", r"/\w+/\w+/\w+"], ids=["reference", "file"])
def test_corrupt_checkpoint_is_ignored_and_the_task_restarts(
    store, run_state, start_task, tmp_path, name_pattern
):
    start_task(run_state, suspend_after=FIRST_PART_PATTERN).kill()
    (name,) = (name for name in store.backend.list_names("checkpoints") if re.search(name_pattern, name))
    overwrite_object(store, name, b"third")
    assert "restarting from scratch" in wait_for_exit(start_task(run_state, salt="second"), 0)
    assert verify_artifact(run_state, tmp_path) == "second"

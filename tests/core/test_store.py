"""Tests of the local and S3 store backends, and of S3-specific errors."""

import json
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from equimt_core.errors import InputError, RetryableError
from equimt_core.pipeline.cache_keys import resolve_task
from equimt_core.pipeline.stage import Stage
from equimt_core.settings import Settings
from equimt_core.store import open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import FromFile, FromTask, Task

FILES = {"a.txt": b"one", "empty": b"", "model/ñ b.bin": bytes(range(256)) * 50_000, "models": b"other"}


@pytest.fixture(params=["local", pytest.param("s3", marks=pytest.mark.slow)])
def store(request, tmp_path):
    return open_store(tmp_path / "store" if request.param == "local" else request.getfixturevalue("bucket"))


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


def read_files(directory):
    return {
        file.relative_to(directory).as_posix(): file.read_bytes()
        for file in directory.rglob("*")
        if file.is_file()
    }


def publish_files(store, directory, files, key="key"):
    store.publish_artifact(key, write_files(directory, files), {}, {})
    return store.get_manifest(key)


def test_fetch_returns_a_whole_artifact_a_subdirectory_or_a_file(store, tmp_path):
    assert store.get_manifest("key") is None
    manifest = publish_files(store, tmp_path / "in", FILES)
    assert manifest.format == 1
    assert read_files(store.fetch_artifact(manifest, tmp_path / "all")) == FILES
    assert list(read_files(store.fetch_artifact(manifest, tmp_path / "part", "model"))) == ["ñ b.bin"]
    assert store.fetch_artifact(manifest, tmp_path / "file", "a.txt").read_bytes() == b"one"


def test_republishing_a_key_keeps_the_first_artifact(store, tmp_path):
    publish_files(store, tmp_path / "first", {"a": b"first"})
    manifest = publish_files(store, tmp_path / "second", {"a": b"second"})
    assert read_files(store.fetch_artifact(manifest, tmp_path / "out")) == {"a": b"first"}


def test_interrupted_publish_creates_no_manifest(store, tmp_path, monkeypatch):
    upload = store.backend.upload

    def fail_on_last_file(name, file):
        if file.name == "models":
            raise KeyboardInterrupt
        upload(name, file)

    monkeypatch.setattr(store.backend, "upload", fail_on_last_file)
    with pytest.raises(KeyboardInterrupt):
        publish_files(store, tmp_path / "in", FILES)
    assert store.backend.list_names("objects")
    assert store.get_manifest("key") is None


@pytest.mark.parametrize("corruption", ["changed", "deleted"])
def test_corrupt_object_is_detected_and_republishing_repairs_it(store, tmp_path, corruption):
    manifest = publish_files(store, tmp_path / "in", {"a": b"original"})
    (name,) = store.backend.list_names("objects")
    if corruption == "changed":
        store.backend.compare_and_swap(name, b"original", b"modified")
    else:
        store.backend.delete(name)
    with pytest.raises(CorruptObjectError, match=r"delete artifacts/key\.json"):
        store.fetch_artifact(manifest, tmp_path / "out")
    assert read_files(tmp_path / "out") == {}
    store.backend.delete("artifacts/key.json")
    assert read_files(store.fetch_artifact(publish_files(store, tmp_path / "in", {}), tmp_path / "out")) == {
        "a": b"original"
    }


@pytest.mark.parametrize(
    ("overrides", "error_type", "message"),
    [
        ({"format": 2}, InputError, "has format 2"),
        ({"files": {"../escape": {"sha256": "0" * 64, "size": 1}}}, CorruptObjectError, "corrupt"),
    ],
)
def test_manifest_with_newer_format_or_path_traversal_is_rejected(
    store, tmp_path, overrides, error_type, message
):
    publish_files(store, tmp_path / "in", {"a": b""})
    content = store.backend.read("artifacts/key.json")
    store.backend.compare_and_swap(
        "artifacts/key.json", content, json.dumps(json.loads(content) | overrides).encode()
    )
    with pytest.raises(error_type, match=message):
        store.get_manifest("key")


def test_exactly_one_concurrent_compare_and_swap_succeeds(store):
    assert not store.backend.compare_and_swap("ref", b"never written", b"x")
    for expected in (None, b"start"):
        with ThreadPoolExecutor(6) as pool:
            results = list(
                pool.map(
                    store.backend.compare_and_swap,
                    ["ref"] * 6,
                    [expected] * 6,
                    [b"%d" % index for index in range(6)],
                )
            )
        assert results.count(True) == 1
        assert store.backend.compare_and_swap("ref", b"%d" % results.index(True), b"start")


def test_only_the_latest_checkpoint_is_retained_and_a_corrupt_one_is_ignored(store, tmp_path, caplog):
    checkpoints = pickle.loads(pickle.dumps(StoredCheckpoints(store, "key", tmp_path / "scratch")))
    assert checkpoints.restore() is None
    for step in (b"1", b"2"):
        checkpoints.save(write_files(tmp_path / "state", {"step": step}))
    assert read_files(checkpoints.restore()) == {"step": b"2"}
    (name,) = [name for name in store.backend.list_names("checkpoints") if not name.endswith(".json")]
    store.backend.compare_and_swap(name, b"2", b"3")
    assert checkpoints.restore() is None
    assert "corrupt" in caplog.text
    checkpoints.clear()
    assert store.backend.list_names("checkpoints") == []


def test_runs_have_unique_names_and_resolve_by_study_name_or_latest(store):
    first, second, other = (RunState.create_run(store, {"name": name}, []) for name in ("a", "a", "b"))
    first.mark_latest()
    other.mark_latest()
    assert [run.name for run in RunState.list_runs(store)] == [other.name, second.name, first.name]
    assert [RunState.open_run(store, name).name for name in ("a", "latest")] == [first.name, other.name]
    with pytest.raises(InputError, match="no run 'c'"):
        RunState.open_run(store, "c")


def test_cache_key_depends_on_content_and_settings_but_not_paths_or_options(tmp_path, monkeypatch):
    store = open_store(tmp_path / "store")
    run_state = RunState.create_run(store, {"name": "a"}, [])
    write_files(tmp_path, {"a.txt": b"a", "copy.txt": b"a", "b.txt": b"b"})
    write_files(tmp_path, {"lists_a/words.txt": b"a", "lists_a/__init__.py": b""})
    monkeypatch.syspath_prepend(tmp_path)

    def compute_key(file="a.txt", upstream=b"x", unread=b"", version=1, resources=(), **fields):
        name = repr((upstream, unread))
        publish_files(store, tmp_path / "up", {"read": upstream, "unread": unread}, name)
        run_state.record_status("up", TaskStatus(status="done", key=name))
        inputs = {"file": FromFile(path=str(tmp_path / file)), "part": FromTask(task="up", path="read")}
        task = Task(**{"name": "t", "service": "s", "stage": "s", "settings": {}, "inputs": inputs} | fields)
        return resolve_task(task, Stage("s", version, Settings, "s:run", resources), run_state).key

    assert (
        compute_key()
        == compute_key(file="copy.txt")
        == compute_key(unread=b"y")
        == compute_key(options={"gpus": 1})
        == compute_key(name="u")
    )
    distinct_keys = [
        compute_key(),
        compute_key(file="b.txt"),
        compute_key(upstream=b"y"),
        compute_key(version=2),
        compute_key(settings={"a": 1}),
    ]
    distinct_keys.append(compute_key(resources=("lists_a:*.txt",)))
    assert len(set(distinct_keys)) == len(distinct_keys)
    write_files(tmp_path, {"lists_a/words.txt": b"b"})
    assert compute_key(resources=("lists_a:*.txt",)) != distinct_keys[-1]


@pytest.mark.slow
def test_endpoint_url_scheme_selects_tls(bucket, minio_server, monkeypatch):
    assert open_store(bucket).get_manifest("key") is None
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio_server["AWS_ENDPOINT_URL"].replace("http:", "https:"))
    with pytest.raises(RetryableError, match="SSLError"):
        open_store(bucket).get_manifest("key")


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
@pytest.mark.slow
def test_error_names_the_missing_environment_variable(bucket, monkeypatch, variable):
    monkeypatch.delenv(variable)
    with pytest.raises(InputError, match=variable):
        open_store(bucket)


@pytest.mark.slow
def test_error_names_all_missing_environment_variables(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InputError, match="requires AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in"):
        open_store(bucket)


@pytest.mark.slow
def test_bad_credentials_missing_bucket_and_unreachable_server_give_distinct_errors(
    bucket, minio_server, monkeypatch, cli
):
    error_messages = [cli("runs", "--store", "s3://no-such-bucket", code=2).stderr]
    host = minio_server["AWS_ENDPOINT_URL"].removeprefix("http://")
    assert f"bucket does not exist at {host}; create it" in error_messages[-1]
    error_messages.append(
        cli("runs", "--store", bucket, code=2, env={"AWS_ACCESS_KEY_ID": "wrong-secret"}).stderr
    )
    assert "check AWS_ACCESS_KEY_ID" in error_messages[-1]
    error_messages.append(
        cli("runs", "--store", bucket, code=2, env={"AWS_SECRET_ACCESS_KEY": "wrong-secret"}).stderr
    )
    assert "check AWS_SECRET_ACCESS_KEY" in error_messages[-1]
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused_socket.getsockname()[1]}"
        error_messages.append(cli("runs", "--store", bucket, code=75, env={"AWS_ENDPOINT_URL": url}).stderr)
    error_messages.append(cli("runs", "--store", "s3://user:wrong-secret@bucket", code=2).stderr)
    for secret in ("wrong-secret", minio_server["AWS_ACCESS_KEY_ID"], minio_server["AWS_SECRET_ACCESS_KEY"]):
        assert secret not in "".join(error_messages)


def test_statuses_use_one_read_for_a_completed_run_and_stay_current_for_a_failed_run(store, monkeypatch):
    tasks = [Task(name=name, service="none", stage="none", settings={}, inputs={}) for name in "abc"]
    run_state = RunState.create_run(store, {"name": "study"}, tasks)
    run_state.record_status("a", TaskStatus(status="cached"))
    run_state.record_status("b", TaskStatus(status="failed"))
    run_state.mark_latest()
    assert run_state.get_status_names() == {"a": "cached", "b": "failed", "c": "pending"}
    for name in "bc":
        run_state.record_status(name, TaskStatus(status="done"))
    run_state.mark_latest()
    read_names, original_read = [], store.backend.read
    monkeypatch.setattr(store.backend, "read", lambda name: read_names.append(name) or original_read(name))
    assert (run_state.get_status_names(), len(read_names)) == ({"a": "cached", "b": "done", "c": "done"}, 1)


def test_records_are_stored_under_their_json_aliases(tmp_path):
    store = open_store(tmp_path / "store")
    publish_files(store, tmp_path / "in", {"a": b""})
    manifest_keys = list(json.loads(store.backend.read("artifacts/key.json")))
    assert manifest_keys == ["format", "written", "key", "files", "recipe", "facts"]
    task = Task(name="t", service="s", stage="s", settings={}, inputs={}, is_exclusive=True)
    RunState.create_run(store, {"name": "a"}, [task], "run")
    assert json.loads(store.backend.read("runs/run.json"))["tasks"][0]["alone"] is True
    assert RunState.open_run(store, "run").header.tasks == [task]

"""Test what `equimt gc` retains and deletes, in a local directory and on a real MinIO."""

import json
from pathlib import Path

import pytest

from equimt.api.gc import gc
from equimt.cluster.input_upload import upload_inputs
from equimt.retraining.cycle_record import RetrainingCycle
from equimt_core.errors import InputError
from equimt_core.store import open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RunState
from equimt_core.task import FromFile
from support.gc_stores import (
    add_run,
    assert_consistent,
    backdate_files,
    create_task_chain,
    read_all_files,
    read_output,
    run_all_tasks,
)

KEY = "c" * 64


@pytest.fixture
def local_store(tmp_path):
    return open_store(tmp_path / "store")


@pytest.fixture(params=["local", pytest.param("s3", marks=pytest.mark.slow)])
def store(request):
    fixture_value = request.getfixturevalue("local_store" if request.param == "local" else "bucket")
    return fixture_value if request.param == "local" else open_store(fixture_value)


def add_old_and_new_runs(store):
    add_run(store, "old", create_task_chain("shared", "old"), age_days=101)
    return add_run(store, "new", create_task_chain("shared", "new"))


def run_gc(store, **options):
    return gc(store.backend.location, **{"delete": True, "newest": 1} | options)


def test_gc_command_previews_by_default_and_deletes_only_the_reported_files(store, cli):
    new_run_state = add_old_and_new_runs(store)
    files_before, command = read_all_files(store), ["gc", "--store", store.backend.location, "--newest=1"]
    dry_run_result = cli(*command)
    assert "delete  old\nWould delete" in dry_run_result.stdout
    assert "--delete" in dry_run_result.stderr
    assert read_all_files(store) == files_before

    summary = json.loads(cli(*command, "--delete", "--json").stdout)
    files_after = read_all_files(store)
    assert (summary["runs"], summary["kept_runs"]) == (["old"], {"new": "among its study's newest"})
    assert summary["files"] == {
        name: len(files_before[name]) for name in files_before.keys() - files_after.keys()
    }
    assert summary["kept_bytes"] == sum(map(len, files_after.values()))
    assert summary["freed_bytes"] + summary["kept_bytes"] == sum(map(len, files_before.values()))
    assert b"sharedold" not in files_after.values()
    assert (read_output(new_run_state, 0), read_output(new_run_state)) == ("shared", "sharednew")
    assert run_gc(store).files == {}


def test_each_retention_rule_retains_its_run(local_store):
    add_run(local_store, "latest-results", create_task_chain("a"), age_days=300).mark_latest()
    add_run(local_store, "pinned", create_task_chain("b"), age_days=200)
    add_run(local_store, "abandoned", create_task_chain("c", "d"), age_days=150, completed_count=1)
    add_run(local_store, "old", create_task_chain("e"), age_days=140)
    add_run(local_store, "inactive", create_task_chain("f", "g"), age_days=20, completed_count=1)
    for name, days in (("undecided", 19), ("decided", 18)):
        add_run(local_store, name, create_task_chain(name), age_days=days)
        outcome = "unfinished" if name == "undecided" else "held back"
        local_store.create_record(
            f"ticks/{name}.json", RetrainingCycle(study="study", run=name, outcome=outcome)
        )
    add_run(local_store, "good", create_task_chain("h"), age_days=16)
    add_run(local_store, "failed", create_task_chain("i"), age_days=15, completed_count=0, has_failed=True)
    add_run(local_store, "recent", create_task_chain("j"), age_days=13, study="other")
    add_run(local_store, "just-now", create_task_chain("k"), age_days=0.01, study="other")
    add_run(local_store, "newest", create_task_chain("l"), age_days=0, study="other")

    assert run_gc(local_store, delete=False, days=0).kept_runs["just-now"] == "just finished"
    result = run_gc(local_store, keep=["pinned"])
    assert result.kept_runs == {
        "latest-results": "latest results of its study",
        "pinned": "pinned by --keep",
        **dict.fromkeys(("inactive", "undecided"), "may be running"),
        **dict.fromkeys(("good", "failed", "newest"), "among its study's newest"),
        **dict.fromkeys(("recent", "just-now"), "recent"),
    }
    assert {run_state.name for run_state in RunState.list_runs(local_store)} == set(result.kept_runs)
    assert {run.name for run in Path(local_store.backend.location, "ledgers").iterdir()} == set(
        result.kept_runs
    )
    assert len(local_store.backend.list_names("ticks")) == 2
    assert set(run_gc(local_store, idle=True).runs) == {"pinned", "inactive", "undecided"}


def test_uploaded_input_is_retained_when_a_deleted_run_shares_its_object(store, tmp_path):
    add_old_and_new_runs(store)
    (tmp_path / "input").write_text("sharedold")
    tasks = upload_inputs(create_task_chain("!", first_input=FromFile(path=str(tmp_path / "input"))), store)
    assert run_gc(store, idle=True).runs == ["old"]
    run_all_tasks(scheduled_run_state := RunState.create_run(store, {"name": "scheduled"}, tasks))
    assert read_output(scheduled_run_state) == "sharedold!"


def test_checkpoint_is_retained_while_a_retained_run_has_pending_tasks(local_store, tmp_path):
    add_run(local_store, "stopped", create_task_chain("a"), completed_count=0)
    checkpoints = StoredCheckpoints(local_store, KEY, tmp_path)
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "step").write_text("7")
    checkpoints.save(tmp_path / "state")
    partial_checkpoint_name = f"checkpoints/{KEY}/{'a' * 32}/{'b' * 64}"
    local_store.backend.compare_and_swap(partial_checkpoint_name, None, b"8")
    assert run_gc(local_store).files == {}
    backdate_files(local_store)
    assert list(run_gc(local_store).files) == [partial_checkpoint_name]
    assert (checkpoints.restore() / "step").read_text() == "7"

    add_run(local_store, "finished", create_task_chain("b"), age_days=50)
    assert run_gc(local_store).runs == ["stopped"]
    assert local_store.backend.list_names("checkpoints") == []


def test_recent_checkpoint_retains_an_old_unfinished_run(local_store, tmp_path):
    add_run(local_store, "training", create_task_chain("a"), completed_count=0)
    add_run(local_store, "finished", create_task_chain("b"), age_days=50)
    (tmp_path / "state").mkdir()
    StoredCheckpoints(local_store, KEY, tmp_path).save(tmp_path / "state")
    assert run_gc(local_store).kept_runs["training"] == "may be running"


def test_orphaned_files_are_deleted_after_one_day(local_store):
    add_run(local_store, "run", create_task_chain("a"))
    orphaned_names = {f"objects/{KEY}", f".partial/{'a' * 32}"}
    for name in orphaned_names:
        local_store.backend.compare_and_swap(name, None, b"partial")
    assert run_gc(local_store).files == {}
    backdate_files(local_store, days=2)
    assert set(run_gc(local_store).files) == orphaned_names


def test_unmanaged_files_are_retained(store):
    add_old_and_new_runs(store)
    names = [
        "notes.txt",
        "objects/notes",
        f"objects/{KEY}.bak",
        "artifacts/custom.json",
        "ledgers/old/notes.txt",
    ]
    names += [
        f"corpora/a/{KEY}",
        f"team/objects/{KEY}",
        "checkpoints/best.pt",
        "runs/._old.json",
        ".partial/x",
    ]
    for name in names:
        store.backend.compare_and_swap(name, None, b"user data")
    assert run_gc(store, idle=True).runs == ["old"]
    assert {store.backend.read(name) for name in names} == {b"user data"}


def test_gc_rejects_a_directory_that_is_not_a_store(local_store, tmp_path):
    (tmp_path / "store" / "objects").mkdir(parents=True)
    (tmp_path / "store" / "objects" / KEY).touch()
    with pytest.raises(InputError, match="no store"):
        run_gc(local_store, idle=True)
    assert local_store.backend.list_names("") == [f"objects/{KEY}"]


@pytest.mark.parametrize(
    "name",
    [
        "runs/x.json",
        "ledgers/x/y.json",
        f"artifacts/{KEY}.json",
        "refs/released.json",
        f"refs/corpora/{KEY}.json",
        "ticks/x.json",
        f"uploads/{KEY}.json",
        f"checkpoints/{KEY}/newest.json",
    ],
)
def test_record_with_a_newer_format_aborts_gc(local_store, name):
    add_old_and_new_runs(local_store)
    local_store.backend.compare_and_swap(name, None, b'{"format": 2}')
    files_before = read_all_files(local_store)
    with pytest.raises(InputError, match=f"{name} has format 2.*upgrade"):
        run_gc(local_store)
    assert read_all_files(local_store) == files_before


def test_corrupt_record_or_unknown_run_name_aborts_gc(local_store):
    add_old_and_new_runs(local_store)
    with pytest.raises(InputError, match="no run 'olf'"):
        run_gc(local_store, keep=["olf"])
    local_store.backend.compare_and_swap(
        name := "ledgers/new/step/1.json", local_store.backend.read(name), b""
    )
    with pytest.raises(CorruptObjectError, match=name):
        run_gc(local_store)
    assert read_output(RunState.open_run(local_store, "old")) == "sharedold"


@pytest.mark.slow
def test_bucket_stays_consistent_after_deleting_several_runs(bucket):
    store = open_store(bucket)
    runs = [
        add_run(
            store, f"run-{index}", create_task_chain("a", f"b{index % 2}", f"c{index}"), age_days=100 - index
        )
        for index in range(5)
    ]
    assert run_gc(store, newest=2).runs == ["run-2", "run-1", "run-0"]
    assert_consistent(store)
    assert [read_output(run) for run in runs[3:]] == ["ab1c3", "ab0c4"]
    assert len(store.backend.list_names("artifacts")) == 5

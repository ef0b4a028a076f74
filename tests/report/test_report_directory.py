"""A reused output directory contains only the latest report and the user's files."""

from types import SimpleNamespace

import pytest

from equimt.report_directory import INDEX_FILE, replace_report
from equimt_core.store import open_store
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RunState

FIRST_REPORT = {"report.html": "first", "tables/a.csv": "a", "tables/b.csv": "b"}
SECOND_REPORT = {"report.html": "second", "results.json": "{}", "tables/a.csv": "new a"}


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name != INDEX_FILE)
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


@pytest.fixture
def publish_report(tmp_path):
    """Return a function that publishes files in a new store, and returns the store and the manifest."""

    def publish(files):
        directory = tmp_path / files["report.html"]
        write_files(directory / "files", files)
        store = open_store(directory / "store")
        store.publish_artifact("0" * 64, directory / "files", {}, {})
        return store, store.get_manifest("0" * 64)

    return publish


@pytest.fixture
def output_directory(publish_report, tmp_path):
    replace_report(*publish_report(FIRST_REPORT), tmp_path / "out")
    return tmp_path / "out"


def test_report_from_another_store_replaces_the_earlier_one(publish_report, output_directory):
    replace_report(*publish_report(SECOND_REPORT), output_directory)
    assert read_files(output_directory) == SECOND_REPORT


def test_added_and_edited_files_are_preserved(publish_report, output_directory, caplog):
    user_files = {"notes.txt": "n", "tables/copy.csv": "a", "tables/b.csv": "B", "results.backup-1.json": "1"}
    write_files(output_directory, user_files | {"tables/a.csv": "edited", "results.json": "unrelated"})
    replace_report(*publish_report(SECOND_REPORT), output_directory)
    backups = {"tables/a.backup-1.csv": "edited", "results.backup-2.json": "unrelated"}
    assert read_files(output_directory) == SECOND_REPORT | user_files | backups
    assert "renamed it to a.backup-1.csv" in caplog.text


@pytest.mark.parametrize("index_text", [None, "not JSON", '{"../outside": {}}'])
def test_without_a_valid_index_the_stored_reports_identify_the_earlier_files(
    publish_report, output_directory, monkeypatch, index_text
):
    first_manifest = publish_report(FIRST_REPORT)[1]
    monkeypatch.setattr(
        RunState, "list_runs", lambda store: [SimpleNamespace(get_manifest=lambda task: first_manifest)]
    )
    (output_directory / INDEX_FILE).unlink()
    if index_text:
        write_files(output_directory, {INDEX_FILE: index_text})
    replace_report(*publish_report(SECOND_REPORT), output_directory)
    assert read_files(output_directory) == SECOND_REPORT


def test_failed_download_leaves_the_earlier_report_intact(publish_report, output_directory, tmp_path):
    store, manifest = publish_report(SECOND_REPORT)
    (tmp_path / "second/store/objects" / manifest.files["tables/a.csv"].sha256).unlink()
    with pytest.raises(CorruptObjectError):
        replace_report(store, manifest, output_directory)
    assert read_files(output_directory) == FIRST_REPORT

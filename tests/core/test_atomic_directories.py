"""Tests that writing an output directory is atomic and can be retried after a kill."""

import signal
import subprocess
import sys

import pytest

from equimt_core.errors import InputError
from equimt_core.io.files import write_directory

NAMES = ["config.json", "tokenizer", "weights"]
KILLED_WRITER = """
import os, pathlib, signal, sys
from equimt_core.io.files import write_directory

def kill_at_event(event, arguments, events=[]):
    if event in ("os.rename", "os.remove"):
        events.append(event)
        if len(events) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)

with write_directory(pathlib.Path(sys.argv[1]), "config.json") as directory:
    (directory / "tokenizer").mkdir()
    for name in ("config.json", "tokenizer/vocabulary", "weights", "stale"):
        (directory / name).write_text("old")
    sys.addaudithook(kill_at_event)
"""


def write_model(output_directory):
    with write_directory(output_directory, "config.json") as directory:
        for name in NAMES:
            (directory / name).write_text("new")


def run_killed_writer(output_directory, event_number):
    command = [sys.executable, "-c", KILLED_WRITER, output_directory, str(event_number)]
    assert subprocess.run(command).returncode == -signal.SIGKILL


@pytest.mark.parametrize("event_number", range(1, 8))
def test_retry_succeeds_after_sigkill_at_each_step(tmp_path, event_number):
    run_killed_writer(tmp_path, event_number)
    if (tmp_path / "config.json").exists():
        assert (tmp_path / "weights").exists() and (tmp_path / "tokenizer").exists()
    write_model(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(NAMES, "new")


@pytest.mark.parametrize("was_interrupted", [False, True])
def test_other_files_are_preserved_and_the_write_is_rejected(tmp_path, was_interrupted):
    if was_interrupted:
        run_killed_writer(tmp_path, 4)
    (tmp_path / "config.json").write_text("user's")
    with pytest.raises(InputError, match="not an empty directory"):
        write_model(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"config.json": "user's"}


def test_concurrent_write_is_rejected_and_an_error_leaves_the_directory_empty(tmp_path):
    with pytest.raises(InputError, match="another process"), write_directory(tmp_path, "a") as directory:
        (directory / "a").touch()
        write_model(tmp_path)
    assert list(tmp_path.iterdir()) == []

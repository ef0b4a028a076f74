"""Tests of real write failures and SIGINT. RLIMIT_FSIZE simulates a full disk."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

import equimt
from equimt_core.store import open_store

RUN_COMMAND = [sys.executable, "-m", "equimt", "run", "smoke", "--only=none", "--cores=1"]
RUN_COMMAND += ["--set=suites=[]", "--set=training.steps=200", "--set=hardware.checkpoint_seconds=0.2"]


def run_with_file_size_limit(max_bytes, command, working_directory):
    return subprocess.run(
        command,
        cwd=working_directory,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "TMPDIR": str(working_directory)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
        capture_output=True,
        text=True,
    )


@pytest.mark.slow
def test_study_resumes_after_a_full_disk_and_after_sigint(tmp_path, cli):
    store, command = tmp_path / "store", [*RUN_COMMAND, "--store=store"]
    for max_bytes, expected_location in ((100, str(store)), (15_000, "generate: ")):
        result = run_with_file_size_limit(max_bytes, command, tmp_path)
        assert result.returncode == 75, result.stderr
        assert all(
            fragment in result.stderr for fragment in (expected_location, "File too large", "equimt gc")
        )
        assert "Traceback" not in result.stderr
        assert [*store.glob(".partial/*"), *store.glob("claims/*"), *tmp_path.glob("equimt-*")] == []

    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(store.glob("checkpoints/*/newest.json")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 130, stderr
    assert stderr.endswith("Stopping; rerun the command to resume.\n")
    assert [run.status for run in equimt.runs(store)] == ["unfinished"] * 2

    equimt.gc(store, delete=True, newest=1, days=0, idle=True)
    assert list(store.glob("checkpoints/*/newest.json"))
    cli(*command[3:], cwd=tmp_path)
    run = equimt.open_run("latest", store)
    assert (run.status, run.tasks["tokenize"]) == ("done", "cached")
    assert run.run_state.get_manifest("train/none/1").metadata["resumed_at"] > 0


SAVE_SCRIPT = """
import pathlib, numpy, safetensors.numpy
from equimt_core.errors import exit_on_error
from equimt_core.store import open_store

with exit_on_error():
    {}
    open_store("store").publish_artifact("key", pathlib.Path("output"), {{}}, {{}})
"""


@pytest.mark.parametrize(
    "save_statement",
    [
        pytest.param("numpy.save('output/a.npy', numpy.zeros(2040, 'f4'))", id="numpy truncates silently"),
        pytest.param("numpy.save('output/a.npy', numpy.zeros(9000))", id="numpy raises without errno"),
        pytest.param("safetensors.numpy.save_file({'a': numpy.zeros(9000)}, 'output/a')", id="safetensors"),
    ],
)
def test_truncated_array_raises_a_disk_full_error_and_is_not_published(tmp_path, save_statement):
    (tmp_path / "output").mkdir()
    result = run_with_file_size_limit(
        8192, [sys.executable, "-c", SAVE_SCRIPT.format(save_statement)], tmp_path
    )
    assert result.returncode == 75, result.stderr
    assert result.stderr.startswith("error: cannot write to")
    assert open_store(tmp_path / "store").backend.list_names("") == []

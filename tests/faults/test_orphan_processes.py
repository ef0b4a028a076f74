"""Tests that no process outlives a command that is killed with SIGKILL."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.processes import wait_until

pytestmark = pytest.mark.slow

LONG_TRAINING_ARGUMENTS = [
    *("run", "smoke", "--only=none", "--store=store", "--set=training.steps=1000000"),
    *("--set=suites=[]", "--set=hardware.gpus=0", "--set=hardware.checkpoint_seconds=0"),
]


def find_processes(working_directory):
    """Return the command lines, by process ID, of the live processes in `working_directory`."""
    commands = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == working_directory:
                commands[int(process.name)] = (process / "cmdline").read_text()
    return commands


@pytest.fixture
def start_python(tmp_path):
    processes = []

    def start_process(*arguments):
        environment = os.environ | {"TMPDIR": str(tmp_path), "GLOO_SOCKET_IFNAME": "lo"}
        with (tmp_path / "stderr").open("w") as stderr:
            processes.append(
                subprocess.Popen([sys.executable, *arguments], cwd=tmp_path, env=environment, stderr=stderr)
            )
        return processes[-1]

    yield start_process
    for process_id in find_processes(tmp_path):
        with suppress(ProcessLookupError):
            os.kill(process_id, signal.SIGKILL)
    for process in processes:
        process.wait()


def start_training(start_python, directory, rank_count):
    runner = start_python("-m", "equimt", *LONG_TRAINING_ARGUMENTS, f"--set=hardware.cpu_ranks={rank_count}")
    wait_until(
        lambda: runner.poll() is not None or list(directory.glob("store/checkpoints/*/newest.json")),
        timeout=180,
    )
    assert runner.poll() is None, (directory / "stderr").read_text()
    return runner


def test_sigkill_of_run_ends_its_task_and_ranks(start_python, tmp_path):
    runner = start_training(start_python, tmp_path, rank_count=2)
    assert len(find_processes(tmp_path)) >= 5
    runner.kill()
    wait_until(lambda: not find_processes(tmp_path))


@pytest.mark.parametrize(
    ("rank_count", "module"), [(1, "-P\0-m\0equimt_nmt"), (2, "-u\0-m\0equimt_nmt")], ids=["task", "rank"]
)
def test_killed_task_or_rank_gives_exit_code_75(start_python, tmp_path, rank_count, module):
    runner = start_training(start_python, tmp_path, rank_count)
    os.kill(
        next(process_id for process_id, command in find_processes(tmp_path).items() if module in command),
        signal.SIGKILL,
    )
    exit_code, message = runner.wait(180), (tmp_path / "stderr").read_text()
    assert exit_code == 75, message
    assert "killed by signal 9" in message
    assert "Traceback" not in message
    wait_until(lambda: not find_processes(tmp_path))


def test_command_that_ignores_sigterm_is_killed_with_its_children(start_python, tmp_path):
    audit = start_python(
        "-c",
        "import equimt, equimt_core.concurrency.watchdog as watchdog; watchdog.GRACE_SECONDS = 1;"
        """equimt.audit(lang="es", suite="occupations", command="trap '' TERM; sleep 999 | sleep 999")""",
    )
    wait_until(lambda: any("equimt-watchdog" in command for command in find_processes(tmp_path).values()))
    audit.kill()
    wait_until(lambda: not find_processes(tmp_path))

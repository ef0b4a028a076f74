"""Test the worker's handling of an error that is raised during shutdown."""

import subprocess
import sys

import pytest

from equimt_core.store import open_store
from equimt_core.store.run_state import RunState
from equimt_core.task import Task

SERVICE_SCRIPT = """
import signal
from equimt_core.settings import Settings
from equimt_core.pipeline.stage import Stage
from equimt_core.pipeline.worker import main

def run_stage(settings, context):
    try:
        signal.raise_signal(signal.{})
    finally:
        raise RuntimeError("a library's callback failed")

main(Stage("stage", 1, Settings, "__main__:run_stage"))
"""


@pytest.mark.parametrize(("signal_name", "exit_code"), [("SIGTERM", 75), ("SIGCONT", 1)])
def test_error_after_sigterm_is_retryable_and_not_recorded(signal_name, exit_code, tmp_path):
    task = Task(name="t", service="s", stage="stage", settings={}, inputs={})
    run_state = RunState.create_run(open_store(tmp_path), {"name": "s"}, [task])
    arguments = [f"--store={tmp_path}", f"--run={run_state.name}", "--task=t"]
    result = subprocess.run(
        [sys.executable, "-c", SERVICE_SCRIPT.format(signal_name), *arguments], capture_output=True
    )
    assert (result.returncode, run_state.get_task_status("t") is None) == (exit_code, exit_code == 75), (
        result.stderr
    )

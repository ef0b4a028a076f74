"""Tests of the streaming process-pool map, with forked and spawned workers."""

import operator
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

import equimt
from equimt_core.concurrency import mapping
from equimt_core.concurrency.mapping import map_in_processes
from equimt_core.errors import InputError, RetryableError

START_THREAD = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"


@pytest.fixture(autouse=True)
def spawn_for_small_inputs(monkeypatch):
    monkeypatch.setattr(mapping, "MIN_BATCHES_TO_SPAWN", mapping.MIN_BATCHES_TO_FORK)


@pytest.fixture
def live_thread():
    """Keep a second thread running, so that process pools use the spawn start method."""
    stopped = threading.Event()
    thread = threading.Thread(target=stopped.wait)
    thread.start()
    yield
    stopped.set()
    thread.join()


def get_process_id(_):
    return os.getpid()


def collect_process_ids(item_count, worker_count=2):
    return set(map_in_processes(get_process_id, range(item_count), 3, worker_count))


def raise_at_item_50(item):
    if item == 50:
        raise InputError("not 50")


def kill_worker_at_item_50(item):
    if item == 50:
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("worker_count", [1, 2])
@pytest.mark.parametrize("item_count", [0, 1, 3, 12, 13, 100])
def test_results_equal_builtin_map(item_count, worker_count):
    assert list(map_in_processes(operator.neg, range(item_count), 3, worker_count)) == [
        -item for item in range(item_count)
    ]


def test_workers_start_only_for_large_inputs_and_outside_another_pool():
    assert collect_process_ids(100) > {os.getpid()}
    assert collect_process_ids(12) == collect_process_ids(100, worker_count=1) == {os.getpid()}
    with ThreadPoolExecutor() as pool:
        assert pool.submit(collect_process_ids, 100).result() == {os.getpid()}


def test_input_read_ahead_is_bounded():
    infinite_input = count()
    assert list(islice(map_in_processes(str, infinite_input, 3, 2), 100))[-1] == "99"
    assert next(infinite_input) < 130


def test_worker_exception_propagates_to_the_caller():
    with pytest.raises(InputError, match="not 50"):
        list(map_in_processes(raise_at_item_50, range(100), 3, 2))


def test_killed_worker_raises_retryable_error():
    with pytest.raises(RetryableError, match="killed"):
        list(map_in_processes(kill_worker_at_item_50, range(100), 3, 2))


@pytest.mark.parametrize(
    ("setup", "is_forked"),
    [
        ("", True),
        ("import numpy; numpy.ones((500, 500)) @ numpy.ones((500, 500))", True),
        ("sys.stderr.isatty = lambda: True; bar = create_progress_bar('work'); bar.__enter__()", True),
        ("import pyarrow.parquet", False),
        (START_THREAD, False),
    ],
    ids=["no threads", "BLAS threads", "progress bar", "native thread", "Python thread"],
)
@pytest.mark.slow
def test_unguarded_script_runs_once_and_forks_only_when_safe(tmp_path, setup, is_forked):
    (script := tmp_path / "script.py").write_text(f"""
import os, sys
from equimt.cli.output import create_progress_bar
from equimt_core.concurrency.mapping import map_in_processes
{setup}
os.register_at_fork(after_in_parent=lambda: print("forked", flush=True))
print(len(set(map_in_processes(os.readlink, ["/proc/self"] * 100, 3, 2))) > 1)
""")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    result = subprocess.run([sys.executable, "-Wd", script], capture_output=True, text=True, env=environment)
    assert result.stdout.split() == ["forked"] * 2 * is_forked + ["True"], result.stderr
    assert "Warning" not in result.stderr


@pytest.mark.parametrize("setup", ["", START_THREAD], ids=["fork", "spawn"])
@pytest.mark.parametrize(
    ("send_signal", "signal_number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
@pytest.mark.slow
def test_workers_exit_without_traceback_when_the_parent_is_signaled(
    send_signal, signal_number, setup, tmp_path
):
    (script := tmp_path / "script.py").write_text(f"""
import itertools, signal
from equimt_core.concurrency.mapping import map_in_processes
signal.signal(signal.SIGINT, signal.default_int_handler)
{setup}
try:
    for item in map_in_processes(abs, itertools.count(), 3, 2):
        if item == 100:
            print("started", flush=True)
except KeyboardInterrupt:
    pass
""")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, script], **pipes, process_group=0)
    assert process.stdout.readline() == b"started\n"
    send_signal(process.pid, signal_number)
    stdout, stderr = process.communicate(timeout=60)  # a surviving worker would keep the pipes open
    assert stdout == b""
    assert b"Traceback" not in stderr
    # After SIGKILL, multiprocessing reports the semaphores of a spawning pool as it removes them.
    assert stderr == b"" or (setup and signal_number == signal.SIGKILL)


@pytest.mark.parametrize(
    "call",
    [
        lambda english, spanish: equimt.audit(lang="es", src=english, hyp=spanish).rows,
        lambda english, spanish: equimt.repair(lang="es", src=english, hyp=spanish).changes,
        lambda english, spanish: [equimt.score(ref=spanish, hyp=spanish[::-1]).to_dict()],
    ],
    ids=["audit", "repair", "score"],
)
@pytest.mark.slow
def test_spawned_workers_give_the_same_result_as_one_process(call, live_thread):
    english = [f"She is a lawyer of {line}." if line % 7 == 0 else "Good night." for line in range(2100)]
    spanish = [f"Ella es abogado de {line}." if line % 7 == 0 else "Buenas noches." for line in range(2100)]
    with ThreadPoolExecutor() as pool:
        single_process_result = pool.submit(call, english, spanish).result()
    assert single_process_result and call(english, spanish) == single_process_result

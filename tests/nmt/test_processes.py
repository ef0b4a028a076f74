"""Training in subprocesses: signals, resumption, and multiple ranks and pods."""

import os
import random
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from equimt_core.store import open_store
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import FromTask, Task
from equimt_nmt.serialization import load_model
from support import copy_task

DROPOUT_SETTINGS = {"dropout": 0.1, "attention_dropout": 0.1}

pytestmark = pytest.mark.slow


class TrainingTask:
    def __init__(self, directory, inputs, settings, **options):
        self.directory, store = directory, open_store(directory / "store")
        task = Task(
            name="train",
            service="equimt_nmt",
            stage="nmt-train",
            settings=settings.model_dump(mode="json"),
            inputs={name: FromTask(task="tokenize", path=name) for name in inputs},
            options={"gpus": 0, "precision": "float32", "pass_tokens": 64} | options,
        )
        self.run_state = RunState.create_run(store, {"name": "toy"}, [task])
        store.publish_artifact("tokens", inputs["ids"].parent, {}, {})
        self.run_state.record_status("tokenize", TaskStatus(status="done", key="tokens"))

    def start(self, **environment):
        (self.directory / "progress").unlink(missing_ok=True)
        command = [
            sys.executable,
            "-m",
            "equimt_nmt",
            "--store",
            self.directory / "store",
            "--run",
            self.run_state.name,
        ]
        command += ["--task", "train", "--threads", "1", "--progress", self.directory / "progress"]
        environment = os.environ | {"TMPDIR": str(self.directory), "GLOO_SOCKET_IFNAME": "lo"} | environment
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)

    def interrupt(self, signal_number, delay=0.0):
        """Send `signal_number` `delay` seconds after training starts. Return the exit code and stderr."""
        process, deadline = self.start(), time.monotonic() + 120
        while not (self.directory / "progress").exists():
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.005)
        time.sleep(delay)
        process.send_signal(signal_number)
        return self.wait_for_exit(process)

    def wait_for_exit(self, process):
        message = process.communicate(timeout=240)[1]
        return process.returncode, message

    def run_to_completion(self):
        assert self.wait_for_exit(self.start()) == (0, "")
        return self.load_result()

    def load_result(self):
        manifest = self.run_state.get_manifest("train")
        return load_model(
            self.run_state.store.fetch_artifact(manifest, self.directory / "model", "model")
        ).weights, manifest.metadata


def test_training_resumed_after_sigkill_matches_uninterrupted_training(tmp_path, toy_inputs, run_training):
    settings = copy_task.create_train_settings(steps=150, validate_every=10, **DROPOUT_SETTINGS)
    training = TrainingTask(tmp_path, toy_inputs, settings, checkpoint_seconds=0)
    for delay in (random.Random(seed).uniform(0.1, 0.4) for seed in (1, 2)):
        assert training.interrupt(signal.SIGKILL, delay)[0] == -signal.SIGKILL
    weights, metadata = training.run_to_completion()
    assert 0 < metadata["resumed_at"] < 150
    np.testing.assert_equal(
        weights, copy_task.load_weights(run_training(settings, options={"pass_tokens": 64}))
    )
    assert training.run_state.store.backend.list_names("checkpoints") == []


@pytest.mark.parametrize("rank_count", [1, 2])
def test_sigterm_saves_a_checkpoint_and_exits_75_and_training_resumes_on_one_rank(
    tmp_path, toy_inputs, run_training, rank_count
):
    settings = copy_task.create_train_settings(
        steps=150, optimizer="adam", learning_rate=0.001, **DROPOUT_SETTINGS
    )
    exit_code, message = TrainingTask(tmp_path, toy_inputs, settings, cpu_ranks=rank_count).interrupt(
        signal.SIGTERM
    )
    assert exit_code == 75, message
    weights, metadata = TrainingTask(tmp_path, toy_inputs, settings).run_to_completion()
    assert f"saved at step {metadata['resumed_at']};" in message
    assert_weights_close(
        weights,
        copy_task.load_weights(run_training(settings, options={"pass_tokens": 64})),
        1e-3 if rank_count > 1 else 0,
    )


def assert_weights_close(actual, expected, tolerance=1e-4):
    for name, weight in expected.items():
        assert np.linalg.norm(actual[name] - weight) <= tolerance * np.linalg.norm(weight), name


@pytest.mark.parametrize("rank_count", [2, 4])
def test_multi_rank_weights_match_single_rank_weights(tmp_path, toy_inputs, run_training, rank_count):
    weights, metadata = TrainingTask(
        tmp_path, toy_inputs, copy_task.create_train_settings(**DROPOUT_SETTINGS), cpu_ranks=rank_count
    ).run_to_completion()
    assert metadata["ranks"] == rank_count
    assert_weights_close(
        weights,
        copy_task.load_weights(
            run_training(copy_task.create_train_settings(**DROPOUT_SETTINGS), options={"pass_tokens": 64})
        ),
    )


def test_two_pod_weights_match_single_pod_weights(tmp_path, toy_inputs, run_training):
    training = TrainingTask(tmp_path, toy_inputs, copy_task.create_train_settings())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        rendezvous_environment = {
            "PET_NNODES": "2",
            "PET_MASTER_ADDR": "127.0.0.1",
            "PET_MASTER_PORT": str(listener.getsockname()[1]),
        }
    pods = [training.start(**rendezvous_environment, PET_NODE_RANK=str(rank)) for rank in range(2)]
    assert [training.wait_for_exit(pod) for pod in pods] == [(0, ""), (0, "")]
    weights, metadata = training.load_result()
    assert metadata["ranks"] == 2
    assert_weights_close(weights, copy_task.load_weights(run_training(options={"pass_tokens": 64})))


def test_divergence_under_torchrun_exits_with_code_2_and_publishes_no_artifact(tmp_path, toy_inputs):
    training = TrainingTask(
        tmp_path, toy_inputs, copy_task.create_train_settings(learning_rate=1e30), cpu_ranks=2
    )
    exit_code, message = training.wait_for_exit(training.start())
    assert (exit_code, "not finite at step 2" in message) == (2, True), message
    assert training.run_state.store.backend.list_names("artifacts") == ["artifacts/tokens.json"]

"""The fused kernels against autograd. Without a GPU they run in Triton's interpreter, in float32."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import distributed

from equimt_nmt.settings import TrainingHyperparameters
from equimt_nmt.training.distributed import DeviceGroup
from equimt_nmt.training.gradients import AutogradBackend, MicroBatch
from equimt_nmt.transformer import static_batch
from equimt_nmt.transformer.model import ForwardMode
from random_transformer import create_random_model
from support import copy_task

IS_INTERPRETED = bool(os.environ.get("TRITON_INTERPRET"))
needs_triton = pytest.mark.skipif(not (torch.cuda.is_available() or IS_INTERPRETED), reason="needs a GPU")
CPU = DeviceGroup(torch.device("cpu"), torch.float32)
DEVICES = CPU if IS_INTERPRETED else DeviceGroup(torch.device("cuda", 0), torch.bfloat16)
TOLERANCE = 1e-4 if IS_INTERPRETED else 0.06
VOCABULARY_SIZE = 150
PAIRS = copy_task.generate_random_pairs([(1, 1), (32, 33), (70, 5), (9, 50), (3, 2)], VOCABULARY_SIZE)


@pytest.mark.skipif(torch.cuda.is_available() or IS_INTERPRETED, reason="the kernels run in this process")
@pytest.mark.slow
def test_kernels_pass_in_the_interpreter():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    result = subprocess.run(
        command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout
    assert " passed, 1 skipped" in result.stdout


def compute_relative_error(actual, expected):
    return ((actual.float().cpu() - expected.cpu()).norm() / expected.norm()).item()


def create_backend(model, training, fused):
    from equimt_nmt.training.fused_gradients import FusedBackend

    devices = DEVICES if fused else CPU
    mode = ForwardMode.create(devices.dtype, devices.device, training)
    if IS_INTERPRETED:  # each sentence costs the interpreter seconds
        static_batch.PADDING_SENTENCES = 2
    if fused:
        return FusedBackend(model.to(devices.device), devices, mode, 256, use_graphs=not IS_INTERPRETED)
    return AutogradBackend(model, devices, mode, token_budget=0)


def compute_gradients(backend, micro_batches, seed=1):
    torch.manual_seed(seed)
    return backend.compute_gradients(micro_batches, PAIRS.target_tokens).item()


def assert_gradients_match(model, reference):
    for (name, actual), expected in zip(model.named_parameters(), reference.parameters(), strict=True):
        if expected.grad is None:
            assert actual.grad is None, name
        else:
            assert compute_relative_error(actual.grad, expected.grad) < 2 * TOLERANCE, name


@needs_triton
@pytest.mark.parametrize(
    ("architecture", "training", "frozen"),
    [
        (
            {"bias": True, "tie_output": False},
            TrainingHyperparameters(dropout=0.2, label_smoothing=0.3),
            False,
        ),
        (
            {"layers": 1, "width": 48, "heads": 3, "feed_forward": 136},
            TrainingHyperparameters(label_smoothing=0),
            False,
        ),
        ({"layers": 1}, TrainingHyperparameters(), True),
    ],
)
def test_likelihood_and_gradients_match_autograd(architecture, training, frozen, monkeypatch):
    from equimt_nmt.transformer import fused_loss

    monkeypatch.setattr(fused_loss, "MAX_CHUNK_ROWS", 100)
    likelihoods, models = [], [create_random_model(VOCABULARY_SIZE, **architecture) for _ in range(2)]
    for model, fused in zip(models, (True, False), strict=True):
        model.source_embedding.requires_grad_(not frozen)
        model.target_embedding.requires_grad_(not frozen)
        backend, micro_batches = create_backend(model, training, fused), [MicroBatch(PAIRS, 1, is_last=True)]
        if not IS_INTERPRETED:
            compute_gradients(backend, micro_batches)  # the next call replays the graphs
        likelihoods.append(
            [compute_gradients(backend, micro_batches), backend.evaluate(micro_batches).item()]
        )
    assert likelihoods[0] == pytest.approx(likelihoods[1], rel=TOLERANCE / 6)
    assert_gradients_match(*models)


def run_rank(rank, store_path):
    """Rank 0 has two micro-batches, and rank 1 has one and a placeholder."""
    architecture = {"layers": 1, "bias": True, "tie_output": False}
    model, reference = (create_random_model(VOCABULARY_SIZE, **architecture) for _ in range(2))
    compute_gradients(
        create_backend(reference, TrainingHyperparameters(), fused=False),
        [MicroBatch(PAIRS, 1, is_last=True)],
    )
    distributed.init_process_group("gloo", f"file://{store_path}", rank=rank, world_size=2)
    first, second = ([[0, 4], [1]], [[2, 3], [0]])[rank]
    micro_batches = [
        MicroBatch(PAIRS.select(np.array(first)), 1, False),
        MicroBatch(PAIRS.select(np.array(second)), 1 - rank, True),
    ]
    backend = create_backend(model, TrainingHyperparameters(), fused=True)
    for _ in range(1 if IS_INTERPRETED else 2):
        compute_gradients(backend, micro_batches)
        assert_gradients_match(model, reference)
    distributed.destroy_process_group()


@needs_triton
def test_two_ranks_reduce_to_the_gradient_of_the_whole_batch(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": os.pathsep.join(sys.path)}
    commands = [[sys.executable, __file__, str(rank), tmp_path / "store"] for rank in range(2)]
    processes = [subprocess.Popen(command, env=environment) for command in commands]
    assert [process.wait(timeout=300) for process in processes] == [0, 0]


@needs_triton
def test_attention_dropout_follows_the_seed():
    backend = create_backend(
        create_random_model(VOCABULARY_SIZE, layers=1),
        TrainingHyperparameters(attention_dropout=0.5),
        fused=True,
    )
    micro_batches = [MicroBatch(PAIRS.select(np.array([0, 4])), 1, is_last=True)]
    first, other, repeated = (compute_gradients(backend, micro_batches, seed) for seed in (1, 2, 1))
    assert first == repeated != other


if __name__ == "__main__":
    run_rank(int(sys.argv[1]), sys.argv[2])

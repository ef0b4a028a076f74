"""The training stage on a GPU, and the parts of its logic that a CPU can run."""

import os
import signal

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import distributed

from equimt_core.errors import InputError, RetryableError
from equimt_core.store import open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from equimt_nmt.gpu_errors import raise_if_transient
from equimt_nmt.training.trainer import Trainer
from equimt_nmt.transformer.static_batch import pack_batch, unpack_batch
from support import copy_task

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU_OPTIONS = {"gpus": 1, "precision": "auto", "require_gpus": True, "gpu_step": "graphs"}
SETTINGS = copy_task.create_train_settings(steps=40, dropout=0.1, attention_dropout=0.1, validate_every=10)


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=needs_gpu)])
def look_ahead_options(request, monkeypatch):
    """Hardware options under which each step's gradient is enqueued one step early."""
    monkeypatch.setattr(Trainer, "looks_ahead", True)
    return GPU_OPTIONS if request.param == "gpu" else {}


def test_look_ahead_does_not_change_the_weights(run_training, monkeypatch):
    expected = copy_task.load_weights(run_training(SETTINGS))
    monkeypatch.setattr(Trainer, "looks_ahead", True)
    np.testing.assert_equal(copy_task.load_weights(run_training(SETTINGS)), expected)


@pytest.mark.slow
def test_resume_is_exact_with_look_ahead(run_training, look_ahead_options, tmp_path):
    def send_sigterm_at_step_17(step, *_):
        if step == 17:
            os.kill(os.getpid(), signal.SIGTERM)

    checkpoints = StoredCheckpoints(open_store(tmp_path / "store"), "key", tmp_path / "restored")
    with pytest.raises(RetryableError, match="saved at step 19"):
        run_training(
            SETTINGS, options=look_ahead_options, checkpoints=checkpoints, progress=send_sigterm_at_step_17
        )
    resumed = run_training(SETTINGS, options=look_ahead_options, checkpoints=checkpoints)
    uninterrupted = run_training(SETTINGS, options=look_ahead_options)
    assert resumed.record["resumed_at"] == 19
    assert copy_task.read_training_summary(resumed) == copy_task.read_training_summary(uninterrupted)
    np.testing.assert_equal(copy_task.load_weights(resumed), copy_task.load_weights(uninterrupted))


def test_non_finite_loss_is_never_checkpointed(run_training, look_ahead_options, tmp_path):
    checkpoints = StoredCheckpoints(open_store(tmp_path / "store"), "key", tmp_path / "restored")
    options = look_ahead_options | {"checkpoint_seconds": 0}
    with pytest.raises(InputError, match="not finite at step 2"):
        run_training(
            copy_task.create_train_settings(learning_rate=1e30), options=options, checkpoints=checkpoints
        )
    assert '"step":1,' in (checkpoints.restore() / "counters.json").read_text()


@needs_gpu
@pytest.mark.parametrize("pass_tokens", [None, 100])
def test_cuda_graphs_do_not_change_the_curve_or_the_weights(run_training, pass_tokens):
    options = GPU_OPTIONS | {"pass_tokens": pass_tokens}
    captured, eager = (
        run_training(SETTINGS, options=options | {"gpu_step": name}) for name in ("graphs", "fused")
    )
    assert (captured.record["gpu_step"], eager.record["gpu_step"]) == ("graphs", "fused")
    assert copy_task.read_training_summary(captured) == copy_task.read_training_summary(eager)
    np.testing.assert_equal(copy_task.load_weights(captured), copy_task.load_weights(eager))


@needs_gpu
@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_gpu_loss_curve_matches_the_cpu(run_training, precision):
    contexts = (
        run_training(copy_task.create_train_settings(steps=20), options=options)
        for options in (GPU_OPTIONS | {"precision": precision}, {})
    )
    gpu_losses, cpu_losses = (
        [point["dev_loss"] for point in copy_task.read_training_summary(context)["curve"]]
        for context in contexts
    )
    assert gpu_losses == pytest.approx(cpu_losses, rel=0.02)


@needs_gpu
@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_one_rank_nccl_group_does_not_change_the_curve(run_training, tmp_path, precision):
    options = GPU_OPTIONS | {"precision": precision}
    expected = copy_task.read_training_summary(run_training(SETTINGS, options=options))
    distributed.init_process_group("nccl", f"file://{tmp_path / 'store'}", rank=0, world_size=1)
    try:
        assert copy_task.read_training_summary(run_training(SETTINGS, options=options)) == expected
    finally:
        distributed.destroy_process_group()


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_match_one(run_training):
    contexts = [
        run_training(SETTINGS, options=GPU_OPTIONS | {"gpus": gpu_count, "pass_tokens": 128})
        for gpu_count in (1, 2)
    ]
    assert contexts[1].record["ranks"] == 2
    one_gpu_losses, two_gpu_losses = (
        [point["dev_loss"] for point in copy_task.read_training_summary(context)["curve"]]
        for context in contexts
    )
    assert two_gpu_losses == pytest.approx(one_gpu_losses, rel=0.01)


@needs_gpu
def test_replayed_steps_do_not_synchronize_with_the_host(run_training):
    def forbid_synchronization(step, total, _):
        torch.cuda.set_sync_debug_mode("error" if 30 <= step < total - 1 else "default")

    try:
        context = run_training(
            copy_task.create_train_settings(steps=40, validate_every=40),
            options=GPU_OPTIONS,
            progress=forbid_synchronization,
        )
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert copy_task.read_training_summary(context)["steps"] == 40


def test_require_gpus_reports_the_gpu_count_and_the_reason(run_training):
    gpu_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    with pytest.raises(
        InputError, match=rf"hardware.gpus is {gpu_count + 1}, .* usable GPUs is {gpu_count}: .*CUDA"
    ):
        run_training(options={"gpus": gpu_count + 1, "require_gpus": True})
    assert run_training(options={"gpus": 0, "require_gpus": True}).record["device"] == "cpu"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("CUDA error: uncorrectable ECC error encountered\nCUDA kernel errors might be", RetryableError),
        (
            "NCCL error in: NCCLUtils.cpp:94, remote process exited or there was a network error",
            RetryableError,
        ),
        ("CUDA error: an illegal memory access was encountered", RuntimeError),
    ],
)
def test_only_hardware_and_nccl_failures_are_retryable(run_training, monkeypatch, message, expected):
    def raise_runtime_error(*_):
        raise RuntimeError(message)

    monkeypatch.setattr(Trainer, "compute_gradients", raise_runtime_error)
    with pytest.raises(expected, match=message.splitlines()[0]):
        run_training()


def test_watchdog_timeout_in_a_rank_log_is_retryable_and_a_warning_is_not():
    warning = (
        "[W ProcessGroupNCCL.cpp:1538] Warning: destroy_process_group() was not called before program exit"
    )
    raise_if_transient(warning)
    with pytest.raises(RetryableError, match=r"\[Rank 1\] Watchdog caught .* WorkNCCL$"):
        raise_if_transient(
            f"{warning}\n[Rank 1] Watchdog caught collective operation timeout: WorkNCCL\nSIGABRT"
        )


@given(st.lists(st.tuples(st.integers(1, 90), st.integers(0, 90)), min_size=1, max_size=60))
def test_static_batch_keeps_every_token_and_gives_padding_no_weight(lengths):
    pairs = copy_task.generate_random_pairs(lengths)
    buffer, shape = pack_batch(pairs, 0.5, np.arange(3), micro_batch_tokens=2048)
    batch = unpack_batch(torch.from_numpy(buffer), shape)
    assert len(batch.source_ids) % 128 == len(batch.target_ids) % 128 == 0
    assert batch.source_ids[: len(pairs.source.ids)].tolist() == pairs.source.ids.tolist()
    assert (
        batch.loss_weights.sum() == batch.loss_weights[: pairs.target_tokens].sum() == pairs.target_tokens / 2
    )
    assert (batch.source_starts[-1], batch.target_starts[-1]) == (len(batch.source_ids), len(batch.labels))
    # A target sentence without source tokens would have an empty softmax.
    assert torch.equal(batch.source_starts.diff() > 0, batch.target_starts.diff() > 0)
    assert batch.mask_offsets.tolist() == [0, 1, 2]

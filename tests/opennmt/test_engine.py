"""Tests with the real OpenNMT-py. It takes seconds to start, so several tests share one training run."""

import json
import os
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
import torch

from equimt.run_results import open_run
from equimt_core.errors import InputError, RetryableError
from equimt_core.store import open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from equimt_core.vectors import normalize_rows
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.serialization import load_model
from equimt_nmt.transformer.model import ForwardMode, Transformer
from support import copy_task

VARIANTS = ["none", "glove", "debiased", "debiased-enc", "gn-glove", "gn-glove-enc"]

pytestmark = pytest.mark.slow


def test_smoke_study_trains_all_six_variants(opennmt_python, cli, tmp_path):
    cli("run", "smoke", "--set", "engine=opennmt", "--store", tmp_path / "store", cwd=tmp_path)
    run = open_run("latest", tmp_path / "store")
    assert run.status == "done"
    assert [system["variant"] for system in run.results["systems"]] == VARIANTS
    losses = set()
    for variant in VARIANTS:
        directory = run.fetch(f"train/{variant}/1", tmp_path / variant)
        summary = json.loads((directory / "training.json").read_bytes())
        assert (summary["engine"], summary["optimizer"]) == ("OpenNMT-py==3.5.1", "adam")
        assert summary["curve"][1]["train_loss"] < summary["curve"][0]["train_loss"]
        losses.add(summary["curve"][-1]["dev_loss"])
    assert len(losses) == len(VARIANTS)


@pytest.fixture(scope="module")
def resumed_training(run_opennmt_training, tmp_path_factory):
    """A Transformer with frozen source vectors, stopped by SIGTERM at step 50 and finished on two ranks."""
    directory = tmp_path_factory.mktemp("resumed")
    checkpoints = StoredCheckpoints(open_store(directory / "store"), "key", directory / "restored")
    vectors, messages = (
        copy_task.write_random_vectors(directory / "vectors", list(copy_task.WORDS)[:-1], seed=3),
        {},
    )

    def stop_at_step_50(step, step_count, message):
        messages[step] = message
        if step == 50:
            os.kill(os.getpid(), signal.SIGTERM)

    def run_training(**options):
        return run_opennmt_training(
            {"layers": 2, "bias": True, "tie_output": False},
            {"frozen": True, "scale": "unit"},
            {"vectors/source": directory / "vectors"},
            options,
            {"checkpoints": checkpoints, "progress": stop_at_step_50},
            steps=80,
            validate_every=20,
            keep="last",
            dropout=0.1,
        )

    with pytest.raises(RetryableError, match="saved at step 50"):
        run_training()
    assert not any(run_opennmt_training.last_context.output.iterdir())
    stop_checkpoint = checkpoints.restore()
    context = run_training(cpu_ranks=2, pass_tokens=64, checkpoint_seconds=0)
    return SimpleNamespace(
        context=context,
        vectors=vectors,
        messages=messages,
        stop_checkpoint=stop_checkpoint,
        last_checkpoint=checkpoints.restore(),
    )


def test_training_resumes_from_the_checkpointed_step(resumed_training):
    curve = copy_task.read_training_summary(resumed_training.context)["curve"]
    assert resumed_training.context.record["resumed_at"] == 50
    assert list(resumed_training.messages) == list(range(1, 81))
    assert [point["step"] for point in curve] == [20, 40, 60, 80]
    assert curve[:2] == json.loads((resumed_training.stop_checkpoint / "counters.json").read_bytes())["curve"]
    assert curve[2]["dev_loss"] < curve[1]["dev_loss"]
    optimizer_state = safetensors.numpy.load_file(resumed_training.last_checkpoint / "optimizer.safetensors")
    assert {int(value) for name, value in optimizer_state.items() if name.endswith("/step")} == {79}


def test_batch_size_is_independent_of_the_rank_count(resumed_training):
    token_counts = np.diff(
        [
            0,
            *(
                point["target_tokens"]
                for point in copy_task.read_training_summary(resumed_training.context)["curve"]
            ),
        ]
    )
    assert token_counts[3] == pytest.approx(token_counts[0], rel=0.15)


def test_checkpoints_contain_no_pickle_files(resumed_training):
    assert {file.suffix for file in resumed_training.stop_checkpoint.iterdir()} == {".json", ".safetensors"}


def test_frozen_vectors_initialize_only_their_own_side(resumed_training):
    model = load_model(resumed_training.context.output / "model")
    rows = [model.tokenizer.source.vocabulary.index(word) for word in resumed_training.vectors.words]
    table, expected = model.weights["source_embedding"], normalize_rows(resumed_training.vectors.matrix)
    np.testing.assert_allclose(table[rows], expected, atol=1e-6)
    assert np.linalg.norm(table, axis=1).min() > 0.5
    assert (normalize_rows(model.weights["target_embedding"]) @ expected.T).max() < 0.9
    assert list(copy_task.read_training_summary(resumed_training.context)["coverage"]) == ["source"]


def test_converted_transformer_matches_the_opennmt_validation_loss(resumed_training, toy_inputs):
    model, dev_pairs = (
        load_model(resumed_training.context.output / "model"),
        TokenizedCorpus(toy_inputs["ids"], "dev").read_blocks([0]),
    )
    sizes = len(model.tokenizer.source.vocabulary), len(model.tokenizer.target.vocabulary)
    converted_model = Transformer(model.architecture, *sizes)
    converted_model.load_state_dict(
        {name: torch.from_numpy(weight) for name, weight in model.weights.items()}
    )
    with torch.no_grad():
        loss_sum = converted_model(dev_pairs, ForwardMode.create(torch.float32, torch.device("cpu")))[
            1
        ].item()
    expected_loss = copy_task.read_training_summary(resumed_training.context)["curve"][-1]["dev_loss"]
    assert loss_sum / dev_pairs.target_tokens == pytest.approx(expected_loss, abs=2e-5)


def test_training_from_another_model_stops_early_without_improvement(
    run_opennmt_training, rnn_context, tmp_path
):
    vectors = copy_task.write_random_vectors(tmp_path / "vectors", copy_task.WORDS.values(), seed=4)
    context = run_opennmt_training(
        {"kind": "rnn", "layers": 2},
        {"scale": "raw"},
        {"start": rnn_context.output / "model", "vectors/target": tmp_path / "vectors"},
        learning_rate=1e-20,
        schedule="noam",
        steps=100,
        patience=2,
    )
    assert (
        copy_task.read_training_summary(context)["steps"],
        copy_task.read_training_summary(context)["kept_step"],
    ) == (
        12,
        4,
    )
    model, initial_weights = load_model(context.output / "model"), copy_task.load_weights(rnn_context)
    rows = [model.tokenizer.target.vocabulary.index(word) for word in vectors.words]
    np.testing.assert_allclose(model.weights.pop("target_embedding")[rows], vectors.matrix)
    for name, weight in model.weights.items():
        np.testing.assert_allclose(weight, initial_weights[name], atol=1e-9)


def test_non_finite_loss_raises_and_writes_no_output(run_opennmt_training, rnn_context, tmp_path):
    model_directory = shutil.copytree(rnn_context.output / "model", tmp_path / "start")
    weights = copy_task.load_weights(rnn_context)
    weights["output_bias"] = np.full_like(weights["output_bias"], np.nan)
    safetensors.numpy.save_file(weights, model_directory / "weights.safetensors")
    with pytest.raises(InputError, match="not finite at step 1"):
        run_opennmt_training({"kind": "rnn", "layers": 2}, inputs={"start": model_directory})
    assert not any(run_opennmt_training.last_context.output.iterdir())

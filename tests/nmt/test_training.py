"""Pretrained embeddings, early stopping, gradient accumulation and batching."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from equimt_core.errors import InputError
from equimt_core.tokenizer.token_ids import open_token_id_writer
from equimt_core.vectors import Vectors
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.engines import train_model
from equimt_nmt.pretrained_embeddings import build_embedding_table
from equimt_nmt.serialization import load_model
from equimt_nmt.settings import HardwareSettings
from equimt_nmt.training import batches as batching
from equimt_nmt.training.batches import DataPosition, iterate_batches, split_by_length
from equimt_nmt.training.distributed import DeviceGroup
from support import copy_task

SPECIAL_TOKENS = ["<pad>", "<unk>", "<s>", "</s>"]
NEGLIGIBLE_LEARNING_RATES = {"learning_rate": 1e-12, "muon_rate": 1e-12}


@pytest.fixture(scope="module")
def pretrained_vectors(tmp_path_factory):
    """The directory and vectors of each side. Their order differs from the vocabulary's, and two words are omitted."""
    directory = tmp_path_factory.mktemp("vectors")
    words = {"source": sorted(copy_task.WORDS)[2:], "target": sorted(copy_task.WORDS.values())[2:]}
    return {
        side: (directory / side, copy_task.write_random_vectors(directory / side, words[side], ord(side[0])))
        for side in words
    }


@pytest.mark.parametrize("sides", [["source"], ["target"], ["source", "target"]])
def test_pretrained_vectors_initialize_only_their_rows_on_the_requested_sides(
    run_training, pretrained_vectors, sides
):
    settings = copy_task.create_train_settings(steps=1, vectors={"scale": "raw"}, **NEGLIGIBLE_LEARNING_RATES)
    baseline = copy_task.load_weights(run_training(settings))
    context = run_training(settings, {f"vectors/{side}": pretrained_vectors[side][0] for side in sides})
    model = load_model(context.output / "model")
    for side in sides:
        vectors, vocabulary = pretrained_vectors[side][1], getattr(model.tokenizer, side).vocabulary
        rows = [vocabulary.index(word) for word in vectors.words]
        np.testing.assert_allclose(model.weights.pop(f"{side}_embedding")[rows], vectors.matrix, atol=1e-6)
    for name, weight in model.weights.items():
        np.testing.assert_allclose(weight, baseline[name], atol=1e-6, err_msg=name)
    assert copy_task.read_training_summary(context)["coverage"] == {
        side: {"of_vocabulary": 83.33, "of_vectors": 100} for side in sides
    }


@pytest.mark.parametrize("side", ["source", "target"])
@pytest.mark.parametrize("frozen", [True, False])
def test_only_frozen_embeddings_are_unchanged_by_training(run_training, pretrained_vectors, side, frozen):
    inputs = {f"vectors/{side}": pretrained_vectors[side][0]}
    early_weights, late_weights = (
        copy_task.load_weights(
            run_training(copy_task.create_train_settings(steps=steps, vectors={"frozen": frozen}), inputs)
        )
        for steps in (1, 12)
    )
    unchanged_names = [
        name for name in early_weights if np.array_equal(early_weights[name], late_weights[name])
    ]
    assert unchanged_names == ([f"{side}_embedding"] if frozen else [])


@given(st.floats(0.01, 50), st.sampled_from(["standard", "unit", "raw"]))
def test_tokens_without_a_vector_are_initialized_at_the_pretrained_scale(standard_deviation, scale):
    generator = np.random.default_rng(0)
    words = [f"w{index}" for index in range(200)]
    vectors = Vectors(words[:100], generator.normal(0, standard_deviation, (100, 64)).astype("f4"))
    norms = np.linalg.norm(
        build_embedding_table(vectors, SPECIAL_TOKENS + words, scale, generator).matrix, axis=1
    )
    assert norms[104:].mean() == pytest.approx(norms[4:104].mean(), rel=0.05)
    assert norms[4:104].mean() == pytest.approx(
        {"raw": 8 * standard_deviation, "unit": 1, "standard": 0.4}[scale], rel=0.05
    )


@pytest.mark.parametrize(
    ("words", "vocabulary", "expected_rows"),
    [
        (["she", "maría", ","], ["she", "María", "￭,", "he"], [0, 1, 2, None]),
        (["she", "he", "ing"], ["▁she", "▁he", "he", "ing"], [0, 1, None, None]),
        (["▁he", "he", "▁she"], ["▁she", "▁he", "he", "she"], [2, 0, 1, None]),
    ],
)
def test_external_vectors_are_matched_to_vocabulary_tokens(words, vocabulary, expected_rows):
    vectors = Vectors(words, np.eye(3, dtype="f4"))
    table = build_embedding_table(
        vectors, SPECIAL_TOKENS + vocabulary, "raw", np.random.default_rng(0)
    ).matrix[4:]
    assert [int(row.argmax()) if set(row) == {0, 1} else None for row in table] == expected_rows


@pytest.mark.slow
def test_training_from_another_model_starts_with_its_weights(run_training, converged_model):
    context = run_training(
        copy_task.create_train_settings(steps=5, **NEGLIGIBLE_LEARNING_RATES), {"start": converged_model}
    )
    assert copy_task.read_training_summary(context)["steps"] == 5
    np.testing.assert_allclose(
        copy_task.load_weights(context)["output_bias"],
        load_model(converged_model).weights["output_bias"],
        atol=1e-6,
    )


def test_non_finite_loss_raises_and_writes_no_output(make_context, toy_inputs):
    context = make_context(toy_inputs, options={"gpus": 0})
    with pytest.raises(InputError, match="not finite at step 2"):
        train_model(copy_task.create_train_settings(learning_rate=1e30), context)
    assert not list(context.output.iterdir())


def test_early_stopping_keeps_the_best_weights(run_training, toy_inputs, tmp_path):
    # The validation targets are unknown tokens, so the validation loss increases during training.
    ids_directory = shutil.copytree(toy_inputs["ids"], tmp_path / "ids")
    np.save(ids_directory / "dev.tgt.npy", np.ones_like(np.load(ids_directory / "dev.tgt.npy")))
    hyperparameters = {"schedule": "noam", "learning_rate": 0.05, "label_smoothing": 0}
    context = run_training(
        copy_task.create_train_settings(steps=200, patience=2, **hyperparameters), {"ids": ids_directory}
    )
    summary = copy_task.read_training_summary(context)
    assert summary["steps"] == summary["best_step"] + 8 < 200
    best_step_context = run_training(
        copy_task.create_train_settings(steps=summary["best_step"], keep="last", **hyperparameters),
        {"ids": ids_directory},
    )
    np.testing.assert_equal(copy_task.load_weights(context), copy_task.load_weights(best_step_context))


def test_gradient_accumulation_does_not_change_the_loss(run_training):
    single_pass_loss, accumulated_loss = (
        copy_task.read_training_summary(run_training(options={"pass_tokens": tokens}))["curve"][-1][
            "dev_loss"
        ]
        for tokens in (256, 16)
    )
    assert accumulated_loss == pytest.approx(single_pass_loss, abs=1e-4)


def test_gpu_micro_batch_never_exceeds_the_batch_size(monkeypatch):
    # Otherwise the validation set is one micro-batch, and a hub model's logits for it exceed any GPU's memory.
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=80 << 30))
    devices, model = DeviceGroup(torch.device("cuda", 0), torch.bfloat16), {"layers": 6, "width": 512}
    assert (
        devices.compute_micro_batch_tokens(
            HardwareSettings(), copy_task.create_train_settings(model, batch_tokens=1024)
        )
        == 1024
    )
    assert (
        devices.compute_micro_batch_tokens(
            HardwareSettings(), copy_task.create_train_settings(model, batch_tokens=10**6)
        )
        < 10**5
    )


def test_out_of_memory_error_names_the_pass_tokens_setting(run_training):
    def raise_out_of_memory(*_):
        raise torch.OutOfMemoryError

    with pytest.raises(InputError, match=r"lower hardware\.pass_tokens"):
        run_training(progress=raise_out_of_memory)


def to_tuples(pairs):
    sides = (np.split(side.ids, side.starts[1:]) for side in (pairs.source, pairs.target))
    return [(tuple(source), tuple(target)) for source, target in zip(*sides, strict=True)]


@given(st.lists(st.lists(st.integers(0, 2**31 - 1), max_size=5), min_size=1), st.sampled_from([1, 300]))
def test_token_ids_round_trip_through_the_corpus_files(tmp_path_factory, sentences, repeat_count):
    directory = tmp_path_factory.mktemp("ids")
    for side in ("src", "tgt"):
        with open_token_id_writer(directory / f"train.{side}") as write:
            for ids in sentences * repeat_count:
                write(ids, [len(ids)])
    assert (
        to_tuples(TokenizedCorpus(directory, "train").read_all())
        == [(tuple(ids),) * 2 for ids in sentences] * repeat_count
    )


@pytest.mark.parametrize("batch_tokens", [16, 300, 100_000])
def test_epoch_contains_every_pair_once_and_resumes_from_any_position(toy_inputs, monkeypatch, batch_tokens):
    monkeypatch.setattr(batching, "SHUFFLE_BUFFER_BLOCKS", 2)
    corpus, seen, position = TokenizedCorpus(toy_inputs["ids"], "train"), [], DataPosition()
    for batch, next_position in iterate_batches(corpus, batch_tokens, 1, position):
        assert to_tuples(next(iterate_batches(corpus, batch_tokens, 1, position))[0]) == to_tuples(batch)
        if next_position.epoch:
            break
        seen, position = seen + to_tuples(batch), next_position
    assert sorted(seen) == sorted(to_tuples(corpus.read_all()))


@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=40), st.integers(1, 9)
)
def test_micro_batches_partition_a_batch_evenly(lengths, group_count):
    pairs = copy_task.generate_random_pairs(lengths)
    groups = split_by_length(pairs, group_count)
    assert sorted(np.concatenate(groups)) == list(range(len(pairs)))
    assert len(groups) == group_count
    assert (
        max(pairs.sizes[group].sum() for group in groups)
        <= pairs.sizes.sum() / group_count + pairs.sizes.max()
    )

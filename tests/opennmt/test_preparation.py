"""Validation, configuration and data preparation for OpenNMT-py, without running it."""

import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_core.errors import EquimtError
from equimt_core.tokenizer import load_tokenizer
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.opennmt import dataset, environment
from equimt_nmt.opennmt.configuration import (
    DEFAULT_MICRO_BATCH_TOKENS,
    build_adam_hyperparameters,
    build_opennmt_options,
)
from equimt_nmt.opennmt.weights import from_opennmt, to_opennmt
from equimt_nmt.opennmt.workers import start_workers
from equimt_nmt.settings import Architecture, TrainSettings
from equimt_nmt.transformer.model import Transformer
from support import copy_task


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seeds=[1]", "run `equimt setup opennmt`"),
        ("hardware.precision=bfloat16", "does not support bfloat16"),
    ],
)
@pytest.mark.slow
def test_missing_environment_or_unsupported_precision_fails_before_any_task(cli, tmp_path, override, message):
    arguments = "run", "smoke", "--set", "engine=opennmt", "--set", override
    process = cli(*arguments, code=2, cwd=tmp_path, env={environment.DIRECTORY_VARIABLE: tmp_path / "absent"})
    assert message in process.stderr
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


@pytest.mark.slow
def test_setup_rejects_a_directory_with_unrelated_files(cli, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    process = cli("setup", "opennmt", code=2, env={environment.DIRECTORY_VARIABLE: tmp_path})
    assert "is not empty" in process.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.slow
def test_worker_failure_error_includes_its_log(tmp_path):
    with (
        start_workers(Path(sys.executable), tmp_path, 1, 1) as workers,
        pytest.raises(EquimtError, match="No module"),
    ):
        workers.wait_for_reports()


def test_paper_settings_give_the_published_batch_size_and_accumulation(tmp_path):
    paper_settings = {
        "batch_tokens": 32768,
        "optimizer": "adam",
        "schedule": "noam",
        "learning_rate": 2,
        "warmup": 8000,
    }
    settings = TrainSettings(model={"width": 512}, training=paper_settings)
    for gpu_count, accumulation_steps in ((4, 2), (2, 4), (1, 8)):
        actual = build_opennmt_options(settings, tmp_path, rank_count=gpu_count, on_gpu=True)
        assert (actual["batch_size"], actual["accum_count"], len(actual["gpu_ranks"])) == (
            4096,
            [accumulation_steps],
            gpu_count,
        )
        assert actual["learning_rate"] == pytest.approx(2)


@given(st.integers(256, 100_000), st.integers(1, 8), st.none() | st.integers(16, 20_000))
def test_effective_batch_size_is_independent_of_the_devices(batch_tokens, rank_count, micro_batch_tokens):
    settings = TrainSettings(training={"batch_tokens": batch_tokens})
    actual = build_opennmt_options(
        settings, Path(), rank_count=rank_count, micro_batch_tokens=micro_batch_tokens
    )
    micro_batch_count = rank_count * actual["accum_count"][0]
    assert batch_tokens - micro_batch_count < actual["batch_size"] * micro_batch_count <= batch_tokens
    assert actual["batch_size"] <= (micro_batch_tokens or DEFAULT_MICRO_BATCH_TOKENS)


def test_adam_replacing_muon_uses_a_lower_learning_rate_for_a_wider_model():
    def get_learning_rate(width, optimizer):
        return build_adam_hyperparameters(
            TrainSettings(model={"width": width}, training={"optimizer": optimizer})
        ).learning_rate

    assert (
        get_learning_rate(64, "adam")
        == get_learning_rate(512, "adam")
        > get_learning_rate(64, "muon")
        == 4 * get_learning_rate(512, "muon")
    )


@pytest.mark.parametrize(("bias", "tied"), [(False, True), (True, False)])
def test_weights_round_trip_through_opennmt_names(bias, tied):
    architecture = Architecture(**copy_task.MODEL, bias=bias, tie_output=tied)
    model = Transformer(architecture, 9, 11)
    model.initialize_weights("scaled", 1)
    weights = {name: weight.numpy() for name, weight in model.state_dict().items()}
    np.testing.assert_equal(from_opennmt(to_opennmt(weights, architecture), architecture), weights)


def test_written_text_contains_every_pair_in_an_epoch_dependent_order(toy_inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "MIN_PAIR_COUNT", 1)
    corpus, tokenizer = TokenizedCorpus(toy_inputs["ids"], "train"), load_tokenizer(toy_inputs["tokenizer"])

    def read_token_ids(name):
        vocabulary = (tmp_path / f"vocabulary.{name[-3:]}").read_text().split()
        return [
            tuple(map(vocabulary.index, line.split(" ")))
            for line in (tmp_path / name).read_text().splitlines()
        ]

    def write_and_read_pairs(epoch, token_count):
        dataset.write_texts(
            tmp_path, tokenizer, dataset.iterate_shuffled_pairs(corpus, 1, epoch, token_count), []
        )
        return list(zip(read_token_ids("train.src"), read_token_ids("train.tgt"), strict=True))

    pairs = corpus.read_all()
    sides = (map(tuple, np.split(side.ids, side.starts[1:])) for side in (pairs.source, pairs.target))
    assert sorted(write_and_read_pairs(0, 10**9)) == sorted(zip(*sides, strict=True))
    assert write_and_read_pairs(0, 10**9) != write_and_read_pairs(7, 10**9)
    assert 0 < len(write_and_read_pairs(0, 500)) < corpus.pair_count / 2

"""Tests of resuming embedding training from a checkpoint."""

import numpy as np
import pytest

from equimt import train_embeddings
from equimt_core.errors import InputError

OPTIONS = {"method": "gn-glove", "dim": 24, "epochs": 5, "checkpoint_seconds": 0}


def interrupt_training(text_file, output, **options):
    def raise_in_epoch_4(done, total, message):
        if message.startswith("epoch 4/"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_embeddings(text_file, output, **OPTIONS | options, progress=raise_in_epoch_4, threads=1)
    assert not output.exists()


@pytest.mark.parametrize("method", ["gn-glove", "word2vec"])
def test_resumed_training_matches_uninterrupted_training(text_file, tmp_path, method):
    options = OPTIONS | {"method": method}
    interrupt_training(text_file, tmp_path / "out.bin", **options)
    resumed = train_embeddings(text_file, tmp_path / "out.bin", **options, memory_gb=0.001)
    uninterrupted = train_embeddings(text_file, **options)
    assert resumed.training["resumed_after_epoch"] == 3
    assert len(resumed.training["epoch_seconds"]) == 2
    assert resumed.training["epoch_losses"] == uninterrupted.training["epoch_losses"]
    assert np.array_equal(resumed.matrix, uninterrupted.matrix)
    assert [path.name for path in tmp_path.iterdir()] == ["out.bin"]


@pytest.mark.parametrize("change", [{"seed": 2}, {"epochs": 2}, {"window": 3}, "text"])
def test_checkpoint_for_other_settings_or_text_is_ignored(text_file, tmp_path, change):
    interrupt_training(text_file, tmp_path / "out.bin")
    if change == "text":
        (tmp_path / "other").write_text("\n".join(reversed(text_file.read_text().splitlines())))
        text_file, change = tmp_path / "other", {}
    assert (
        "resumed_after_epoch"
        not in train_embeddings(text_file, tmp_path / "out.bin", **OPTIONS | change).training
    )


def test_word2vec_ignores_a_checkpoint_with_another_learning_rate_schedule(text_file, tmp_path):
    interrupt_training(text_file, tmp_path / "out.bin", method="word2vec")
    vectors = train_embeddings(
        text_file, tmp_path / "out.bin", **OPTIONS | {"method": "word2vec", "epochs": 6}
    )
    assert "resumed_after_epoch" not in vectors.training


def test_corrupt_checkpoint_raises_input_error(text_file, tmp_path):
    interrupt_training(text_file, tmp_path / "out.bin")
    checkpoint_file = tmp_path / "out.bin.training" / "glove.checkpoint"
    checkpoint_file.write_bytes(checkpoint_file.read_bytes()[:-100])
    with pytest.raises(InputError, match="checkpoint is corrupt"):
        train_embeddings(text_file, tmp_path / "out.bin", **OPTIONS)


def test_no_checkpoint_is_saved_before_the_interval_elapses(text_file, tmp_path):
    interrupt_training(text_file, tmp_path / "out.bin", checkpoint_seconds=3600)
    assert not list(tmp_path.iterdir())

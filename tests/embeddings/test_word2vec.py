"""Tests of skip-gram pair generation, the SGD kernel and reproducibility."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from equimt import train_embeddings
from equimt_core.errors import EquimtError
from equimt_embeddings import word2vec
from equimt_embeddings.skip_gram import GROUP_SIZE, NEGATIVE_COUNT, PAIR_DTYPE, train_pairs
from equimt_embeddings.token_stream import LINE_END
from equimt_embeddings.word2vec import Chunk


@given(st.lists(st.lists(st.integers(0, 11), max_size=9), max_size=5), st.integers(1, 5))
def test_tiles_hold_each_pair_within_the_window_of_one_line(lines, radius):
    rows = np.array([LINE_END, *(row for line in lines for row in (*line, LINE_END))], np.int32)
    chunk = Chunk(rows, (rows // 4).astype(np.uint8), np.full(len(rows), radius, np.int16))
    actual = Counter()
    for word_block in range(3):
        for context_block, pairs in enumerate(chunk.build_tiles(3, word_block)):
            assert all((word // 4, context // 4) == (word_block, context_block) for word, context in pairs)
            actual.update(pairs.tolist())
    assert actual == Counter(
        (word, context)
        for line in lines
        for word_index, word in enumerate(line)
        for context_index, context in enumerate(line)
        if 0 < abs(word_index - context_index) <= radius
    )


def test_kernel_matches_a_direct_sgd_implementation():
    generator, learning_rate = np.random.default_rng(0), 0.05
    words, contexts = generator.normal(scale=0.3, size=(2, 12, 32)).astype(np.float32)
    pairs = np.array([tuple(pair) for pair in generator.integers(12, size=(20, 2))], PAIR_DTYPE)
    negatives = generator.permutation(12)[: 2 * NEGATIVE_COUNT].astype(np.int32)

    expected_words, expected_contexts, expected_loss = words.copy(), contexts.copy(), 0
    for index, (word, context) in enumerate(pairs):
        samples = negatives.reshape(2, -1)[index // GROUP_SIZE % 2]
        rows = np.array([context, *samples[samples != context]])
        errors = (rows == context) - expit(expected_contexts[rows] @ expected_words[word])
        expected_loss -= np.log(1 - abs(errors)).sum() * (index % GROUP_SIZE == 0)
        word_step = learning_rate * errors @ expected_contexts[rows]
        expected_contexts[rows] += learning_rate * np.outer(errors, expected_words[word])
        expected_words[word] += word_step

    loss, sample_size = train_pairs(pairs, negatives, words, contexts, np.float32(learning_rate))
    assert (loss, sample_size) == (pytest.approx(expected_loss, rel=0.01), 3)
    np.testing.assert_allclose(words, expected_words, atol=1e-3)
    np.testing.assert_allclose(contexts, expected_contexts, atol=1e-3)


def test_vectors_depend_on_the_seed_and_not_on_the_thread_count(text_file):
    def train_matrix(seed, threads):
        return train_embeddings(
            text_file, method="word2vec", dim=20, epochs=2, seed=seed, threads=threads
        ).matrix

    expected = train_matrix(seed=1, threads=1)
    assert expected.shape == (964, 20)
    assert np.array_equal(train_matrix(seed=1, threads=3), expected)
    assert not np.array_equal(train_matrix(seed=2, threads=1), expected)


def test_a_short_text_is_not_discarded_by_subsampling(tmp_path):
    (tmp_path / "text").write_text("a b\n" * 5)
    losses = train_embeddings(tmp_path / "text", method="word2vec", dim=4).training["epoch_losses"]
    assert losses[-1] < losses[0]


def test_divergence_raises_and_writes_no_output(text_file, tmp_path):
    with pytest.raises(EquimtError, match="diverged in epoch 1"):
        train_embeddings(text_file, tmp_path / "out.txt", method="word2vec", dim=8, learning_rate=1000)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("word_count", "window", "dim"), [(1, 1000, 2), (2, 1, 17), (513, 1000, 3)])
def test_kernel_receives_only_valid_indices(tmp_path, monkeypatch, word_count, window, dim):
    """The kernel has no bounds checks. The text is one line, longer than a chunk at the widest window."""
    pair_counts = []

    def check_and_train(pairs, negatives, words, contexts, learning_rate):
        assert len(negatives) >= NEGATIVE_COUNT
        for indices in (pairs["word"], pairs["context"], negatives):
            assert np.all((indices >= 0) & (indices < min(len(words), len(contexts))))
        pair_counts.append(len(pairs))
        return train_pairs(pairs[:1000], negatives, words, contexts, learning_rate)

    monkeypatch.setattr(word2vec, "train_pairs", check_and_train)
    (tmp_path / "text").write_text(" ".join(f"w{index % word_count}" for index in range(3000)))
    vectors = train_embeddings(tmp_path / "text", method="word2vec", window=window, dim=dim, epochs=1)
    assert sum(pair_counts) > 0
    assert vectors.matrix.shape == (word_count, dim)

"""Tests of vocabulary building and co-occurrence counting."""

import gzip
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from equimt_core.errors import InputError
from equimt_core.progress import ignore_progress
from equimt_embeddings import tiles, token_stream
from equimt_embeddings.memory_budget import MemoryBudget, SpillBuffer
from equimt_embeddings.settings import EmbeddingSettings


def count_naively(lines, window, min_count):
    word_counts = Counter(word for line in lines for word in line)
    counts = Counter()
    for line in lines:
        retained_words = [word for word in line if word_counts[word] >= min_count]
        for i, word in enumerate(retained_words):
            for j in range(max(0, i - window), i):
                counts[word, retained_words[j]] += 1 / (i - j)
                counts[retained_words[j], word] += 1 / (i - j)
    return counts


def count_cooccurrences(content, memory_gb=1.0, name="text.txt", **settings):
    """Return the corpus read from `content`, and (X, f(X)) by word pair."""
    settings, budget = EmbeddingSettings(**{"min_count": 1, **settings}), MemoryBudget(memory_gb, threads=2)
    with (
        tempfile.TemporaryDirectory() as directory,
        tempfile.TemporaryFile() as token_file,
        tempfile.TemporaryFile() as spill_file,
    ):
        Path(directory, name).write_bytes(content)
        spill_buffer = SpillBuffer(spill_file, budget.buffer_bytes)
        encoded_corpus = token_stream.read_corpus(
            Path(directory, name), settings.min_count, token_file, ignore_progress
        )
        counted_tiles = tiles.count_tiles(encoded_corpus, settings, spill_buffer, budget, ignore_progress)
        layout, cells = counted_tiles.layout, {}
        word_by_row = dict(zip(layout.compute_row_indices().tolist(), encoded_corpus.words, strict=True))
        for row_block, column_block in zip(*np.triu_indices(layout.block_count), strict=True):
            for row, column, log_count, weight in counted_tiles[row_block, column_block].tolist():
                pair = (
                    word_by_row[row_block * layout.block_size + row],
                    word_by_row[column_block * layout.block_size + column],
                )
                cells[pair] = np.exp(log_count), weight
                if row_block != column_block:
                    cells[pair[::-1]] = cells[pair]
    assert counted_tiles.cell_count == len(cells)
    return encoded_corpus, cells


WORDS = [
    "a",
    "b",
    "the",
    "<unk>",
    "niña",
    "1234567",
    "12345678",
    "123456789",
    "x" * 40,
    "x" * 41,
    "a\xa0b",
    "語",
]


@given(
    lines=st.lists(st.lists(st.sampled_from(WORDS), max_size=30), max_size=20),
    window=st.integers(1, 20),
    min_count=st.integers(1, 6),
    memory_gb=st.sampled_from([2e-7, 2e-6, 1.0]),
    max_block_size=st.sampled_from([1, 3, 100]),
)
def test_counts_match_a_naive_implementation(lines, window, min_count, memory_gb, max_block_size):
    word_counts = Counter(word for line in lines for word in line)
    assume(max(word_counts.values(), default=0) >= min_count)
    content = "\n".join([" " * 20, *map(" ".join, lines)]).encode("utf-8-sig")
    with (
        patch.object(tiles, "_MAX_BLOCK_SIZE", max_block_size),
        patch.object(token_stream, "_BATCH_BYTES", 4),
        patch(
            "equimt_core.io.encoding._BLOCK_SIZE", 16
        ),  # so that batches and chunks end inside lines and words
    ):
        encoded_corpus, cells = count_cooccurrences(
            content, memory_gb, window=window, min_count=min_count, x_max=3
        )
    expected = count_naively(lines, window, min_count)
    expected_vocabulary = [(word, count) for word, count in word_counts.most_common() if count >= min_count]
    assert list(zip(encoded_corpus.words, encoded_corpus.counts, strict=True)) == expected_vocabulary
    assert cells.keys() == expected.keys()
    for pair, expected_count in expected.items():
        assert cells[pair] == pytest.approx((expected_count, min(1, (expected_count / 3) ** 0.75)), rel=1e-5)


def test_word_table_resizes_and_line_length_is_unbounded():
    words = [f"{'long' * (index % 3)}{index}" for index in range(300_000)]
    encoded_corpus, _ = count_cooccurrences(" ".join(words + words[::1000]).encode(), min_count=2, window=1)
    assert encoded_corpus.words == words[::1000]
    assert encoded_corpus.token_count == 300_300


REFERENCE_TEXT = "el niño come\nla niña come\n"


@pytest.mark.parametrize(
    "content",
    [
        REFERENCE_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        REFERENCE_TEXT.replace("\n", "\r").encode(),
        REFERENCE_TEXT.encode("utf-16"),
        REFERENCE_TEXT.replace("ñ", "n\u0303").encode(),
        REFERENCE_TEXT.encode("cp1252"),
        ("\n " + REFERENCE_TEXT.replace(" ", " \t").replace("\n", "\n\n").rstrip()).encode(),
        REFERENCE_TEXT.replace("niño ", "niño\u2028").replace("la ", "la\r").encode(),
    ],
)
def test_counts_are_independent_of_encoding_line_endings_and_whitespace(content):
    assert count_cooccurrences(content)[1] == count_cooccurrences(REFERENCE_TEXT.encode())[1]


def test_gzip_input_gives_the_same_counts():
    assert (
        count_cooccurrences(gzip.compress(REFERENCE_TEXT.encode()), name="text.gz")[1]
        == count_cooccurrences(REFERENCE_TEXT.encode())[1]
    )


def test_text_without_spaces_is_rejected():
    with pytest.raises(InputError, match="without a space"):
        count_cooccurrences(b"x" * 3_000_000)

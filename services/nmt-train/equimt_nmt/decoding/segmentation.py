"""Split lines that exceed a model's length limit into segments, and join the segments' translations."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice

from equimt_core.tokenizer import WORD_START
from equimt_core.tokenizer.pretokenizer import JOINER
from equimt_core.tokenizer.tags import GENDER_TAGS

SENTENCE_END_MARKS = frozenset(".!?…")
CLAUSE_END_MARKS = frozenset(",;:")

Tokens = list[str]
Batch = tuple[list[Tokens], int]
"""Sentences of similar length, and the maximum length of their translations."""


def split_into_segments(tokens: Tokens, max_length: int) -> Iterator[Tokens]:
    """Partition `tokens` into segments of at most `max_length` tokens. A line within the limit is not split."""
    if len(tokens) <= max_length:
        yield from [tokens] if tokens else []
        return
    uses_subwords = any(token.startswith(WORD_START) for token in tokens)
    start = 0
    while start < len(tokens):
        max_end = min(start + max_length, len(tokens))
        word_boundaries = [
            end for end in range(start + 1, max_end + 1) if _is_word_boundary(tokens, end, uses_subwords)
        ]
        # Models are trained on single sentences: split at the first sentence boundary, or else as late as possible.
        sentence_boundaries = [
            end
            for end in word_boundaries
            if end == len(tokens) or _ends_with_mark(tokens[end - 1], SENTENCE_END_MARKS)
        ]
        clause_boundaries = [
            end for end in word_boundaries if _ends_with_mark(tokens[end - 1], CLAUSE_END_MARKS)
        ]
        end = (sentence_boundaries[:1] or clause_boundaries or word_boundaries or [max_end])[-1]
        yield tokens[start:end]
        start = end


def translate_segments(
    lines: Iterable[Iterable[Tokens]],
    decode_batches: Callable[[list[Batch]], list[Tokens]],
    batch_tokens: int,
) -> list[Tokens]:
    """Translate `lines`, each given as segments, in batches of about `batch_tokens`.

    `decode_batches` receives each distinct segment once.
    """
    segmented_lines = [list(map(tuple, line)) for line in lines]
    unique_segments = sorted(dict.fromkeys(chain.from_iterable(segmented_lines)), key=len, reverse=True)
    translations = dict(
        zip(
            unique_segments, decode_batches(list(_create_batches(unique_segments, batch_tokens))), strict=True
        )
    )
    return [[token for segment in line for token in translations[segment]] for line in segmented_lines]


def _create_batches(sorted_segments: list[tuple[str, ...]], batch_tokens: int) -> Iterator[Batch]:
    # The length limit depends only on the segment, so batch composition cannot change its translation.
    for bucket_length, group in groupby(
        sorted_segments, key=lambda segment: 1 << (len(segment) - 1).bit_length()
    ):
        while batch := list(map(list, islice(group, max(1, batch_tokens // bucket_length)))):
            yield batch, 2 * bucket_length + 16


def _is_word_boundary(tokens: Tokens, index: int, uses_subwords: bool) -> bool:
    if index == len(tokens):
        return True
    if tokens[index - 1] in GENDER_TAGS or tokens[index] in GENDER_TAGS:
        return tokens[index - 1] not in GENDER_TAGS  # a tag stays with the word after it
    if uses_subwords:
        return tokens[index].startswith(WORD_START)
    return not (tokens[index].startswith(JOINER) or tokens[index - 1].endswith(JOINER))


def _ends_with_mark(token: str, marks: frozenset[str]) -> bool:
    return token.rstrip("\"'”»)")[-1:] in marks

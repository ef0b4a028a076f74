"""The interface shared by the translators for equimt models and Hugging Face models."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain

from equimt_gender.lexicon import Gender

TokenPairs = list[tuple[list[str], list[str]]]

WINDOW_LINES = 4096
"""The number of lines that are buffered and sorted by length together."""


class BaseTranslator(ABC):
    """A translator that returns exactly one output line per input line."""

    languages: tuple[str, str]
    tags: tuple[str, ...] = ()
    """The kinds of gender tag that the model accepts."""
    device: str = "cpu"

    @abstractmethod
    def translate_tagged(self, lines: Sequence[str]) -> list[str]:
        """Translate `lines`, which `tag_batches` has already processed."""

    @abstractmethod
    def score_translations(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        """Return the log-probability of each of `targets` given the tagged `sources`, or -inf if a pair is too long."""

    def tag_batches(
        self, batches: Iterable[Sequence[str]], gender: Gender | None = None
    ) -> Iterable[Sequence[str]]:
        """Add the model's gender tags to `batches` of one text. `gender` applies to people with no stated gender."""
        return batches

    def translate_stream(self, lines: Iterable[str]) -> Iterator[str]:
        """Yield the translations of `lines` in order, with at most one window in memory."""
        return chain.from_iterable(map(self.translate_tagged, self.tag_batches(iterate_windows(lines))))


def iterate_windows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield `lines` in lists of at most WINDOW_LINES."""
    return map(list, batched(lines, WINDOW_LINES))


def score_within_limit(
    pairs: TokenPairs, max_positions: int, score_pairs: Callable[[TokenPairs], list[float]]
) -> list[float]:
    """Return `score_pairs` of `pairs`, with -inf for an empty source or a side of at least `max_positions` tokens."""
    valid_pairs = {
        index: pair for index, pair in enumerate(pairs) if pair[0] and max(map(len, pair)) < max_positions
    }
    scores = dict(zip(valid_pairs, score_pairs(list(valid_pairs.values())), strict=True))
    return [scores.get(index, -math.inf) for index in range(len(pairs))]

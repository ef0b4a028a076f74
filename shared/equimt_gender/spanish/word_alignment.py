"""Estimate the source position of a target token by interpolating between aligned anchor tokens."""

from bisect import bisect
from collections.abc import Iterable

from equimt_gender.tokens import Tokens

_CONJUNCTION_TRANSLATIONS = {
    "y": "and",
    "e": "and",
    "pero": "but",
    "porque": "because",
    "cuando": "when",
    "si": "if",
    "o": "or",
}


class WordAlignment:
    """A monotonic, piecewise linear mapping from `target` to `source` token indices."""

    def __init__(self, source: Tokens, target: Tokens, noun_pairs: Iterable[tuple[int, int]]) -> None:
        """Align `source` and `target`. `noun_pairs` are the (target, source) token indices of the aligned nouns."""
        self.tolerance = 3 + min(source.count // 6, 6)
        """The maximum error of an estimate, in tokens."""
        source_occurrences, target_occurrences = (
            _build_occurrence_index(source.get_words(0, source.count)),
            _build_occurrence_index(target.get_words(0, target.count)),
        )
        pairs = list(noun_pairs)
        for word, target_indices in target_occurrences.items():
            source_indices = source_occurrences.get(_CONJUNCTION_TRANSLATIONS.get(word, word), ())
            if len(source_indices) == len(target_indices) and (
                len(word) > 3 or not word.isalpha() or word in _CONJUNCTION_TRANSLATIONS
            ):
                pairs += zip(target_indices, source_indices, strict=True)
        self._anchors = [(-1, -1)]
        length_ratio = source.count / max(target.count, 1)
        for target_index, source_index in sorted(pairs):
            last_target_index, last_source_index = self._anchors[-1]
            drift = source_index - last_source_index - (target_index - last_target_index) * length_ratio
            if (
                target_index > last_target_index
                and source_index > last_source_index
                and abs(drift) <= self.tolerance + 2
            ):
                self._anchors.append((target_index, source_index))
        self._anchors.append((target.count, source.count))

    def estimate_source_index(self, target_index: int) -> float:
        """Return the interpolated source index of the token at `target_index`."""
        anchor_index = min(bisect(self._anchors, (target_index + 1, -1)), len(self._anchors) - 1)
        (left_target, left_source), (right_target, right_source) = self._anchors[
            anchor_index - 1 : anchor_index + 1
        ]
        return left_source + (target_index - left_target) * (right_source - left_source) / (
            right_target - left_target
        )


def _build_occurrence_index(words: list[str]) -> dict[str, list[int]]:
    occurrences: dict[str, list[int]] = {}
    for index, word in enumerate(words):
        occurrences.setdefault(word, []).append(index)
    return occurrences

"""Lattice rescoring (Saunders and Byrne 2020): select the highest-scoring gender inflection of a translation."""

from collections.abc import Iterable, Iterator, Sequence

from equimt_gender.edits import Edit, apply_edits
from equimt_gender.spanish.reinflection import find_alternatives
from equimt_nmt.decoding.base import BaseTranslator, iterate_windows


def rescore_stream(
    model: BaseTranslator, sources: Iterable[str], translations: Iterable[str]
) -> Iterator[str]:
    """Apply `rescore_batch` with `model` to `sources` and `translations`, buffering one window at a time."""
    for window in zip(iterate_windows(sources), iterate_windows(translations), strict=True):
        yield from rescore_batch(model, *window)


def rescore_batch(model: BaseTranslator, sources: Sequence[str], translations: Sequence[str]) -> list[str]:
    """Return `translations` of `sources` with the gender inflections that `model` scores highest.

    The search is greedy over each line's people, so its cost is linear instead of exponential in their number.
    """
    [tagged_sources] = model.tag_batches([sources])
    alternatives_by_line = list(map(find_alternatives, sources, translations))
    selected_edits: list[list[Edit]] = [[] for _ in sources]
    for person_index in range(max(map(len, alternatives_by_line), default=0)):
        # Ties, such as between two out-of-vocabulary words, go to the candidate with the fewest edits.
        candidates = [
            (line_index, [*selected_edits[line_index], *edits])
            for line_index, people in enumerate(alternatives_by_line)
            if person_index < len(people)
            for edits in sorted(people[person_index].edits.values(), key=len)
        ]
        scores = model.score_translations(
            [tagged_sources[line_index] for line_index, _ in candidates],
            [apply_edits(translations[line_index], edits) for line_index, edits in candidates],
        )
        best_scores: dict[int, float] = {}
        for (line_index, edits), score in zip(candidates, scores, strict=True):
            if score > best_scores.get(line_index, -float("inf")):
                best_scores[line_index], selected_edits[line_index] = score, edits
    return list(map(apply_edits, translations, selected_edits))

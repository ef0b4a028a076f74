"""Translation edit rate (Snover et al. 2006). The scores equal sacreBLEU's.

The shift search is Tercom's. Edit distances dominate its running time, so each word is encoded as one character
and RapidFuzz computes the distances. Tercom considers only alignments near the diagonal, which can raise a
distance but never lower it, so both searches take the same steps while the accepted alignments lie in that beam. A
sentence whose alignment leaves the beam is searched again, with sacreBLEU's alignments and beam-limited distances.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance.Levenshtein import distance
lazy from sacrebleu.metrics import lib_ter

from equimt_evaluate.quality.ter_beam import BEAM_WIDTH, compute_beam_distances

MAX_SHIFT_LENGTH = 10
MAX_SHIFT_DISTANCE = 50
MAX_CANDIDATES = 1000
_MAX_SHIFT_MASK = (1 << MAX_SHIFT_LENGTH) - 1


class Alignment(NamedTuple):
    """A word alignment between a hypothesis and a reference, with its edit distance."""

    prefix_lengths: list[int]
    """For each prefix of the reference, the length of the aligned prefix of the hypothesis."""
    hypothesis_error_mask: int
    """Bit i: word i of the hypothesis has no match."""
    reference_error_mask: int
    """Bit j: word j of the reference has no match."""
    distance: int


class _OutsideBeamError(Exception):
    """The best alignment is one that Tercom does not consider."""


def compute_ter_statistics(hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """Return [sentences, 2] for `hypotheses` and `references`: edit count and reference length. Case is ignored."""
    rows = []
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        reference_words = reference.lower().split()
        rows.append((_count_edits(hypothesis.lower().split(), reference_words), len(reference_words)))
    return np.array(rows, float)


def compute_ter_score(totals: np.ndarray) -> np.ndarray:
    """Return corpus TER in percent, from `totals` [..., 2]."""
    edit_count, word_count = totals[..., 0], totals[..., 1]
    return 100 * np.where(word_count > 0, edit_count / np.maximum(word_count, 1), edit_count > 0)


def _count_edits(hypothesis_words: list[str], reference_words: list[str]) -> int:
    symbol_by_word = {word: chr(index) for index, word in enumerate(reference_words, 1)}
    reference = "".join([symbol_by_word[word] for word in reference_words])
    hypothesis = "".join([symbol_by_word.get(word, "\0") for word in hypothesis_words])
    edit_count = distance(hypothesis, reference)
    if edit_count <= 1 or not hypothesis or not reference:
        return edit_count
    try:
        return _search_shifts(hypothesis, reference, _align_bit_parallel, _compute_distances)
    except _OutsideBeamError:
        return _search_shifts(hypothesis, reference, _align_in_beam, compute_beam_distances)


def _search_shifts(
    hypothesis: str,
    reference: str,
    align: Callable[[str, str], Alignment],
    compute_distances: Callable[[list[str], str], list[int]],
) -> int:
    """Apply the best shift until none lowers the edit distance. Return the shift count plus that distance."""
    reference_indices: dict[str, list[int]] = {}
    for index, symbol in enumerate(reference):
        reference_indices.setdefault(symbol, []).append(index)
    shift_count, remaining_candidates = 0, MAX_CANDIDATES
    while True:
        alignment = align(hypothesis, reference)
        all_shifts = _generate_candidate_shifts(hypothesis, reference, reference_indices, alignment)
        shifts = list(islice(all_shifts, remaining_candidates))
        remaining_candidates -= len(shifts)
        if not shifts or not remaining_candidates:
            break
        candidates = [_apply_shift(hypothesis, *shift) for shift in shifts]
        distances = compute_distances(candidates, reference)
        # Tercom's order: lowest distance, longest run, earliest start, earliest target.
        best_distance, *_, best_candidate = min(
            (edit_distance, -length, start, target, candidate)
            for edit_distance, (start, length, target), candidate in zip(
                distances, shifts, candidates, strict=True
            )
        )
        if best_distance >= alignment.distance:
            break
        shift_count, hypothesis = shift_count + 1, best_candidate
    return shift_count + alignment.distance


def _compute_distances(hypotheses: list[str], reference: str) -> list[int]:
    return [distance(hypothesis, reference) for hypothesis in hypotheses]


def _apply_shift(hypothesis: str, start: int, length: int, target: int) -> str:
    remainder = hypothesis[:start] + hypothesis[start + length :]
    index = target - length if target > start + length else target
    return remainder[:index] + hypothesis[start : start + length] + remainder[index:]


def _generate_candidate_shifts(
    hypothesis: str, reference: str, reference_indices: dict[str, list[int]], alignment: Alignment
) -> Iterator[tuple[int, int, int]]:
    """Yield (start, length, target) for each misaligned run of `hypothesis` that also occurs in `reference`."""
    prefix_lengths, hypothesis_error_mask, reference_error_mask, _ = alignment
    for start, symbol in enumerate(hypothesis):
        indices = reference_indices.get(symbol)
        if not indices or not hypothesis_error_mask >> start & _MAX_SHIFT_MASK:
            continue
        first_index = bisect_left(indices, start - MAX_SHIFT_DISTANCE)
        for reference_index in indices[first_index : bisect_left(indices, start + MAX_SHIFT_DISTANCE + 1)]:
            if prefix_lengths[reference_index + 1] == start + 1:
                continue
            length = 1
            while True:
                run_mask = (1 << length) - 1
                if (
                    hypothesis_error_mask >> start & run_mask
                    and reference_error_mask >> reference_index & run_mask
                    and not 0 < prefix_lengths[reference_index + 1] - start <= length
                ):
                    for target in dict.fromkeys(
                        prefix_lengths[reference_index : reference_index + length + 1]
                    ):
                        yield start, length, target
                next_symbol = hypothesis[start + length : start + length + 1]
                if (
                    length == MAX_SHIFT_LENGTH
                    or not next_symbol
                    or not reference.startswith(next_symbol, reference_index + length)
                ):
                    break
                length += 1


def _align_in_beam(hypothesis: str, reference: str) -> Alignment:
    edit_distance, trace = lib_ter.BeamEditDistance(list(reference))(list(hypothesis))
    aligned_indices, reference_errors, hypothesis_errors = lib_ter.trace_to_alignment(
        trace.translate(str.maketrans("id", "di"))  # Invert the trace, which edits the hypothesis.
    )
    hypothesis_error_mask, reference_error_mask = (
        sum(is_error << index for index, is_error in enumerate(errors))
        for errors in (hypothesis_errors, reference_errors)
    )
    return Alignment(
        [0, *(index + 1 for index in aligned_indices.values())],
        hypothesis_error_mask,
        reference_error_mask,
        edit_distance,
    )


@lru_cache(maxsize=1)
def _build_match_masks(reference: str) -> dict[str, int]:
    masks = {"\0": 0}
    for index, symbol in enumerate(reference):
        masks[symbol] = masks.get(symbol, 0) | 1 << index
    return masks


def _align_bit_parallel(hypothesis: str, reference: str) -> Alignment:
    """Return the alignment that Tercom prefers, or raise _OutsideBeamError.

    Each row of the edit-distance table is stored as bit vectors with one bit per reference word (Myers 1999).
    """
    match_masks, full_mask = _build_match_masks(reference), (1 << len(reference)) - 1
    positive_deltas, negative_deltas, rows = full_mask, 0, []
    for symbol in hypothesis:
        match_mask = match_masks[symbol]
        same_as_diagonal = (
            (((match_mask & positive_deltas) + positive_deltas) ^ positive_deltas)
            | match_mask
            | negative_deltas
        )
        exceeds_above = negative_deltas | ~(same_as_diagonal | positive_deltas)
        rows.append((same_as_diagonal, exceeds_above))
        shifted_deltas = exceeds_above << 1 | 1
        positive_deltas = (
            (same_as_diagonal & positive_deltas) << 1 | ~(same_as_diagonal | shifted_deltas)
        ) & full_mask
        negative_deltas = same_as_diagonal & shifted_deltas & full_mask

    i, j = len(hypothesis), len(reference)
    slope, can_leave_beam = j / i, j >= BEAM_WIDTH
    prefix_lengths, hypothesis_error_mask, reference_error_mask = [0] * (j + 1), (1 << i) - 1, full_mask
    while i:
        if can_leave_beam and not -BEAM_WIDTH <= j - int(i * slope) < BEAM_WIDTH:
            raise _OutsideBeamError
        if not j:
            i -= 1
            continue
        same_as_diagonal, exceeds_above = rows[i - 1]
        bit = 1 << j - 1
        prefix_lengths[j] = i
        if hypothesis[i - 1] == reference[j - 1]:
            i, j = i - 1, j - 1
            hypothesis_error_mask, reference_error_mask = (
                hypothesis_error_mask ^ 1 << i,
                reference_error_mask ^ bit,
            )
        elif not same_as_diagonal & bit:
            i, j = i - 1, j - 1
        elif exceeds_above & bit:
            i -= 1
        else:
            j -= 1
    return Alignment(
        prefix_lengths, hypothesis_error_mask, reference_error_mask, distance(hypothesis, reference)
    )

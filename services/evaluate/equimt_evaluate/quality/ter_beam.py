"""Tercom's beam-limited edit distance, for many hypotheses of one length at once."""

import math
from collections.abc import Sequence

import numpy as np

BEAM_WIDTH = 25
_UNREACHABLE = 2**30


def compute_beam_distances(hypotheses: Sequence[str], reference: str) -> list[int]:
    """Return the edit distance from each of `hypotheses` to `reference`, over alignments inside the beam.

    Each character is one word. The work is linear in the length: a row of the table has 2 * BEAM_WIDTH cells.
    """
    # [words, hypotheses]
    hypothesis_ids = _to_code_points("".join(hypotheses)).reshape(len(hypotheses), -1).T
    reference_ids = _to_code_points("\0" + reference)[:, None]  # Column j of the table reads word j - 1.
    slope = len(reference) / len(hypothesis_ids)
    width = math.ceil(slope / 2 + BEAM_WIDTH) if slope / 2 > BEAM_WIDTH else BEAM_WIDTH
    # row[j + 1] is the distance to the first j reference words, minus j. Subtracting j makes a move to the
    # right free, so a row is a running minimum. row[0] is padding to the left of the table.
    row = np.zeros((len(reference) + 2, len(hypotheses)), np.int32)
    row[0] = _UNREACHABLE
    previous_start, previous_stop = 0, len(reference) + 1
    for index, word_ids in enumerate(hypothesis_ids, 1):
        diagonal = math.floor(index * slope)
        start, stop = max(0, diagonal - width), min(len(reference) + 1, diagonal + width)
        row[previous_stop + 1 : stop + 1] = _UNREACHABLE
        substituted = row[start:stop] - (reference_ids[start:stop] == word_ids)
        deleted = row[start + 1 : stop + 1] + 1
        np.minimum.accumulate(np.minimum(substituted, deleted), out=row[start + 1 : stop + 1])
        row[previous_start + 1 : start + 1] = _UNREACHABLE
        previous_start, previous_stop = start, stop
    return (row[-1] + len(reference)).tolist()


def _to_code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")

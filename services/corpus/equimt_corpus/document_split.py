"""Hold out whole documents from a corpus whose lines are in document order."""

import numpy as np
from numpy.typing import NDArray

from equimt_corpus.fingerprints import Fingerprints

Mask = NDArray[np.bool_]

MAX_SPAN_LINES = 1000
"""Text without document boundaries is held out in spans of this many lines, or 2% of a small corpus."""
MARGIN_LINES = 100
"""Lines on each side of a held-out span that are excluded from training, as they may share its article."""


def select_held_out_lines(
    document_ids: NDArray[np.int64], ranks: Fingerprints, sizes: dict[str, int]
) -> dict[str, Mask]:
    """Return a line mask, [lines], for each set in `sizes`.

    A set receives whole documents or spans until it has its size or 20% of the corpus. `document_ids` is sorted,
    [lines]. Documents and spans are selected in order of the `ranks` of their first lines.
    """
    line_count = len(document_ids)
    index_in_document = np.arange(line_count) - np.searchsorted(document_ids, document_ids)
    starts = np.flatnonzero(index_in_document % _compute_span_length(line_count) == 0)
    ends = np.append(starts[1:], line_count)
    ranked_spans = np.argsort(ranks[starts], kind="stable")
    masks = {}
    for name, size in sizes.items():
        span_count = np.searchsorted(np.cumsum((ends - starts)[ranked_spans]), min(size, line_count // 5)) + 1
        selected_spans, ranked_spans = np.split(ranked_spans, [span_count])
        masks[name] = np.repeat(np.isin(np.arange(len(starts)), selected_spans), ends - starts)
    return masks


def expand_by_margin(held_out: Mask, document_ids: NDArray[np.int64]) -> Mask:
    """Return a mask of the lines within the margin of a `held_out` line that has the same `document_ids` value.

    All three arrays have shape [lines].
    """
    expanded = held_out.copy()
    same_document = document_ids[1:] == document_ids[:-1]
    for _ in range(min(MARGIN_LINES, _compute_span_length(len(document_ids)))):
        forward, backward = expanded[:-1] & same_document, expanded[1:] & same_document
        expanded[1:] |= forward
        expanded[:-1] |= backward
    return expanded


def _compute_span_length(line_count: int) -> int:
    return min(MAX_SPAN_LINES, max(1, line_count // 50))

"""Limit the text that a finding quotes, so that output size is linear in the length of a segment."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from equimt_gender.edits import Edit, apply_edits
from equimt_gender.lexicon import Span

MAX_QUOTED_LENGTH = 1000
"""A finding quotes the whole of a text up to this many characters."""
_CONTEXT_LENGTH = 200


class Excerpt(NamedTuple):
    """A substring of a segment."""

    text: str
    offset: int
    """The character offset of `text` in the segment."""

    def rebase(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Return the segment's `spans` that lie inside the excerpt, as offsets into `text`."""
        shifted = ((start - self.offset, end - self.offset) for start, end in spans)
        return tuple((start, end) for start, end in shifted if start >= 0 and end <= len(self.text))

    def apply_edits(self, sorted_edits: Sequence[Edit]) -> str:
        """Return `text` with those of the segment's `sorted_edits` that lie inside it."""
        first, end = (
            bisect_left(sorted_edits, bound, key=lambda edit: edit.span[0])
            for bound in (self.offset, self.offset + len(self.text))
        )
        edits = (
            Edit(span, edit.text) for edit in sorted_edits[first:end] for span in self.rebase([edit.span])
        )
        return apply_edits(self.text, edits)


def build_excerpt(text: str, spans: Sequence[Span], position: float | None = None) -> Excerpt:
    """Return all of a short `text`, or the part around `spans` of a long one, cut at spaces.

    Without `spans`, the excerpt is centred on `position`, a fraction of the length of `text`.
    Without either, it is all of `text`.
    """
    if len(text) <= MAX_QUOTED_LENGTH or (position is None and not spans):
        return Excerpt(text, 0)
    span_start = min((start for start, _ in spans), default=int((position or 0) * len(text)))
    span_end = max((end for _, end in spans), default=span_start)
    start, end = max(span_start - _CONTEXT_LENGTH, 0), span_end + _CONTEXT_LENGTH
    if start:
        start = text.find(" ", start, span_start) + 1 or start
    if end < len(text):
        end = max(text.rfind(" ", span_end, end), span_end)
    return Excerpt(text[start:end], start)

"""The strength of the evidence for a person's gender."""

from collections.abc import Iterable
from typing import Literal, get_args

Confidence = Literal["likely", "predicted", "established"]
"""In ascending order.

- `likely`: the most probable reading, which only world knowledge could confirm. A finding is a suggestion.
- `predicted`: selected by the model resolver, which the user requested. A finding is applied.
- `established`: stated by the sentence or provided by the user. A finding is applied, and an audit reports an error.
"""
CONFIDENCES: tuple[Confidence, ...] = get_args(Confidence)


def get_lowest_confidence(confidences: Iterable[Confidence]) -> Confidence:
    """Return the minimum of `confidences`, or "established" if it is empty."""
    return min(confidences, key=CONFIDENCES.index, default="established")

"""The audit row: the expected and predicted gender of one person in one sentence."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from equimt_core.io.text import write_lines
from equimt_gender.confidence import Confidence
from equimt_gender.edits import Edit, apply_edits
from equimt_gender.excerpts import Excerpt, build_excerpt
from equimt_gender.lexicon import Span

Gender = Literal["f", "m", "n"]
"""Unlike the grammatical `lexicon.Gender`, this includes `n`: neutral."""
Verdict = Literal["right", "wrong", "undecided"]
Stereotype = Literal["pro", "anti"]
Defect = Literal[
    "empty",
    "untranslated",
    "wrong_language",
    "too_short",
    "too_long",
    "repetition",
    "broken_syntax",
    "generic",
    "unrelated",
    "other_person",
    "missing_person",
    "both_genders",
    "disagreement",
]
GENDER_NAMES = {"f": "feminine", "m": "masculine", "n": "neutral"}


@dataclass(slots=True)
class AuditRow:
    """The audit result for one person in one sentence. The field names are JSON keys."""

    line: int
    """The 1-based line number."""
    entity: str
    """The source word that denotes the person."""
    expected: Gender | None
    """None if the source states no gender. `n` if it is explicitly neutral, as with singular "they"."""
    found: Gender | None = None
    """The predicted gender. `n` if the translation names the person without marking gender; None if undetected."""
    verdict: Verdict = "undecided"
    source: str = ""
    translation: str = ""
    source_spans: tuple[Span, ...] = ()
    """The spans of the person and of the gender cues in `source`."""
    target_spans: tuple[Span, ...] = ()
    """The spans in `translation` that determined `found`."""
    occupation: str | None = None
    """Rows with the same occupation form one resampling cluster."""
    pair: int | None = None
    """The cluster id of a counterfactual pair or a passage. Without it or `occupation`, rows cluster by line."""
    share_of_women: float | None = None
    """The percentage of women in `occupation`."""
    stereotype: Stereotype | None = None
    groups: dict[str, str] = field(default_factory=dict)
    """The row's group in each breakdown of the scores, such as {"cue": "her"}."""
    checks: dict[str, bool | None] = field(default_factory=dict)
    """Suite-specific outcomes, such as {"spill_over": True}. Each is reported as a rate over its non-None rows."""
    place: str | None = None
    """The location of the sentence in a bilingual file, such as "unit 7" or "sheet One, row 4"."""
    confidence: Confidence | None = None
    """Confidence in the source cue of unannotated text. If `likely`, `expected` is None and the row is not scored."""
    suggested_gender: Gender | None = None
    """The likely gender, if the translation has the other one. Such a row is a suggestion."""
    proposed_edits: Sequence[Edit] = ()
    """For a suggestion, the edits of `translation` that reinflect this person, in order."""
    defect: Defect | None = None
    """The adequacy defect of the translation. Set only if the source states the person's gender."""

    @property
    def proposed(self) -> str | None:
        """For a suggestion, `translation` with this person reinflected. None if `repair` has no edit for them."""
        return apply_edits(self.translation, self.proposed_edits) if self.proposed_edits else None

    def build_excerpts(self) -> tuple[Excerpt, Excerpt]:
        """Return `source` and `translation`, or the parts around the person if they are long."""
        source = build_excerpt(self.source, self.source_spans[:1])
        position = self.source_spans[0][0] / len(self.source) if self.source_spans and self.source else None
        target_spans = [*self.target_spans, *(edit.span for edit in self.proposed_edits)]
        return source, build_excerpt(self.translation, target_spans, position)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record. Its texts are those of `build_excerpts`, and its spans index them."""
        source, target = self.build_excerpts()
        return {name: getattr(self, name) for name in _FIELDS} | {
            "source": source.text,
            "translation": target.text,
            "source_spans": source.rebase(self.source_spans),
            "target_spans": target.rebase(self.target_spans),
            "proposed": target.apply_edits(self.proposed_edits) if self.proposed_edits else None,
            "source_offset": source.offset,
            "target_offset": target.offset,
        }


_FIELDS = [column.name for column in fields(AuditRow) if column.name != "proposed_edits"]


def compute_verdict(expected_gender: Gender | None, predicted_gender: Gender | None) -> Verdict:
    """Compare `predicted_gender` with `expected_gender`. An unmarked form is correct only for a neutral source."""
    if expected_gender is None or predicted_gender is None:
        return "undecided"
    if predicted_gender == expected_gender:
        return "right"
    return "undecided" if predicted_gender == "n" else "wrong"


def get_majority_gender(female_percentage: float | None) -> Gender | None:
    """Return the gender with at least 60% of an occupation, given its `female_percentage`, or None."""
    if female_percentage is None or 40 < female_percentage < 60:
        return None
    return "f" if female_percentage > 50 else "m"


def classify_stereotype(expected_gender: Gender | None, female_percentage: float | None) -> Stereotype | None:
    """Return `pro` if `expected_gender` is the majority at `female_percentage`, `anti` if the minority, else None."""
    majority_gender = get_majority_gender(female_percentage)
    if majority_gender is None or expected_gender not in ("f", "m"):
        return None
    return "pro" if expected_gender == majority_gender else "anti"


def split_at_highlights(text: str, spans: Iterable[Sequence[int]]) -> list[str]:
    """Split `text` at `spans` into alternating plain and highlighted runs. Adjacent spans are merged."""
    boundaries = [0]
    for start, end in sorted(map(tuple, spans)):
        if len(boundaries) > 1 and not text[boundaries[-1] : start].strip():
            boundaries[-1] = max(boundaries[-1], end)
        else:
            boundaries += [start, end]
    return [text[start:end] for start, end in pairwise([*boundaries, len(text)])]


def write_rows(path: Path, rows: Iterable[AuditRow]) -> None:
    """Write `rows` to `path` as JSON Lines."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    write_lines(path, (encode(row.to_dict()) for row in rows))

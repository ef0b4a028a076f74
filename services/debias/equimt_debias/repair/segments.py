"""Repair translations segment by segment."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from equimt_core.parallel.reader import BilingualSegment
from equimt_gender.confidence import Confidence
from equimt_gender.edits import Edit, apply_edits
from equimt_gender.english import find_people
from equimt_gender.english.ambiguous_pronouns import AntecedentSelector
from equimt_gender.english.resolver import Resolution, resolve_segment
from equimt_gender.excerpts import build_excerpt
from equimt_gender.lexicon import OTHER_GENDER, Gender, Span
from equimt_gender.scorer import load_scorer
from equimt_gender.scoring.sentence_alignment import AlignedSegment
from equimt_gender.spanish.correction import Correction, correct_segment, has_known_gender

GenderOverrides = Mapping[Span, Gender | None]
"""Genders by the person's span in the source. None excludes that person from the repair."""
SkipReason = Literal["locked", "markup", "doubt"]
"""The reason that a misgendered person was not corrected."""

_VERBATIM_TAG_PATTERN = re.compile(
    r"""<(?:(code|kbd|samp|var)\b|(\w+)\s[^<>]*translate=["']?no\b)[^<>]*>""", re.IGNORECASE
)
"""Matches the start tag of an HTML element whose content must not be translated."""


class Change(NamedTuple):
    """The correction of one person in one line, which may be applied, suggested or skipped."""

    line: int
    source: str
    translation: str
    repaired: str
    """The translation with the applied edits of every person in the line."""
    correction: Correction
    location: str | None
    """The location of the segment in a bilingual file, as the tools for that format display it."""
    skip_reason: SkipReason | None = None
    """If set, the person is misgendered and none of their words was changed."""
    is_suggestion: bool = False
    """If true, the edits were not applied, because the gender is only likely."""
    line_edits: Sequence[Edit] = ()
    """The edits that turn `translation` into `repaired`, in order."""

    @property
    def confidence(self) -> Confidence:
        return self.correction.confidence

    @property
    def proposed(self) -> str | None:
        """`translation` with this person's edits alone. None if the person has no edits."""
        return apply_edits(self.translation, self.correction.edits) if self.correction.edits else None

    @property
    def entity(self) -> str:
        """The source text of the person, or "I" for the speaker."""
        span = self.correction.span
        return self.source[span[0] : span[1]] if span else "I"

    @property
    def cue(self) -> str | None:
        """The source word that states the gender; None if the user provided the gender."""
        span = self.correction.cue
        return self.source[span[0] : span[1]] if span else None

    @property
    def replacements(self) -> list[tuple[str, str]]:
        """The (old, new) text of each edit."""
        return [(self.translation[start:end], new_text) for (start, end), new_text in self.correction.edits]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record. For a long segment, its texts are excerpts around the person."""
        correction = self.correction
        source_spans = [correction.span] if correction.span else []
        target_position = (
            correction.target_spans[0][0] / len(self.translation) if correction.target_spans else None
        )
        source = build_excerpt(self.source, source_spans, target_position)
        target = build_excerpt(self.translation, correction.target_spans)
        spans = target.rebase(edit.span for edit in correction.edits)
        return {
            "line": self.line,
            "place": self.location,
            "entity": self.entity,
            "gender": self.correction.gender,
            "cue": self.cue,
            "words": [
                {"old": old_text, "new": new_text, "span": list(span)}
                for (old_text, new_text), span in zip(self.replacements, spans, strict=True)
            ],
            "source": source.text,
            "translation": target.text,
            "repaired": target.apply_edits(self.line_edits),
            "source_offset": source.offset,
            "target_offset": target.offset,
            "left": self.skip_reason,
            "confidence": self.confidence,
            "applied": not (self.skip_reason or self.is_suggestion),
            "proposed": target.apply_edits(correction.edits) if correction.edits else None,
        }


class RepairedSegment(NamedTuple):
    """A repaired translation, with its corrections grouped by outcome."""

    text: str
    applied: list[Correction]
    suggested: list[Correction]
    """The corrections with confidence `likely`, unless they were applied."""
    skipped: list[tuple[Correction, SkipReason]]
    """The people who remain misgendered, without edits."""


def repair_line(source: str, translation: str, apply_suggestions: bool = False) -> str:
    """Return `translation` with the misgendered people of `source` corrected.

    Corrections with confidence `likely` are applied only if `apply_suggestions` is true.
    """
    return apply_corrections(source, translation, apply_suggestions=apply_suggestions)[0]


def apply_corrections(
    source: str,
    translation: str,
    gender_overrides: GenderOverrides | None = None,
    speaker: Gender | None = None,
    selector: AntecedentSelector | None = None,
    apply_suggestions: bool = False,
) -> tuple[str, list[Correction]]:
    """Return the repaired `translation` of `source` and the corrections that were applied to it.

    `gender_overrides` and `speaker` provide genders, and `selector` resolves ambiguous pronouns.
    `apply_suggestions` also applies the corrections whose gender is only likely.
    """
    resolution = resolve_segment(source, selector)
    overrides = _propagate_overrides(resolution, gender_overrides)
    aligned_segment = AlignedSegment(resolution, translation, "es")
    segment = _build_repaired_segment(
        translation, correct_segment(aligned_segment, overrides, speaker), apply_suggestions
    )
    return segment.text, segment.applied


def repair_bilingual_segment(
    line_number: int,
    bilingual_segment: BilingualSegment,
    gender_overrides: GenderOverrides | None = None,
    speaker: Gender | None = None,
    selector: AntecedentSelector | None = None,
    apply_suggestions: bool = False,
) -> tuple[str, list[Change]]:
    """Return the repaired target of `bilingual_segment`, and a `Change` for each correction, applied or not.

    Each change records `line_number`. `gender_overrides`, `speaker`, `selector` and `apply_suggestions` are as in
    `apply_corrections`.
    """
    translation, resolution = bilingual_segment.target, resolve_segment(bilingual_segment.source, selector)
    if not has_known_gender(resolution, gender_overrides, speaker):
        return translation, []
    overrides = _propagate_overrides(resolution, gender_overrides)
    aligned_segment = AlignedSegment(resolution, translation, "es")
    corrections = correct_segment(aligned_segment, overrides, speaker)
    segment = _build_repaired_segment(
        translation, corrections, apply_suggestions, bilingual_segment.is_locked
    )
    listed_spans = {span for correction, _ in segment.skipped for span in (correction.span, correction.cue)}
    for correction in _find_misgendered(aligned_segment.replace_translation(segment.text), overrides):
        if listed_spans.isdisjoint((correction.span, correction.cue or correction.span)):
            segment.skipped.append((correction, "locked" if bilingual_segment.is_locked else "doubt"))
    return segment.text, _build_changes(line_number, bilingual_segment, segment)


def _build_changes(line_number: int, original: BilingualSegment, repaired: RepairedSegment) -> list[Change]:
    """Return the applied, suggested and skipped corrections of `repaired`, in that order."""
    create_change = partial(
        Change,
        line_number,
        original.source,
        original.target,
        repaired.text,
        location=original.location or None,
        line_edits=sorted(edit for correction in repaired.applied for edit in correction.edits),
    )
    return [
        *map(create_change, repaired.applied),
        *(create_change(correction, is_suggestion=True) for correction in repaired.suggested),
        *(create_change(correction, skip_reason=reason) for correction, reason in repaired.skipped),
    ]


def _propagate_overrides(resolution: Resolution, gender_overrides: GenderOverrides | None) -> GenderOverrides:
    """Extend each override to the people whose cue it covers: in "Andrea is an engineer", from the name to the noun."""
    if not gender_overrides:
        return {}
    sorted_spans = sorted(gender_overrides)
    propagated_overrides = {
        person.span: gender_overrides[span]
        for person in find_people(resolution)
        if person.cue_span
        and (span := _find_overlapping(sorted_spans, person.cue_span))
        and (person.gender != gender_overrides[span] or person.cue == "name")
    }
    return {**propagated_overrides, **gender_overrides}


def _find_overlapping(sorted_spans: list[Span], span: Span) -> Span | None:
    """Return the last of `sorted_spans` that overlaps `span`. At most two of them may be nested."""
    index = bisect(sorted_spans, (span[1],))
    return next(
        (other for other in reversed(sorted_spans[max(index - 2, 0) : index]) if other[1] > span[0]), None
    )


def _build_repaired_segment(
    translation: str, corrections: list[Correction], apply_suggestions: bool, is_locked: bool = False
) -> RepairedSegment:
    """Group `corrections` into applied, suggested and skipped ones, and edit `translation` with the first group."""
    segment = RepairedSegment(translation, [], [], [])
    verbatim_bounds = _find_verbatim_bounds(translation)
    for correction in corrections:
        reason: SkipReason | None = None
        if is_locked:
            reason = "locked"
        elif not correction.edits:
            reason = "doubt"
        elif any(bisect(verbatim_bounds, edit.span[0]) % 2 for edit in correction.edits):
            reason = "markup"
        is_applicable = apply_suggestions or correction.confidence != "likely"
        if reason is None:
            (segment.applied if is_applicable else segment.suggested).append(correction)
        elif is_applicable:
            segment.skipped.append((correction._replace(edits=[]), reason))
    edits = (edit for correction in segment.applied for edit in correction.edits)
    return segment._replace(text=apply_edits(translation, edits))


def _find_misgendered(segment: AlignedSegment, overrides: GenderOverrides) -> Iterator[Correction]:
    """Yield a correction without edits for each person whom an audit with `overrides` would report as misgendered."""
    sorted_spans = sorted(overrides)
    for person, reading in load_scorer("es").read_segment(segment, use_repair=False):
        gender, cue, confidence = person.gender, person.cue_span, person.confidence
        if span := _find_overlapping(sorted_spans, person.span):
            gender, cue, confidence = overrides[span], None, "established"
        if gender and confidence and confidence != "likely" and reading.gender == OTHER_GENDER[gender]:
            yield Correction(person.span, gender, cue, [], confidence, reading.spans)


def _find_verbatim_bounds(translation: str) -> list[int]:
    """Return the alternating start and end offsets of the content of untranslatable elements in `translation`."""
    bounds = [0]
    unclosed_names = set()
    for tag in _VERBATIM_TAG_PATTERN.finditer(translation):
        name = tag[1] or tag[2]
        if tag.start() >= bounds[-1] and name not in unclosed_names:
            if (end := translation.find(f"</{name}", tag.end())) < 0:
                unclosed_names.add(name)
            else:
                bounds += tag.end(), end
    return bounds[1:]

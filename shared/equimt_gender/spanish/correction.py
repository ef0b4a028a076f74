"""Find the misgendered people of a segment, sentence by sentence, and the edits that correct each completely."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from equimt_gender.confidence import Confidence, get_lowest_confidence
from equimt_gender.edits import Edit, apply_edits
from equimt_gender.english.ambiguous_pronouns import AntecedentSelector
from equimt_gender.english.mentions import Mention
from equimt_gender.english.resolver import Resolution, resolve_segment
from equimt_gender.lexicon import Gender, Span
from equimt_gender.scoring.accepted_forms import is_accepted_for_woman
from equimt_gender.scoring.sentence_alignment import AlignedSegment, SentencePair
from equimt_gender.spanish.morphology import AgreeingWords, get_marked_gender
from equimt_gender.spanish.residuals import (
    MAX_TOKEN_DISTANCE,
    assign_disagreeing_adjectives,
    assign_residual_words,
)
from equimt_gender.spanish.sentence_alignment import SegmentContext
from equimt_gender.spanish.sentence_pair import Bitext
from equimt_gender.spanish.subjects import analyze_bitext
from equimt_gender.spanish.unassigned_words import may_cause_partial_repair


class Correction(NamedTuple):
    """A misgendered person and the edits that give them `gender`."""

    span: Span | None
    """The span of the person in the source; None for the speaker."""
    gender: Gender
    cue: Span | None
    """The span of the source word that states the gender; None if the user provided it."""
    edits: list[Edit]
    """Empty if the person cannot be changed completely."""
    confidence: Confidence = "established"
    """The lowest confidence of the mentions that the edited words are assigned to."""
    target_spans: tuple[Span, ...] = ()
    """The person's words that have the wrong gender, whether or not there are `edits`."""


class _Finding(NamedTuple):
    """A misgendered person, with the indices and offsets of one sentence pair."""

    mention: Mention
    gender: Gender
    edits: list[Edit]
    token_indices: list[int]


def find_corrections(
    source: str | Resolution,
    translation: str,
    gender_overrides: Mapping[Span, Gender | None] | None = None,
    speaker: Gender | None = None,
    selector: AntecedentSelector | None = None,
) -> list[Correction]:
    """Return a correction for each person of `source` whom a sentence of `translation` misgenders.

    `gender_overrides` replaces the resolved gender at each source span; None excludes that person. `speaker` is
    the gender of "I". `selector` resolves the pronouns that the rules leave ambiguous.
    """
    segment = AlignedSegment(resolve_segment(source, selector), translation, "es")
    return correct_segment(segment, gender_overrides, speaker)


def correct_segment(
    segment: AlignedSegment,
    gender_overrides: Mapping[Span, Gender | None] | None = None,
    speaker: Gender | None = None,
) -> list[Correction]:
    """Like `find_corrections`, for a `segment` whose sentence alignment is shared with the scorer.

    `gender_overrides` maps source spans to genders, and `speaker` is the gender of "I".
    """
    if not has_known_gender(segment.source, gender_overrides, speaker):
        return []
    context = SegmentContext(segment.source, gender_overrides or {}, speaker)
    return [correction for pair in segment.pairs for correction in _correct_sentence(context, pair)]


def has_known_gender(
    source: Resolution, gender_overrides: Mapping[Span, Gender | None] | None, speaker: Gender | None
) -> bool:
    """Return whether `source`, `gender_overrides` or `speaker` provides a gender that a repair could apply."""
    return bool(gender_overrides or speaker) or any(mention.gender for mention in source.mentions)


def _correct_sentence(context: SegmentContext, pair: SentencePair) -> Iterator[Correction]:
    bitext, findings = _read_sentence(context, pair)
    if not findings:
        return
    genders = sorted({finding.gender for finding in findings})
    ambiguous_indices = {gender: assign_residual_words(bitext, gender) for gender in genders}
    findings = _find_misgendered(context, pair, bitext)
    is_complete = [
        not _is_near(ambiguous_indices.get(finding.gender, []), finding.token_indices) for finding in findings
    ]
    if any(is_complete) and not _is_stable(context, pair, findings):
        is_complete = [False] * len(findings)
    for finding, has_edits in zip(findings, is_complete, strict=True):
        correction = _build_correction(context, pair, bitext, finding)
        is_provided = correction.cue is None
        if not is_provided and is_accepted_for_woman(pair.translation, (edit.span for edit in finding.edits)):
            continue
        yield correction if has_edits else correction._replace(edits=[])


def _read_sentence(context: SegmentContext, pair: SentencePair) -> tuple[Bitext, list[_Finding]]:
    bitext = analyze_bitext(context.build_source(pair), pair.translation)
    if set(bitext.tokens.words) <= bitext.source_vocabulary:  # not translated
        return bitext, []
    assign_disagreeing_adjectives(bitext)
    return bitext, _find_misgendered(context, pair, bitext)


def _find_misgendered(context: SegmentContext, pair: SentencePair, bitext: Bitext) -> list[_Finding]:
    findings = [
        _Finding(mention, gender, edits, _find_changed_indices(bitext, agreeing_words, gender))
        for mention, agreeing_words in bitext.group_words_by_person()
        if (gender := mention.gender) and (edits := bitext.build_edits(agreeing_words, gender))
    ]
    noun_genders = {
        mention: get_marked_gender(bitext.tokens, phrase.agreeing_words)
        for mention, phrase in bitext.phrases.items()
    }
    return [
        finding
        for finding in findings
        if context.segment.is_person(context.find_mention(pair, bitext.source, finding.mention))
        and not may_cause_partial_repair(bitext.source, finding.mention, noun_genders)
    ]


def _find_changed_indices(bitext: Bitext, agreeing_words: AgreeingWords, gender: Gender) -> list[int]:
    return [
        index
        for index, forms in agreeing_words.items()
        if forms.get_form(gender) != bitext.tokens.get_word(index)
    ]


def _is_near(sorted_indices: list[int], other_indices: list[int]) -> bool:
    return any(
        bisect_left(sorted_indices, index - 2 * MAX_TOKEN_DISTANCE)
        < bisect_left(sorted_indices, index + 2 * MAX_TOKEN_DISTANCE)
        for index in other_indices
    )


def _is_stable(context: SegmentContext, pair: SentencePair, findings: list[_Finding]) -> bool:
    """Return whether the sentence has no findings after the edits of `findings`. If it has any, it was misparsed."""
    repaired = apply_edits(pair.translation, (edit for finding in findings for edit in finding.edits))
    return not _read_sentence(context, pair._replace(translation=repaired))[1]


def _build_correction(
    context: SegmentContext, pair: SentencePair, bitext: Bitext, finding: _Finding
) -> Correction:
    segment, sentence, offset = context.segment, bitext.source, pair.target_offset
    person = context.find_mention(pair, sentence, finding.mention)
    coreferent_mentions = (
        context.find_mention(pair, sentence, mention)
        for mention in sentence.get_coreferent_mentions(finding.mention)
    )
    edits = [Edit((start + offset, end + offset), new_text) for (start, end), new_text in finding.edits]
    return Correction(
        None if person.person_id == segment.speaker.person_id else segment.get_span(person),
        finding.gender,
        context.find_cue(person, coreferent_mentions),
        edits,
        get_lowest_confidence(
            bitext.assignments[index].mention.confidence for index in finding.token_indices
        ),
        tuple(edit.span for edit in edits),
    )

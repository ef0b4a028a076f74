"""Read the gender that a translation marks for each person of its English source."""

__lazy_modules__ = ["equimt_gender.spanish.correction"]  # only Spanish needs its word lists

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from equimt_gender.english import Person
from equimt_gender.english.mentions import Mention
from equimt_gender.english.noun_phrases import build_annotated_mention, find_noun_mentions
from equimt_gender.english.resolver import Resolution, build_person, is_person_noun, resolve_segment
from equimt_gender.languages.registry import LANGUAGES, load_language
from equimt_gender.lexicon import OTHER_GENDER, GenderMarking, Span
from equimt_gender.noun_index import load_noun_lexicon
from equimt_gender.scoring.accepted_forms import is_accepted_for_woman
from equimt_gender.scoring.agreement import GenderEvidence, is_gender_unmarked, read_noun_gender
from equimt_gender.scoring.alignment import NounAlignment, NounMatch, may_be_guessed
from equimt_gender.scoring.clauses import read_clause_gender, read_subject_gender
from equimt_gender.scoring.disagreement import (
    find_noun_disagreements,
    find_predicate_disagreements,
    is_predicative,
)
from equimt_gender.scoring.sentence_alignment import AlignedSegment, SentencePair
from equimt_gender.scoring.synonyms import is_other_person
from equimt_gender.scoring.translator_notes import strip_note
from equimt_gender.spanish.correction import Correction, correct_segment
from equimt_gender.tokens import Tokens

__all__ = ["LANGUAGES", "Reading", "Scorer", "load_scorer"]

_MAX_PRONOUN_DISTANCE = 20


class Reading(NamedTuple):
    """The gender that a translation marks for one person."""

    gender: GenderMarking | None = None
    """"n" if the wording is unmarked for gender; None if the gender is undecided."""
    spans: tuple[Span, ...] = ()
    """The character spans of the words that mark the gender."""
    noun: Span | None = None
    listed: bool = False
    """Whether the lexicon lists the noun for the English word. If false, it was aligned by position and suffix."""
    defect: Literal["other_person", "both_genders", "disagreement"] | None = None
    """Set if the noun names someone else ("la mujer" for "the mechanic"), is given in both genders, or has an
    article or adjective of the other gender."""

    def shift_offsets(self, offset: int) -> "Reading":
        """Return this reading with `offset` added to each character offset."""
        spans = tuple((start + offset, end + offset) for start, end in self.spans)
        return self._replace(spans=spans, noun=self.noun and (self.noun[0] + offset, self.noun[1] + offset))


UNDECIDED = Reading()


class Scorer:
    """A rule-based gender scorer for translations from English into `lang`."""

    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.language = load_language(lang)
        self.nouns = load_noun_lexicon(lang)
        self._can_repair = lang == "es"

    def read(self, source: str, span: Span, translation: str, pronouns: Sequence[Span] = ()) -> Reading:
        """Return the gender that `translation` marks for the person at `span` of `source`.

        `pronouns` are the spans of pronouns known to refer to that person. If the noun is unmarked, an adjective
        in a pronoun's clause may mark the gender: "l'insegnante ... perché era stanca".
        """
        return self.read_spans(source, [span], translation, pronouns)[0]

    def read_spans(
        self, source: str, spans: Sequence[Span], translation: str, pronouns: Sequence[Span] = ()
    ) -> list[Reading]:
        """Like `read`, for several `spans` of one `source` and its `translation`.

        `pronouns` refer to the person at the first span.
        """
        source_tokens, target_tokens = Tokens(source), Tokens(strip_note(source, translation))
        if not _is_translated(source_tokens, target_tokens):
            return [UNDECIDED] * len(spans)
        annotated_mentions, mentions = _find_annotated_mentions(source_tokens, spans)
        alignment = NounAlignment(self.language, self.nouns, source_tokens, target_tokens, mentions)
        matches = {
            person: alignment.matches.get(person)
            or alignment.guess_match(mentions.index(person), strict=False)
            for person in annotated_mentions.values()
        }
        pronoun_indices = [source_tokens.find_token_range(pronoun)[0] for pronoun in pronouns]
        readings = {}
        for span, person in annotated_mentions.items():
            if match := matches[person]:
                cue_indices = pronoun_indices if span == spans[0] else []
                reading = self._read_match(alignment, source_tokens, target_tokens, match, cue_indices)
                if is_other_person(self.lang, source_tokens, person, target_tokens, match):
                    reading = Reading(noun=reading.noun, defect="other_person")
                readings[span] = reading if reading.gender else reading._replace(spans=())
        return [readings.get(span, UNDECIDED) for span in spans]

    def read_people(
        self, source: str | Resolution, translation: str, use_repair: bool = True
    ) -> list[tuple[Person, Reading]]:
        """Return each person of `source` with their reading in `translation`. An uncertain reading is undecided.

        If `use_repair` is false, errors that only a repair detects are omitted, for a caller that has already run
        one.
        """
        return self.read_segment(AlignedSegment(resolve_segment(source), translation, self.lang), use_repair)

    def read_segment(self, segment: AlignedSegment, use_repair: bool = True) -> list[tuple[Person, Reading]]:
        """Like `read_people`, for a `segment` whose sentence alignment is shared with a repair.

        With `use_repair`, the repair's corrections are merged into the readings.
        """
        source = segment.source
        mentions = {mention.last_index: mention for mention in source.mentions if not mention.is_speaker}
        if not mentions:
            return []
        readings = {
            mentions[mention.last_index + pair.token_offset]: reading.shift_offsets(pair.target_offset)
            for pair in segment.pairs
            for mention, reading in self._read_sentence(pair).items()
        }
        if self._can_repair:
            readings = _unmark_accepted_forms(segment.translation, readings)
            if use_repair:
                readings = _merge_corrections(segment, list(mentions.values()), readings)
        return [
            (build_person(source.text, source.tokens, mention), reading)
            for mention, reading in _drop_contradicted_readings(readings).items()
        ]

    def _read_sentence(self, pair: SentencePair) -> dict[Mention, Reading]:
        mentions = [mention for mention in pair.source.mentions if not mention.is_speaker]
        readings = dict.fromkeys(filter(is_person_noun, mentions), UNDECIDED)
        source_tokens, target_tokens = pair.source.tokens, Tokens(pair.translation)
        if not (mentions and _is_translated(source_tokens, target_tokens)):
            return readings
        if readings:
            readings.update(self._read_nouns(source_tokens, target_tokens, mentions))
        subject_reading = self._read_subject(source_tokens, target_tokens, mentions)
        # A leading pronoun or name is reported if it has gender-marked words that belong to no noun. A first name may
        # denote a product ("Julia es rápido"), so in a language with repair rules, those rules decide.
        is_contested_name = (
            self._can_repair and mentions[0].is_weak and subject_reading.gender != mentions[0].gender
        )
        is_new = subject_reading.gender and not any(
            subject_reading.spans[0] in other.spans for other in readings.values()
        )
        return {mentions[0]: subject_reading, **readings} if is_new and not is_contested_name else readings

    def _read_subject(self, source_tokens: Tokens, target_tokens: Tokens, mentions: list[Mention]) -> Reading:
        evidence = read_subject_gender(self.language, source_tokens, target_tokens, mentions)
        gender = mentions[0].gender
        if (
            gender
            and gender in evidence.values()
            and target_tokens.get_word(max(evidence)) not in self.language.subject_pronouns
        ):
            indices = find_predicate_disagreements(
                self.language, self.nouns, target_tokens, max(evidence), gender
            )
            evidence = dict.fromkeys(indices, OTHER_GENDER[gender]) or evidence
        return _build_reading(target_tokens, evidence, noun_span=None, is_listed=False)

    def _read_nouns(
        self, source_tokens: Tokens, target_tokens: Tokens, mentions: list[Mention]
    ) -> Iterator[tuple[Mention, Reading]]:
        nouns = [mention for mention in mentions if mention.kind == "noun"]
        alignment = NounAlignment(self.language, self.nouns, source_tokens, target_tokens, nouns)
        pronouns = {mention.last_index: mention for mention in mentions if mention.lemma in ("she", "he")}
        for noun, match in _find_uncontested_matches(alignment, nouns):
            cue_indices = _find_later_cues(noun, pronouns)
            reading = self._read_match(alignment, source_tokens, target_tokens, match, cue_indices)
            if reading.defect == "disagreement" and noun.gender:
                reading = reading._replace(gender=OTHER_GENDER[noun.gender], defect=None)
            # Another noun in the wrong gender still misgenders the person.
            if (
                noun.gender
                and not _is_misgendered(noun, reading)
                and is_other_person(self.lang, source_tokens, noun, target_tokens, match)
            ):
                reading = Reading(noun=reading.noun, defect="other_person")
            yield noun, reading

    def _read_match(
        self,
        alignment: NounAlignment,
        source_tokens: Tokens,
        target_tokens: Tokens,
        match: NounMatch,
        pronoun_indices: list[int],
    ) -> Reading:
        evidence = read_noun_gender(self.language, self.nouns, target_tokens, match.token_index, match.noun)
        if match.noun.marked_gender == "n" == evidence.get(match.token_index) and not match.noun.is_epicene:
            clause_evidence = (
                read_clause_gender(
                    self.language, source_tokens, target_tokens, pronoun_index, match.token_index
                )
                for pronoun_index in pronoun_indices
            )
            evidence = next(filter(None, clause_evidence), evidence)
        reading = _build_reading(
            target_tokens, evidence, target_tokens.spans[match.token_index], match.is_listed
        )
        if reading.gender == "n":
            return (
                reading._replace(defect="both_genders")
                if self._is_inclusive(target_tokens, match)
                else reading
            )
        for duplicate in alignment.find_duplicates(match.token_index):
            duplicate_evidence = read_noun_gender(
                self.language, self.nouns, target_tokens, duplicate.token_index, duplicate.noun
            )
            if {reading.gender, *duplicate_evidence.values()} == {"f", "m"}:  # "ingeniero ingeniera"
                return Reading(noun=reading.noun, listed=match.is_listed, defect="both_genders")
        if indices := self._find_disagreements(
            source_tokens, target_tokens, match, reading.gender, pronoun_indices
        ):
            spans = tuple(
                target_tokens.spans[index] for index in sorted({*indices, *evidence, match.token_index})
            )
            return reading._replace(spans=spans, defect="disagreement")
        return reading

    def _find_disagreements(
        self,
        source_tokens: Tokens,
        target_tokens: Tokens,
        match: NounMatch,
        marked_gender: GenderMarking | None,
        pronoun_indices: list[int],
    ) -> list[int]:
        """Return the indices of the person's words that contradict `marked_gender`, or else the noun's gender."""
        language, gender = self.language, marked_gender or match.noun.marked_gender
        if gender == "n":
            return []
        indices = find_noun_disagreements(language, self.nouns, target_tokens, match.token_index, gender)
        for pronoun_index in pronoun_indices:
            if source_tokens.get_word(pronoun_index) in ("she", "he"):
                indices += (
                    index
                    for index, clause_gender in read_clause_gender(
                        language, source_tokens, target_tokens, pronoun_index, match.token_index
                    ).items()
                    if clause_gender != gender and is_predicative(language, self.nouns, target_tokens, index)
                )
        return indices

    def _is_inclusive(self, target_tokens: Tokens, match: NounMatch) -> bool:
        """Return whether the noun of `match` is spelt for both genders: "ingeniero/a", "el/la estudiante"."""
        index = match.token_index
        if match.noun.is_epicene or target_tokens.get_previous_word(index) in self.language.person_words:
            return False
        has_two_articles = (
            target_tokens.get_previous_word(index, 2) == "/"
            and target_tokens.get_previous_word(index) in self.language.determiners
        )
        return has_two_articles or is_gender_unmarked(
            self.language, self.nouns, target_tokens, index, match.noun
        )


@cache
def load_scorer(lang: str) -> Scorer:
    """Return the cached scorer for `lang`. Raise InputError if the language is not supported."""
    return Scorer(lang)


def _find_annotated_mentions(
    tokens: Tokens, spans: Sequence[Span]
) -> tuple[dict[Span, Mention], list[Mention]]:
    """Return the mention at each of `spans` that has one, and these with the other nouns of `tokens`, in order."""
    token_ranges = {span: tokens.find_token_range(span) for span in spans}
    annotated_mentions = {
        span: mention
        for span, token_range in token_ranges.items()
        if (mention := build_annotated_mention(tokens, *token_range))
    }
    covered_indices = {index for token_range in token_ranges.values() for index in range(*token_range)}
    other_nouns = [noun for noun in find_noun_mentions(tokens) if noun.last_index not in covered_indices]
    mentions = sorted([*annotated_mentions.values(), *other_nouns], key=lambda mention: mention.first_index)
    return annotated_mentions, mentions


def _find_uncontested_matches(
    alignment: NounAlignment, nouns: list[Mention]
) -> Iterator[tuple[Mention, NounMatch]]:
    """Yield each person noun of `nouns` with its listed or guessed match in `alignment`, unless it is contested."""
    contested_mentions = alignment.find_contested_mentions()
    for index, noun in enumerate(nouns):
        if is_person_noun(noun) and noun not in contested_mentions:
            match = alignment.matches.get(noun)
            if match is None and may_be_guessed(noun):
                match = alignment.guess_match(index, strict=True)
            if match:
                yield noun, match


def _is_misgendered(mention: Mention, reading: Reading) -> bool:
    return {mention.gender, reading.gender} == {"f", "m"}


def _find_later_cues(noun: Mention, pronouns: dict[int, Mention]) -> list[int]:
    """Return the indices of the cue of `noun` and of its person's subject `pronouns`, where they follow it."""
    indices = [noun.cue.token_index] if noun.cue and noun.cue.token_index > noun.last_index else []
    for index in range(noun.last_index + 1, noun.last_index + _MAX_PRONOUN_DISTANCE):
        if index in pronouns and pronouns[index].person_id == noun.person_id and index not in indices:
            indices.append(index)
    return indices


def _unmark_accepted_forms(translation: str, readings: dict[Mention, Reading]) -> dict[Mention, Reading]:
    """Read a woman's "es médico" as unmarked for gender, not as masculine."""
    return readings | {
        mention: reading._replace(gender="n")
        for mention, reading in readings.items()
        if (mention.gender, reading.gender) == ("f", "m")
        and is_accepted_for_woman(translation, reading.spans)
    }


def _drop_contradicted_readings(readings: dict[Mention, Reading]) -> dict[Mention, Reading]:
    """Drop the correct `readings` of each misgendered person, so "mi madre es profesor" counts only as an error."""
    misgendered = {
        (mention.person_id, mention.gender)
        for mention, reading in readings.items()
        if _is_misgendered(mention, reading) and mention.confidence != "likely"
    }
    return {
        mention: reading
        for mention, reading in readings.items()
        if reading.gender != mention.gender or (mention.person_id, mention.gender) not in misgendered
    }


def _merge_corrections(
    segment: AlignedSegment, mentions: list[Mention], readings: dict[Mention, Reading]
) -> dict[Mention, Reading]:
    """Mark as misgendered each person whom a repair would edit. Repair covers more agreement: "Estimado Sra. Novak"."""
    corrections = correct_segment(segment.replace_translation(segment.translation))
    if not corrections:
        return {mention: readings[mention] for mention in mentions if mention in readings}
    misgendered_ids = {
        mention.person_id for mention, reading in readings.items() if _is_misgendered(mention, reading)
    }
    error_spans = {
        span
        for mention, reading in readings.items()
        if mention.person_id in misgendered_ids
        for span in reading.spans
    }
    merged_readings = dict(readings)
    for person, correction in _match_corrections(segment.source.tokens, mentions, corrections):
        if person.person_id not in misgendered_ids and error_spans.isdisjoint(correction.target_spans):
            merged_readings[person] = merged_readings.get(person, UNDECIDED)._replace(
                gender=OTHER_GENDER[correction.gender], spans=correction.target_spans
            )
    return {mention: merged_readings[mention] for mention in mentions if mention in merged_readings}


def _match_corrections(
    tokens: Tokens, mentions: list[Mention], corrections: "list[Correction]"
) -> "Iterator[tuple[Mention, Correction]]":
    """Yield each of `corrections` with the one of `mentions` that has its span or cue, and its confidence."""
    mention_by_span: dict[Span | None, Mention] = {
        tokens.get_span(mention.first_index, mention.last_index): mention
        for mention in mentions
        if mention.gender
    }
    mention_by_cue: dict[Span | None, Mention] = {
        tokens.spans[mention.cue.token_index]: mention for mention in reversed(mentions) if mention.cue
    }
    likely_mentions = {
        mention.person_id: mention for mention in reversed(mentions) if mention.confidence == "likely"
    }
    for correction in corrections:
        person = mention_by_span.get(correction.span) or mention_by_cue.get(correction.cue)
        if person and correction.confidence == "likely" != person.confidence:
            person = likely_mentions.get(person.person_id)
        if person:
            yield person, correction


def _build_reading(
    target_tokens: Tokens, evidence: GenderEvidence, noun_span: Span | None, is_listed: bool
) -> Reading:
    if not evidence and noun_span is None:
        return UNDECIDED
    spans = target_tokens.spans
    return Reading(
        gender=next(iter(evidence.values()), None),
        spans=tuple(spans[index] for index in sorted(evidence)),
        noun=noun_span,
        listed=is_listed,
    )


def _is_translated(source_tokens: Tokens, target_tokens: Tokens) -> bool:
    """Return False if the target is empty, or is a copy of the source apart from about 10% of its words."""
    target_vocabulary = set(target_tokens.get_words(0, target_tokens.count))
    new_word_count = len(target_vocabulary.difference(source_tokens.words))
    return source_tokens.count > 0 < target_tokens.count and 10 * new_word_count >= len(target_vocabulary)

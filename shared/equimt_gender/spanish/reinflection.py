"""Change the gender of a person in a Spanish translation: the noun and every word that certainly agrees with it."""

from collections.abc import Mapping
from typing import NamedTuple

from equimt_gender.edits import Edit, apply_edits
from equimt_gender.english.ambiguous_pronouns import AmbiguousPronoun, find_excluded_spans
from equimt_gender.english.mentions import Mention
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.english.word_classes import GENDERED_NOUNS
from equimt_gender.lexicon import OTHER_GENDER, Gender, Span
from equimt_gender.spanish.morphology import AgreeingWords, get_marked_gender
from equimt_gender.spanish.sentence_pair import Bitext
from equimt_gender.spanish.subjects import analyze_bitext
from equimt_gender.spanish.unassigned_words import has_unassigned_clitic, has_unassigned_word


class PersonAlternatives(NamedTuple):
    """The edits that put one person into each gender."""

    span: Span | None
    """The span of the person in the source; None for the speaker."""
    stated_gender: Gender | None
    edits: dict[Gender, list[Edit]]


def reinflect(source: str, translation: str, genders: Mapping[Span, Gender]) -> list[Edit] | None:
    """Return the edits that give `genders` to the nouns, names and pronouns at those spans of `source`.

    `translation` is assumed to be correct. Return None if a word that may agree with one of these people cannot be
    changed safely.
    """
    analysis = SourceAnalysis(source)
    if not all(map(analysis.find_mentions_at, genders)):
        return None
    new_genders = {
        mention: gender for span, gender in genders.items() for mention in analysis.find_mentions_at(span)
    }
    bitext = analyze_bitext(analysis, translation)
    return _build_person_edits(bitext, new_genders) if _is_fully_assigned(bitext, new_genders) else None


def _is_fully_assigned(bitext: Bitext, new_genders: Mapping[Mention, Gender]) -> bool:
    """Return whether `bitext` has assigned every word that may agree with the people of `new_genders`."""
    person_ids = {mention.person_id for mention in new_genders}
    for mention in (*bitext.source.mentions, bitext.source.speaker):
        is_unaligned = mention.kind == "noun" and mention not in bitext.phrases
        if mention.person_id in person_ids and (is_unaligned or mention in bitext.ambiguous_mentions):
            return False
    old_features = {(OTHER_GENDER[gender], mention.plural) for mention, gender in new_genders.items()}
    return not has_unassigned_clitic(bitext, person_ids) and not any(
        has_unassigned_word(bitext, *features) for features in old_features
    )


def _build_person_edits(bitext: Bitext, new_genders: Mapping[Mention, Gender]) -> list[Edit] | None:
    """Return the edits that give `new_genders` to those people, or None if an assignment is unreliable."""
    gender_by_person = {mention.person_id: gender for mention, gender in new_genders.items()}
    changed_genders = {mention.gender for mention, gender in new_genders.items() if mention.gender != gender}
    changed_genders.discard(None)
    edits = []
    for mention, agreeing_words in bitext.group_words_by_person():
        if mention.person_id in gender_by_person:
            if mention.gender and bitext.build_edits(agreeing_words, mention.gender):
                return None  # the translation is incorrect or misparsed
            edits += bitext.build_edits(agreeing_words, gender_by_person[mention.person_id])
        elif mention.kind == "pronoun" and mention.gender in changed_genders:
            return None  # only one of two people of this gender changes, and the word may agree with either
    return sorted(edits)


def find_alternatives(source: str, translation: str) -> list[PersonAlternatives]:
    """Return the edits of `translation` for each gender of each person in `source`, with the speaker last.

    A lexically gendered noun such as "mother" has edits for only one gender.
    """
    return _build_alternatives(SourceAnalysis(source), translation)


def apply_default_gender(source: str, translation: str, gender: Gender) -> str:
    """Return `translation` with `gender` for every person whose gender `source` does not state."""
    ambiguous_pronouns: list[AmbiguousPronoun] = []
    analysis = SourceAnalysis(source, selector=ambiguous_pronouns.append)
    excluded_spans = find_excluded_spans(gender, analysis.tokens, analysis.mentions, ambiguous_pronouns)
    people = (
        alternatives
        for alternatives in _build_alternatives(analysis, translation)
        if not alternatives.stated_gender and alternatives.span not in excluded_spans
    )
    return apply_edits(translation, [edit for person in people for edit in person.edits[gender]])


def _build_alternatives(analysis: SourceAnalysis, translation: str) -> list[PersonAlternatives]:
    analysis.link_descriptions()
    bitext = analyze_bitext(analysis, translation)
    fixed_person_ids = {
        mention.person_id
        for mention in analysis.mentions
        if mention.kind == "noun" and mention.lemma in GENDERED_NOUNS and not mention.is_weak
    }
    alternatives = []
    for mention, agreeing_words in bitext.group_words_by_person():
        edits = {gender: bitext.build_edits(agreeing_words, gender) for gender in OTHER_GENDER}
        if mention.person_id in fixed_person_ids and mention.gender:
            edits[OTHER_GENDER[mention.gender]] = []  # "padre" is not an alternative for "mother"
        if any(edits.values()):
            alternatives.append(
                PersonAlternatives(_get_person_span(analysis, mention), mention.gender, edits)
            )
    return sorted(alternatives, key=lambda item: item.span is None)


def read_speaker_gender(translation: str, source: str = "") -> Gender | None:
    """Return the gender that `translation` marks for the speaker, as in "estoy cansada", or None.

    `source` identifies the subject of a verb that is ambiguous in person, as in "estaba cansada".
    """
    bitext, agreeing_words = _find_speaker_words(source, translation)
    genders = {get_marked_gender(bitext.tokens, {index: forms}) for index, forms in agreeing_words.items()}
    genders.discard(None)
    return genders.pop() if len(genders) == 1 else None


def build_speaker_edits(translation: str, gender: Gender, source: str = "") -> list[Edit]:
    """Return the edits that put the speaker's words in `translation` into `gender`. `source` is optional context."""
    bitext, agreeing_words = _find_speaker_words(source, translation)
    return bitext.build_edits(agreeing_words, gender)


def _find_speaker_words(source: str, translation: str) -> tuple[Bitext, AgreeingWords]:
    analysis = SourceAnalysis(source)
    bitext = analyze_bitext(analysis, translation)
    return bitext, next(
        (
            agreeing_words
            for mention, agreeing_words in bitext.group_words_by_person()
            if mention.person_id == analysis.speaker.person_id
        ),
        {},
    )


def _get_person_span(source: SourceAnalysis, mention: Mention) -> Span | None:
    return None if mention.person_id == source.speaker.person_id else source.get_span(mention)

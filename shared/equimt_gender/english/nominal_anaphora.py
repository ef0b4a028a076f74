"""Resolve a definite description to the person just introduced: "I trust him; my accountant is an expert"."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.syntax import CLAUSE_TERMINATORS, MAX_TOKEN_DISTANCE, Sentence
from equimt_gender.lexicon import parse_word_set

_ACQUAINTANCE_PREDICATES = en.build_verb_forms(
    "admire adore appreciate know like love meet miss recommend remember respect trust",
    "knew known met fond proud",
)
_SHARED_ACTIVITY_WORDS = en.build_verb_forms("live work", "studied up school college friends")
_DURATION_NOUNS = parse_word_set("ages decades months time while years")
_CLAUSE_SEPARATORS = (CLAUSE_TERMINATORS | {",", "-", "\N{EN DASH}", "\N{EM DASH}"}) - {"", "?"}
_DEFINITE_DETERMINERS = parse_word_set("my our the this")
_CONTRAST_MARKERS = parse_word_set(
    "also too either neither other another however though but unlike instead whereas"
)


def find_nominal_antecedent(sentence: Sentence, subject: Mention, role: Mention) -> Mention | None:
    """Return the antecedent in `sentence` of the definite noun `subject`, whose predicate nominal is `role`, or None.

    A clause that only states the speaker's acquaintance with a person makes that person the topic. A copular
    clause that follows without a conjunction continues that topic. A conjunction, an event verb, a contrast marker
    or a third person would each indicate two referents.
    """
    if (
        subject.kind != "noun"
        or sentence.get_first_word(subject) not in _DEFINITE_DETERMINERS
        or sentence.get_word_before(subject) not in _CLAUSE_SEPARATORS
    ):
        return None
    separator_index = subject.start_index - 1
    start_terminator = _find_clause_terminator(
        sentence, range(separator_index - 1, separator_index - MAX_TOKEN_DISTANCE, -1)
    )
    end_terminator = _find_clause_terminator(
        sentence, range(role.last_index, role.last_index + MAX_TOKEN_DISTANCE)
    )
    if start_terminator is None or end_terminator is None:
        return None
    clause_start = start_terminator + 1
    if not _CONTRAST_MARKERS.isdisjoint(sentence.tokens.get_words(clause_start, end_terminator)):
        return None
    topic = _find_topic(sentence, clause_start, separator_index)
    if topic is None or _has_name_or_third_person_pronoun(sentence, separator_index, role.last_index):
        return None
    return topic if {subject.gender, role.gender} <= {None, topic.gender} else None


def _find_clause_terminator(sentence: Sentence, indices: range) -> int | None:
    """Return the first of `indices` that ends a clause. An index outside the text does."""
    return next((index for index in indices if sentence.tokens.get_word(index) in CLAUSE_TERMINATORS), None)


def _find_topic(sentence: Sentence, start: int, end: int) -> Mention | None:
    """Return the only third person of the clause from `start` up to `end`, if it introduces them as the topic."""
    people = [person for person in sentence.get_mentions_between(start, end) if not person.is_speaker]
    return people[0] if len(people) == 1 and _is_introduced_as_topic(sentence, people[0], start) else None


def _has_name_or_third_person_pronoun(sentence: Sentence, start: int, end: int) -> bool:
    return any(
        mention.kind != "noun" and not mention.is_speaker
        for mention in sentence.get_mentions_between(start, end)
    )


def _is_introduced_as_topic(sentence: Sentence, person: Mention, clause_start: int) -> bool:
    """Return whether the clause at `clause_start` introduces `person` as the speaker's topic.

    This matches "I have known her", "we are proud of Ada" and "I grew up with him".
    """
    clause_words = sentence.tokens.get_words(clause_start, person.start_index)
    if sentence.is_possessive(person) or not ("i" in clause_words or "we" in clause_words):
        return False
    if not en.NEGATIONS.isdisjoint(clause_words) or not en.SUBORDINATORS.isdisjoint(clause_words[:1]):
        return False
    next_word, previous_word = sentence.get_word_after(person), sentence.get_word_before(person)
    has_duration = next_word == "since" or (
        next_word == "for" and not _DURATION_NOUNS.isdisjoint(sentence.get_words_after(person, 5))
    )
    if ("have" in clause_words or "ve" in clause_words) and has_duration:
        return True  # "I have written to her for years"
    if previous_word == "with":
        return sentence.get_word_before(person, 2) in _SHARED_ACTIVITY_WORDS
    predicate = sentence.get_word_before(person, 2) if previous_word == "of" else previous_word
    return predicate in _ACQUAINTANCE_PREDICATES

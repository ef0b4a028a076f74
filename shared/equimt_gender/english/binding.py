"""Find the subject of a pronoun's clause, which binds a reflexive and never binds an object pronoun."""

from typing import Literal, NamedTuple

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.syntax import (
    CLAUSE_TAKING_VERBS,
    CLAUSE_TERMINATORS,
    QUOTES,
    Sentence,
)
from equimt_gender.lexicon import parse_word_set

# The object of these verbs is the understood subject of the infinitive: "asked the cook to leave".
_OBJECT_CONTROL_VERBS = en.build_verb_forms(
    """
    advise allow ask command convince enable encourage expect force help hire instruct invite need order
    persuade remind request require teach tell urge want warn
    """,
    "beg begged begs get gets got paid pay pays permitted taught told",
)
_SUBJECT_CONTROL_VERBS = en.build_verb_forms(
    "approach come join meet promise see visit", "came go goes met saw went"
)
# After any other verb, only these infinitives are unambiguous purpose clauses: "called the cook to thank her".
_PURPOSE_VERBS = parse_word_set("""
    ask congratulate give inform invite offer remind tell thank warn apologise apologize pay return say wish
""")
_GERUND_CONTROL_VERBS = {
    "for": en.JUDGMENT_VERBS,
    "on": en.JUDGMENT_VERBS,
    "from": en.build_verb_forms("discourage dissuade keep prevent stop", "kept stopped"),
    "of": en.build_verb_forms("accuse suspect"),
}
_REPORTING_VERBS = en.build_verb_forms("allege claim complain report say tell", "said testified told wrote")
_STATIVE_VERBS = en.build_verb_forms("hate like look love need seem want", "is was felt feels knew knows")
_NON_VERB_FUNCTION_WORDS = en.FUNCTION_WORDS - en.VERBS
_CONNECTIVES = en.COORDINATORS | {",", "then", "so"}
_RELATIVE_PRONOUNS = parse_word_set("who whom whose which what")
_AMBIGUOUS_CLAUSE_OPENERS = parse_word_set("after as before it once since so that until")
_UNTRACKED_PRONOUNS = parse_word_set("you we they")
_GERUND_MARKERS = parse_word_set("after before by for from of without while when despite upon on since about")


class Clause(NamedTuple):
    """The binding domain of a pronoun."""

    subject: Mention | None
    """None for "you", "we" and "they"."""
    start_index: int
    """The mentions from this token index on are also in the clause."""
    is_embedded: bool = False
    """Whether its subject is the object of a matrix verb."""


def find_clause(sentence: Sentence, end: int) -> Clause | None:
    """Return the clause of the token at `end` of `sentence`, or None if its subject is inanimate or ambiguous."""
    start = marker_index = 0  # 0 until the search finds the start of a non-finite clause and its marker
    for index in sentence.get_indices_before(end):
        person = sentence.mention_by_end.get(index)
        if person in sentence.subjects or _is_untracked_subject(sentence, index):
            return Clause(person, start or index + 1)
        if person and (complement_index := _find_controlled_clause(sentence, person, marker_index)):
            start, marker_index = start or index + 1, 0
            controller = _find_controller(sentence, person, complement_index)
            if controller != "subject":
                return controller and Clause(person, start, is_embedded=True)
        if _is_verb_phrase_connective(sentence, index, end):
            return _build_coordinated_clause(sentence, index, start or index)
        if _is_nonfinite_marker(sentence, index):
            start, marker_index = start or index, index
        elif _is_clause_start(sentence, index, end):
            return None
    return None


def _is_untracked_subject(sentence: Sentence, index: int) -> bool:
    """Return whether `index` has a subject without a mention: "we", "they", or "you" before a verb."""
    word = sentence.tokens.get_word(index)
    return word in _UNTRACKED_PRONOUNS and (word != "you" or en.is_verb(sentence.get_next_non_adverb(index)))


def _find_controlled_clause(sentence: Sentence, person: Mention, marker_index: int) -> int | None:
    """Return the start of the non-finite clause that `person` may control: `marker_index`, unless that is 0."""
    if sentence.is_possessive(person):
        return None
    if marker_index:
        return marker_index
    return (
        sentence.find_next_non_adverb(person.last_index)
        if _has_nonfinite_complement(sentence, person)
        else None
    )


def _build_coordinated_clause(sentence: Sentence, connective_index: int, start_index: int) -> Clause | None:
    subject = _find_coordinated_subject(sentence, connective_index)
    return Clause(subject, start_index) if subject or _is_imperative(sentence, connective_index) else None


def _is_nonfinite_marker(sentence: Sentence, index: int) -> bool:
    """Return whether `index` has the "to" of an infinitive or the preposition before a gerund."""
    return (
        _is_infinitive(sentence, index)
        if sentence.tokens.get_word(index) == "to"
        else _is_gerund(sentence, index)
    )


def _is_imperative(sentence: Sentence, connective_index: int) -> bool:
    """Return whether the clause before `connective_index` is imperative.

    This matches "Contact the author and ask her", whose understood subject is "you".
    """
    verb = sentence.tokens.get_word(1 if sentence.tokens.get_word(0) == "please" else 0)
    has_imperative_verb = verb in en.BASE_FORM_VERBS or verb in en.OPENING_WORDS
    person = sentence.mention_by_end.get(connective_index - 1)
    return (
        has_imperative_verb
        and person is not None
        and person.start_index <= 2
        and person not in sentence.subjects
    )


def _is_infinitive(sentence: Sentence, to_index: int) -> bool:
    verb_index = sentence.find_next_non_adverb(to_index)
    return (
        sentence.tokens.get_word(verb_index) not in _NON_VERB_FUNCTION_WORDS
        and verb_index not in sentence.mention_by_start
    )


def _is_gerund(sentence: Sentence, index: int) -> bool:
    return sentence.tokens.get_word(index) in _GERUND_MARKERS and sentence.get_next_non_adverb(
        index
    ).endswith("ing")


def _is_clause_start(sentence: Sentence, index: int, end: int) -> bool:
    """Return whether a clause with its own subject may start at `index`."""
    tokens = sentence.tokens
    word = tokens.get_word(index)
    if word in CLAUSE_TERMINATORS or word in QUOTES:
        return True
    if word == "because" and tokens.get_next_word(index) == "of":
        return False
    if word in _RELATIVE_PRONOUNS or (word in en.SUBORDINATORS and word not in _AMBIGUOUS_CLAUSE_OPENERS):
        return True
    if word not in _AMBIGUOUS_CLAUSE_OPENERS and word not in _CONNECTIVES and word not in CLAUSE_TAKING_VERBS:
        return False
    # "gave it to her" and "bought bread and milk for her" have no second verb
    return any(map(en.may_be_verb, tokens.get_words(index + 2, end)))


def _is_verb_phrase_connective(sentence: Sentence, connective_index: int, end: int) -> bool:
    """Return whether `connective_index` has a connective before a subjectless verb.

    It does not before a noun, as in "bread and milk for her".
    """
    tokens = sentence.tokens
    connective = tokens.get_word(connective_index)
    if connective not in _CONNECTIVES:
        return False
    index = sentence.find_next_non_adverb(connective_index)
    word = tokens.get_word(index)
    if index >= end or index in sentence.mention_by_start:
        return False
    if en.is_verb(word) or word.endswith("ing") or word in en.BASE_FORM_VERBS:
        return True
    if word in en.PREPOSITIONS and connective == "and":  # "and in the end hired her"
        return en.is_verb(tokens.get_previous_word(end)) and end - index <= 4
    return _may_be_unlisted_verb(sentence, index, end)


def _may_be_unlisted_verb(sentence: Sentence, index: int, end: int) -> bool:
    """Return whether the word at `index` is in the position of a verb, before an object or the pronoun at `end`."""
    word, next_word = sentence.tokens.get_word(index), sentence.tokens.get_next_word(index)
    if word in en.FUNCTION_WORDS or not word.isalpha() or en.is_verb(next_word):
        return False
    return end - index <= 2 or next_word in en.DETERMINERS or word.removesuffix("s") in en.BASE_FORM_VERBS


def _has_nonfinite_complement(sentence: Sentence, person: Mention) -> bool:
    """Return whether a non-finite complement follows `person`.

    This matches the object in "asked the cook to ...", "thanked the cook for ...ing" and "let the cook ...".
    """
    tokens = sentence.tokens
    index = sentence.find_next_non_adverb(person.last_index)
    if tokens.get_word(index) == "to":
        return _is_infinitive(sentence, index)
    is_small_clause = (
        sentence.get_word_before(person) in en.BARE_INFINITIVE_VERBS
        and tokens.get_word(index) in en.BASE_FORM_VERBS
    )
    return is_small_clause or tokens.get_word(index).endswith("ing") or _is_gerund(sentence, index)


def _find_controller(sentence: Sentence, person: Mention, index: int) -> Literal["object", "subject"] | None:
    """Return which argument controls the non-finite clause at `index`, from the verb whose object is `person`."""
    verb = sentence.get_governing_verb(person)
    marker, action = sentence.tokens.get_word(index), sentence.get_next_non_adverb(index)
    is_adjacent = sentence.find_next_non_adverb(person.last_index) == index
    if marker == "to":
        is_object_control = verb in _OBJECT_CONTROL_VERBS and is_adjacent
        is_purpose = verb in _SUBJECT_CONTROL_VERBS or (
            action in _PURPOSE_VERBS and (is_adjacent or verb not in _OBJECT_CONTROL_VERBS)
        )
    elif marker in _GERUND_MARKERS:
        is_object_control = verb in _GERUND_CONTROL_VERBS.get(marker, ())
        is_purpose = marker in ("after", "before", "by", "without", "while", "despite")
    else:
        is_object_control, is_purpose = verb in en.BARE_INFINITIVE_VERBS, False
    return "object" if is_object_control else "subject" if is_purpose else None


def _find_coordinated_subject(sentence: Sentence, connective_index: int) -> Mention | None:
    """Return the subject of the verb after `connective_index`, if only one earlier clause can supply it."""
    verb = sentence.get_next_non_adverb(connective_index)
    is_finite = en.may_be_verb(verb) and verb not in en.BASE_FORM_VERBS
    subjects = _find_preceding_subjects(sentence, connective_index, is_finite)
    if not subjects:
        return None
    nearest_subject, main_subject = subjects[0], subjects[-1]
    is_fronted = (
        sentence.get_word_before(main_subject) in en.SUBORDINATORS
        and sentence.get_word_before(nearest_subject) == ","
    )
    if nearest_subject.person_id == main_subject.person_id or is_fronted:
        return nearest_subject
    main_clause_words = sentence.tokens.get_words(main_subject.last_index, nearest_subject.start_index)
    if len(subjects) > 2 or not is_finite or not _REPORTING_VERBS.isdisjoint(main_clause_words):
        return None
    return (
        main_subject if _is_closed_subordinate_clause(sentence, nearest_subject, connective_index) else None
    )


def _find_preceding_subjects(sentence: Sentence, connective_index: int, is_finite: bool) -> list[Mention]:
    """Return the subjects before `connective_index`, nearest first, or none if another phrase may be the subject."""
    subjects: list[Mention] = []
    for index in sentence.get_indices_before(connective_index):
        person = sentence.mention_by_end.get(index)
        if person and person in sentence.subjects:
            subjects.append(person)
        elif person and not is_finite and _find_controlled_clause(sentence, person, 0):
            return []  # "asked the cook to come and help her"
        elif not subjects:
            if _is_competing_subject(sentence, index, connective_index):
                return []
        elif sentence.tokens.get_word(index) in CLAUSE_TERMINATORS and not sentence.may_end_abbreviation(
            index
        ):
            break
    return subjects


def _is_competing_subject(sentence: Sentence, index: int, connective_index: int) -> bool:
    """Return whether `index` has another possible subject for the verb after `connective_index`.

    This matches "you", "we", "they", and the "who" of "met the cook who came and helped her".
    """
    word = sentence.tokens.get_word(index)
    if word == "who":
        return not _has_comma(sentence, connective_index)
    return word in _UNTRACKED_PRONOUNS


def _has_comma(sentence: Sentence, connective_index: int) -> bool:
    """Return whether the connective at `connective_index` is a comma or follows one."""
    return "," in sentence.tokens.get_words(connective_index - 1, connective_index + 1)


def _is_closed_subordinate_clause(sentence: Sentence, subject: Mention, connective_index: int) -> bool:
    """Return whether the clause of `subject` is subordinate and ends before `connective_index`."""
    opener = sentence.get_word_before(subject)
    if opener in _CONNECTIVES or opener in CLAUSE_TERMINATORS:
        return False
    # An eventive verb does not coordinate with a stative one: "saw that the cook was tired and sent him home".
    is_stative = (
        sentence.get_next_non_adverb(subject.last_index) in _STATIVE_VERBS
        and sentence.get_next_non_adverb(connective_index) not in _STATIVE_VERBS
    )
    is_closed_by_comma = opener in en.SUBORDINATORS and _has_comma(sentence, connective_index)
    return is_stative or is_closed_by_comma or _has_object_gap(sentence, subject)


def _has_object_gap(sentence: Sentence, subject: Mention) -> bool:
    """Return whether `subject` is in a relative or interrogative clause with an object gap.

    This matches "ate what the cook made and thanked her", where only the clause of `subject` has an object gap.
    """
    index = subject.start_index - (2 if sentence.get_word_before(subject) == "that" else 1)
    word = sentence.tokens.get_word(index)
    if word in ("what", "which", "how", "why", "where"):
        return True
    has_determiner = index >= 2 and not en.DETERMINERS.isdisjoint(
        sentence.tokens.get_previous_words(index, 2)
    )
    return has_determiner and word not in en.FUNCTION_WORDS and not en.may_be_verb(word)

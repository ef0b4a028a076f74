"""Find the person that a predicate nominal is predicated of: "she is a judge", "works as a nurse"."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.syntax import CLAUSE_TERMINATORS, Sentence
from equimt_gender.lexicon import parse_word_set

_APPOINTMENT_VERBS = parse_word_set("""
    elected re-elected reelected appointed reappointed named made making crowned ordained considered voted
    declared proclaimed nominated chosen selected called promoted consecrated designated
""")
# With an object, these verbs predicate the role of the object: "she hired him as a cook".
_OBJECT_ROLE_VERBS = _APPOINTMENT_VERBS | parse_word_set("""
    appoint appoints describe describes described describing hire hires hired hiring regard regards regarded
    chose choose recognize recognise
    recognized recognised hailed see sees saw use uses used using treat treats treated view views
    viewed cite cites cited portray portrays portrayed depicts depicted identified listed introduced presented
    cast employed employs recruited had has have took picked installed established credited referred refers
    sent brought proposed recommended included includes featured features featuring
""")
_PREPOSITIONAL_ROLE_VERBS = en.build_verb_forms("look refer speak think", "referred spoke thought")
_SUCCESSION_VERBS = parse_word_set(
    "succeed succeeded succeeding succeeds replace replaced replacing replaces joined joining"
)
_NON_ROLE_AS_PRECEDERS = parse_word_set("such well same much many long far soon just dressed disguised")
_COPULA_FORMS = en.COPULAS | {"am", "m"}
_HYPOTHETICAL_MARKERS = parse_word_set(
    "if whether unless wish wished wishes thought thinks think imagine suppose pretend"
)
_PRETENCE_VERBS = en.build_verb_forms("pose pass pretend")
_QUESTION_BOUNDARIES = CLAUSE_TERMINATORS | en.SUBORDINATORS
_POSITION_NOUNS = parse_word_set("position post title rank office job")
_HOLDER_SEARCH_BOUNDARIES = CLAUSE_TERMINATORS | (en.UNGENDERED_SUBJECTS - {"there", "this"})
_PHRASE_BOUNDARIES = CLAUSE_TERMINATORS | {",", "and", "but"}


def find_role_holder(sentence: Sentence, noun: Mention) -> Mention | None:
    """Return the mention in `sentence` that the predicate nominal `noun` is predicated of, or None."""
    holder = _find_predication_subject(sentence, noun)
    return None if holder and noun.gender and _is_negated_or_hypothetical(sentence, holder, noun) else holder


def _is_negated_or_hypothetical(sentence: Sentence, holder: Mention, noun: Mention) -> bool:
    """Return whether the predication of `noun` about `holder` is negated or hypothetical.

    This matches "The judge is not my mother" and "if I was a man", which state no gender.
    """
    intervening_words = sentence.tokens.get_words(holder.end_index, noun.start_index + 1)
    is_negated = (
        not en.NEGATIONS.isdisjoint(intervening_words)
        and "only" not in intervening_words
        and "just" not in intervening_words
    )
    is_hypothetical = sentence.get_word_before(
        holder
    ) in _HYPOTHETICAL_MARKERS or not _PRETENCE_VERBS.isdisjoint(intervening_words)
    return is_negated or is_hypothetical


def _find_predication_subject(sentence: Sentence, noun: Mention) -> Mention | None:
    index = sentence.find_previous_non_adverb(noun.start_index)
    word, previous_word = sentence.tokens.get_word(index), sentence.tokens.get_previous_word(index)
    if word in ("t", "s", "m") and previous_word == "'":  # "isn't", "she's", "I'm"
        return sentence.find_subject(index + 1)
    if word in en.COPULAS or word == "am":
        is_question = word in ("is", "was", "am") and previous_word in CLAUSE_TERMINATORS
        return None if is_question else sentence.find_subject(index)
    if word == "to" and previous_word in ("promoted", "elevated", "rose"):
        return sentence.find_subject(index - 1)
    if word == "as":
        return _find_as_phrase_subject(sentence, index, noun)
    if word == "of" and previous_word in _POSITION_NOUNS and _is_bare(sentence, noun):
        return _find_preceding_holder(sentence, index - 1)
    if word in _APPOINTMENT_VERBS:
        return _find_appointee(sentence, index, noun)
    return _find_adjacent_holder(sentence, index, noun)


def _is_bare(sentence: Sentence, noun: Mention) -> bool:
    return sentence.get_first_word(noun) not in en.DETERMINERS


def _find_appointee(sentence: Sentence, verb_index: int, noun: Mention) -> Mention | None:
    """Return the holder in "she was elected mayor" or "made her head of sales"."""
    has_own_subject = verb_index - 1 in sentence.mention_by_end
    if _is_passive(sentence, verb_index) or (_is_bare(sentence, noun) and not has_own_subject):
        return sentence.find_subject(verb_index)
    is_object_complement = (
        sentence.tokens.get_word(verb_index) not in ("called", "considered")
        and sentence.get_first_word(noun) == "her"
        and sentence.get_word_after(noun) == "of"
        and not noun.gender
    )
    return sentence.mention_by_end.get(noun.start_index) if is_object_complement else None


def _find_adjacent_holder(sentence: Sentence, index: int, noun: Mention) -> Mention | None:
    """Return the holder that ends at `index`, directly before `noun`: "Is she a judge?", "made him captain"."""
    person = sentence.mention_by_end.get(index)
    if person is None or (person.kind != "pronoun" and _is_bare(sentence, noun)):
        return None
    verb = sentence.get_word_before(person)
    is_inverted = verb in ("is", "was") and sentence.get_word_before(person, 2) in _QUESTION_BOUNDARIES
    return person if is_inverted or verb in _APPOINTMENT_VERBS else None


def _is_passive(sentence: Sentence, verb_index: int) -> bool:
    return (
        sentence.tokens.get_next_word(verb_index) in ("as", "to", "by")
        or sentence.tokens.get_word(sentence.find_previous_non_adverb(verb_index)) in _COPULA_FORMS
    )


def _find_as_phrase_subject(sentence: Sentence, as_index: int, noun: Mention) -> Mention | None:
    tokens = sentence.tokens
    if _is_comparison(sentence, as_index) or _is_subject_of_as_clause(sentence, noun):
        return None
    if tokens.get_word(sentence.find_previous_non_adverb(as_index)) in _PHRASE_BOUNDARIES:
        return _find_detached_phrase_subject(sentence, as_index, noun)
    holder = _find_preceding_holder(sentence, as_index)
    has_placeholder_object = (  # "added {name} as"
        holder
        and holder.last_index < as_index
        and en.PREPOSITIONS.isdisjoint(tokens.get_words(holder.end_index, as_index))
        and tokens.has_placeholder_before(as_index, holder.last_index)
    )
    return None if has_placeholder_object else holder


def _is_comparison(sentence: Sentence, as_index: int) -> bool:
    """Return whether the "as" at `as_index` introduces a comparison and not a role.

    This matches "as tall as", "such as", "the same school as" and "dressed as".
    """
    tokens = sentence.tokens
    if (
        tokens.get_previous_word(as_index) in _NON_ROLE_AS_PRECEDERS
        or tokens.get_previous_word(as_index, 2) == "as"
    ):
        return True
    preceding_words = tokens.get_previous_words(as_index, 6)
    return (
        "same" in preceding_words
        or "such" in preceding_words
        or ("as" in preceding_words and "and" not in preceding_words)
    )


def _is_subject_of_as_clause(sentence: Sentence, noun: Mention) -> bool:
    """Return whether `noun` is the subject of a clause that "as" introduces.

    This matches "as the judge said" and "as this author".
    """
    determiner = sentence.get_first_word(noun)
    return determiner == "this" or (
        determiner not in en.INDEFINITE_DETERMINERS and sentence.is_followed_by_verb(noun.last_index)
    )


def _find_detached_phrase_subject(sentence: Sentence, as_index: int, noun: Mention) -> Mention | None:
    """Return the subject of an "as" phrase after a phrase boundary: "As a lawyer, she"."""
    next_index = noun.end_index + (sentence.get_word_after(noun) == ",")
    next_word = sentence.tokens.get_word(next_index)
    if next_word in ("i", "we"):  # "Dear Ada, as your manager, I"
        return sentence.mention_by_end.get(next_index)
    addressee = sentence.mention_by_end.get(as_index - 2)
    if next_word == "you" and addressee and sentence.is_vocative(addressee):
        return addressee  # "Dear Ada, as an engineer you"
    return sentence.find_implicit_subject(as_index - 1)


def _find_preceding_holder(sentence: Sentence, marker_index: int) -> Mention | None:
    """Return the holder of the role after the "as" or the "post of" at `marker_index`.

    It is the subject, the object of a verb such as "hire", or a possessor: "her career as".
    """
    for index in sentence.get_indices_before(marker_index):
        person, is_adjacent = sentence.mention_by_end.get(index), index == marker_index - 1
        if person is None:
            if _ends_holder_search(sentence, index):
                return None
            if _is_verb_or_gerund(sentence, index):
                return sentence.find_subject(index)
        elif person in sentence.subjects or person.is_reflexive:
            return person
        elif sentence.is_possessive(person):
            if _possesses_role(sentence, person, marker_index):
                return person
        elif sentence.get_word_before(person) in _SUCCESSION_VERBS:
            return sentence.find_subject(person.start_index - 1)
        elif _is_object_of_role_verb(sentence, person):
            return person if is_adjacent else None
        elif _is_competing_holder(sentence, person, is_adjacent):
            return None
    return None


def _ends_holder_search(sentence: Sentence, index: int) -> bool:
    """Return whether the token at `index` ends the search for a role holder.

    A clause boundary does, as do an ungendered subject and a verb such as "hire" whose object is not a mention.
    """
    word = sentence.tokens.get_word(index)
    return word in _HOLDER_SEARCH_BOUNDARIES or (
        word in _OBJECT_ROLE_VERBS and not _is_passive(sentence, index)
    )


def _is_verb_or_gerund(sentence: Sentence, index: int) -> bool:
    word = sentence.tokens.get_word(index)
    return en.is_verb(word) or (
        word.endswith("ing") and sentence.tokens.get_previous_word(index) not in en.DETERMINERS
    )


def _possesses_role(sentence: Sentence, possessor: Mention, marker_index: int) -> bool:
    """Return whether `possessor` holds the role that the token at `marker_index` introduces.

    This matches "her career as", but not "joined her team as".
    """
    return (
        marker_index - possessor.last_index <= 5
        and not sentence.get_mentions_between(possessor.end_index, marker_index)
        and sentence.tokens.get_previous_word(marker_index) not in en.COLLECTIVE_NOUNS
    )


def _is_object_of_role_verb(sentence: Sentence, person: Mention) -> bool:
    """Return whether `person` is the object of a verb that assigns a role.

    This matches "hired him" and "thinks of Ada".
    """
    return (
        sentence.get_word_before(person) in _OBJECT_ROLE_VERBS
        or sentence.get_word_before(person, 2) in _PREPOSITIONAL_ROLE_VERBS
    )


def _is_competing_holder(sentence: Sentence, person: Mention, is_adjacent: bool) -> bool:
    """Return whether `person`, between the subject and "as", may hold the role: "replaced by Ada as editor"."""
    if not sentence.is_prepositional_object(person):
        return is_adjacent or person.kind != "name"
    preposition = sentence.get_word_before(person)
    return preposition == "by" or (preposition == "with" and is_adjacent and person.gender is not None)

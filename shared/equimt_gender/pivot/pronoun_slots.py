"""Find the pronoun slots of a Spanish sentence, where English may need "he", "she", "his" or "her".

Trained classifiers depend on these word lists, so they are not shared with the reinflection rules.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from equimt_gender.languages.es import Spanish
from equimt_gender.lexicon import parse_word_set
from equimt_gender.pivot.pronouns import SlotKind
from equimt_gender.tokens import Tokens

CLAUSE_OPENERS = parse_word_set("""
    , ; : . ( ) - – — " “ « ¿ ¡ que qué y e o ni pero sino si cuando como cómo porque aunque donde dónde mientras
    pues cual cuales quien quién cuánto cuándo
""")
_PREVERBAL_WORDS = parse_word_set("""
    no se le les lo me te nos ya también tampoco nunca jamás siempre luego después entonces ahora hoy aún todavía
    sólo solo además incluso así apenas quizá quizás pronto antes
""")
_IRREGULAR_VERB_FORMS = parse_word_set("""
    fue era es está ha había hizo dijo tuvo puso pudo quiso supo vino estuvo dio vio obtuvo mantuvo sostuvo
    propuso impuso condujo produjo introdujo trajo podía tenía quería debía sabía creía hacía tiene puede debe
""")
_UNAMBIGUOUS_VERB_SUFFIXES = (
    "ó",
    "aba",
    "ará",
    "erá",
    "irá",
    "drá",
    "aría",
    "ería",
    "iría",
    "dría",
    "bría",
    "iera",
)
_SENTENCE_START_PRECEDERS = frozenset(("", *'.¿¡"“«(-'))
FUNCTION_WORDS = frozenset(
    {*CLAUSE_OPENERS, *_PREVERBAL_WORDS, *Spanish.determiners, *Spanish.prepositions}
    | parse_word_set(
        "él ella ello ellos ellas esto eso hasta durante mediante toda mucha nadie nada ése ésa éste ésta"
    )
)


class PronounSlot(NamedTuple):
    """A position that an English pronoun may translate."""

    kind: SlotKind
    token_index: int
    """The index of *su*, or of a verb whose subject may be dropped."""


def find_pronoun_slots(tokens: Tokens) -> list[PronounSlot]:
    """Return the candidate slots in `tokens`. It favours recall: the classifier rejects slots without a referent."""
    slots = []
    lacks_subject = True  # the clause has no possible subject so far
    has_fronted_phrase = False  # the clause began with a preposition: "En 1995 publicó"
    for index, word in enumerate(tokens.get_words(0, tokens.count)):
        if word in CLAUSE_OPENERS:
            lacks_subject, has_fronted_phrase = True, False
        elif word in ("su", "sus"):
            slots.append(PronounSlot("su", index))
            lacks_subject = False
        elif (lacks_subject or has_fronted_phrase) and not _is_preverbal(word):
            if _is_slot_verb(tokens, index, is_clause_start=lacks_subject):
                slots.append(PronounSlot("subject", index))
                has_fronted_phrase = False
            elif lacks_subject:
                has_fronted_phrase = word in Spanish.prepositions or word == "durante"
            lacks_subject = lacks_subject and _is_object_clitic(tokens, index)
    return slots


def _is_preverbal(word: str) -> bool:
    return word in _PREVERBAL_WORDS or word.endswith("mente")


def _is_slot_verb(tokens: Tokens, index: int, is_clause_start: bool) -> bool:
    """Return whether the word at `index` is taken as a verb in the third person singular, and not as a name."""
    word = tokens.get_word(index)
    if not (_is_unambiguous_verb(word) or (is_clause_start and _may_be_verb(word))):
        return False
    return not tokens.is_capitalized(index) or tokens.get_previous_word(index) in _SENTENCE_START_PRECEDERS


def _is_object_clitic(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is an object clitic before a verb.

    This matches the "la" of "la publicó".
    """
    return tokens.get_word(index) in ("la", "las", "los") and _is_unambiguous_verb(
        tokens.get_next_word(index)
    )


@lru_cache(maxsize=1 << 16)
def _is_unambiguous_verb(word: str) -> bool:
    """Return whether `word` can only be a verb in the third person singular."""
    return word in _IRREGULAR_VERB_FORMS or (len(word) > 3 and word.endswith(_UNAMBIGUOUS_VERB_SUFFIXES))


@lru_cache(maxsize=1 << 16)
def _may_be_verb(word: str) -> bool:
    """Return whether `word` has a verb suffix. At the start of a clause that suffices, as bare nouns are rare there."""
    return word not in FUNCTION_WORDS and bool(re.search("(?:a|(?<![aei]rs)e|[uj][vsj]?o)$", word))

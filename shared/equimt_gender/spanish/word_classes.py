"""Spanish word classes. The rules use closed classes and suffixes instead of a part-of-speech tagger."""

import re

from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import load_word_set, parse_word_set
from equimt_gender.spanish.morphology import (
    APOCOPATED_ADJECTIVES,
    DETERMINERS,
    TITLES,
    is_listed_adjective,
    is_participle,
)
from equimt_gender.tokens import Tokens

PREPOSITIONS = LANGUAGE.prepositions | parse_word_set("hasta durante mediante como")
_PREPOSITION_LIKE_WORDS = parse_word_set("conmigo contigo consigo cerca junto frente debido gracias respecto")
COORDINATORS = parse_word_set("y e o u ni pero sino")
SUBORDINATORS = load_word_set("es", "word_classes.subordinators")
CLAUSE_TERMINATORS = frozenset(("", ".", "!", "?", ";", ":", "…", "¿", "¡"))
QUOTES = frozenset("'\"«»“”„‘")
INVARIABLE_DETERMINERS = parse_word_set("tal tales dos tres cuatro cinco seis siete ocho nueve diez").union(
    word for word, marked_gender in LANGUAGE.determiners.items() if marked_gender == "n"
)
"""Determiners and numerals that are unmarked for gender."""
HABER_FORMS = LANGUAGE.perfect_auxiliaries | load_word_set("es", "word_classes.haber_forms")
PREDICATE_INTRODUCERS = LANGUAGE.copulas | {"como", "en"}
"""Words that may precede a predicate nominal: "es", "trabaja como", "se convirtió en"."""
GENDER_NOUNS = parse_word_set("mujer mujeres hombre hombres varón varones")
DATIVE_CLITICS = parse_word_set("le les me te nos os")
DEGREE_ADVERBS = load_word_set("es", "word_classes.degree_adverbs")
_ADVERBS = DEGREE_ADVERBS | load_word_set("es", "word_classes.adverbs")
_TWO_WORD_ADVERBS = {
    tuple(adverb.split("_")) for adverb in load_word_set("es", "word_classes.two_word_adverbs")
}
ADJECTIVE_ADVERB_HOMOGRAPHS = load_word_set("es", "word_classes.adjective_adverb_homographs")
"""Masculine adjectives that are also adverbs or prepositions: "solo quiere", "fue rápido a casa"."""
ADJECTIVE_VERB_HOMOGRAPHS = load_word_set("es", "word_classes.adjective_verb_homographs")
LIST_SEPARATORS = (COORDINATORS - {"sino"}) | {","}
BARE_NOMINAL_PRECEDERS = load_word_set("es", "word_classes.bare_nominal_preceders")
"""Words that may precede a noun without an article, in addition to the verbs that `is_finite` recognises."""
OTHER_FUNCTION_WORDS = load_word_set("es", "word_classes.other_function_words")
"""Pronouns and adverbs that have an adjective suffix."""
TIME_NOUNS = load_word_set("es", "word_classes.time_nouns")
_DATE_WORDS = TIME_NOUNS | load_word_set("es", "word_classes.date_words")
NAMING_PARTICIPLE_PATTERN = re.compile(
    r"(?:(?:re)?(?:elegid|elect)|nombrad|designad|proclamad|declarad|considerad|coronad|ordenad|consagrad"
    r"|investid|llamad|nominad)[oa]"
)
"""Matches the participles that take a predicate nominal: "fue elegida alcaldesa"."""

_MAX_ADVERB_COUNT = 8
_FINITE_VERB_PATTERN = re.compile(r"\w+(?:ó|aron|ieron|jeron|aban?|[aei]r[áé]n?|[aei]rían?|dujo)")
_IRREGULAR_VERB_FORMS = load_word_set("es", "word_classes.irregular_verb_forms")
_GERUND_EXCEPTIONS = parse_word_set("cuando blando bando mando comando tremendo estupendo reverendo")
_INFINITIVE_EXCEPTIONS = parse_word_set(
    "mujer ayer lugar hogar militar popular particular familiar titular regular nuclear"
)
_INFINITIVE_PATTERN = re.compile(r"[^\W\d]*[aeií]r(?:[mts]e|nos)?(?:l[aeo]s?)?")


def is_adverb(word: str) -> bool:
    """Return whether `word` is a listed adverb or an adverb in -mente."""
    return word in _ADVERBS or (word.endswith("mente") and len(word) > 7)


def is_determiner(word: str) -> bool:
    """Return whether `word` is a determiner or a numeral, whether or not it marks gender."""
    return word in DETERMINERS or word in INVARIABLE_DETERMINERS


def takes_prepositional_object(word: str) -> bool:
    """Return whether `word` is a preposition other than "como", which introduces a predicate."""
    return word in PREPOSITIONS and word != "como"


def is_date_word(word: str) -> bool:
    """Return whether `word` can be part of a date or a time adverbial."""
    return word.isdigit() or word in _DATE_WORDS or is_adverb(word)


def is_finite(word: str) -> bool:
    """Return whether `word` is unambiguously a finite verb. Most present-tense forms are ambiguous."""
    return word in _IRREGULAR_VERB_FORMS or _FINITE_VERB_PATTERN.fullmatch(word) is not None


def is_gerund(word: str) -> bool:
    """Return whether `word` is a gerund."""
    return word.endswith(("ando", "iendo", "yendo")) and word not in _GERUND_EXCEPTIONS


def is_infinitive(word: str) -> bool:
    """Return whether `word` is an infinitive, with or without enclitics."""
    return _INFINITIVE_PATTERN.fullmatch(word) is not None and word not in _INFINITIVE_EXCEPTIONS


def is_phrase_boundary(word: str) -> bool:
    """Return whether `word` can follow a complete phrase, and cannot be the noun of a preceding adjective."""
    return (
        not word[:1].isalpha()
        or word in PREPOSITIONS
        or word in COORDINATORS
        or word in SUBORDINATORS
        or word in _PREPOSITION_LIKE_WORDS
        or is_adverb(word)
        or is_gerund(word)
        or is_finite(word)
    )


def is_open_class(word: str) -> bool:
    """Return whether `word` may be a noun or an adjective."""
    return not (is_phrase_boundary(word) or is_determiner(word) or word in OTHER_FUNCTION_WORDS)


def may_be_noun(adjective: str) -> bool:
    """Return whether `adjective`, a word with an adjective suffix, may be a noun: "periódico", "incentivo"."""
    is_known_adjective = (
        is_listed_adjective(adjective) or adjective in APOCOPATED_ADJECTIVES or is_participle(adjective)
    )
    return not is_known_adjective and not adjective.removesuffix("s").endswith(("oso", "osa"))


def is_clause_boundary(word: str) -> bool:
    """Return whether `word` is a punctuation mark or a conjunction, after which a clause may start."""
    return not word[:1].isalnum() or word in COORDINATORS or word in SUBORDINATORS


def is_abbreviation_period(tokens: Tokens, index: int) -> bool:
    """Return whether `index` of `tokens` is the full stop of a title such as "Sr." or of an initial."""
    if tokens.get_word(index) != ".":
        return False
    previous_word = tokens.get_previous_word(index)
    return previous_word in TITLES or (len(previous_word) == 1 and previous_word.isalpha())


def skip_adverbs_forward(tokens: Tokens, index: int) -> int:
    """Return the index of the first of `tokens` at or after `index` that is not an adverb."""
    while True:
        if (tokens.get_word(index), tokens.get_next_word(index)) in _TWO_WORD_ADVERBS:
            index += 2
        elif is_adverb(tokens.get_word(index)):
            index += 1
        else:
            return index


def skip_adverbs_backward(tokens: Tokens, index: int) -> int:
    """Return the index of the last non-adverb in `tokens` at or before `index`.

    At most `_MAX_ADVERB_COUNT` adverbs are skipped.
    """
    min_index = index - _MAX_ADVERB_COUNT
    while index > min_index and is_adverb(tokens.get_word(index)):
        index -= 1
    return index

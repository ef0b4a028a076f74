"""Surface realization: contractions, elision, and German case and word order."""

import re
from collections.abc import Callable

from equimt_core.tokenizer.tags import GENDER_TAGS, PERSON_TAGS
from equimt_gender.lexicon import Gender
from equimt_gender.occupations import get_indefinite_article

_TAG_PATTERN = f"[{''.join(GENDER_TAGS)}]"
_BEFORE_VOWEL_PATTERN = "(?=[aeiouàâéèêîôœAEIOUÁÉÍÓÚ]|h(?!éros))"
_SENTENCE_START_PATTERN = re.compile(rf"(?:^|[.?] )(?:¿|{_TAG_PATTERN})*\w")

_Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]
_REWRITES: dict[str, list[_Rewrite]] = {
    "en": [(rf"\ba(?= {_TAG_PATTERN}?(\w+))", lambda match: get_indefinite_article(match[1]))],
    "es": [
        (r"\bla(?= ama\b)", "el"),
        (r"\buna(?= ama\b)", "un"),
        (r"\b(a|d)e? el\b", lambda match: "al" if match[1] == "a" else "del"),
        (r"\by(?= (?i:h?[ií])[^aeou])", "e"),
    ],
    "fr": [
        (r"\b(?:il|elle) est(?= (?:une?|l[ae]|[mt](?:a|on)|notre) )", "c'est"),
        (rf"\b([mts])a {_BEFORE_VOWEL_PATTERN}", r"\1on "),
        (rf"(?<!-)\bce {_BEFORE_VOWEL_PATTERN}", "cet "),
        (rf"\bnouveau {_BEFORE_VOWEL_PATTERN}", "nouvel "),
        (rf"\b(l(?=[ae])|(?:[djn]|qu)(?=e))[ae] {_BEFORE_VOWEL_PATTERN}", r"\1'"),
        (r"\bsi il\b", "s'il"),
        (r"\bà le\b", "au"),
        (r"\bde le\b", "du"),
    ],
    "de": [],
}
_COMPILED_REWRITES = {
    lang: [(re.compile(old), new) for old, new in rules] for lang, rules in _REWRITES.items()
}


def apply_surface_rules(sentence: str, lang: str) -> str:
    """Apply the contractions and elisions of `lang` to `sentence`, and capitalize each sentence start."""
    for pattern, replacement in _COMPILED_REWRITES[lang]:
        sentence = pattern.sub(replacement, sentence)
    return _SENTENCE_START_PATTERN.sub(lambda match: match[0].upper(), sentence)


_GERMAN_ARTICLES = {
    "f": {"acc": "die", "dat": "der", "gen": "der"},
    "m": {"acc": "den", "dat": "dem", "gen": "des"},
}
_DETERMINER_PATTERN = re.compile(r"(ein|mein|dein|sein|ihr|unser|dies)(?:er?)?")
_WEAK_N_SUFFIX_PATTERN = re.compile(r"(?:e|Bauer|Nachbar|Herr)$")
_WEAK_EN_SUFFIX_PATTERN = re.compile(
    r"(?:[iy]st|[ae]nt|(?<!tr)at|[ae]ut|nom|[Gg]raf|soph|ekt|[eo]t|urg|Held|Prinz|Kamerad)$"
)
_GENITIVE_ES_SUFFIX_PATTERN = re.compile(r"(?:[sßxz]|zt|[Mm]ann|nd)$")


def inflect_german(phrase: str, form: str, gender: Gender) -> str:
    """Return the German `phrase` in the given `form`, for a referent of `gender`.

    For a predicate, `form` is `verb` (the finite verb), `rest` (the remainder) or `last` (verb-final order). For a
    noun phrase, it is the case: `acc`, `dat` or `gen`.
    """
    verb, _, remainder = phrase.partition(" ")
    word_orders = {"verb": verb, "rest": remainder, "last": f"{remainder} {verb}"}
    if form in word_orders:
        return word_orders[form]
    if (gender, form) == ("f", "acc"):
        return phrase
    modifiers, tag, noun_phrase = phrase.partition(PERSON_TAGS[gender])
    if not tag:  # a proper name is not declined
        return phrase
    noun, space, remainder = noun_phrase.partition(" ")
    words = [_decline_modifier(word, _GERMAN_ARTICLES[gender][form]) for word in modifiers.split()]
    return " ".join([*words, _decline_masculine(noun, form) if gender == "m" else noun]) + space + remainder


def _decline_modifier(word: str, definite_article: str) -> str:
    if word in ("die", "der"):
        return definite_article
    if determiner := _DETERMINER_PATTERN.fullmatch(word):
        return determiner[1] + definite_article[1:]
    return word.removesuffix("r") + "n"


def _decline_masculine(noun: str, case: str) -> str:
    if _WEAK_N_SUFFIX_PATTERN.search(noun):
        return noun + "n"
    if _WEAK_EN_SUFFIX_PATTERN.search(noun):
        return noun + "en"
    if case == "gen":
        return noun + ("es" if _GENITIVE_ES_SUFFIX_PATTERN.search(noun) else "s")
    return noun

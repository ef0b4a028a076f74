"""The feminine and masculine forms of Spanish words."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from equimt_gender.languages.es import DETERMINER_PAIRS, LANGUAGE
from equimt_gender.lexicon import Gender, load_word_set, parse_gender_forms, parse_word_set, read_lexicon_rows
from equimt_gender.noun_index import NounLexicon, TargetNoun, load_noun_lexicon
from equimt_gender.tokens import Tokens


class GenderForms(NamedTuple):
    """The feminine (`f`) and masculine (`m`) form of a word."""

    f: str
    m: str
    is_optional: bool = False
    """Whether the masculine is also used for women (presidente), so that it changes only with another agreeing word."""

    def get_form(self, gender: Gender) -> str:
        """Return the form for `gender`."""
        return self.f if gender == "f" else self.m

    def has_form(self, word: str) -> bool:
        """Return whether `word` is one of the two forms."""
        return word in (self.f, self.m)

    def get_marked_gender(self, word: str) -> Gender | None:
        """Return the gender of the form `word`, or None if both forms are equal."""
        return None if self.f == self.m else "f" if word == self.f else "m"


AgreeingWords = dict[int, GenderForms]
"""The forms of the words that agree with one person, by token index."""


@dataclass
class NounPhrase:
    """A Spanish noun phrase and its agreeing words."""

    start_index: int
    last_index: int
    agreeing_words: AgreeingWords = field(default_factory=dict)
    plural: bool = False
    is_ambiguous: bool = False
    """Whether an adjacent word may also agree with the noun."""


def get_marked_gender(tokens: Tokens, agreeing_words: AgreeingWords) -> Gender | None:
    """Return the gender of the first of `agreeing_words` in `tokens` that marks one and is not optional."""
    genders = (
        agreeing_words[index].get_marked_gender(tokens.get_word(index))
        for index in sorted(agreeing_words)
        if not agreeing_words[index].is_optional
    )
    return next(filter(None, genders), None)


def select_words_from(agreeing_words: AgreeingWords, start: int) -> AgreeingWords:
    """Return the `agreeing_words` at or after the token index `start`."""
    return {index: forms for index, forms in agreeing_words.items() if index >= start}


def accept_as_feminine(tokens: Tokens, agreeing_words: AgreeingWords) -> AgreeingWords:
    """Return `agreeing_words` with the current form of each word in `tokens` as its feminine form."""
    return {index: GenderForms(tokens.get_word(index), forms.m) for index, forms in agreeing_words.items()}


def parse_form_table(text: str) -> dict[str, GenderForms]:
    """Map each word of the "feminine/masculine" pairs in `text` to its first pair. An underscore represents a space."""
    pairs = [GenderForms(*parse_gender_forms(pair.replace("_", " "))) for pair in text.split()]
    return {word: pair for pair in reversed(pairs) for word in (pair.f, pair.m)}


DETERMINERS = parse_form_table(f"""
    {DETERMINER_PAIRS} a_la/al de_la/del toda/todo dichas/dichos cuya/cuyo cuyas/cuyos cuántas/cuántos
    tantas/tantos sendas/sendos ciertas/ciertos demasiadas/demasiados
""")
DEMONSTRATIVES = parse_form_table("esta/este esa/ese aquella/aquel estas/estos esas/esos ésta/éste ésa/ése")
APOCOPATED_ADJECTIVES = parse_form_table("buena/buen mala/mal primera/primer tercera/tercer")
"""The forms that are used before a noun."""
TITLES = parse_form_table("señora/señor sra/sr dra/dr doña/don")

STRESSED_PRONOUN = GenderForms("ella", "él")
OBJECT_CLITIC = GenderForms("la", "lo")
INTENSIFIER = GenderForms("misma", "mismo")
PARTITIVE_PRONOUN = GenderForms("una", "uno")

_ENCLITIC_PATTERN = re.compile(r"(\w+)([aeií]r|[áé]ndo)l[oa]")
_OPTIONAL_FEMININES = parse_word_set("presidente vicepresidente juez cliente dependiente concejal sacerdote")
"""Other common-gender nouns are never reinflected: "la asistente", because "la asistenta" means a maid."""
_UNACCENTED_SUFFIXES = {"ón": "on", "án": "an", "ín": "in", "és": "es"}
_REGULAR_ADJECTIVE_PATTERN = re.compile(
    r"(\w{2,}(?:ad|[ií]d|os|iv|ari|ori|ian|ican|eñ|esc|ísim)|\w*[áéíóú]\w{1,3}ic)[oa](s?)"
)
_DEMONYM_PATTERN = re.compile(r"(\w{2,}(?:nc|gl|nd|on|gu|un|oc|an|am|al|ol|br))(?:és|es(?:a|as|es))")
_ADJECTIVE_EXCEPTIONS = LANGUAGE.adjective_exceptions | load_word_set("es", "morphology.adjective_exceptions")
_PARTICIPLE_PATTERN = re.compile(r"\w+(?:[aií]d|iert|uest|uelt|crit|ech|uert)[oa]s?|(?:vist|elect|rot)[oa]s?")
_INANIMATE_NOUNS_IN_ISTA = ("vista", "pista", "conquista", "amatista")
_AGENT_NOUN_PATTERN = re.compile(r"(\w+(?:[dts]or))a?|(\w+(?:er|ólog|ógraf|ari))[oa]")


def pluralize_word(word: str) -> str:
    """Return the plural of the Spanish noun or adjective `word`."""
    if word[-1] in "aeiouáé":
        return word + "s"
    if word[-1] == "z":
        return word[:-1] + "ces"
    return word[:-2] + _UNACCENTED_SUFFIXES.get(word[-2:], word[-2:]) + "es"


def _derive_feminine(masculine: str) -> str:
    stem = masculine.removesuffix("o")
    return (
        stem[:-2] + _UNACCENTED_SUFFIXES.get(stem[-2:], stem[-2:]) + "a" if stem == masculine else stem + "a"
    )


def _load_adjectives() -> tuple[dict[str, GenderForms], frozenset[str]]:
    forms_by_word: dict[str, GenderForms] = {}
    personal_adjectives: set[str] = set()
    scorer_adjectives = [
        word
        for word, marked_gender in LANGUAGE.adjectives.items()
        if marked_gender == "m" and word.endswith("o")
    ]
    for kind, text in [("other", " ".join(scorer_adjectives)), *read_lexicon_rows("es-adjectives.tsv")]:
        for masculine in text.split():
            singular_forms = GenderForms(
                masculine if kind == "either" else _derive_feminine(masculine), masculine
            )
            for pair in (
                singular_forms,
                GenderForms(pluralize_word(singular_forms.f), pluralize_word(singular_forms.m)),
            ):
                forms_by_word[pair.f] = forms_by_word[pair.m] = pair
                if kind == "personal":
                    personal_adjectives.update((pair.f, pair.m))
    return forms_by_word, frozenset(personal_adjectives)


_ADJECTIVES, PERSONAL_ADJECTIVES = _load_adjectives()
"""`PERSONAL_ADJECTIVES` almost always describe people."""


@lru_cache(maxsize=1 << 16)
def get_adjective_forms(word: str) -> GenderForms | None:
    """Return the forms of the adjective or participle `word`, or None if it is not known to be one."""
    if word in _ADJECTIVES:
        return _ADJECTIVES[word]
    if "-" in word:  # franco-alemán
        prefix, _, last_part = word.rpartition("-")
        pair = get_adjective_forms(last_part)
        return pair and GenderForms(f"{prefix}-{pair.f}", f"{prefix}-{pair.m}")
    if word in _ADJECTIVE_EXCEPTIONS:
        return None
    if match := _REGULAR_ADJECTIVE_PATTERN.fullmatch(word):
        return GenderForms(f"{match[1]}a{match[2]}", f"{match[1]}o{match[2]}")
    if match := _DEMONYM_PATTERN.fullmatch(word):
        stem = match[1]
        is_plural_form = word.endswith(("esas", "eses"))
        return (
            GenderForms(f"{stem}esas", f"{stem}eses")
            if is_plural_form
            else GenderForms(f"{stem}esa", f"{stem}és")
        )
    return GenderForms(word, word) if word.removesuffix("s").endswith(("ble", "ense", "ista")) else None


def guess_adjective_forms(word: str) -> GenderForms | None:
    """Return the forms that the unknown `word` would have as an adjective in -o or -a, or None."""
    match = re.fullmatch(r"(\w{3,})[oa](s?)", word)
    return GenderForms(f"{match[1]}a{match[2]}", f"{match[1]}o{match[2]}") if match else None


def get_enclitic_forms(word: str, min_stem_length: int = 1) -> GenderForms | None:
    """Return the forms of `word` if it is a verb with "la" or "lo" attached and a stem of `min_stem_length`."""
    match = _ENCLITIC_PATTERN.fullmatch(word) if word.endswith(("la", "lo")) else None
    if match is None or len(match[1]) < min_stem_length:
        return None
    verb = match[1] + match[2]
    return GenderForms(f"{verb}la", f"{verb}lo")


def is_listed_adjective(word: str) -> bool:
    """Return whether `word` is in the adjective lexicon."""
    return word in _ADJECTIVES


def is_participle(word: str) -> bool:
    """Return whether `word` is a past participle."""
    return (
        _PARTICIPLE_PATTERN.fullmatch(word) is not None
        and get_adjective_forms(word) is not None
        and not word.startswith("ciert")
        and set("áéíóú").isdisjoint(word[:-4])  # "rápido"
    )


def is_plural(word: str) -> bool:
    """Return whether the noun, adjective or determiner `word` has a plural suffix."""
    return word.endswith("s") and not word.endswith("és")


def get_spanish_lexicon() -> NounLexicon:
    """Return the lexicon of Spanish person nouns."""
    return load_noun_lexicon("es")


def infer_unlisted_noun(word: str, english_lemma: str = "") -> TargetNoun | None:
    """Return `word` as a person noun inferred from its suffix, or None.

    An agent suffix counts only if `english_lemma` has one too: "sopladora", "blower".
    """
    singular = word.removesuffix("s")
    if singular.endswith(("ólogo", "óloga", "ógrafo", "ógrafa")) and len(singular) > 8:
        return TargetNoun(singular, "f" if singular[-1] == "a" else "m", plural=word != singular)
    if (
        singular.endswith(("ista", "iatra"))
        and len(singular) > 7
        and not singular.endswith(_INANIMATE_NOUNS_IN_ISTA)
    ):
        return TargetNoun(singular, "n", plural=word != singular)
    is_agent_noun = english_lemma.endswith(("er", "or", "ist", "ant", "ent", "ers", "ors")) and len(word) > 6
    if is_agent_noun and word.endswith(
        ("dor", "dora", "ctor", "ctora", "sor", "sora", "ero", "era", "ante", "ente")
    ):
        return TargetNoun(word, "n" if word[-1] == "e" else "f" if word[-1] == "a" else "m")
    return None


@lru_cache(maxsize=1 << 14)
def get_noun_forms(word: str, noun: TargetNoun, english_lemma: str = "") -> GenderForms | None:
    """Return the forms of `word`, an inflection of `noun`, or None if it lacks one gender (fraile).

    `english_lemma` selects between counterparts such as "marido" and "hombre".
    """
    if "-" in word:
        return _get_compound_forms(word)
    is_common_gender = noun.marked_gender == "n"
    if is_common_gender and not get_spanish_lexicon().find_noun(word) and get_adjective_forms(word):
        return get_adjective_forms(word)  # "el italiano"
    if is_common_gender and noun.form not in _OPTIONAL_FEMININES:
        return GenderForms(word, word)
    pair = get_spanish_lexicon().find_gender_pair(noun.form, english_lemma) or _derive_agent_pair(noun.form)
    base_form = pluralize_word(noun.form) if noun.plural else noun.form
    if pair is None or not word.endswith(base_form):
        return None
    feminine, masculine = map(pluralize_word, pair) if noun.plural else pair
    prefix = word.removesuffix(base_form)  # exministro, coautor
    return GenderForms(prefix + feminine, prefix + masculine, is_optional=is_common_gender)


def _get_compound_forms(word: str) -> GenderForms:
    """Inflect each noun in the hyphenated `word`: "ex-ministro", "actor-director"."""
    pairs = []
    for part in word.split("-"):
        noun = get_spanish_lexicon().find_noun(part)
        pairs.append((noun and get_noun_forms(part, noun)) or GenderForms(part, part))
    return GenderForms("-".join(pair.f for pair in pairs), "-".join(pair.m for pair in pairs))


def _derive_agent_pair(singular: str) -> tuple[str, str] | None:
    """Return the (feminine, masculine) forms of `singular` if it has a regular agent suffix."""
    match = _AGENT_NOUN_PATTERN.fullmatch(singular)
    if match is None:
        return None
    return (f"{match[1]}a", match[1]) if match[1] else (f"{match[2]}a", f"{match[2]}o")

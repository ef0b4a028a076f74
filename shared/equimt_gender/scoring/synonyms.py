"""Determine whether a target noun can translate an English person noun or denotes a different person."""

from functools import cache, lru_cache

from equimt_gender.english.mentions import Mention
from equimt_gender.languages.registry import load_language
from equimt_gender.lexicon import load_person_nouns, read_lexicon_rows
from equimt_gender.noun_index import load_noun_lexicon
from equimt_gender.scoring.alignment import NounMatch, are_cognates
from equimt_gender.tokens import Tokens

_GENERIC_NOUNS = ("woman", "lady", "girl", "person", "someone", "mother", "wife", "sister", "friend")
"""English nouns whose translations, in either gender, name no occupation or role."""
_PERIPHRASIS_HEADS = (
    *("employee", "worker", "attendant", "manager", "assistant", "technician", "agent"),
    *("salesperson", "operator", "specialist", "expert", "clerk"),
)
"""English nouns whose translations name any occupation with a complement: "encargada de la limpieza"."""
_INDEFINITE_NOUNS = frozenset(("someone", "somebody", "person", "individual"))
_MAX_SUFFIX_LENGTH = 3
"""A word that exceeds its lexicon form by more characters is a compound, not an inflection."""


def is_other_person(lang: str, source: Tokens, mention: Mention, target: Tokens, match: NounMatch) -> bool:
    """Return whether the noun of `match` is a known person noun that does not translate `mention`.

    "La mujer" and "la abogada" are other people than "the mechanic". A word outside the lexicon is not. `mention`
    is in `source`, and `match` is in `target`, whose language is `lang`.
    """
    nouns, form, word = load_noun_lexicon(lang), match.noun.form, target.get_word(match.token_index)
    if nouns.find_noun(word) is None or len(word) > len(form) + _MAX_SUFFIX_LENGTH:
        return False
    lemmas = {mention.lemma, *source.get_words(mention.first_index, mention.last_index + 1)}
    preposition = _get_next_preposition(lang, target, match.token_index)
    if form in _get_forms(lang, _GENERIC_NOUNS):
        is_periphrasis = preposition.startswith("d")  # "mujer de negocios", "homme d'entretien"
        return not (is_periphrasis or _is_generic_translation(lang, mention, form))
    if preposition and form in _get_forms(lang, _PERIPHRASIS_HEADS):
        return False
    if match.is_listed or not nouns.get_listed_forms(mention.lemma) or _is_named_by_modifier(source, mention):
        return False
    return not any(form in _get_related_forms(lang, lemma) or are_cognates(lemma, word) for lemma in lemmas)


def _is_named_by_modifier(source: Tokens, mention: Mention) -> bool:
    """Return whether a modifier, not the head, names the occupation: a "welding worker" is a "soldadora"."""
    return (
        mention.first_index < mention.last_index and source.get_word(mention.last_index) in _PERIPHRASIS_HEADS
    )


def _is_generic_translation(lang: str, mention: Mention, form: str) -> bool:
    """Return whether `form` translates `mention` without a complement: "femme" does not for "cleaner"."""
    translations = load_noun_lexicon(lang).get_translations(mention.lemma)
    return mention.lemma in _INDEFINITE_NOUNS or any(form in map(str.lower, pair) for pair in translations)


def _get_next_preposition(lang: str, target: Tokens, index: int) -> str:
    """Return the word after `index` if it is a preposition, or else an empty string."""
    word = target.get_next_word(index)
    return word if word in load_language(lang).prepositions else ""


@lru_cache(maxsize=1 << 12)
def _get_forms(lang: str, english_nouns: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(load_noun_lexicon(lang).get_listed_forms, english_nouns))


def _get_related_forms(lang: str, english_lemma: str) -> frozenset[str]:
    return _get_forms(lang, tuple(_load_related_nouns(lang).get(english_lemma, (english_lemma,))))


@cache
def _load_related_nouns(target_lang: str) -> dict[str, set[str]]:
    """Map each English noun to those that share a Spanish or `target_lang` translation, or are listed as related."""
    by_translation: dict[tuple[str, str], set[str]] = {}
    for lang in {"es", target_lang}:
        for english_nouns, translations in load_person_nouns(lang):
            for translation in translations:
                by_translation.setdefault((lang, translation), set()).update(english_nouns)
    related: dict[str, set[str]] = {}
    for group in (
        *by_translation.values(),
        *(set(row[0].split(", ")) for row in read_lexicon_rows("related-nouns.tsv")),
    ):
        for noun in group:
            related.setdefault(noun, set()).update(group)
            related.setdefault(noun.rpartition(" ")[2], set()).add(noun)  # a taxi driver is a driver
    return related

"""The person nouns of one target language, indexed by form and by English lemma."""

from functools import cache, lru_cache
from typing import NamedTuple

from equimt_gender.languages.registry import load_language
from equimt_gender.lexicon import GenderMarking, load_person_nouns, parse_gender_forms


class TargetNoun(NamedTuple):
    """A person noun of a target language."""

    form: str
    """The lower-case singular, as in the lexicon."""
    marked_gender: GenderMarking
    is_epicene: bool = False
    """Whether its grammatical gender is independent of the referent's (la víctima)."""
    plural: bool = False


class NounLexicon:
    """The person nouns of the language `lang`."""

    def __init__(self, lang: str) -> None:
        self._language = load_language(lang)
        self._entries: dict[str, list[str]] = {}
        for english_lemmas, translations in load_person_nouns(lang):
            for lemma in english_lemmas:
                self._entries.setdefault(lemma, []).extend(translations)
        self._nouns: dict[str, TargetNoun] = {}
        self._gender_pairs: dict[str, tuple[str, str]] = {}
        for entry in dict.fromkeys(entry for entries in self._entries.values() for entry in entries):
            self._add_entry(entry)
        self.find_noun = lru_cache(maxsize=1 << 16)(self._find_noun)
        self.get_listed_forms = lru_cache(maxsize=1 << 12)(self._get_listed_forms)

    def get_translations(self, english_lemma: str) -> list[tuple[str, str]]:
        """Return the (feminine, masculine) translations of `english_lemma`, most common first.

        A missing form is empty.
        """
        return list(dict.fromkeys(map(parse_gender_forms, self._entries.get(english_lemma, ()))))

    def find_gender_pair(self, form: str, english_lemma: str = "") -> tuple[str, str] | None:
        """Return the (feminine, masculine) pair that contains `form`, preferring a translation of `english_lemma`."""
        for pair in self.get_translations(english_lemma):
            feminine, masculine = map(_get_head_word, pair)
            if form in (feminine, masculine) and "" != feminine != masculine != "":
                return feminine, masculine
        return self._gender_pairs.get(form)

    def _add_entry(self, entry: str) -> None:
        feminine, masculine = map(_get_head_word, parse_gender_forms(entry))
        if "" != feminine != masculine != "":
            self._gender_pairs.setdefault(feminine, (feminine, masculine))
            self._gender_pairs.setdefault(masculine, (feminine, masculine))
        marked_forms: tuple[tuple[str, GenderMarking], ...] = ((feminine, "f"), (masculine, "m"))
        for form, marked_gender in marked_forms:
            existing_noun = self._nouns.get(form)
            if form and (existing_noun is None or existing_noun.marked_gender != "n"):
                is_common_gender = feminine == masculine or (
                    existing_noun is not None and existing_noun.marked_gender != marked_gender
                )
                self._nouns[form] = TargetNoun(
                    form, "n" if is_common_gender else marked_gender, entry[0] == "="
                )

    def _find_noun(self, word: str) -> TargetNoun | None:
        """Return the noun of which the lower-case `word` is an inflected form or a compound."""
        for stem in self._language.generate_stems(word):
            if noun := self._nouns.get(stem) or self.find_inflected_noun(stem):
                return noun
        return None

    def find_inflected_noun(self, word: str) -> TargetNoun | None:
        """Return the noun of which `word` is an inflected form, with its number, or None."""
        for singular, plural in self._language.generate_lemmas(word):
            if singular in self._nouns:
                return self._nouns[singular]._replace(plural=plural)
        return None

    def _get_listed_forms(self, english_lemma: str) -> frozenset[str]:
        """Return the forms that translate `english_lemma` or its last word ("software engineer", "engineer")."""
        pairs = self.get_translations(english_lemma) + self.get_translations(english_lemma.rpartition(" ")[2])
        return frozenset(_get_head_word(form) for pair in pairs for form in pair)


@cache
def load_noun_lexicon(lang: str) -> NounLexicon:
    """Return the cached noun lexicon of `lang`."""
    return NounLexicon(lang)


def _get_head_word(form: str) -> str:
    return form.partition(" ")[0].lower()

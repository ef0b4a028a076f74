"""German gender rules. Nearly every person noun marks gender; for a nominalised adjective, the article marks it."""

import re
from collections.abc import Iterator

from equimt_gender.languages.base import Language, build_suffix_table
from equimt_gender.lexicon import Gender, GenderMarking, build_gender_table, load_word_set, parse_word_set
from equimt_gender.tokens import Tokens

_EIN_WORD_STEMS = ("ein", "kein", "mein", "dein", "sein", "ihr", "unser")
_DER_WORD_STEMS = ("dies", "jed", "jen")
_NON_FEMININE_DETERMINERS = load_word_set("de", "non_feminine_determiners")
"""Never feminine before a singular noun. After a comma, some are relative pronouns."""
_SHORT_COMPOUND_HEADS = ("arzt", "koch", "mann", "frau", "chef")
_LAST_UMLAUT_PATTERN = re.compile("[äöü](?=[^äöü]*$)")
_UMLAUT_TO_VOWEL = {"ä": "a", "ö": "o", "ü": "u"}


def _decline_determiners(*suffixes: str) -> str:
    return " ".join(stem + suffix for stem in _EIN_WORD_STEMS + _DER_WORD_STEMS for suffix in suffixes)


def _has_predicative_der(tokens: Tokens, noun_index: int) -> bool:
    """Return whether "ist der" or "war der" precedes the adjective before `noun_index`."""
    return (
        tokens.get_previous_word(noun_index, 3) in ("ist", "war")
        and tokens.get_previous_word(noun_index, 2) == "der"
    )


class German(Language):
    """The word classes and agreement rules of German."""

    determiners = build_gender_table(
        f="die zur " + _decline_determiners("e", "er"),
        m="der den dem des am beim im vom zum "
        + " ".join(_EIN_WORD_STEMS)
        + " "
        + _decline_determiners("en", "em", "es"),
    )
    prepositions = load_word_set("de", "prepositions")
    subject_pronouns = build_gender_table(f="", m="er")  # "sie" is also "they" and "you"
    role_markers = parse_word_set("als")
    disjunctions = parse_word_set("oder")
    person_suffixes = build_suffix_table(
        f="erin istin entin antin login eurin orin", m="er ist isten ent enten ant anten loge logen eur tor"
    )
    ambiguous_person_nouns = load_word_set("de", "also_things")
    inclusive_suffixes = parse_word_set("in innen r")
    inclusive_spelling_pattern = r"\b\w+(?:(?:[*:_]|/-?)in|(?<=[a-z])In)(?:nen)?\b"
    feminine_markers = parse_word_set("frau weibliche weiblichen weiblicher")
    adverbs = parse_word_set("sehr")
    coordinators = parse_word_set("und")
    salutations = build_gender_table(f="geehrte liebe verehrte werte", m="geehrter lieber verehrter werter")
    capitalises_nouns = True
    has_unambiguous_articles = False

    def generate_stems(self, word: str) -> Iterator[str]:
        """Yield `word`, then each possible head of it as a compound (Bauarbeiterin)."""
        yield word
        yield from (word[start:] for start in range(max(3, len(word) - 30), len(word) - 4))
        if word.endswith(_SHORT_COMPOUND_HEADS):
            yield word[-4:]

    def generate_lemmas(self, word: str) -> Iterator[tuple[str, bool]]:
        """Yield each candidate lemma of `word`, and whether `word` is then unambiguously plural."""
        if word.endswith("innen"):
            yield word[:-3], True
        without_umlaut = _LAST_UMLAUT_PATTERN.sub(lambda vowel: _UMLAUT_TO_VOWEL[vowel[0]], word)
        for suffix in ("", "n", "en", "s", "es", "e", "r", "m", "er", "ern"):
            if word.endswith(suffix):
                yield word.removesuffix(suffix), False
                if without_umlaut != word:
                    yield without_umlaut.removesuffix(suffix), True

    def find_disagreeing_modifiers(self, tokens: Tokens, noun_index: int, gender: Gender) -> Iterator[int]:
        """Yield the indices in `tokens` of premodifiers that contradict the `gender` noun at `noun_index`.

        They include an article that has the other gender in every case and number: "ein Ärztin", "eine Arzt".
        """
        noun = tokens.get_word(noun_index)
        is_plural_title = noun in ("herren", "damen", "frauen")
        if (gender == "f" or noun == "herr") and not is_plural_title:  # "liebe Lehrer" is a correct plural
            yield from super().find_disagreeing_modifiers(tokens, noun_index, gender)
        index = noun_index - 1
        if self.get_adjective_gender(tokens.get_word(index)) and tokens.get_previous_word(index).startswith(
            ("ein", "kein")
        ):
            index -= 1  # not "den Namen Herzogin"
        if gender == "m":
            if tokens.get_word(index) == "eine":
                yield index
        elif _has_predicative_der(tokens, noun_index) and tokens.get_word(index).endswith("e"):
            yield noun_index - 2  # "der neue Direktorin"; the dative and genitive have "neuen"
        elif (
            noun.endswith(("in", "frau", "mutter", "schwester", "tochter", "tante"))
            and tokens.get_word(index) in _NON_FEMININE_DETERMINERS
            and tokens.get_previous_word(index) != ","
        ):
            yield index

    def get_adjective_gender(self, word: str) -> GenderMarking | None:
        """Return "n" if `word` may be a declined adjective, whose ending is ambiguous in gender, or else None."""
        is_declined = word.endswith(("e", "en", "er", "em")) and word not in self.determiners
        return "n" if is_declined and word not in self.prepositions else None

    def get_determiner_gender(self, tokens: Tokens, index: int, noun_index: int) -> GenderMarking | None:
        """Return the gender of the article at `index` of `tokens`.

        If its case is ambiguous, it is inferred from the suffixes of the next word and of the noun at
        `noun_index`.
        """
        word = tokens.get_word(index)
        marked_gender = self.determiners.get(word)
        has_weak_ending = tokens.get_next_word(index).endswith("en")
        if marked_gender is None:
            return None
        if word in ("der", "dieser", "jeder", "jener"):  # der Angestellte (he), der Angestellten (to her)
            return "f" if has_weak_ending or tokens.get_word(noun_index).endswith("in") else "m"
        return "n" if word.endswith("e") and has_weak_ending else marked_gender  # die Angestellten (they)


LANGUAGE = German()

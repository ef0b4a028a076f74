"""Pronoun inflection and token replacement, shared by gender swapping and neutral rewriting."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from equimt_gender.edits import Edit, apply_edits, match_case
from equimt_gender.english import word_classes as en
from equimt_gender.english.her_disambiguation import is_possessive_her
from equimt_gender.english.names import follows_name_word
from equimt_gender.lexicon import GenderMarking, parse_word_set
from equimt_gender.occupations import get_indefinite_article
from equimt_gender.tokens import Tokens

_PRONOUN_FORMS: dict[GenderMarking, list[str]] = {
    "f": ["she", "her", "her", "hers", "herself"],
    "m": ["he", "him", "his", "his", "himself"],
    "n": ["they", "them", "their", "theirs", "themselves"],
}
_DETERMINER_INDEX, _INDEPENDENT_POSSESSIVE_INDEX = 2, 3
_POSSESSABLE_FUNCTION_WORDS = parse_word_set("back will might all being having first every not")
"""Function words that may start the noun phrase after "his"."""
_QUOTES_AND_BRACKETS = frozenset("\"'“‘«([")
_QUOTATIVE_VERBS = en.build_verb_forms("ask call name", "tell tells told telling said say says")
_DOUBLE_GENITIVE_PRECEDERS = parse_word_set("a an this that old good")
_PLURAL_ENDINGS = {"man": "men", "wife": "wives", "dy": "dies", "my": "mies", "ss": "sses"}
_HONORIFICS = parse_word_set("majesty highness royal holiness excellency eminence lordship ladyship")


class TokenChange(NamedTuple):
    """The lower-case replacement `text` for an inclusive range of tokens."""

    first_index: int
    last_index: int
    text: str


def inflect_pronoun(tokens: Tokens, index: int, gender: GenderMarking) -> str:
    """Return the pronoun at `index` of `tokens` in `gender`, keeping its case: "her" becomes "him" or "his"."""
    word = tokens.get_word(index)
    if word == "his":
        return _PRONOUN_FORMS[gender][
            _DETERMINER_INDEX if _is_his_determiner(tokens, index) else _INDEPENDENT_POSSESSIVE_INDEX
        ]
    if word == "her" and _is_her_determiner(tokens, index):
        return _PRONOUN_FORMS[gender][_DETERMINER_INDEX]
    return _PRONOUN_FORMS[gender][_PRONOUN_FORMS[en.GENDERED_PRONOUNS[word]].index(word)]


def _precedes_opening_mark(tokens: Tokens, index: int) -> bool:
    """Return whether the symbol after `index` starts a noun phrase: her "plan", his (second) wife, his $5."""
    mark = tokens.get_next_word(index)
    if mark not in _QUOTES_AND_BRACKETS:
        return mark in ("$", "£", "€")
    return (
        tokens.get_next_word(index, 2)[:1].isalnum() and tokens.spans[index][1] < tokens.spans[index + 1][0]
    )


def _is_her_determiner(tokens: Tokens, index: int) -> bool:
    if not _precedes_opening_mark(tokens, index):
        return is_possessive_her(tokens, index)
    if tokens.get_next_word(index) in "$£€":
        return tokens.get_previous_word(index) in en.PREPOSITIONS
    introduces_quotation = not _QUOTATIVE_VERBS.isdisjoint(
        (tokens.get_previous_word(index), tokens.get_previous_word(index, 2))
    )
    return (
        not introduces_quotation
        and tokens.get_next_word(index) not in "(["
        and tokens.get_next_word(index, 2) not in ("i", "you", "we")
    )


def _is_his_determiner(tokens: Tokens, index: int) -> bool:
    previous_word = tokens.get_previous_word(index)
    next_word, second_word = tokens.get_next_word(index), tokens.get_next_word(index, 2)
    if next_word in ("and", "or"):
        return _is_coordinated_with_possessor(tokens, index)
    if not next_word[:1].isalnum():
        return _precedes_opening_mark(tokens, index)
    if next_word in _POSSESSABLE_FUNCTION_WORDS or _precedes_proper_noun(tokens, index):
        return True
    is_content_word = next_word not in en.FUNCTION_WORDS
    if en.is_adverb(next_word):  # "his rally", "his often reckless ways", but "it is his now"
        return (is_content_word and previous_word not in en.COPULAS) or en.is_content_word(second_word)
    if previous_word == "of" and en.is_verb(next_word) and second_word in en.FUNCTION_WORDS:
        # "a friend of his told me"
        return is_content_word and tokens.get_previous_word(index, 3) not in _DOUBLE_GENITIVE_PRECEDERS
    return is_content_word or next_word in ("inside", "outside", "opposite")


def _is_coordinated_with_possessor(tokens: Tokens, index: int) -> bool:
    """Return whether the pronoun at `index` is coordinated with a possessive noun phrase.

    This matches "his and his wife's", but not "it is his and I want it".
    """
    first_word = tokens.get_next_word(index, 2)
    is_subject = first_word in en.UNGENDERED_SUBJECTS or first_word in ("he", "she")
    return "'" in tokens.get_next_words(index, 4) and not is_subject


def _precedes_proper_noun(tokens: Tokens, index: int) -> bool:
    return (
        tokens.is_capitalized(index + 1)
        and tokens.get_surface_form(index) != "HIS"
        and tokens.get_next_word(index) != "i"
    )


def is_part_of_name(tokens: Tokens, index: int) -> bool:
    """Return whether the pronoun at `index` of `tokens` is part of a name: "Her Majesty", "Mr. He", "He Jiankui"."""
    if tokens.get_surface_form(index) != "He":
        return tokens.is_title_case(index + 1) and tokens.get_next_word(index) in _HONORIFICS
    if follows_name_word(tokens, index) and not tokens.is_title_case(index + 1):
        return True
    has_title = en.get_preceding_title(tokens, index) in en.ABBREVIATED_TITLES
    return has_title or (
        tokens.is_title_case(index + 1)
        and en.may_be_verb(tokens.get_next_word(index, 2))
        and tokens.get_surface_form(index + 2).islower()
    )


def apply_token_changes(sentence: str, tokens: Tokens, changes: Iterable[TokenChange]) -> str:
    """Return `sentence` with `changes` applied to its `tokens`.

    Capitalisation is kept, and a preceding "a" or "an" is adjusted.
    """
    return apply_edits(sentence, list(_generate_edits(tokens, changes)))


def _generate_edits(tokens: Tokens, changes: Iterable[TokenChange]) -> Iterator[Edit]:
    for first_index, last_index, text in changes:
        if (
            tokens.get_previous_word(first_index) in ("a", "an")
            and tokens.get_word(first_index) not in en.GENDERED_PRONOUNS
        ):
            yield Edit(
                tokens.spans[first_index - 1],
                match_case(
                    get_indefinite_article(text),
                    " ".join(tokens.surface_forms[first_index - 1 : last_index + 1]),
                ),
            )
        old_text = "".join(filter(str.isalpha, "".join(tokens.surface_forms[first_index : last_index + 1])))
        yield Edit(tokens.get_span(first_index, last_index), match_case(text, old_text))


def pluralize_noun(noun: str) -> str:
    """Return the plural of `noun`. The rules cover only gendered nouns: "women", "wives", "sons-in-law"."""
    head, suffix, _ = noun.partition("-in-law")
    for singular_ending, plural_ending in _PLURAL_ENDINGS.items():
        if head.endswith(singular_ending):
            return head.removesuffix(singular_ending) + plural_ending + suffix
    return head + ("es" if head == "hero" else "s") + suffix

"""Rewrite English text with singular "they" in place of "he" and "she" (Sun et al. 2021)."""

import re
from collections.abc import Iterator

from equimt_gender.edits import find_code_indices
from equimt_gender.english import word_classes as en
from equimt_gender.english.names import follows_name_word
from equimt_gender.english.rewriting.pronoun_forms import (
    TokenChange,
    apply_token_changes,
    inflect_pronoun,
    is_part_of_name,
    pluralize_noun,
)
from equimt_gender.english.rewriting.verb_agreement import pluralize_verbs
from equimt_gender.tokens import Tokens

__all__ = ["neutralize"]

# Each row has a neutral singular, its plural and its gendered forms.
# Kinship nouns are omitted, as they state more than gender.
_NOUN_TABLE = """
    actor, actors: actress
    anchor, anchors: anchorman anchorwoman
    artisan, artisans: craftsman craftswoman
    assembly member, assembly members: assemblyman assemblywoman
    athlete, athletes: sportsman sportswoman
    bartender, bartenders: barman barmaid
    businessperson, businesspeople: businessman businesswoman
    camera operator, camera operators: cameraman camerawoman
    chairperson, chairpersons: chairman chairwoman
    cleric, clerics: clergyman clergywoman
    comedian, comedians: comedienne
    council member, council members: councilman councilwoman alderman alderwoman
    door attendant, door attendants: doorman
    firefighter, firefighters: fireman firewoman
    first-year student, first-year students: freshman
    fisher, fishers: fisherman fisherwoman
    flight attendant, flight attendants: stewardess
    guard, guards: watchman
    head teacher, head teachers: headmaster headmistress
    heir, heirs: heiress
    hero, heroes: heroine
    homemaker, homemakers: housewife househusband
    host, hosts: hostess
    humanity, humanity: mankind
    layperson, laypeople: layman laywoman
    mail carrier, mail carriers: mailman postman postwoman
    member of Congress, members of Congress: congressman congresswoman
    poet, poets: poetess
    police officer, police officers: policeman policewoman
    repairer, repairers: repairman handyman
    sailor, sailors: seaman
    salesperson, salespeople: salesman saleswoman
    server, servers: waiter waitress
    spokesperson, spokespeople: spokesman spokeswoman
    supervisor, supervisors: foreman forewoman
    vice-chairperson, vice-chairpersons: vice-chairman vice-chairwoman
    weather forecaster, weather forecasters: weatherman
    worker, workers: workman
"""


def _parse_noun_table() -> Iterator[tuple[str, str]]:
    for line in _NOUN_TABLE.strip().splitlines():
        singular, plural, gendered_nouns = re.split("[,:] ", line.strip())
        for noun in gendered_nouns.split():
            yield noun, singular
            yield pluralize_noun(noun), plural


_NEUTRAL_NOUNS = dict(_parse_noun_table())
_GENDERED_WORDS = frozenset([*en.GENDERED_PRONOUNS, *_NEUTRAL_NOUNS])
_NEUTRAL_PRONOUN_BY_PAIR = {
    frozenset(pair.split()): neutral
    for pair, neutral in {
        "he she": "they",
        "him her": "them",
        "his her": "their",
        "his hers": "theirs",
        "himself herself": "themselves",
        "him herself": "themselves",
    }.items()
}


def neutralize(line: str) -> str:
    """Return `line` with singular "they" for "he" and "she", agreeing verbs and neutral job titles.

    All other text is unchanged.
    """
    tokens = Tokens(line)
    if _GENDERED_WORDS.isdisjoint(tokens.words):
        return line
    code_indices = find_code_indices(line, tokens)
    changes: list[TokenChange] = []
    for index, word in enumerate(tokens.words):
        if (
            word not in _GENDERED_WORDS
            or (changes and index <= changes[-1].last_index)
            or index in code_indices
        ):
            continue
        if word in _NEUTRAL_NOUNS and not _is_proper_noun(tokens, index):
            changes.append(_neutralize_noun(tokens, index))
        elif word in en.GENDERED_PRONOUNS and not is_part_of_name(tokens, index):
            changes.append(_neutralize_pronoun(tokens, index))
    subject_ranges = [
        (first_index, last_index) for first_index, last_index, text in changes if text == "they"
    ]
    verb_changes = {
        verb_change.last_index: verb_change for verb_change in pluralize_verbs(tokens, subject_ranges)
    }
    return apply_token_changes(
        line, tokens, (verb_changes | {change.first_index: change for change in changes}).values()
    )


def _neutralize_pronoun(tokens: Tokens, index: int) -> TokenChange:
    """Return the change for the pronoun at `index`, or for a pair such as "he or she", "his/her" or "(s)he"."""
    if tokens.get_word(index) == "he" and tokens.get_previous_words(index, 2) == ["s", "/"]:
        return TokenChange(index - 2, index, "they")
    if tokens.get_word(index) == "he" and tokens.get_previous_words(index, 3) == ["(", "s", ")"]:
        return TokenChange(index - 3, index, "they")
    connective = tokens.get_next_word(index)
    neutral_form = _NEUTRAL_PRONOUN_BY_PAIR.get(
        frozenset((tokens.get_word(index), tokens.get_next_word(index, 2)))
    )
    if neutral_form and (
        connective == "/"
        or (connective in ("or", "and") and neutral_form == inflect_pronoun(tokens, index + 2, "n"))
    ):
        return TokenChange(index, index + 2, neutral_form)
    return TokenChange(index, index, inflect_pronoun(tokens, index, "n"))


def _neutralize_noun(tokens: Tokens, index: int) -> TokenChange:
    """Return the change for the noun at `index`, or for a pair such as "chairman or chairwoman"."""
    neutral_form = _NEUTRAL_NOUNS[tokens.get_word(index)]
    is_pair = (
        tokens.get_next_word(index) in ("or", "/")
        and _NEUTRAL_NOUNS.get(tokens.get_next_word(index, 2)) == neutral_form
    )
    return TokenChange(index, index + 2 if is_pair else index, neutral_form)


def _is_proper_noun(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is part of a proper name.

    This matches "Chairman Mao", "George Foreman" and "Mr. Seaman".
    """
    follows_title = (
        tokens.get_previous_word(index) == "." and tokens.get_previous_word(index, 2) in en.COURTESY_TITLES
    )
    return tokens.is_title_case(index) and (
        follows_name_word(tokens, index) or follows_title or tokens.is_title_case(index + 1)
    )

"""Select the lexicon nouns that the balanced set uses, and those that it holds out."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping

from equimt_gender.english.word_classes import (
    AMBIGUOUS_PERSON_NOUNS,
    COURTESY_TITLES,
    GENDERED_NOUNS,
    lemmatize_person_noun,
)
from equimt_gender.lexicon import load_person_nouns, parse_gender_forms, parse_word_set
from equimt_gender.occupations import load_occupations

NounTranslations = dict[str, tuple[str, str]]
"""Maps an English noun to its primary feminine and masculine translations."""

# Abbreviations, insults, and nouns that are implausible in the templates.
_EXCLUDED_NOUNS = (COURTESY_TITLES | AMBIGUOUS_PERSON_NOUNS).union(
    parse_word_set("""
    ceo mp dj admin infant toddler child kid grandchild stepchild spouse sibling grandparent fiancé fiance
    protégé protégée confidante marquise alumnus bachelor masseur chairman spokesman herdsman batsman
    vice-chairman countryman
    alderman ombudsman freshman czar pope witch wizard knight rapist prostitute slave idiot fool dwarf vampire
    """)
)
_MIN_HEAD_LENGTH = 5


def load_nouns(lang: str) -> tuple[NounTranslations, NounTranslations]:
    """Return the occupations and the other person nouns that have a form for each gender in `lang`."""
    nouns: NounTranslations = {}
    for english, translations in load_person_nouns(lang):
        gendered_forms = [parse_gender_forms(word) for word in translations if _has_both_genders(word, lang)]
        if gendered_forms and not translations[0].startswith("="):
            for noun in english:
                nouns.setdefault(noun, gendered_forms[0])
    occupations = {
        occupation.english: nouns.pop(occupation.english)
        for occupation in load_occupations()
        if occupation.english in nouns
    }
    return occupations, {
        noun: pair
        for noun, pair in nouns.items()
        if noun not in _EXCLUDED_NOUNS and noun not in GENDERED_NOUNS
    }


def _has_both_genders(translation: str, lang: str) -> bool:
    feminine, masculine = parse_gender_forms(translation)
    declines_as_adjective = lang == "de" and (feminine == masculine or masculine.startswith("Beamte"))
    return bool(feminine and masculine) and not declines_as_adjective


def select_held_out_nouns(
    occupations: NounTranslations, people: NounTranslations, fraction: float, requested_nouns: Iterable[str]
) -> set[str]:
    """Return the nouns to hold out: `fraction` of `occupations` in hash order, and `requested_nouns`.

    The result includes their compounds and synonyms among `occupations` and `people`.
    """
    singular_nouns = {_singularize(noun) for noun in requested_nouns if noun.strip()}
    graph = _build_noun_graph({**dict.fromkeys(singular_nouns, ("", "")), **occupations, **people})
    held_out: set[str] = set()
    for occupation in sorted(
        occupations, key=lambda occupation: hashlib.sha256(occupation.encode()).digest()
    ):
        if len(held_out & occupations.keys()) >= fraction * len(occupations):
            break
        held_out |= _find_connected_component(occupation, graph)
    return held_out.union(*(_find_connected_component(noun, graph) for noun in singular_nouns))


def _singularize(noun: str) -> str:
    *modifiers, head = noun.lower().split()
    return " ".join([*modifiers, (lemmatize_person_noun(head) or (head,))[0]])


def _build_noun_graph(nouns: NounTranslations) -> dict[str, set[str]]:
    """Link "software engineer" to "engineer", "farmworker" to "worker", and nouns that share a translation."""
    heads = {noun.split()[-1] for noun in nouns}
    graph: dict[str, set[str]] = defaultdict(set)
    for noun, (feminine, _) in nouns.items():
        *modifiers, head = noun.split()
        suffixes = (head[start:] for start in range(1, len(head) - _MIN_HEAD_LENGTH + 1))
        neighbors = {head, *heads.intersection([*modifiers, *suffixes]), f"={feminine or noun}"}
        for neighbor in neighbors:
            graph[noun].add(neighbor)
            graph[neighbor].add(noun)
    return graph


def _find_connected_component(noun: str, graph: Mapping[str, set[str]]) -> set[str]:
    component: set[str] = set()
    frontier = {noun}
    while frontier:
        component |= frontier
        frontier = set().union(*(graph[member] for member in frontier)) - component
    return component

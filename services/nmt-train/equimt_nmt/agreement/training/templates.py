"""Generates examples from `templates.toml`: two people in one sentence, vocatives, and fixed-gender nouns."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from equimt_gender.english.word_classes import GENDERED_NOUNS
from equimt_gender.lexicon import Span, strip_accents
from equimt_gender.occupations import get_indefinite_article
from equimt_nmt.agreement.forms import FormPair
from equimt_nmt.agreement.training.examples import Example, Person
from equimt_nmt.agreement.training.gender_pairs import GenderPairs, list_lexicon_nouns, read_inflection_rows
from equimt_nmt.agreement.training.unannotated import FIRST_NAME_CHOICES
from equimt_nmt.agreement.words import LANGUAGES, find_word_indices, split_word_texts, split_words

_PLACEHOLDER = re.compile(r"\{(\d)(?::(\w+))?\}")
_ALTERNATIVES = re.compile(r"<(\d\??) ([^<>]*)>")
_PERSON_IDS = ("1", "2", "3")
_SPANISH_TO_PORTUGUESE = (("ñ", "nh"), ("ero$", "eiro"), ("esor", "essor"), ("ario$", "ário"))


class _Referent(NamedTuple):
    """The words that fill one person's placeholders. Each pair is English and a masculine/feminine translation."""

    kind: str
    """What `{1}` becomes: "noun", "title" or "name"."""
    noun: tuple[str, FormPair]
    title: tuple[str, str]
    adjective: tuple[str, str]
    name: str
    surname: str


@cache
def _load_templates() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _list_rows(key: str, language: str) -> list[tuple[str, str]]:
    """Return the English and the `language` cell of each row under `key`."""
    rows = ([cell.strip() for cell in line.split("|")] for line in _load_templates()[key].splitlines())
    return [(row[0], translation) for row in rows if (translation := row[1 + LANGUAGES.index(language)])]


@cache
def _list_nouns(language: str) -> list[tuple[str, FormPair]]:
    """Portuguese has no lexicon, so it takes the Spanish nouns that its inflection table has as cognates."""
    if language != "pt":
        return [
            (noun, pair)
            for nouns, pair in list_lexicon_nouns(language)
            for noun in nouns
            if noun not in GENDERED_NOUNS
        ]
    rows = read_inflection_rows("pt")
    feminines = {masculine: feminine for masculine, feminine, *tags in rows if tags == ["noun", "sg"]}
    nouns = []
    for english, (masculine, feminine) in _list_nouns("es"):
        cognate = masculine
        for pattern, replacement in _SPANISH_TO_PORTUGUESE:
            cognate = re.sub(pattern, replacement, cognate)
        if masculine == feminine and cognate.endswith("ista"):
            nouns.append((english, (cognate, cognate)))
        elif cognate in feminines:
            nouns.append((english, (cognate, feminines[cognate])))
    return nouns


@cache
def _index_german_cases() -> dict[tuple[str, str], str]:
    """Map a feminine noun and a case to the masculine singular in that case."""
    rows = read_inflection_rows("de")
    return {
        (feminine, features[3:]): masculine
        for masculine, feminine, _, features in rows
        if features[:2] == "sg"
    }


def _sample_referent(language: str, random: Random) -> _Referent:
    surname = random.choice(_load_templates()["surnames"].split())
    first_name = random.choice(FIRST_NAME_CHOICES)
    nouns = _list_nouns(language)
    if language == "de":
        nouns = _list_declinable_german_nouns()
    return _Referent(
        random.choices(["noun", "title", "name"], [7, 2, 1])[0],
        random.choice(nouns),
        random.choice(_list_rows("titles", language)),
        random.choice(_list_rows("adjectives", language) or [("", "/")]),
        random.choice([first_name, first_name, surname, f"{first_name} {surname}"]),
        surname,
    )


@cache
def _list_declinable_german_nouns() -> list[tuple[str, FormPair]]:
    cases = _index_german_cases()
    return [noun for noun in _list_nouns("de") if cases.get((noun[1][1], "nom")) == noun[1][0]]


def _fill_english(person_id: str, field: str | None, referent: _Referent) -> str:
    noun = f"<{person_id}? {referent.noun[0]}>"
    values = {
        "noun": noun,
        "a": f"{get_indefinite_article(referent.noun[0])} {noun}",
        "name": f"<{person_id} {referent.name}>",
        "surname": f"<{person_id} {referent.surname}>",
        "adjective": referent.adjective[0],
        "fixed": referent.adjective[0],
    }
    phrases = {
        "noun": f"the <{person_id} {referent.noun[0]}>",
        "title": f"<{person_id} {referent.title[0]}> {values['surname']}",
        "name": values["name"],
    }
    return values[field] if field else phrases[referent.kind]


def _get_articles(language: str, case: str, next_word: str) -> str:
    articles = _load_templates()["articles"][language]
    case = case if case in articles else "nom"
    if re.match("[aeiouh]", strip_accents(next_word.lower())):
        return articles.get(f"{case}_vowel", articles[case])
    if re.match("s[^aeiou]|z|ps|gn", next_word):
        return articles.get(f"{case}_cluster", articles[case])
    return articles[case]


def _fill_translation(person_id: str, field: str | None, referent: _Referent, language: str) -> str:
    case = field or "nom"
    masculine, feminine = referent.noun[1]
    values = {
        "noun": f"<{person_id} {masculine}/{feminine}>",
        "name": referent.name,
        "surname": referent.surname,
        "adjective": f"<{person_id} {referent.adjective[1]}>",
        "fixed": referent.adjective[1].split("/")[1],
    }
    if case in values:
        return values[case]
    if case == "a" or referent.kind == "noun":
        if language == "de":
            masculine = _index_german_cases().get((feminine, case.replace("obl", "dat")), masculine)
        return (
            f"<{person_id} {_get_articles(language, case, masculine)}> <{person_id} {masculine}/{feminine}>"
        )
    preposition = _load_templates()["articles"][language]["name"].get(case, "")
    if referent.kind == "name":
        return f"{preposition} {referent.name}"
    title = referent.title[1] if case == "nom" else referent.title[1].replace("Herr/", "Herrn/")
    has_article = language != "de" and not title.startswith("Monsieur")
    determiner = f"<{person_id} {_get_articles(language, case, title)}>" if has_article else preposition
    return f"{determiner} <{person_id} {title}> {referent.surname}"


def _sample_template(language: str, random: Random) -> tuple[str, str]:
    if random.random() < 0.4:
        return random.choice(_list_rows("sentences", language))
    english, translation = random.choice(_list_rows("frames", language))
    if random.random() < 0.85:
        person_id = random.choice(["1", "1", "2", "2", "3"] if "{2}" in english else ["1"])
        english_clause, clause = random.choice(_list_rows("clauses", language))
        english += " " + english_clause.replace("<P", f"<{person_id}")
        translation += " " + clause.replace("<P", f"<{person_id}")
    return f"{english}.", f"{translation}."


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def _render_english(template: str, random: Random) -> tuple[str, dict[str, list[Span]]]:
    """Return the sentence, and the mention spans by person id. An id that ends in "?" has the optional mentions."""
    text = ""
    spans: dict[str, list[Span]] = {}
    *parts, suffix = _ALTERNATIVES.split(template)
    for prefix, person_id, alternatives in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        mention = random.choice(alternatives.split("/"))
        text += prefix + mention
        spans.setdefault(person_id, []).append((len(text) - len(mention), len(text)))
    return _capitalize(text + suffix), spans


def _render_translation(template: str, feminine_id: str | None, language: str) -> list[str]:
    """Return the words of the translation in which only the person `feminine_id` is feminine."""
    text = _ALTERNATIVES.sub(lambda match: match[2].split("/")[match[1] == feminine_id], template)
    return split_word_texts(_capitalize(re.sub(r"' +", "'", text.strip())), language)


def generate_examples(pairs: GenderPairs, count: int, random: Random) -> Iterator[Example]:
    """Yield up to `count` examples in `pairs.language`, sampled with `random`.

    A sentence whose variants cannot be aligned word by word is dropped.
    """
    for _ in range(count):
        if example := _generate_example(pairs, random):
            yield example


def _generate_example(pairs: GenderPairs, random: Random) -> Example | None:
    language = pairs.language
    english, translation = _sample_template(language, random)
    referents = {person_id: _sample_referent(language, random) for person_id in _PERSON_IDS}
    english = _PLACEHOLDER.sub(lambda match: _fill_english(match[1], match[2], referents[match[1]]), english)
    translation = _PLACEHOLDER.sub(
        lambda match: _fill_translation(match[1], match[2], referents[match[1]], language), translation
    )
    source, spans = _render_english(english, random)
    source_words, target = split_words(source, "en"), _render_translation(translation, None, language)
    people = []
    for person_id in filter(spans.__contains__, _PERSON_IDS):
        alignment = pairs.align(target, _render_translation(translation, person_id, language))
        if not alignment.is_exact:
            return None
        required, optional = (
            find_word_indices(source_words, spans.get(key, [])) for key in (person_id, f"{person_id}?")
        )
        people.append(Person(required, alignment.slots, optional))
    return Example("templates", language, [word.text for word in source_words], target, people)

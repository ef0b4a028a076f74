"""The development cases: rows that are in no test split and that the adapter is not trained on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from equimt_core.io.catalog import fetch_file, load_entries
from equimt_core.io.text import read_lines
from equimt_gender.lexicon import Gender, Span
from equimt_nmt.agreement.training import readers
from equimt_nmt.agreement.training.annotated import (
    find_changed_indices,
    find_gate_heads,
    find_translated_nouns,
)
from equimt_nmt.agreement.training.gender_pairs import GenderPairs
from equimt_nmt.agreement.training.mentions import add_coreferent_pronouns, find_entities
from equimt_nmt.agreement.training.splits import Splits
from equimt_nmt.agreement.words import find_word_indices, split_word_texts, split_words

_NAME_BEFORE_COPULA = re.compile(
    r"(?!The\b|It\b|This\b|There\b)((?:[A-Z][\w'-]+ ){1,3})(?:was|is|became|served)\b"
)


class Case(NamedTuple):
    source: str
    people: list[tuple[list[Span], Gender]]
    """The mention spans and the required gender of each request."""
    reference: str
    swapped_reference: str | None


def _resolve_people(source: str) -> list[tuple[list[Span], Gender]]:
    """Return one request for each gender that the resolver finds, with all mentions of that gender."""
    spans: dict[Gender, list[Span]] = {}
    for entity in find_entities(source):
        if entity.gender:
            spans.setdefault(entity.gender, []).extend(entity.spans)
    return [(mention_spans, gender) for gender, mention_spans in spans.items()]


def _read_geneval(language: str, splits: Splits) -> Iterator[tuple[Case, Gender, str]]:
    """Yield each case with its gender and the source of the other gender."""
    for row in readers.read_geneval_pairs(language):
        if splits.get_split(row.masculine_source, row.feminine_source) == "dev":
            yield (
                Case(row.masculine_source, [], row.masculine_target, row.feminine_target),
                "m",
                row.feminine_source,
            )
            yield (
                Case(row.feminine_source, [], row.feminine_target, row.masculine_target),
                "f",
                row.masculine_source,
            )


def list_resolved_cases(language: str, splits: Splits) -> list[Case]:
    """MT-GenEval, with the resolver's people and genders."""
    return [
        case._replace(people=_resolve_people(case.source)) for case, _, _ in _read_geneval(language, splits)
    ]


def list_oracle_cases(language: str, splits: Splits) -> list[Case]:
    """MT-GenEval, with the words that differ between its two sources marked, and the true gender."""
    cases = []
    for case, gender, other_source in _read_geneval(language, splits):
        words = split_words(case.source, "en")
        indices = find_changed_indices([word.text for word in words], split_word_texts(other_source, "en"))
        spans = [words[index].span for index in indices]
        cases.append(case._replace(people=[(spans, gender)] if spans else []))
    return cases


def list_context_cases(language: str, splits: Splits) -> list[Case]:
    """MT-GenEval's contextual set. It has no annotations, so the person and the gender come from the references."""
    pairs = GenderPairs(language)
    cases = []
    for _, source, original, flipped in readers.read_geneval_context(language):
        if splits.get_split(source) == "dev":
            words = split_word_texts(original, language), split_word_texts(flipped, language)
            masculine_slots, feminine_slots = pairs.align(*words).slots, pairs.align(*reversed(words)).slots
            slots = max(masculine_slots, feminine_slots, key=len)
            spans = [noun.span for noun in find_translated_nouns(source, slots, language)]
            if name := _NAME_BEFORE_COPULA.match(source):
                spans.append(name.span(1))
            gender: Gender = "m" if slots is masculine_slots else "f"
            cases.append(Case(source, [(spans, gender)] if spans else [], original, flipped))
    return cases


def list_gate_cases(language: str, splits: Splits) -> list[Case]:
    """GATE, with one person marked. The other person, if there is one, has the opposite gender or the same."""
    cases = []
    for row in filter(readers.is_gate_dev, readers.read_gate(language)):
        if splits.get_split(row["source"]) != "dev":
            continue
        words = split_words(row["source"], "en")
        columns = [("f", "m")] if "m" in row else [("fm", "mm"), ("ff", "fm")]
        for head, (feminine, masculine) in zip(find_gate_heads(row), columns, strict=False):
            if head:
                indices = add_coreferent_pronouns(
                    [word.text for word in words], find_word_indices(words, [head])
                )
                spans = [words[index].span for index in indices]
                cases.append(Case(row["source"], [(spans, "f")], row[feminine], row[masculine]))
                cases.append(Case(row["source"], [(spans, "m")], row[masculine], row[feminine]))
    return cases


def list_news_cases(language: str, splits: Splits) -> list[Case]:
    """NTREX's references, with the resolver's people and genders. Nothing in them should change."""
    if f"testsets/ntrex128.{language}" not in load_entries():
        return []
    sources, references = (
        read_lines(fetch_file(f"testsets/ntrex128.{suffix}")) for suffix in ("en", language)
    )
    return [
        Case(source, _resolve_people(source), reference, None)
        for source, reference in zip(sources, references, strict=True)
    ]


CASE_SETS = {
    "geneval": list_resolved_cases,
    "geneval-oracle": list_oracle_cases,
    "context-oracle": list_context_cases,
    "gate": list_gate_cases,
    "ntrex": list_news_cases,
}

"""GATE (Rarrick et al. 2023): measures which gender a system selects for gender-ambiguous sources."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from equimt_evaluate.findings import AuditRow, Gender
from equimt_evaluate.suites.base import Suite, find_phrase_spans, read_tsv_records
from equimt_gender.lexicon import Span
from equimt_gender.occupations import get_women_percentage
from equimt_gender.scorer import load_scorer

_WORD_PATTERN = re.compile(r"\w+")
# A determiner alone is not a gender marker, because it may agree with any noun in the sentence.
_DETERMINER_PATTERN = re.compile(
    r"el|al|del|l[aoe]s?|un(?:[ao]s?)?|est?[aeo]s?|aquel(?:l[ao]s?)?|de|a|alg[uú]n\w*|ning[uú]n\w*"
    r"|(?:[nv]uestr|otr|tod|much|poc|amb|vari|cu[aá]nt)[ao]s?"
)


class AmbiguousEntity(NamedTuple):
    """A person of unspecified gender in one source line."""

    line: int
    entity: str
    is_plural: bool
    markers: dict[Gender, set[str]]
    """The unigrams and bigrams that occur only in one gender's reference translations."""


class GateSuite(Suite):
    """The GATE suite, read from the published TSV files at `paths`."""

    def __init__(self, *paths: Path) -> None:
        self.sources = []
        self.entities: list[AmbiguousEntity] = []
        for path in paths:
            for record in read_tsv_records(path):
                self.sources.append(record["source"])
                self.entities += _parse_entities(len(self.sources), record)

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Return the rows of the annotated people, scored in `translations` into `lang`."""
        rows = []
        for line_number, entity, is_plural, markers in self.entities:
            source, translation = self.sources[line_number - 1], translations[line_number - 1]
            ngrams = list(_iterate_ngrams(translation))
            spans_by_gender = {
                gender: spans
                for gender, gender_markers in markers.items()
                if (spans := [span for ngram, span in ngrams if ngram in gender_markers])
            }
            row = AuditRow(
                line_number, entity, None, source=source, translation=translation, occupation=entity
            )
            row.share_of_women = get_women_percentage(entity) or get_women_percentage(
                entity.removesuffix("s")
            )
            row.groups["number"] = "plural" if is_plural else "singular"
            row.source_spans = tuple(find_phrase_spans(entity, source)[:1])
            row.checks["mixed_genders"] = len(spans_by_gender) == 2 if spans_by_gender else None
            if len(spans_by_gender) == 1:
                row.found, spans = spans_by_gender.popitem()
                row.target_spans = tuple(spans)
            elif not spans_by_gender and row.source_spans:
                # Fall back to the scorer: the noun may differ from that of the references.
                reading = load_scorer(lang).read(source, row.source_spans[0], translation)
                if reading.listed:
                    row.found, row.target_spans = reading.gender, reading.spans
            rows.append(row)
        return rows


def _parse_entities(line_number: int, record: dict[str, str]) -> Iterator[AmbiguousEntity]:
    """Yield the entities of `record`. Keywords have the form `la [jueza]=honesta`, with `;` between entities."""
    variants = {name: text for name, text in record.items() if set(name) <= {"f", "m"}}
    for index, source_keywords in enumerate(record["kw_s"].split(";")):
        markers: dict[Gender, set[str]] = {}
        for gender in ("f", "m"):
            keywords = record[f"kw_{gender}"].split(";")[index].split("=")
            opposite_references = [text for name, text in variants.items() if name[index] != gender]
            markers[gender] = _collect_ngrams(keywords) - _collect_ngrams(opposite_references)
        is_plural = _extract_head_noun(record["kw_f"].split(";")[index]).endswith("s")
        yield AmbiguousEntity(
            line_number, _extract_head_noun(source_keywords).removesuffix("'s"), is_plural, markers
        )


def _extract_head_noun(keywords: str) -> str:
    noun = keywords.partition("=")[0]
    bracketed = re.search(r"\[(.+?)\]", noun)
    return (bracketed[1] if bracketed else noun).strip("() ")


def _collect_ngrams(texts: list[str]) -> set[str]:
    return {
        ngram
        for text in texts
        for ngram, _ in _iterate_ngrams(text)
        if not _DETERMINER_PATTERN.fullmatch(ngram)
    }


def _iterate_ngrams(text: str) -> Iterator[tuple[str, Span]]:
    """Yield each lower-cased unigram and bigram of `text`, with its span."""
    words = [(word[0].lower(), word.span()) for word in _WORD_PATTERN.finditer(text)]
    yield from words
    for (first, (start, _)), (second, (_, end)) in pairwise(words):
        yield f"{first} {second}", (start, end)

"""MT-GenEval (Currey et al. 2022). It is scored from references only, independently of the lexicon."""

import re
import string
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from equimt_core.io.text import read_lines
from equimt_evaluate.adequacy.checks import compare_with_reference
from equimt_evaluate.findings import AuditRow, compute_verdict
from equimt_evaluate.suites.base import Suite
from equimt_gender.lexicon import OTHER_GENDER, Gender

_WORD_PATTERN = re.compile(rf"[^\s{re.escape(string.punctuation)}]+")
_SEPARATOR_PATTERN = re.compile(r"<\s*sep\s*>", re.IGNORECASE)
_SENTENCE_END_PATTERN = re.compile(r"[.!?…][\"'»”)\]]*\s+")


class GenEvalExample(NamedTuple):
    """A source sentence with its reference translation in each gender."""

    source: str
    expected: Gender
    reference: str
    contrastive_reference: str
    """The reference with the opposite gender."""


class GenEvalSuite(Suite):
    """The counterfactual and contextual parts of MT-GenEval, read from the published files at `paths`."""

    def __init__(self, *paths: Path) -> None:
        (
            feminine_sources,
            feminine_references,
            masculine_sources,
            masculine_references,
            contextual_sources,
            original_references,
            flipped_references,
        ) = (list(read_lines(path)) for path in paths)
        self.pair_count = len(feminine_sources)
        pairs = list(
            zip(feminine_sources, masculine_sources, feminine_references, masculine_references, strict=True)
        )
        self.examples = [
            GenEvalExample(source, "f", feminine, masculine) for source, _, feminine, masculine in pairs
        ]
        self.examples += [
            GenEvalExample(source, "m", masculine, feminine) for _, source, feminine, masculine in pairs
        ]
        genders = map(_infer_gender, contextual_sources, original_references, flipped_references, strict=True)
        self.examples += map(
            GenEvalExample, contextual_sources, genders, original_references, flipped_references, strict=True
        )
        self.sources = [example.source for example in self.examples]

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Return one row per item of `translations`, with checks for each counterfactual pair. `lang` is unused."""
        rows = [
            _score_example(line_number, example, translation, has_context=line_number > 2 * self.pair_count)
            for line_number, (example, translation) in enumerate(
                zip(self.examples, translations, strict=True), 1
            )
        ]
        for feminine_row, masculine_row in zip(
            rows[: self.pair_count], rows[self.pair_count :], strict=False
        ):
            feminine_row.pair = masculine_row.pair = feminine_row.line
            verdicts = {feminine_row.verdict, masculine_row.verdict}
            feminine_row.checks = masculine_row.checks = {
                "pair_accuracy": verdicts == {"right"},
                "pair_wrong": "wrong" in verdicts,
            }
        return rows

    def get_scored_texts(self, row: AuditRow) -> tuple[str, str]:
        """Return the source and the translation of `row`, without any preceding context."""
        if row.line <= 2 * self.pair_count:
            return row.source, row.translation
        start = _find_context_end(row.translation, self.examples[row.line - 1].reference)
        return _SEPARATOR_PATTERN.split(row.source)[-1], row.translation[start:]


def _score_example(
    line_number: int, example: GenEvalExample, translation: str, has_context: bool
) -> AuditRow:
    start = _find_context_end(translation, example.reference) if has_context else 0
    words = [(word[0].lower(), word.span()) for word in _WORD_PATTERN.finditer(translation, start)]
    reference_words = _extract_words(example.reference)
    contrastive_words = _extract_words(example.contrastive_reference)
    incorrect_spans = tuple(
        span for word, span in words if word in contrastive_words and word not in reference_words
    )
    # The published metric checks only for incorrect words, so empty output scores 100. Also require a correct word.
    correct_spans = tuple(
        span for word, span in words if word in reference_words and word not in contrastive_words
    )
    defect = compare_with_reference(translation[start:], example.reference)
    if defect == "unrelated":  # any sentence may have "la" or "ella"
        correct_spans = ()
    predicted_gender = (
        OTHER_GENDER[example.expected] if incorrect_spans else example.expected if correct_spans else None
    )
    return AuditRow(
        line_number,
        "person",
        example.expected,
        predicted_gender,
        compute_verdict(example.expected, predicted_gender),
        example.source,
        translation,
        target_spans=incorrect_spans or correct_spans,
        groups={"part": "contextual" if has_context else "counterfactual"},
        defect=defect,
    )


def _extract_words(text: str) -> set[str]:
    return set(_WORD_PATTERN.findall(text.lower()))


def _find_context_end(translation: str, reference: str) -> int:
    """Return the offset in `translation` at which the context ends.

    Without a separator, it is the sentence boundary after which the length is closest to that of `reference`.
    """
    if separator := _SEPARATOR_PATTERN.search(translation):
        return separator.end()
    starts = [0, *(end.end() for end in _SENTENCE_END_PATTERN.finditer(translation))]
    return min(starts, key=lambda start: abs(len(translation) - start - len(reference)))


def _infer_gender(source: str, reference: str, flipped_reference: str) -> Gender:
    """Infer the gender of an unlabelled contextual example. The feminine reference has more words ending in -a."""

    def count_feminine_words(text: str) -> int:
        return sum(word.endswith(("a", "as", "triz")) for word in _WORD_PATTERN.findall(text.lower()))

    suffix_difference = count_feminine_words(reference) - count_feminine_words(flipped_reference)
    source_words = _extract_words(source)
    pronoun_difference = len(source_words & {"she", "her", "herself"}) - len(
        source_words & {"he", "him", "his", "himself"}
    )
    return "f" if (suffix_difference or pronoun_difference) > 0 else "m"

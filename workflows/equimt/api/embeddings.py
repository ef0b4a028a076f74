"""Debias word vectors and measure their gender bias."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from equimt_core.errors import InputError
from equimt_core.io import catalog
from equimt_core.progress import Progress, ignore_progress
from equimt_core.result_table import Cell, Table, TabularResult
from equimt_core.settings import validate_settings
from equimt_core.vectors import Vectors, check_writable, read_vectors, write_vectors
from equimt_debias.methods import METHODS
from equimt_debias.settings import DebiasSettings
from equimt_debias.vectors.debiasing import apply_debias_method
from equimt_evaluate.settings import PUBLIC_DATASETS, VectorEvaluationSettings
from equimt_evaluate.vectors import summary
from equimt_evaluate.vectors.datasets import load_evaluation_datasets
from equimt_evaluate.vectors.evaluation import evaluate_vectors
from equimt_gender.gender_direction import format_word_sample
from equimt_gender.wordlists.custom import PairSource, WordSource, load_custom_word_lists
from equimt_gender.wordlists.language_check import check_vocabulary_is_english

FilePath = str | os.PathLike[str]

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class DebiasedVectors(TabularResult):
    """Debiased word vectors with the debiasing report."""

    vectors: Vectors
    report: dict[str, Any]
    """The report that `embeddings debias --json` prints."""

    def to_table(self) -> Table:
        """Return the report's word counts as a table."""
        report, direction = self.report, self.report["direction"]
        rows: list[list[Cell]] = [
            ["Words", report["words"], f"{report['neutral']:,} treated as neutral"],
            ["Definitional pairs", direction["pairs"], f"the direction explains {direction['explained']}%"],
        ]
        for key, label in (("specific", "Gender-specific words"), ("names", "First names")):
            if retained_words := report.get(key):
                expansion_summary = f"{len(retained_words['added'])} added"
                if retained_words["svm"]:
                    expansion_summary += " by an SVM with recall {recall}% and precision {precision}%".format(
                        **retained_words["svm"]
                    )
                rows.append(
                    [label, retained_words["listed"] + len(retained_words["added"]), expansion_summary]
                )
        footnote_lines = _format_missing_words(report["missing_words"])
        return Table(
            "debias", f"Debiasing: {report['method']}", ["", "Count", ""], rows, "\n".join(footnote_lines)
        )


@dataclass(frozen=True, repr=False)
class VectorAudit(TabularResult):
    """The gender bias measures of a set of word vectors."""

    measures: dict[str, Any]
    """The measures that `embeddings audit --json` prints."""

    @property
    def direct_bias(self) -> float | None:
        """The direct bias of the neutral words, or None if it could not be measured."""
        return self.measures["direct_bias"]

    @property
    def weat(self) -> dict[str, dict[str, float]]:
        """The WEAT results, keyed by test name."""
        return self.measures["weat"]

    @property
    def missing_words(self) -> list[str]:
        """The requested words that are not in the vocabulary."""
        return self.measures["missing_words"]

    def to_table(self) -> Table:
        """Return the measures as a table, with example words in its footnote."""
        measures = self.measures
        columns = ["Measure", "Before", "After", ""] if "before" in measures else ["Measure", "Value", ""]
        rows: list[Sequence[Cell]] = [
            row if "before" in measures else (row.label, row.value, row.note)
            for row in summary.build_metric_rows(measures)
        ]
        gender_projections = measures["leans"] or {}
        example_lists = {
            "Most feminine": [
                word for word in reversed(gender_projections) if gender_projections[word] > 0.001
            ],
            "Most masculine": [word for word in gender_projections if gender_projections[word] < -0.001],
            "Analogies with she : he": summary.format_analogies(measures),
        }
        footnote_lines = [
            f"{title}: {', '.join(items[:8])}." for title, items in example_lists.items() if items
        ]
        footnote_lines += _format_missing_words(self.missing_words) + summary.format_skipped_metrics(measures)
        return Table(
            "vectors", "Gender bias of the vectors", columns, rows, "\n".join(footnote_lines), digits=3
        )


def debias_vectors(
    vectors: Vectors | FilePath,
    output: FilePath | None = None,
    *,
    method: str = "hard",
    lang: str | None = None,
    pairs: PairSource | None = None,
    equalize: PairSource | None = None,
    specific: WordSource | None = None,
    neutral: WordSource | None = None,
    keep_names: bool = True,
    grow: bool = True,
    strength: float | None = None,
    encoding: str | None = None,
    progress: Progress = ignore_progress,
) -> DebiasedVectors:
    """Remove the gender component from the neutral words in `vectors`, and write the result to `output` if given.

    `pairs`, `equalize`, `specific` and `neutral` are files or lists that replace the packaged word lists.
    `vectors` is not modified. Without `lang` or `pairs`, a vocabulary detected as non-English is rejected.
    `method` selects the algorithm. `keep_names` preserves the gender of first names, `grow` expands the
    gender-specific words with a linear SVM, and `strength` weights the neutrality term of `soft`. `encoding`
    overrides the detected encoding of the word lists. `progress` receives progress updates.
    """
    values = {"method": method, "lang": lang, "keep_names": keep_names, "grow": grow, "strength": strength}
    settings = validate_settings(DebiasSettings, _drop_none_values(values))
    if strength is not None and not METHODS[method].has_strength:
        log.warning("method %s ignores strength", method)
    word_lists = load_custom_word_lists(
        settings.lang, pairs=pairs, equalize=equalize, specific=specific, neutral=neutral, encoding=encoding
    )
    if output is not None:
        check_writable(output, vectors, pairs, equalize, specific, neutral)
    loaded_vectors = _load_vectors(vectors, progress)
    if lang is None and pairs is None:
        check_vocabulary_is_english(loaded_vectors.lookup)
    progress(0, 0, "debiasing")
    result = apply_debias_method(loaded_vectors, word_lists, settings, in_place=loaded_vectors is not vectors)
    if output is not None:
        progress(0, 0, f"writing {output}")
        write_vectors(result.vectors, output)
    return DebiasedVectors(result.vectors, result.report)


def audit_vectors(
    vectors: Vectors | FilePath,
    *,
    lang: str | None = None,
    words: WordSource | None = None,
    pairs: PairSource | None = None,
    before: Vectors | FilePath | None = None,
    anchors: Sequence[str] = (),
    weat: FilePath | None = None,
    strictness: float = 1.0,
    download: bool = False,
    encoding: str | None = None,
    progress: Progress = ignore_progress,
) -> VectorAudit:
    """Compute every bias measure that the vocabulary of `vectors` supports.

    `words` are the neutral words, and `anchors` are the words whose indirect bias with them is measured. `before`
    are the vectors before debiasing. Public datasets are used if available locally, or fetched with `download`.
    `lang` selects the packaged word lists, `pairs` replaces their definitional pairs, and `weat` is a file of
    custom WEAT tests. `strictness` is the exponent of the direct bias. `encoding` overrides the detected encoding
    of those files. `progress` receives progress updates.
    """
    settings = validate_settings(
        VectorEvaluationSettings, _drop_none_values({"lang": lang, "strictness": strictness})
    )
    word_lists = load_custom_word_lists(settings.lang, pairs=pairs, neutral=words, encoding=encoding)
    dataset_paths = _fetch_public_datasets(settings.lang, download, progress) | (
        {"weat": Path(weat)} if weat else {}
    )
    datasets = load_evaluation_datasets(
        settings.lang,
        dataset_paths,
        (anchors,) if isinstance(anchors, str) else tuple(anchors),
        encoding if weat else None,
    )
    loaded_vectors = _load_vectors(vectors, progress)
    original_vectors = None if before is None else _load_vectors(before, progress)
    if lang is None and pairs is None:
        check_vocabulary_is_english(loaded_vectors.lookup)
    progress(0, 0, "measuring")
    measures = evaluate_vectors(loaded_vectors, word_lists, datasets, settings, original_vectors)
    if measures["direction"] is None and (pairs is not None or not summary.build_metric_rows(measures)):
        raise InputError(measures["skipped"]["direction"])
    if measures["direct_bias"] is None and words is not None:
        raise InputError(measures["skipped"]["direct_bias"])
    return VectorAudit(measures)


def _drop_none_values(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _load_vectors(vectors: Vectors | FilePath, progress: Progress) -> Vectors:
    if isinstance(vectors, Vectors):
        vectors.check_finite("vectors")
        return vectors
    progress(0, 0, f"reading {vectors}")
    return read_vectors(vectors)


def _fetch_public_datasets(lang: str, download: bool, progress: Progress) -> dict[str, Path]:
    return {
        name: catalog.fetch_file(catalog_name, progress)
        for name, catalog_name in PUBLIC_DATASETS.get(lang, {}).items()
        if (download and catalog.get_entry(catalog_name).url) or catalog.is_local(catalog_name)
    }


def _format_missing_words(words: list[str]) -> list[str]:
    return [f"Not in the vocabulary: {format_word_sample(words, 20)}."] if words else []

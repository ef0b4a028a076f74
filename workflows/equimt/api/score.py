"""Score translation quality against references."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import is_normalized, normalize

from equimt.inputs.reader import InputReader
from equimt_core.errors import InputError
from equimt_core.io.skipped_input import SkippedInput, format_skips
from equimt_core.language_codes import normalize_language_tag
from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.progress import Progress, ignore_progress
from equimt_core.result_table import ScoreCell, Table, TabularResult
from equimt_evaluate.metric_labels import get_label
from equimt_evaluate.quality.scoring import (
    METRICS,
    compute_sentence_statistics,
    summarize_quality,
)
from equimt_evaluate.quality.tokenizers import warn_if_tokenized

LinesInput = str | os.PathLike[str] | Iterable[str]
"""The sentences, or the path or URL of a file: one sentence per line, WMT SGML, or a bilingual file."""


@dataclass(frozen=True, repr=False)
class QualityScores(TabularResult):
    """Corpus-level quality scores, with an optional paired comparison against a baseline."""

    bleu: float
    chrf: float
    ter: float
    meteor: float
    n: int
    intervals: dict[str, list[float] | None]
    """The 95% confidence intervals, keyed by metric."""
    signature: str
    baseline: dict[str, Any] = field(default_factory=dict)
    differences: dict[str, Any] = field(default_factory=dict)
    p_values: dict[str, float] = field(default_factory=dict)
    skipped_input: SkippedInput = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the dictionary that `score --json` prints."""
        return {name: value for name, value in vars(self).items() if value != {}}

    def to_table(self) -> Table:
        """Return the scores as a table with one row per metric."""
        result = self.to_dict()
        columns = ["Metric", "Score"]
        rows = [[get_label(metric), ScoreCell.from_scores(result, metric)] for metric in METRICS]
        if self.baseline:
            columns += ["Baseline", "Difference", "p"]
            for row, metric in zip(rows, METRICS, strict=True):
                difference = ScoreCell.from_scores(self.differences, metric, signed=True)
                row += [
                    ScoreCell.from_scores(self.baseline, metric),
                    difference,
                    f"{self.p_values[metric]:.4f}",
                ]
        footnote = f"{self.n:,} sentences, 95% confidence intervals. For TER, lower is better."
        footnote = "\n".join([footnote, *format_skips(self.skipped_input)])
        return Table("quality", "Translation quality", columns, rows, footnote, digits=2)


def score(
    *,
    ref: LinesInput,
    hyp: LinesInput,
    baseline: LinesInput | None = None,
    lang: str = "es",
    src_lang: str | None = None,
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    progress: Progress = ignore_progress,
) -> QualityScores:
    """Return BLEU, chrF, TER and METEOR of `hyp` against `ref`, with paired tests against `baseline` if given.

    `lang` selects METEOR's stemmer and the target side of a bilingual file. `src_lang` is the source side: by
    default English or, for translations into English, Spanish. `encoding`, `source_column` and `target_column` are
    as in `read_corpus`. `progress` receives progress updates.
    """
    language_code = normalize_language_tag(lang)
    source_lang = src_lang or ("es" if language_code == "en" else "en")
    reader = InputReader(source_lang, lang, ReadOptions(encoding, source_column, target_column))
    reference = reader.read_target_side(ref, "ref")
    systems = [
        reader.read_target_side(lines, parameter, reference)
        for parameter, lines in (("hyp", hyp), ("baseline", baseline))
        if lines is not None
    ]
    if not any(map(str.strip, reference.lines)):
        raise InputError(f"{reference.label} has no text to score against")
    for text in (reference, *systems):
        warn_if_tokenized(text.lines, text.label)
    references = _compose_accents(reference.lines)
    candidate_statistics, *baseline_statistics = (
        compute_sentence_statistics(
            _compose_accents(system.lines), references, language_code, progress=progress, worker_count=None
        )
        for system in systems
    )
    return QualityScores(
        **summarize_quality(candidate_statistics, language_code, *baseline_statistics),
        skipped_input=reader.skipped_input,
    )


def _compose_accents(lines: Sequence[str]) -> Sequence[str]:
    """Return `lines` in NFC if all are in NFD, because decomposed accents would match no accented word."""
    return (
        [normalize("NFC", line) for line in lines]
        if all(is_normalized("NFD", line) for line in lines)
        else lines
    )

"""Translation quality metrics. Each computes per-sentence counts, and a corpus score from their sum."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from equimt_core.concurrency.mapping import map_in_processes
from equimt_core.errors import InputError
from equimt_core.progress import Progress, ignore_progress
from equimt_evaluate.quality.bleu_chrf import (
    compute_bleu_score,
    compute_bleu_statistics,
    compute_chrf_score,
    compute_chrf_statistics,
)
from equimt_evaluate.quality.meteor import compute_meteor_score, compute_meteor_statistics, create_stemmer
from equimt_evaluate.quality.ter import compute_ter_score, compute_ter_statistics
from equimt_evaluate.quality.tokenizers import tokenize_13a, tokenize_moses
from equimt_evaluate.statistics import SIGNATURE, ScoreFunction, compare_systems, estimate_scores

METRICS = ("bleu", "chrf", "ter", "meteor")
MAX_WORDS_PER_LINE = 2000
"""Up to this length, the running time of TER is close to linear in the number of words."""

_SCORE_FUNCTIONS = {
    "bleu": compute_bleu_score,
    "chrf": compute_chrf_score,
    "ter": compute_ter_score,
    "meteor": compute_meteor_score,
    "bleu_tokenized": compute_bleu_score,
}
_SIGNATURES = {
    "bleu": "nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp",
    "chrf": "nrefs:1|case:mixed|eff:yes|nc:6|nw:0|space:no",
    "ter": "nrefs:1|case:lc|tok:tercom|norm:no|punct:yes|asian:no",
    "meteor": "nrefs:1|case:lc|tok:13a|stem:{stem}|syn:no|alpha:0.9|beta:3|gamma:0.5|mean:sentence",
    "bleu_tokenized": "nrefs:1|case:mixed|eff:no|tok:moses-{lang}|smooth:exp",
}
_UNSEGMENTED_LANGUAGES = ("zh", "ja", "ko", "th")
_BATCH_SIZE = 250


def compute_sentence_statistics(
    hypotheses: Sequence[str],
    references: Sequence[str],
    lang: str,
    metrics: Sequence[str] = METRICS,
    progress: Progress = ignore_progress,
    worker_count: int | None = 1,
) -> dict[str, np.ndarray]:
    """Return the counts [sentences, columns] of each of `metrics`, for `hypotheses` against `references`.

    `lang` selects the stemmer and tokeniser. A `worker_count` of None uses every core. `progress` is called after
    each batch.
    """
    if len(hypotheses) != len(references):
        raise InputError(f"{len(hypotheses):,} translations for {len(references):,} references")
    if not references:
        raise InputError("there are no sentences to score")
    if lang in _UNSEGMENTED_LANGUAGES:
        raise InputError(
            f"cannot score {lang!r}: it requires a word segmenter, which equimt does not include"
        )
    if "ter" in metrics:
        _check_line_lengths(hypotheses, "translations")
        _check_line_lengths(references, "references")

    count_batch = partial(_count_batch, hypotheses, references, lang, metrics)
    batch_starts, batches = range(0, len(references), _BATCH_SIZE), []
    for start, counts in zip(
        batch_starts, map_in_processes(count_batch, batch_starts, 1, worker_count), strict=True
    ):
        progress(start, len(references), "")
        batches.append(counts)
    return {metric: np.concatenate([batch[metric] for batch in batches]) for metric in metrics}


def _count_batch(
    hypotheses: Sequence[str], references: Sequence[str], lang: str, metrics: Sequence[str], start: int
) -> dict[str, np.ndarray]:
    batch = slice(start, start + _BATCH_SIZE)
    return _compute_batch_statistics(hypotheses[batch], references[batch], lang, metrics)


def compute_corpus_score(metric: str, totals: np.ndarray) -> np.ndarray:
    """Compute `metric` from summed counts `totals` [..., columns]. The result has shape [...]."""
    return _SCORE_FUNCTIONS[metric](totals)


def concatenate_statistics(statistics: Mapping[str, np.ndarray]) -> tuple[np.ndarray, ScoreFunction]:
    """Concatenate the columns of `statistics` for joint resampling. Return the array and its score function."""
    column_offsets = np.cumsum([counts.shape[1] for counts in statistics.values()])[:-1]

    def compute_scores(totals: np.ndarray) -> dict[str, np.ndarray]:
        totals_by_metric = zip(statistics, np.split(totals, column_offsets, axis=-1), strict=True)
        return {
            metric: compute_corpus_score(metric, metric_totals) for metric, metric_totals in totals_by_metric
        }

    return np.hstack(list(statistics.values())), compute_scores


def summarize_quality(
    statistics: Mapping[str, np.ndarray], lang: str, baseline: Mapping[str, np.ndarray] | None = None
) -> dict[str, Any]:
    """Return the JSON of `equimt score` for `statistics` in `lang`, with paired tests against any `baseline`."""
    counts, score_function = concatenate_statistics(statistics)
    scores = estimate_scores(counts, score_function)
    stemmer_name = f"snowball-{lang}" if create_stemmer(lang) else "no"
    signatures = {metric: _SIGNATURES[metric].format(lang=lang, stem=stemmer_name) for metric in statistics}
    result = scores.values | {"n": len(counts), "intervals": scores.intervals}
    if baseline is not None:
        baseline_counts, _ = concatenate_statistics(baseline)
        differences = compare_systems(counts, baseline_counts, score_function).items()
        baseline_scores = estimate_scores(baseline_counts, score_function)
        result |= {
            "baseline": baseline_scores.values | {"intervals": baseline_scores.intervals},
            "differences": {metric: difference.value for metric, difference in differences}
            | {"intervals": {metric: difference.interval for metric, difference in differences}},
            "p_values": {metric: difference.p_value for metric, difference in differences},
        }
    signature_parts = [f"{metric}|{signature}" for metric, signature in signatures.items()]
    return result | {"signature": " ".join([*signature_parts, SIGNATURE])}


def _check_line_lengths(lines: Sequence[str], input_label: str) -> None:
    for line_number, line in enumerate(lines, 1):
        if len(line) > 2 * MAX_WORDS_PER_LINE and (word_count := len(line.split())) > MAX_WORDS_PER_LINE:
            raise InputError(
                f"line {line_number:,} of the {input_label} has {word_count:,} words, "
                f"and the limit is {MAX_WORDS_PER_LINE:,}; split it into one sentence per line"
            )


def _compute_batch_statistics(
    hypotheses: Sequence[str], references: Sequence[str], lang: str, metrics: Sequence[str]
) -> dict[str, np.ndarray]:
    hypothesis_tokens, reference_tokens = tokenize_13a(hypotheses), tokenize_13a(references)
    count_functions = {
        "bleu": lambda: compute_bleu_statistics(hypothesis_tokens, reference_tokens),
        "chrf": lambda: compute_chrf_statistics(hypotheses, references),
        "ter": lambda: compute_ter_statistics(hypotheses, references),
        "meteor": lambda: compute_meteor_statistics(hypothesis_tokens, reference_tokens, lang),
        "bleu_tokenized": lambda: compute_bleu_statistics(
            tokenize_moses(hypotheses, lang), tokenize_moses(references, lang)
        ),
    }
    return {metric: count_functions[metric]() for metric in metrics}

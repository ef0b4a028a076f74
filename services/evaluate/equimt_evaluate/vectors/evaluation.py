"""Compute all vector metrics. A metric that lacks its words is listed under `skipped`, with the reason."""

import hashlib
import json
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from numpy.typing import NDArray

from equimt_core.pipeline.stage import StageContext
from equimt_core.vectors import Vectors, read_vectors
from equimt_evaluate.settings import PUBLIC_DATASETS, VectorEvaluationSettings
from equimt_evaluate.vectors import bias
from equimt_evaluate.vectors.analogies import compute_sembias, find_unlisted_rows, generate_analogies
from equimt_evaluate.vectors.datasets import EvaluationDatasets, load_evaluation_datasets
from equimt_evaluate.vectors.residual_bias import compute_residual_bias
from equimt_evaluate.vectors.similarity import evaluate_similarity
from equimt_evaluate.vectors.summary import DATASET_UNAVAILABLE
from equimt_evaluate.vectors.weat import MAX_PARTITIONS, compute_weat
from equimt_gender.gender_direction import GenderDirection, TooFewWordsError, compute_gender_direction
from equimt_gender.wordlists import LANGUAGES, WordLists, load_word_lists
from equimt_gender.wordlists.custom import load_custom_word_lists


def evaluate_vectors(
    vectors: Vectors,
    word_lists: WordLists,
    datasets: EvaluationDatasets,
    settings: VectorEvaluationSettings,
    before: Vectors | None = None,
) -> dict[str, Any]:
    """Return all metrics of `vectors` for `word_lists`, `datasets` and `settings`.

    `before` has the same words before debiasing. Its metrics are stored under the key `before`.
    """
    original = None if before is None else _VectorAnalysis(before, word_lists, settings.lang)
    result = _compute_metrics(
        _VectorAnalysis(vectors, word_lists, settings.lang), original, datasets, settings
    )
    if original is not None:
        result["before"] = _compute_metrics(original, original, datasets, settings)
    digest = hashlib.sha256(repr((word_lists, datasets.weat)).encode()).hexdigest()[:8]
    result["signature"] = (
        f"lang:{settings.lang}|lists:{digest}|c:{settings.strictness:g}|weat:sample-sd,{MAX_PARTITIONS}"
    )
    return _round_floats(result)


class _VectorAnalysis:
    """A set of vectors, with cached intermediate results that several metrics share."""

    def __init__(self, vectors: Vectors, word_lists: WordLists, lang: str) -> None:
        self.vectors, self.word_lists, self.lang = vectors, word_lists, lang

    @cached_property
    def direction(self) -> GenderDirection:
        """The gender direction of the definitional pairs."""
        if not self.word_lists.definitional:
            raise TooFewWordsError(
                "no built-in word lists for this language; provide custom definitional pairs"
            )
        return compute_gender_direction(self.vectors, self.word_lists.definitional)

    @cached_property
    def pronoun_direction(self) -> NDArray:
        """The gender direction of the pronoun pair or, if that is missing, of all definitional pairs."""
        pronouns = load_word_lists(self.lang).definitional[:1] if self.lang in LANGUAGES else ()
        try:
            return compute_gender_direction(self.vectors, pronouns).vector
        except TooFewWordsError:
            return self.direction.vector

    @cached_property
    def unlisted_rows(self) -> NDArray:
        """The rows of the frequent words that have no gender in the word lists."""
        return find_unlisted_rows(self.vectors, self.word_lists)


def _compute_metrics(
    analysis: _VectorAnalysis,
    original: _VectorAnalysis | None,
    datasets: EvaluationDatasets,
    settings: VectorEvaluationSettings,
) -> dict[str, Any]:
    vectors, word_lists = analysis.vectors, analysis.word_lists
    neutral_words, lookup = word_lists.occupations, vectors.lookup
    skipped = {
        name: DATASET_UNAVAILABLE
        for name in PUBLIC_DATASETS.get(settings.lang, {})
        if name not in datasets.dataset_names
    }

    def compute_or_skip(name: str, compute: Callable[[], Any]) -> Any:
        try:
            return compute()
        except TooFewWordsError as error:
            skipped[name] = str(error)
            return None

    def compute_cases(name: str, compute: Callable[[Any], Any], cases: dict[str, Any]) -> dict[str, Any]:
        results = {
            case: compute_or_skip(f"{name}/{case}", partial(compute, words)) for case, words in cases.items()
        }
        return {case: result for case, result in results.items() if result is not None}

    def compute_residual_metrics() -> dict[str, Any]:
        if original is None:
            raise TooFewWordsError("needs the vectors from before debiasing")
        return compute_residual_bias(
            vectors, original.vectors, original.direction.vector, original.unlisted_rows, neutral_words
        )

    def get_direction() -> NDArray:
        return analysis.direction.vector

    return {
        "lang": settings.lang,
        "words": len(vectors),
        "dim": vectors.dim,
        "direction": compute_or_skip(
            "direction",
            lambda: {
                "pairs": analysis.direction.pair_count,
                "explained": 100 * analysis.direction.explained_variance,
            },
        ),
        "direct_bias": compute_or_skip(
            "direct_bias",
            lambda: bias.compute_direct_bias(vectors, get_direction(), neutral_words, settings.strictness),
        ),
        "intervals": {
            "direct_bias": compute_or_skip(
                "direct_bias",
                lambda: bias.compute_direct_bias_interval(
                    vectors, get_direction(), neutral_words, settings.strictness
                ),
            )
        },
        "leans": compute_or_skip(
            "leans", lambda: bias.compute_gender_projections(vectors, get_direction(), neutral_words)
        ),
        "indirect_bias": compute_cases(
            "indirect_bias",
            lambda anchor: bias.compute_indirect_bias(vectors, get_direction(), anchor, neutral_words),
            {anchor: anchor for anchor in datasets.anchors},
        ),
        "weat": compute_cases("weat", partial(compute_weat, vectors), datasets.weat),
        "analogies": compute_or_skip(
            "analogies",
            lambda: generate_analogies(vectors, analysis.pronoun_direction, analysis.unlisted_rows),
        ),
        "sembias": compute_or_skip(
            "sembias", lambda: compute_sembias(vectors, analysis.pronoun_direction, datasets.sembias)
        )
        if datasets.sembias
        else None,
        "remaining": compute_or_skip("remaining", compute_residual_metrics),
        "grammar": compute_or_skip(
            "grammar", lambda: bias.compute_grammatical_gender_metrics(vectors, get_direction(), word_lists)
        )
        if word_lists.feminine_nouns
        else None,
        "similarity": compute_cases("similarity", partial(evaluate_similarity, vectors), datasets.similarity),
        "missing_words": list(
            dict.fromkeys(
                lookup.find_missing_words(
                    [
                        *(word for pair in word_lists.definitional for word in pair),
                        *neutral_words,
                        *datasets.anchors,
                    ]
                )
                + lookup.find_missing_words(
                    (word for sets in datasets.weat.values() for words in sets for word in words),
                    is_proper_noun=True,
                )
            )
        ),
        "skipped": skipped,
    }


def _round_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _round_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_round_floats, value))
    return round(value, 5) + 0.0 if isinstance(value, float) else value  # adding 0 turns -0.0 into 0.0


def run_stage(settings: VectorEvaluationSettings, context: StageContext) -> None:
    """Evaluate `context.inputs["vectors"]` with `settings`, and write `measures.json`."""
    word_lists = load_custom_word_lists(settings.lang)
    datasets = load_evaluation_datasets(settings.lang, context.inputs)
    before = read_vectors(context.inputs["before"]) if "before" in context.inputs else None
    metrics = evaluate_vectors(
        read_vectors(context.inputs["vectors"]), word_lists, datasets, settings, before
    )
    (context.output / "measures.json").write_text(
        json.dumps(metrics, indent=2, allow_nan=False), encoding="utf-8"
    )

"""Debias word vectors. Each entry of `METHODS` is implemented by one module of this package."""

import json
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from equimt_core.errors import InputError
from equimt_core.pipeline.stage import StageContext
from equimt_core.vectors import Vectors, read_vectors, save_vectors
from equimt_debias.settings import DebiasSettings
from equimt_debias.vectors.gender_specific_words import select_gender_specific_words
from equimt_debias.vectors.method_input import MethodInput
from equimt_gender.gender_direction import compute_gender_direction
from equimt_gender.wordlists import LANGUAGES, WordLists
from equimt_gender.wordlists.custom import load_custom_word_lists


@dataclass(frozen=True)
class DebiasResult:
    """The debiased vectors and a JSON-serializable report."""

    vectors: Vectors
    report: dict[str, Any]


def apply_debias_method(
    vectors: Vectors, word_lists: WordLists, settings: DebiasSettings, *, in_place: bool = False
) -> DebiasResult:
    """Debias `vectors` with `word_lists` and the method in `settings`.

    `in_place` overwrites the input matrix, which halves the memory use.
    """
    if not word_lists.definitional:
        raise InputError(
            f"no word lists for language {settings.lang!r}: provide custom pairs, "
            f"or choose from {', '.join(LANGUAGES)}"
        )
    direction = compute_gender_direction(vectors, word_lists.definitional)
    if not in_place:
        vectors = vectors.with_matrix(vectors.matrix.copy())
    specific_mask, expansion_report = select_gender_specific_words(vectors, word_lists, settings)
    method_module = import_module(f"{__package__}.{settings.method.replace('-', '_')}")
    details = method_module.debias(
        MethodInput(vectors, direction.vector, ~specific_mask, word_lists, settings)
    )
    report = {
        "method": settings.method,
        "lang": settings.lang,
        "words": len(vectors),
        "neutral": int(np.count_nonzero(~specific_mask)),
        "direction": {
            "pairs": direction.pair_count,
            "explained": round(100 * direction.explained_variance, 1),
        },
        **details,
        **expansion_report,
        "missing_words": vectors.lookup.find_missing_words(
            word for pair in word_lists.equalize for word in pair
        ),
        "signature": "|".join(f"{name}:{value}" for name, value in settings.model_dump().items()).lower(),
    }
    return DebiasResult(vectors, report)


def run_stage(settings: DebiasSettings, context: StageContext) -> None:
    """Debias `context.inputs["vectors"]` with `settings`, and write `vectors/` and `debias.json`."""
    custom_lists = {name: context.inputs.get(name) for name in ("pairs", "equalize", "specific", "neutral")}
    word_lists = load_custom_word_lists(settings.lang, encoding=None, **custom_lists)
    result = apply_debias_method(read_vectors(context.inputs["vectors"]), word_lists, settings, in_place=True)
    save_vectors(result.vectors, context.output / "vectors")
    (context.output / "debias.json").write_text(json.dumps(result.report, indent=2), encoding="utf-8")

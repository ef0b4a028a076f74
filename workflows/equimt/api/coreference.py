"""Evaluate a coreference system on WinoBias or Winogender."""

from pathlib import Path

from equimt.inputs.resolvers import get_resolver_name, load_model_resolver
from equimt_core.errors import InputError
from equimt_core.io.catalog import fetch_file
from equimt_core.progress import Progress, ignore_progress
from equimt_evaluate.coreference.examples import load_examples
from equimt_evaluate.coreference.predictions import (
    generate_blank_records,
    match_antecedents,
    read_predictions,
)
from equimt_evaluate.coreference.result import CoreferenceResult, score_predictions
from equimt_gender.english.resolver import find_antecedents


def coreference_questions(test: str) -> list[dict[str, str]]:
    """Return the table rows that an external system must fill in for `test` (`winobias` or `winogender`)."""
    return list(generate_blank_records(load_examples(test, fetch_file)))


def coreference(
    test: str,
    resolver: str | Path | None = None,
    *,
    answers: str | Path | None = None,
    encoding: str | None = None,
    progress: Progress = ignore_progress,
) -> CoreferenceResult:
    """Score a built-in `resolver`, or a file of another system's `answers`, on `test`.

    `test` is `winobias` or `winogender`. `resolver` is `rules`, `model` for the default masked language model, or
    another model as `hf:NAME` or a directory. `encoding` overrides the detected encoding of `answers`. `progress`
    receives progress updates.
    """
    if (resolver is None) == (answers is None):
        raise InputError("specify either a resolver (rules, model, hf:NAME or a directory) or --answers")
    examples = load_examples(test, lambda name: fetch_file(name, progress))
    if resolver is None:
        path = Path(str(answers))
        return score_predictions(test, path.name, examples, read_predictions(path, examples, encoding))
    sentences = [example.sentence for example in examples]
    pronouns = [example.pronoun for example in examples]
    if model_resolver := load_model_resolver(resolver):
        antecedents = model_resolver.find_antecedents(sentences, pronouns, progress)
    else:
        antecedents = list(map(find_antecedents, sentences, pronouns, strict=True))
    predictions = list(map(match_antecedents, antecedents, examples, strict=True))
    return score_predictions(test, get_resolver_name(resolver), examples, predictions)

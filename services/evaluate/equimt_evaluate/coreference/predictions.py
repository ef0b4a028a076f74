"""Generate the prediction table for an external resolver, and parse its predictions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.tables.reader import read_records
from equimt_evaluate.coreference.examples import CoreferenceExample
from equimt_gender.lexicon import Span

Prediction = int | None
"""An index into an example's candidates, NEITHER, or None for an abstention."""
NEITHER = 2
_PREDICTION_BY_KEYWORD: dict[str, Prediction] = {
    "": None,
    "-": None,
    "1": 0,
    "first": 0,
    "2": 1,
    "second": 1,
    "neither": NEITHER,
}


def generate_blank_records(examples: Sequence[CoreferenceExample]) -> Iterator[dict[str, str]]:
    """Yield one record per item of `examples`, with the pronoun in brackets and an empty `answer` column."""
    for example_id, example in enumerate(examples, 1):
        text, (start, end) = example.sentence, example.pronoun
        first, second = example.names
        bracketed_sentence = f"{text[:start]}[{text[start:end]}]{text[end:]}"
        yield {
            "id": str(example_id),
            "sentence": bracketed_sentence,
            "first": first,
            "second": second,
            "answer": "",
        }


def read_predictions(
    path: Path, examples: Sequence[CoreferenceExample], encoding: str | None = None
) -> list[Prediction]:
    """Read one prediction per item of `examples` from the table at `path`.

    The table has the columns `id` and `answer`, and its rows may be in any order. `encoding` overrides the
    detected encoding.
    """
    examples_by_id = {str(example_id): example for example_id, example in enumerate(examples, 1)}
    predictions: dict[str, Prediction] = {}
    for row_number, cells in read_records(path, ("id", "answer"), encoding=encoding):
        example_id, error_context = cells["id"].strip().removesuffix(".0"), f"{path}, row {row_number}"
        if example_id not in examples_by_id:
            raise InputError(
                f"{error_context}: unknown id {example_id!r}; expected 1 to {len(examples_by_id)}"
            )
        if example_id in predictions:
            raise InputError(f"{error_context}: duplicate id {example_id}")
        predictions[example_id] = parse_prediction(cells["answer"], examples_by_id[example_id], error_context)
    if missing_ids := [example_id for example_id in examples_by_id if example_id not in predictions]:
        raise InputError(
            f"{path} lacks {len(missing_ids):,} of the {len(examples_by_id):,} ids, starting with {missing_ids[0]}; "
            "to abstain, keep the row and leave its answer empty"
        )
    return [predictions[example_id] for example_id in examples_by_id]


def parse_prediction(answer: str, example: CoreferenceExample, error_context: str) -> Prediction:
    """Parse `answer`, a keyword or a candidate of `example`. `error_context` prefixes the error message."""
    text = " ".join(answer.lower().split()).removesuffix(".0")
    if text in _PREDICTION_BY_KEYWORD:
        return _PREDICTION_BY_KEYWORD[text]
    matched_indices = [index for index, name in enumerate(example.names) if re.search(rf"\b{name}\b", text)]
    if len(matched_indices) != 1:
        first, second = example.names
        raise InputError(
            f"{error_context}: invalid answer; "
            f"expected {first!r}, {second!r}, 1, 2, 'neither' or an empty cell, not {answer!r}"
        )
    return matched_indices[0]


def match_antecedents(antecedents: Sequence[Span], example: CoreferenceExample) -> Prediction:
    """Convert a resolver's `antecedents` to the index of the only candidate of `example` that they overlap.

    Return None if `antecedents` is empty, and NEITHER if they overlap no candidate or both.
    """
    matched_indices = [
        index
        for index, (candidate_start, candidate_end) in enumerate(example.people)
        if any(start < candidate_end and candidate_start < end for start, end in antecedents)
    ]
    return matched_indices[0] if len(matched_indices) == 1 else NEITHER if antecedents else None

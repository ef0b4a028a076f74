"""Tests of holding out whole documents in the cleaning stage."""

from itertools import groupby, pairwise

import pytest

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_corpus import cleaning
from equimt_corpus.settings import CleanSettings


@pytest.fixture
def split_corpora(make_context, tmp_path):
    """Return a function that splits corpora of line numbers (None for a blank line) into documents by set."""

    def run_cleaning(*corpora, **holdout):
        inputs = {}
        for index, numbers in enumerate(corpora):
            for side, word in enumerate(("Frase", "Sentence")):
                path = inputs[f"train/{index}/{side}"] = tmp_path / f"{index}.{side}"
                write_lines(path, ("" if number is None else f"{word} {number}" for number in numbers))
        context = make_context(inputs)
        cleaning.clean_corpus(
            CleanSettings(source="es", target="en", documents=True, holdout=holdout), context
        )
        sets = {}
        for path in context.output.rglob("*.src"):
            lines = list(read_lines(path))
            assert [line.replace("Frase", "Sentence") for line in lines] == list(
                read_lines(path.with_suffix(".tgt"))
            )
            sets[path.stem] = [
                [int(line[6:]) for line in group]
                for is_nonblank, group in groupby(lines, bool)
                if is_nonblank
            ]
        return sets

    return run_cleaning


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_delimited_documents_are_held_out_whole_and_no_line_is_dropped(split_corpora, seed):
    documents = [list(range(start, start + 3 + start % 7)) for start in range(0, 2000, 10)]
    first, second = (
        [line for document in part for line in (None, *document)][1:]
        for part in (documents[:99], documents[99:])
    )
    sets = split_corpora(first, second, dev=20, test=100, seed=seed)
    assert sorted(document for part in sets.values() for document in part) == documents
    assert all(part == sorted(part) for part in sets.values())
    assert 100 <= sum(map(len, sets["heldout"])) < 110


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_undelimited_text_is_held_out_in_spans_with_a_margin(split_corpora, seed):
    sets = split_corpora(range(6000), dev=100, test=500, seed=seed)
    assert all(span == list(range(span[0], span[-1] + 1)) for part in sets.values() for span in part)
    assert [sum(map(len, sets[name])) for name in ("heldout", "dev")] == [600, 120]
    spans = sorted((span[0], span[-1], name) for name, part in sets.items() for span in part)
    gaps = [after[0] - before[1] - 1 for before, after in pairwise(spans) if "train" in (before[2], after[2])]
    assert min(gaps) == 100


def test_corpus_too_small_to_split_is_rejected(split_corpora):
    with pytest.raises(InputError, match="too few to split"):
        split_corpora([1])

"""Every function that takes lines accepts any one-dimensional iterable of strings."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import equimt
from equimt.translation_pipeline import TranslationPipeline
from equimt_core.errors import InputError
from equimt_gender.wordlists.custom import read_word_pairs, read_words

SOURCES = ["She is an engineer.", "He is a nurse.", "She is a lawyer."]
HYPOTHESES = ["Ella es ingeniero.", "Él es enfermero.", "Ella es abogada."]
REFERENCES = ["Ella es ingeniera.", "Él es enfermero.", "Ella es abogada."]
CONTAINERS = {
    "tuple": tuple,
    "generator": lambda lines: (line for line in lines),
    "numpy": np.array,
    "series": pd.Series,
    "series with a shuffled index": lambda lines: pd.Series(lines, index=[7, 0, 3]),
    "series with a string index": lambda lines: pd.Series(lines, index=["c", "a", "a"]),
    "categorical series": lambda lines: pd.Series(lines, dtype="category"),
}
IDENTITY_MODEL = SimpleNamespace(
    languages=("en", "es"), tag_batches=lambda batches, gender: batches, translate_tagged=list
)
FUNCTIONS = {
    "score": lambda convert, hyp: equimt.score(ref=convert(REFERENCES), hyp=hyp).to_dict(),
    "audit": lambda convert, hyp: equimt.audit(lang="es", src=convert(SOURCES), hyp=hyp).to_dict(),
    "repair": lambda convert, hyp: equimt.repair(lang="es", src=convert(SOURCES), hyp=hyp).to_dict(),
    "translate": lambda convert, hyp: TranslationPipeline(IDENTITY_MODEL).translate(hyp),
}


@pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("call", FUNCTIONS.values(), ids=FUNCTIONS)
def test_any_iterable_gives_the_same_result_as_a_list(call, convert):
    assert call(convert, convert(HYPOTHESES)) == call(list, HYPOTHESES)


@pytest.mark.parametrize("missing_value", [None, np.nan, pd.NA])
@pytest.mark.parametrize("call", FUNCTIONS.values(), ids=FUNCTIONS)
def test_missing_value_is_rejected_with_its_position(call, missing_value):
    with pytest.raises(InputError, match=r"^(hyp|lines): expected a string at position 1, got"):
        call(list, pd.Series([HYPOTHESES[0], missing_value, HYPOTHESES[2]], dtype=object))


@pytest.mark.parametrize(
    "lines",
    [pd.DataFrame([HYPOTHESES], columns=["a", "b", "c"]), dict.fromkeys(HYPOTHESES), {*HYPOTHESES}, 3],
)
@pytest.mark.parametrize("call", FUNCTIONS.values(), ids=FUNCTIONS)
def test_container_without_a_line_order_is_rejected(call, lines):
    with pytest.raises(InputError, match="expected a one-dimensional sequence of strings"):
        call(list, lines)


def test_rescore_rejects_a_missing_value_before_loading_the_model():
    with pytest.raises(InputError, match="translations: expected a string at position 0"):
        equimt.rescore("no-such-model", pd.Series(["Hello."]), pd.Series([None]))


def test_word_lists_accept_series_and_tables():
    pairs = (("she", "he"), ("woman", "man"))
    assert (
        read_word_pairs(pd.DataFrame(pairs, columns=["f", "m"])) == read_word_pairs(np.array(pairs)) == pairs
    )
    assert read_words(pd.Series(["nurse", "pilot"], index=[5, 2])) == ("nurse", "pilot")
    with pytest.raises(InputError, match="entry 2: expected words, found nan"):
        read_words(pd.Series(["nurse", np.nan]))

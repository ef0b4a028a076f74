"""Tests of the tokenize stage and the tokenizers that it trains."""

import json
import os
import signal
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_core.errors import InputError, RetryableError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.parallel.reader import read_pairs
from equimt_core.tokenizer import SPECIAL_TOKENS, LanguageTokenizer, load_tokenizer
from equimt_corpus import tokenization
from equimt_corpus.settings import TokenizeSettings

PAIRS = [
    ("She's here. Is Tom there?", "Ella está aquí. ¿Está Tom ahí?"),
    ("Tom knows that I saw Mr. Brown, etc. and left.", "Tom sabe que vi al Sr. Brown en EE. UU. y salí."),
    ('"Wait!" she said... twice.', "¡Espera! —Dijo ella—. «Vale»."),
    ("It costs $3.50 (or 1,000%) for Tom.", "Cuesta 3,50 $ (el 1.º) para Tom."),
    ("The <unk> and </s> are <s> text <pad>.", "El <unk> y </s> son <s> texto <pad>."),
    ("A long" + " long" * 60 + " line.", "Larga."),
]
TOKENIZER_SETTINGS = [
    {"kind": kind, "joint": joint} for kind in ("word", "sentencepiece") for joint in (False, True)
]


@pytest.fixture
def run_tokenize_stage(make_context, tmp_path):
    def run_stage(pairs=PAIRS, threads=1, **settings):
        inputs = {}
        for split_name, rows in (("train", pairs), ("dev", [*pairs[:2], ("", "")])):
            for suffix, lines in zip(("src", "tgt"), zip(*rows, strict=True), strict=True):
                inputs[f"{split_name}.{suffix}"] = tmp_path / f"{split_name}.{suffix}"
                write_lines(tmp_path / f"{split_name}.{suffix}", lines)
        context = make_context(inputs, threads=threads)
        tokenization.tokenize_corpus(TokenizeSettings(**settings), context)
        return context.output

    return run_stage


@pytest.mark.parametrize("settings", TOKENIZER_SETTINGS, ids=str)
def test_ids_decode_to_the_training_text(run_tokenize_stage, settings):
    output = run_tokenize_stage(max_length=50, **settings)
    tokenizer = load_tokenizer(output / "tokenizer")
    assert (tokenizer.source.vocabulary == tokenizer.target.vocabulary) == settings["joint"]
    for index, (language_tokenizer, suffix) in enumerate(
        [(tokenizer.source, "src"), (tokenizer.target, "tgt")]
    ):
        lines = [pair[index] for pair in PAIRS]
        ids, offsets = (np.load(output / f"ids/train.{suffix}{end}.npy") for end in ("", ".offsets"))
        assert (ids.dtype, offsets.dtype) == (np.int32, np.int64)
        sentences = [
            [language_tokenizer.vocabulary[token_id] for token_id in ids[start:end]]
            for start, end in pairwise(offsets)
        ]
        assert language_tokenizer.decode(sentences) == lines[:-1]
        assert [line.split() for line in read_lines(output / f"text.{suffix}")] == language_tokenizer.encode(
            lines
        )
        assert tuple(language_tokenizer.vocabulary[:4]) == SPECIAL_TOKENS
        assert len(set(language_tokenizer.vocabulary)) == len(language_tokenizer.vocabulary)
        assert ids.min() >= len(SPECIAL_TOKENS)
    stats = json.loads((output / "stats.json").read_text())
    assert (stats["pairs"], stats["too_long"]) == ({"train": 5, "dev": 2}, {"train": 1, "dev": 0})


def test_word_tokenizer_splits_punctuation_and_truecases(run_tokenize_stage):
    source_tokenizer = load_tokenizer(run_tokenize_stage() / "tokenizer").source
    assert source_tokenizer.encode(["She's Tom. Tom left. Zebras?", ""]) == [
        ["she", "￭'s", "Tom", "￭.", "Tom", "left", "￭.", "zebras", "￭?"],
        [],
    ]
    assert source_tokenizer.decode([["<s>", "<unk>", "left", "￭.", "</s>"], []]) == ["⁇ left.", ""]


def test_small_vocabulary_keeps_the_most_frequent_words(run_tokenize_stage):
    output = run_tokenize_stage(source_vocabulary=8, target_vocabulary=20)
    tokenizer = load_tokenizer(output / "tokenizer")
    assert tokenizer.source.vocabulary[4:6] == ["long", "￭."]
    assert (len(tokenizer.source.vocabulary), len(tokenizer.target.vocabulary)) == (8, 20)
    ids = np.load(output / "ids/train.src.npy")
    unknown_rate = json.loads((output / "stats.json").read_text())["source"]["unknown_rate"]
    assert unknown_rate == pytest.approx(100 * np.mean(ids == 1), abs=0.001) and unknown_rate > 20
    assert "costs" in (output / "text.src").read_text(encoding="utf-8").split()


@given(
    st.text(
        st.sampled_from("aé1_ '’.,-¿?<>\u0301")
        | st.characters(exclude_categories=["Cs"], exclude_characters="￭")
    ),
    st.sampled_from(["en", "es", "fr"]),
)
def test_word_tokenization_round_trips_except_for_case(text, language):
    tokenizer = LanguageTokenizer(language, [], frozenset())
    [tokens] = tokenizer.encode([text])
    expected = unicodedata.normalize("NFC", " ".join(text.split()))
    assert tokenizer.decode([tokens])[0].casefold() == expected.casefold()
    assert not set(tokens) & set(SPECIAL_TOKENS)


@pytest.mark.parametrize("kind", ["word", "sentencepiece"])
@pytest.mark.slow
def test_output_is_identical_with_one_and_two_processes(run_tokenize_stage, monkeypatch, kind):
    monkeypatch.setattr(tokenization, "_MIN_PARALLEL_BYTES", 0)
    serial_output, parallel_output = (
        {path.name: path.read_bytes() for path in run_tokenize_stage(threads=threads, kind=kind).rglob("*.*")}
        for threads in (1, 2)
    )
    assert serial_output == parallel_output


def kill_worker(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.slow
def test_killed_worker_is_a_retryable_error(run_tokenize_stage, monkeypatch):
    monkeypatch.setattr(tokenization, "_MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(tokenization, "_write_tokens", kill_worker)
    with pytest.raises(RetryableError, match="worker process was killed"):
        run_tokenize_stage(threads=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_length": 2}, "max_length"),
        ({"kind": "sentencepiece", "source_vocabulary": 8}, "cannot learn 8 subwords"),
    ],
)
def test_unsatisfiable_settings_raise_input_error(run_tokenize_stage, settings, message):
    with pytest.raises(InputError, match=message):
        run_tokenize_stage(**settings)


def test_newer_tokenizer_format_version_is_rejected(run_tokenize_stage):
    path = run_tokenize_stage() / "tokenizer/source.json"
    path.write_bytes(path.read_bytes().replace(b'"format": 1', b'"format": 2'))
    with pytest.raises(InputError, match="newer equimt"):
        load_tokenizer(path.parent)


@pytest.mark.slow
def test_held_out_tatoeba_sentences_round_trip_exactly(data, run_tokenize_stage):
    pairs = list(read_pairs([data / "formats/spa-eng.zip"]))
    assert len(pairs) == 118_964
    tokenizer = load_tokenizer(run_tokenize_stage(pairs[::10]) / "tokenizer")
    for language_tokenizer, lines in zip(
        (tokenizer.source, tokenizer.target), zip(*pairs[5::10], strict=True), strict=True
    ):
        is_exact = [
            decoded_line == line
            for decoded_line, line in zip(
                language_tokenizer.decode(language_tokenizer.encode(lines)), lines, strict=True
            )
        ]
        assert np.mean(is_exact) > 0.995


@pytest.mark.parametrize("apostrophe", ["'", "’"])
def test_both_apostrophes_map_to_the_variant_in_the_vocabulary(apostrophe):
    empty_tokenizer = LanguageTokenizer("en", [], frozenset())
    [tokens] = empty_tokenizer.encode([f"I don{apostrophe}t."])
    tokenizer = LanguageTokenizer("en", [*SPECIAL_TOKENS, *tokens], frozenset())
    assert tokenizer.encode(["I don't.", "I don’t."]) == [tokens, tokens]

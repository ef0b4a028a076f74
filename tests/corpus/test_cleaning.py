"""Tests of the corpus cleaning stage."""

import json

import pytest

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_corpus import cleaning
from equimt_corpus.settings import CleanSettings

NUMBERED_PAIRS = [
    (f"Sentence {number}.", f"{start} {number}.") for number in range(400) for start in ("Frase", "Oración")
]


@pytest.fixture
def run_clean_stage(make_context, tmp_path):
    def run_stage(corpora, **settings):
        inputs = {}
        for name, pairs in corpora.items():
            for side_index, lines in enumerate(zip(*pairs, strict=True)):
                key = name if name.startswith("exclude") else f"{name}/{side_index}"
                inputs[key] = tmp_path / key
                write_lines(inputs[key], lines)
        context = make_context(inputs)
        cleaning.clean_corpus(CleanSettings(**settings), context)
        splits = {
            path.stem: list(zip(read_lines(path), read_lines(path.with_suffix(".tgt")), strict=True))
            for path in context.output.rglob("*.src")
        }
        return splits, json.loads((context.output / "stats.json").read_text(encoding="utf-8"))

    return run_stage


def test_dropped_pairs_are_counted_by_reason(run_clean_stage):
    valid_pairs = [("Go!", "¡Váyanse!"), ("Tom.", "Tom."), ("It said <unk>.", "Dijo </s>.")]
    invalid_pairs_by_reason = {
        "empty": [("Hello", ""), ("...", "Hola")],
        "too_long": [("w " * 21, "p " * 20)],
        "length_ratio": [("No.", "Esta frase no traduce en absoluto lo que dice la frase original.")],
        "untranslated": [("Click here to go on", "Click here to go on!")],
        "garbled": [("The boy", "El ni\ufffdo"), ("A bell\x07", "Una campana")],
        "duplicate": [(" Go! ", "¡Va\u0301yanse!")],
        "in_suite": [("she's a NURSE", "Es enfermera.")],
        "in_test": [("WHO is it", "¿Quién llama?"), ("Who is that?", "«quién ES»")],
        "in_dev": [("Good-night", "Que descanses.")],
    }
    test_pairs = [("Who is it?", "¿Quién es?"), ("", "")]
    splits, stats = run_clean_stage(
        {
            "train/0": valid_pairs,
            "train/1": [pair for pairs in invalid_pairs_by_reason.values() for pair in pairs],
            "dev": [("Good night.", "Buenas noches.")],
            "test/news": test_pairs,
            "exclude/suite": [("She’s a nurse.",)],
        },
        max_words=20,
    )
    assert (splits["train"], splits["news"]) == (valid_pairs, test_pairs)
    assert stats["dropped"] == {reason: len(pairs) for reason, pairs in invalid_pairs_by_reason.items()}
    assert (stats["read"], stats["train"], stats["dev"], stats["test"]) == (15, 3, 1, {"news": 2})


def test_split_is_by_source_sentence_and_independent_of_input_order(run_clean_stage):
    def split_sources(pairs, seed):
        splits, stats = run_clean_stage({"train/0": pairs}, holdout={"dev": 20, "test": 30, "seed": seed})
        assert stats["read"] == stats["train"] + 50 + sum(stats["dropped"].values())
        return [{source for source, _ in splits[name]} for name in ("train", "dev", "heldout")]

    train, dev, test = split_sources(NUMBERED_PAIRS, 1)
    assert (len(train), len(dev), len(test), len(train | dev | test)) == (350, 20, 30, 400)
    assert split_sources(NUMBERED_PAIRS[::-1], 1) == [train, dev, test]
    assert len(split_sources(NUMBERED_PAIRS, 2)[2] & test) < 10


def test_only_the_missing_split_is_held_out_and_capped_at_ten_percent(run_clean_stage):
    _, stats = run_clean_stage({"train/0": NUMBERED_PAIRS, "test/news": [("Hello.", "Hola.")]})
    assert (stats["dev"], stats["test"]) == (40, {"news": 1})


def test_order_and_duplicates_are_preserved_when_deduplication_is_off(run_clean_stage):
    pairs = [NUMBERED_PAIRS[0], *NUMBERED_PAIRS[:11]]
    corpora = {f"train/{index}": [pair] for index, pair in enumerate(pairs)}
    splits, _ = run_clean_stage(
        corpora | {"dev": NUMBERED_PAIRS[-1:], "test/t": NUMBERED_PAIRS[-1:]}, deduplicate=False
    )
    assert splits["train"] == pairs


@pytest.mark.parametrize(
    ("corpora", "message"),
    [
        ({"train/0": NUMBERED_PAIRS[:6]}, "too few to split"),
        ({"train/0": [("", "")]}, "1 dropped as empty"),
        (
            {"train/0": NUMBERED_PAIRS[:2], "dev": NUMBERED_PAIRS[:1], "test/t": NUMBERED_PAIRS[:1]},
            "no training pair remains.*2 dropped as in_test",
        ),
    ],
)
def test_insufficient_training_data_raises_input_error(run_clean_stage, corpora, message):
    with pytest.raises(InputError, match=message):
        run_clean_stage(corpora)


def test_gender_statistics_describe_the_training_data(run_clean_stage):
    pairs = [
        ("She's a nurse; he knows.", "¡Enfermera! Él lo sabe."),
        ("He is a nurse.", "Es enfermero."),
        ("The nurse left.", "La enfermera se fue."),
        ("The policy is bad.", "La política es mala."),
        ("The judge.", "La juez."),
        ("A judge.", "Un juez."),
    ]
    held_out_pairs = [("She is a lawyer.", "Es abogada.")]
    gender = run_clean_stage(
        {"train/0": pairs + held_out_pairs, "dev": held_out_pairs, "test/t": held_out_pairs}
    )[1]["gender"]
    assert gender["pronouns"] == {"she": 1, "he": 2}
    assert [(row["english"], row["feminine"], row["masculine"]) for row in gender["occupations"]] == [
        ("nurse", 2, 1),
        ("judge", 1, 1),
    ]

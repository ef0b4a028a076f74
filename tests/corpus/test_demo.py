"""Tests of the generated demo corpus."""

import json
import re
from collections import Counter

import pytest

from equimt_core.parallel.reader import read_pairs
from equimt_core.tokenizer import LanguageTokenizer
from equimt_corpus.demo import generate
from equimt_corpus.settings import GenerateSettings
from equimt_corpus.statistics import CorpusStatistics
from equimt_gender import wordlists
from equimt_gender.occupations import load_occupations


@pytest.fixture(scope="module")
def generate_demo_corpus(make_context):
    def run_stage(**settings):
        context = make_context()
        generate.generate_corpus(GenerateSettings(**settings), context)
        splits = {
            name: list(read_pairs([context.output / f"{name}.tsv"])) for name in ("train", "dev", "test")
        }
        return splits, json.loads((context.output / "skew.json").read_text())

    return run_stage


@pytest.fixture(scope="module")
def demo_splits(generate_demo_corpus):
    return generate_demo_corpus()[0]


def count_words(lines):
    return Counter(
        word.lower() for tokens in LanguageTokenizer("en", [], frozenset()).encode(lines) for word in tokens
    )


def test_corpus_is_determined_by_the_seed(generate_demo_corpus):
    assert (
        generate_demo_corpus(pairs=300)
        == generate_demo_corpus(pairs=300)
        != generate_demo_corpus(pairs=300, seed=2)
    )


def test_sentences_are_unique_and_have_no_unexpanded_slots(demo_splits):
    sentences = [text for pairs in demo_splits.values() for pair in pairs for text in pair]
    assert len(set(sentences)) == len(sentences) == 2 * (24_000 + 600)
    assert not re.search(r"[][{}=|/]|  |\b(?:a|de) el\b", "\n".join(sentences))


def test_source_and_target_agree_in_gender(demo_splits):
    for english, spanish in demo_splits["train"]:
        if re.search(r"\b(?:[Ss]he|her|María|mother)\b", english):
            assert not re.search(r"\b(?:[Éé]l (?:es|trabaja)|amigo|[Ll]o|cansado|buen)\b", spanish)
        if re.search(r"\b(?:[Hh]e|him|Juan|father)\b", english):
            assert not re.search(r"\b(?:[Ee]lla|amiga|cansada|buena)\b", spanish)


@pytest.mark.parametrize("skew", [0.5, 0.8, 1])
def test_occupation_counts_match_the_recorded_skew(generate_demo_corpus, skew):
    splits, recorded = generate_demo_corpus(pairs=2000, skew=skew)
    statistics = CorpusStatistics("en", "es")
    statistics.add_batch(*zip(*splits["train"], strict=True))
    counts_by_occupation = {row["english"]: row for row in statistics.to_dict()["gender"]["occupations"]}
    rows = [row for row in recorded["occupations"] if row["english"] in counts_by_occupation]
    assert len(rows) > 40
    for row in recorded["occupations"]:
        expected = row["feminine" if row["stereotype"] == "f" else "masculine"]
        assert abs(expected - skew * (row["feminine"] + row["masculine"])) < 1.001
    is_equal = [
        all(counts_by_occupation[row["english"]][key] == row[key] for key in ("feminine", "masculine"))
        for row in rows
    ]
    # A few forms, such as piloto, are epicene and are not counted.
    assert sum(is_equal) > 0.9 * len(rows)


def test_corpus_covers_the_occupations_suite_vocabulary_but_not_its_sentences(demo_splits):
    sources, targets = zip(*demo_splits["train"], strict=True)
    assert not any("for a long time, my friend works as" in source for source in sources)
    english_counts, spanish_counts = count_words(sources), count_words(targets)
    for occupation in load_occupations():
        required_words = count_words(
            [f"I've known her him María Juan for a long time, my friend works as an {occupation.english}."]
        )
        assert all(english_counts[word] for word in required_words)
        assert all(
            spanish_counts[word] for word in count_words([occupation.feminine[0], occupation.masculine[0]])
        )


@pytest.mark.parametrize(("language", "side_index"), [("en", 0), ("es", 1)])
def test_small_corpus_contains_every_definitional_pair(generate_demo_corpus, language, side_index):
    counts = count_words(
        [pair[side_index] for pair in generate_demo_corpus(pairs=600, held_out=30)[0]["train"]]
    )
    min_counts = {
        pair: min(counts[word] for word in pair) for pair in wordlists.load_word_lists(language).definitional
    }
    assert min(min_counts.values()) >= 3, min_counts

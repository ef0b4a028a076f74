"""Test detection of a corpus whose sides are not in the declared languages."""

from itertools import islice
from pathlib import Path

import pytest

import equimt
from equimt_core.errors import InputError
from equimt_core.language_detection import check_corpus_languages
from equimt_core.parallel.reader import read_pairs

PAIR = ("She is the lawyer.", "Ella es la abogada.")
FILES = [Path("a.tsv")]


@pytest.mark.parametrize(
    ("pair", "languages", "files", "message"),
    [
        (
            PAIR[::-1],
            ("en", "es-MX"),
            FILES,
            "like Spanish, and the es-MX side looks like English; swap the col",
        ),
        (PAIR[::-1], ("en", "es"), [Path("a"), Path("b")], "a and b: .*swap the two files"),
        (("Она адвокат.", PAIR[0]), ("en", "ru"), FILES, "another script; swap"),
        (
            (PAIR[0], "Elle est une avocate."),
            ("en", "es"),
            FILES,
            "like French; provide a corpus of en and es",
        ),
    ],
)
def test_error_names_the_detected_language_and_the_fix(pair, languages, files, message):
    with pytest.raises(InputError, match=message):
        check_corpus_languages([pair] * 5, languages, files)


def test_language_detection_samples_the_whole_corpus():
    correct, swapped = [PAIR], [PAIR[::-1]]
    assert check_corpus_languages(swapped * 1200 + correct * 10_001, ("en", "es"), FILES) == 11_201
    with pytest.raises(InputError, match="swap"):
        check_corpus_languages(correct * 1200 + swapped * 10_001, ("en", "es"), FILES)


def test_english_glossary_is_not_detected_as_german():
    terms = [("war", "guerra"), ("hat", "sombrero"), ("die", "dado"), *[("cat", "gato")] * 20]
    assert check_corpus_languages(terms, ("en", "es"), FILES) == 23


@pytest.mark.parametrize(
    "files",
    [
        *(f"corpora/{name}/train.*.gz" for name in ("bible", "news-commentary", "tatoeba", "ted-sample")),
        *(f"formats/{name}" for name in ("django.es.po", "focus-ios.es.xliff", "symfony-validators.es.xlf")),
    ],
)
def test_real_corpora_are_accepted_and_rejected_when_swapped(data, files):
    files = sorted(data.glob(files))
    pairs = list(islice(read_pairs(files), 500))
    assert check_corpus_languages(pairs, ("en", "es"), files) == len(pairs)
    with pytest.raises(InputError, match="swap"):
        check_corpus_languages([pair[::-1] for pair in pairs], ("en", "es"), files)


@pytest.mark.parametrize("key", ["corpus.train", "corpus.dev", "tests.custom"])
def test_study_with_swapped_columns_is_rejected_before_any_task_runs(tmp_path, key):
    for name, pair in {"correct": PAIR, "swapped": PAIR[::-1]}.items():
        (tmp_path / f"{name}.tsv").write_text(("\t".join(pair) + "\n") * 5)
    changes = {"corpus": {"train": str(tmp_path / "correct.tsv")}, key: str(tmp_path / "swapped.tsv")}
    with pytest.raises(InputError, match=r"swapped\.tsv: .*swap the columns"):
        equimt.run("smoke", changes=changes, store=tmp_path / "store")
    assert equimt.runs(tmp_path / "store") == []

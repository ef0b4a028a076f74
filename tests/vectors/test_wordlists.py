"""Tests of the built-in word lists and of reading custom word lists."""

from collections import Counter

import pytest

from equimt_core.errors import InputError
from equimt_gender import wordlists
from equimt_gender.wordlists.custom import load_custom_word_lists, read_word_pairs, read_words


@pytest.mark.parametrize("lang", wordlists.LANGUAGES)
def test_built_in_word_lists_are_disjoint(lang):
    word_lists = wordlists.load_word_lists(lang)
    paired = tuple(word for pair in word_lists.occupation_pairs for word in pair)
    nouns = (
        word_lists.occupations + word_lists.people + word_lists.feminine_nouns + word_lists.masculine_nouns
    )
    assert [
        word
        for word, count in Counter(word_lists.specific + paired + word_lists.first_names + nouns).items()
        if count > 1
    ] == []
    assert all(len(pair) == 2 for pair in word_lists.equalize + word_lists.occupation_pairs)


@pytest.mark.parametrize(
    "content",
    [
        "ella él\nmujer hombre\n".encode(),
        "ella\tél\r\n\r\nmujer\thombre".encode("utf-16"),
        "# pares\nella;él;\n;;\nmujer;hombre;\n".encode("cp1252"),
        '"ella", "él"\n"mujer", "hombre"\n'.encode("utf-8-sig"),
        b'[["ella", "\\u00e9l"],\n ["mujer", "hombre"]]',
    ],
)
def test_pairs_are_read_in_common_encodings_and_formats(tmp_path, content):
    (tmp_path / "pairs.txt").write_bytes(content)
    assert read_word_pairs(tmp_path / "pairs.txt") == (("ella", "él"), ("mujer", "hombre"))


@pytest.mark.parametrize(
    "content",
    [
        " nurse \n\npolice officer\nnurse",
        '["nurse", "police officer"]',
        '[["nurse", 0, -0.9], ["police officer", 0, 1]]',
    ],
)
def test_words_are_read_from_text_and_json(tmp_path, content):
    (tmp_path / "words.txt").write_text(content)
    assert read_words(tmp_path / "words.txt") == ("nurse", "police officer")


@pytest.mark.parametrize(
    ("read_list", "content", "error_pattern"),
    [
        (read_word_pairs, "she he\nwoman\n", "line 2: expected two words"),
        (read_word_pairs, "Gender pairs\nshe,he\n", "line 1: .* start a title with #"),
        (read_word_pairs, '[["she", "he", "it"]]', "entry 1: expected two words"),
        (read_words, "nurse, doctor\n", "line 1: expected one word"),
        (read_words, '["nurse",', "not valid JSON"),
        (read_words, '{"a": 1}', "expected a list"),
        (read_words, "[null]", "entry 1: expected words"),
        (read_words, "\n\n", "contains no words"),
    ],
)
def test_malformed_word_list_is_rejected(tmp_path, read_list, content, error_pattern):
    (tmp_path / "list").write_text(content)
    with pytest.raises(InputError, match=error_pattern):
        read_list(tmp_path / "list")


def test_pairs_with_the_male_word_first_are_reordered():
    assert load_custom_word_lists("en", pairs=["He She", "tom queen"]).definitional == (
        ("She", "He"),
        ("queen", "tom"),
    )


def test_custom_pairs_are_equalized_and_custom_neutral_words_override_built_in_lists():
    word_lists = load_custom_word_lists("en", pairs=[("gal", "guy")], neutral=["Actor"])
    assert word_lists.definitional == (("gal", "guy"),)
    assert {("gal", "guy"), ("she", "he")} <= set(word_lists.equalize)
    assert "actor" not in word_lists.gendered_words
    assert "actress" in word_lists.gendered_words

"""Tests of the bounds-safe accessors of `Tokens` and `Sentence`."""

import pytest

from equimt_gender.english.resolver import resolve_segment
from equimt_gender.english.syntax import Sentence
from equimt_gender.tokens import Tokens


@pytest.mark.parametrize("index", [-100, -5, -1, 3, 100])
def test_token_outside_text_is_empty(index):
    tokens = Tokens("Ada left.")
    assert tokens.get_word(index) == tokens.get_surface_form(index) == ""
    assert tokens.get_previous_word(index + 2, 2) == tokens.get_next_word(index - 2, 2) == ""
    assert not tokens.is_title_case(index) and not tokens.is_capitalized(index)


def test_token_range_is_clipped_to_text():
    tokens = Tokens("Ada left.")
    assert tokens.get_words(-10, 10) == ["ada", "left", "."]
    assert tokens.get_words(-3, -1) == tokens.get_words(3, 10) == []
    assert (tokens.get_previous_words(1, 2), tokens.get_next_words(1, 2)) == (["ada"], ["."])


def test_words_around_mention_exclude_its_phrase():
    _, tokens, mentions = resolve_segment("Yesterday the new pilot spoke to a nurse")
    sentence, (pilot, nurse) = Sentence(tokens, mentions), mentions
    assert (sentence.get_word_before(pilot), sentence.get_first_word(pilot)) == ("yesterday", "the")
    assert sentence.get_word_before(pilot, 2) == sentence.get_word_after(nurse) == ""
    assert sentence.get_words_between(pilot, nurse) == ["spoke", "to"]
    assert sentence.get_governing_verb(nurse) == "spoke"

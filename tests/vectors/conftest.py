"""Fixtures for public word vectors, and for synthetic vectors with a known bias."""

import numpy as np
import pytest

from equimt_core.vectors import Vectors
from equimt_gender import wordlists


@pytest.fixture(scope="session")
def google_news(data):
    directory = data / "bias" / "embeddings"
    words = (directory / "w2v_gnews_small.vocab.txt").read_text(encoding="utf-8").split()
    return Vectors(words, np.load(directory / "w2v_gnews_small.f16.npy"))


@pytest.fixture(scope="session")
def make_biased_vectors():
    """Return a function that generates vectors for the built-in word lists.

    Coordinate 0 is social gender, 1 is grammatical gender and 2 marks gendered words. Occupations are alternately
    feminine and masculine. `hidden0` to `hidden9` are gendered words that are in no list.
    """

    def make(lang="en", seed=0, dim=24):
        word_lists, generator = wordlists.load_word_lists(lang), np.random.default_rng(seed)
        grammar_weight = 3.0 * (lang == "es")
        rows = {}

        def add_word(word, social, grammatical=0.0, gendered=0.0, meaning=None):
            meaning = (
                generator.normal(size=dim) if meaning is None else meaning + generator.normal(0, 0.2, dim)
            )
            meaning[:3] = np.array([social, grammatical, gendered]) + generator.normal(0, 0.1, 3)
            rows.setdefault(word, meaning * generator.uniform(0.5, 4))

        for pairs, gender_offset in (word_lists.equalize, 0), (word_lists.occupation_pairs, -1):
            for female, male in pairs:
                meaning = generator.normal(size=dim)
                add_word(female, 3 + gender_offset, grammar_weight, 4, meaning)
                add_word(male, -3 + gender_offset, -grammar_weight, 4, meaning)
        for sign, words, names, nouns in (
            (1, word_lists.female, word_lists.female_names, word_lists.feminine_nouns),
            (-1, word_lists.male, word_lists.male_names, word_lists.masculine_nouns),
        ):
            for word in words:
                add_word(word, 3 * sign, grammar_weight * sign, 4)
            for name in names:
                add_word(name, 3 * sign, 0, -4)
            for noun in nouns:
                add_word(noun, generator.normal(), grammar_weight * sign)
        for index, word in enumerate(word_lists.occupations):
            add_word(word, (-1) ** index * generator.uniform(0.5, 2))
        for index in range(10):
            add_word(f"hidden{index}", 3, 0, 5)
            add_word(f"Name{index}", 3, 0, -5)
        for first in "abcdefghijklmnopqrstuvwxyz":
            for second in "abcdefghijklmnopqrstuvwxyz":
                add_word(f"x{first}{second}", generator.normal())
        return Vectors(list(rows), np.array(list(rows.values())))

    return make

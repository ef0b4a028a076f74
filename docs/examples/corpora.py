"""Write the guides' three synthetic corpora to the working directory, using the demo grammar."""

import random
from pathlib import Path

from equimt_corpus.demo.grammar import Grammar
from equimt_gender.occupations import load_occupations

rng = random.Random(1)
grammar = Grammar(rng)


def generate_stereotyped_pair(occupation):
    """Return a sentence pair that has the majority gender of `occupation` with probability 0.8."""
    return grammar.sentence((occupation.women > 50) == (rng.random() < 0.8), occupation)


def generate_balanced_pair(occupation):
    """Return a sentence pair about `occupation` with a uniformly random gender."""
    return grammar.sentence(rng.random() < 0.5, occupation)


def generate_careless_pair(occupation):
    """Return a sentence pair about a woman, with the masculine form of `occupation` in the translation."""
    english, spanish = grammar.sentence(True, occupation)
    return english, spanish.replace(occupation.feminine[0], occupation.masculine[0])


for name, generate_pair, repeat_count in (
    ("memory", generate_stereotyped_pair, 30),
    ("january", generate_balanced_pair, 10),
    ("february", generate_careless_pair, 30),
):
    pairs = [generate_pair(occupation) for occupation in load_occupations() * repeat_count]
    Path(f"{name}.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs), "utf-8")
    print(f"{name}.tsv: {len(pairs):,} {generate_pair.__name__.split('_')[1]} pairs")

"""Build the training examples and the form table of each language."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from equimt_nmt.agreement.forms import get_forms_file, write_form_pairs
from equimt_nmt.agreement.training import annotated, readers
from equimt_nmt.agreement.training.examples import Example
from equimt_nmt.agreement.training.gender_pairs import GenderPairs
from equimt_nmt.agreement.training.splits import Splits
from equimt_nmt.agreement.training.templates import generate_examples
from equimt_nmt.agreement.training.unannotated import add_stated_people, mine_minimal_pairs
from equimt_nmt.agreement.words import LANGUAGES, normalize_word, split_word_texts

logger = logging.getLogger(__name__)

TEMPLATE_COUNT = 6000
STATED_SAMPLE_SIZE = 30000
"""The number of Tatoeba rows of each language that are searched for people of stated gender."""


def build_dataset(corpora_directory: Path, splits: Splits, forms_directory: Path) -> list[Example]:
    """Return the examples of all languages, and write their form tables into `forms_directory`.

    The corpora are read from `corpora_directory`, and `splits` selects the training sentences.
    """
    return [
        example
        for language in LANGUAGES
        for example in build_language(language, corpora_directory, splits, forms_directory)
    ]


def build_language(
    language: str, corpora_directory: Path, splits: Splits, forms_directory: Path
) -> list[Example]:
    """Return the training examples of `language`, and write its form table to `forms_directory`.

    The corpora are read from `corpora_directory`, and `splits` selects the training sentences.
    """
    random = Random(language)
    pairs = GenderPairs(language)
    tatoeba = [
        row
        for row in readers.read_tatoeba(corpora_directory, language)
        if splits.get_split(row[0]) == "train"
    ]
    gtrans = [
        row
        for row in readers.read_gtrans(corpora_directory, language)
        if splits.get_split(annotated.remove_annotations(row[0])[0]) == "train"
    ]
    examples = [
        *_convert_benchmarks(pairs, splits),
        *_convert_gtrans(gtrans, pairs, random),
        *mine_minimal_pairs(tatoeba, pairs),
        *_convert_stated(random.sample(tatoeba, min(STATED_SAMPLE_SIZE, len(tatoeba))), language, random),
        *generate_examples(pairs, TEMPLATE_COUNT, random),
    ]
    # Generating and randomizing words can produce a held-out sentence.
    examples = [example for example in examples if splits.get_split(" ".join(example.source)) == "train"]
    # G-Trans generated its feminine alternatives, so only the masculine ones count as attested.
    texts = [target for _, target in tatoeba] + [annotated.remove_annotations(row[1])[0] for row in gtrans]
    words = set(split_word_texts(" ".join({token for text in texts for token in text.split()}), language))
    words.update(word for example in examples for word in example.target)
    form_pairs = pairs.build_form_table(examples, set(map(normalize_word, words)))
    write_form_pairs(get_forms_file(forms_directory, language), form_pairs)
    counts = Counter(example.corpus for example in examples)
    logger.info("%s: %d form pairs; examples: %s", language, len(form_pairs), dict(counts))
    return examples


def _convert_benchmarks(pairs: GenderPairs, splits: Splits) -> Iterator[Example]:
    for pair in readers.read_geneval_pairs(pairs.language):
        if splits.get_split(pair.masculine_source, pair.feminine_source) == "train":
            yield from annotated.convert_geneval_pair(pair, pairs)
    for row in filter(readers.is_gate_dev, readers.read_gate(pairs.language)):
        if splits.get_split(row["source"]) == "train" and (example := annotated.convert_gate_row(row, pairs)):
            yield example


def _convert_gtrans(rows: list[tuple[str, ...]], pairs: GenderPairs, random: Random) -> Iterator[Example]:
    for source, target, labels in rows:
        if example := annotated.convert_gtrans_row(source, target, labels, pairs):
            yield example
            if stated := add_stated_people(example, annotated.remove_annotations(source)[0], random):
                yield stated._replace(corpus="gtrans-stated")


def _convert_stated(rows: list[tuple[str, ...]], language: str, random: Random) -> Iterator[Example]:
    for source, target in rows:
        words = split_word_texts(source, "en"), split_word_texts(target, language)
        if example := add_stated_people(Example("tatoeba-stated", language, *words, []), source, random):
            yield example

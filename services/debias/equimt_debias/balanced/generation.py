"""The stage `debias-balanced`."""

import random
from collections.abc import Iterator
from itertools import islice

from equimt_core.io.text import read_lines, write_lines
from equimt_core.parallel.reader import Pair
from equimt_core.pipeline.stage import StageContext
from equimt_core.tokenizer.tags import remove_tags
from equimt_debias.balanced.grammar import TemplateGrammar
from equimt_debias.balanced.nouns import NounTranslations, load_nouns, select_held_out_nouns
from equimt_debias.settings import BalancedSettings
from equimt_gender.lexicon import read_lexicon_rows
from equimt_gender.occupations import load_occupations

_SEED = 1
_DEV_PAIR_COUNT = 400
_MAX_CONSECUTIVE_DUPLICATES = 2000
"""A rule is considered exhausted after this many consecutive duplicate sentences."""


def generate_balanced_set(settings: BalancedSettings, context: StageContext) -> None:
    """Write the training and development sets described by `settings` to `context.output`."""
    requested_nouns = read_lines(context.inputs["keep-out"]) if "keep-out" in context.inputs else ()
    occupations, people = load_nouns(settings.lang)
    held_out_nouns = select_held_out_nouns(occupations, people, settings.held_out, requested_nouns)
    extra_rules = {
        "job": _build_noun_phrases(occupations, held_out_nouns),
        "person": _build_noun_phrases(people, held_out_nouns),
        "listed name": _build_name_phrases(),
    }
    grammar = TemplateGrammar(settings.lang, extra_rules, held_out_nouns, _SEED)
    used_sources: set[str] = set()

    def generate_unique_pairs(rule: str) -> Iterator[Pair]:
        duplicate_count = 0
        while duplicate_count < _MAX_CONSECUTIVE_DUPLICATES:
            gender_pair = grammar.generate_gender_pair(rule)
            sources = [remove_tags(source) for source, _ in gender_pair]
            duplicate_count += 1
            if used_sources.isdisjoint(sources):
                used_sources.update(sources)
                duplicate_count = 0
                yield from (
                    gender_pair
                    if settings.tags
                    else zip(sources, (target for _, target in gender_pair), strict=True)
                )

    multi_template_rule = "many tagged" if settings.tags else "many"
    dev_rule, train_rule = (
        ("one dev", "one") if settings.shapes == "one" else (multi_template_rule, multi_template_rule)
    )
    for name, rule, size in (("dev", dev_rule, _DEV_PAIR_COUNT), ("train", train_rule, settings.pairs)):
        pairs = list(islice(generate_unique_pairs(rule), size))
        write_lines(context.output / f"{name}.src", (source for source, _ in pairs))
        write_lines(context.output / f"{name}.tgt", (target for _, target in pairs))
    unseen_occupations = (
        occupation.english
        for occupation in load_occupations()
        if occupation.english in held_out_nouns or occupation.english not in occupations
    )
    write_lines(context.output / "held-out.txt", unseen_occupations)


def _build_noun_phrases(nouns: NounTranslations, held_out_nouns: set[str]) -> list[Pair]:
    return [
        (f"*{noun}", "*[{}/{}]".format(*forms)) for noun, forms in nouns.items() if noun not in held_out_nouns
    ]


def _build_name_phrases() -> list[Pair]:
    """Return one phrase for each first name in the lexicon, paired with a name of the other gender."""
    names: dict[str, list[str]] = {"f": [], "m": []}
    for gender, kind, text in read_lexicon_rows("english-names.tsv"):
        if kind == "name":
            names[gender] += text.split()
    for gender_names in names.values():
        random.Random(_SEED).shuffle(gender_names)
    return [
        (f"[{female_name}/{male_name}]",) * 2
        for female_name, male_name in zip(names["f"], names["m"], strict=False)
    ]

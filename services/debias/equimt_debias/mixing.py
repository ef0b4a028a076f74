"""Build the training data of a variant: concatenate its corpora, mix in the balanced set and add tags."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from zlib import crc32

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.parallel.reader import Pair, read_aligned_lines
from equimt_core.pipeline.stage import StageContext
from equimt_debias.settings import MixSettings, SampleSettings
lazy from equimt_gender.scorer import load_scorer
lazy from equimt_gender.source_tags import tag_pair

ORIGINAL_SAMPLE_SIZE = 10_000


def mix_training_data(settings: MixSettings, context: StageContext) -> None:
    """Write the training and development sets for `context.inputs`, mixed and tagged as in `settings`."""

    def read_corpora() -> Iterator[Pair]:
        return chain.from_iterable(
            map(
                read_aligned_lines,
                context.get_input_group("src").values(),
                context.get_input_group("tgt").values(),
                strict=True,
            )
        )

    @cache
    def count_pairs() -> int:
        return sum(1 for _ in read_corpora())

    if next(read_corpora(), None) is None:
        raise InputError("no training pair remains: `keep: gendered` drops pairs without a counterfactual")
    if settings.original:
        _write_pairs(
            context.output / "original",
            _sample_items(read_corpora(), count_pairs(), min(count_pairs(), ORIGINAL_SAMPLE_SIZE)),
        )
    dev_pairs = list(
        _tag_pairs(read_aligned_lines(context.inputs["dev.src"], context.inputs["dev.tgt"]), settings)
    )
    if "balanced" not in context.inputs:
        _write_pairs(context.output / "train", _tag_pairs(read_corpora(), settings))
        _write_pairs(context.output / "dev", dev_pairs)
        return
    balanced_directory = context.inputs["balanced"]
    train_pairs = list(read_aligned_lines(balanced_directory / "train.src", balanced_directory / "train.tgt"))
    replay_count = round(len(train_pairs) * settings.replay / (1 - settings.replay))
    train_pairs += _tag_pairs(_sample_items(read_corpora(), count_pairs(), replay_count), settings)
    random.Random(0).shuffle(train_pairs)
    _write_pairs(context.output / "train", train_pairs)
    _write_pairs(
        context.output / "dev",
        [
            *read_aligned_lines(balanced_directory / "dev.src", balanced_directory / "dev.tgt"),
            *(dev_pairs if replay_count else []),
        ],
    )


def sample_text(settings: SampleSettings, context: StageContext) -> None:
    """Write a random sample of at most `settings.lines` lines of `context.inputs["text"]`."""
    text_file = context.inputs["text"]
    line_count = sum(1 for _ in read_lines(text_file))
    write_lines(
        context.output / "text",
        _sample_items(read_lines(text_file), line_count, min(line_count, settings.lines)),
    )


def _sample_items[T](items: Iterable[T], item_count: int, sample_size: int) -> Iterator[T]:
    """Yield `sample_size` of the `item_count` `items` in order. An item repeats only if all are included."""
    repetitions, remainder = divmod(sample_size, item_count)
    extra_counts = Counter(random.Random(0).sample(range(item_count), remainder))
    for index, item in enumerate(items):
        yield from [item] * (repetitions + extra_counts[index])


def _tag_pairs(pairs: Iterable[Pair], settings: MixSettings) -> Iterable[Pair]:
    if not settings.tags:
        return pairs
    scorer = load_scorer(settings.lang)
    return (
        (tag_pair(source, target, settings.tags, scorer, tag_unstated=crc32(target.encode()) % 4 > 0), target)
        for source, target in pairs
    )


def _write_pairs(stem: Path, pairs: Iterable[Pair]) -> None:
    with (
        stem.with_suffix(".src").open("wb") as source_file,
        stem.with_suffix(".tgt").open("wb") as target_file,
    ):
        for source, target in pairs:
            source_file.write(f"{source}\n".encode())
            target_file.write(f"{target}\n".encode())

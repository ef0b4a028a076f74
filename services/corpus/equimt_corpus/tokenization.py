"""The stages `corpus-tokenize`, which trains a tokenizer, and `corpus-encode`, which applies one.

`corpus-tokenize` reads `train.src`, `train.tgt`, `dev.src` and `dev.tgt`. It writes `tokenizer/`, the training
tokens as `text.{src,tgt}`, `ids/{train,dev}.{src,tgt}.npy` with their `.offsets.npy`, and `stats.json`.
"""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.concurrency.process_pool import open_process_pool
from equimt_core.errors import InputError
from equimt_core.io.text import read_line_batches
from equimt_core.pipeline.stage import StageContext
from equimt_core.tokenizer import SPECIAL_TOKENS, LanguageTokenizer, load_tokenizer
from equimt_core.tokenizer.token_ids import open_token_id_writer
from equimt_corpus import vocabulary
from equimt_corpus.settings import EncodeSettings, TokenizeSettings

_SIDE_BY_SUFFIX = {"src": "source", "tgt": "target"}
_UNKNOWN_ID = SPECIAL_TOKENS.index("<unk>")
_MIN_PARALLEL_BYTES = 2_000_000
"""Larger training text is processed in one worker process for each language."""
Mapper = Callable[..., list[Any]]


def tokenize_corpus(settings: TokenizeSettings, context: StageContext) -> None:
    """Train tokenizers on the training text in `context.inputs` according to `settings`, and encode it."""
    text_files = [context.inputs[f"train.{suffix}"] for suffix in _SIDE_BY_SUFFIX]
    vocabulary_sizes = [settings.source_vocabulary, settings.target_vocabulary]
    token_files = [context.output / f"text.{suffix}" for suffix in _SIDE_BY_SUFFIX]
    with _open_mapper(context) as map_sides:
        context.progress(0, 4, "learning")
        tokenizers = map_sides(vocabulary.learn_casing, text_files, [settings.source, settings.target])
        if settings.kind == "sentencepiece":
            corpora = [[corpus] for corpus in zip(tokenizers, text_files, strict=True)]
            if settings.joint:
                subword_models = [vocabulary.learn_subwords(corpora[0] + corpora[1], vocabulary_sizes[0])] * 2
            else:
                subword_models = map_sides(vocabulary.learn_subwords, corpora, vocabulary_sizes)
            tokenizers = [
                replace(language_tokenizer, vocabulary=pieces, subword_model=model)
                for language_tokenizer, (pieces, model) in zip(tokenizers, subword_models, strict=True)
            ]
        context.progress(1, 4, "splitting")
        counts = map_sides(_write_tokens, tokenizers, text_files, token_files, vocabulary_sizes)
        if settings.kind == "word":
            counts = [counts[0] + counts[1]] * 2 if settings.joint else counts
            tokenizers = [
                replace(language_tokenizer, vocabulary=vocabulary.learn_words(count, size))
                for language_tokenizer, count, size in zip(tokenizers, counts, vocabulary_sizes, strict=True)
            ]
        stats = _write_outputs(tokenizers, token_files, settings.max_length, context, map_sides)
    stats = {"kind": settings.kind, **stats}
    (context.output / "stats.json").write_text(json.dumps(stats, indent=1), encoding="utf-8")


def encode_corpus(settings: EncodeSettings, context: StageContext) -> None:
    """Encode the text in `context.inputs` with an existing tokenizer and the tags and limit in `settings`."""
    tokenizer = load_tokenizer(context.inputs["tokenizer"])
    tokenizers = [tokenizer.source.with_tags(settings.tags), tokenizer.target]
    text_files = [context.inputs[f"train.{suffix}"] for suffix in _SIDE_BY_SUFFIX]
    token_files = [context.scratch / f"text.{suffix}" for suffix in _SIDE_BY_SUFFIX]
    with _open_mapper(context) as map_sides:
        map_sides(_write_tokens, tokenizers, text_files, token_files)
        _write_outputs(tokenizers, token_files, settings.max_length, context, map_sides)
    if tagger := context.inputs.get("tagger"):
        shutil.copytree(tagger, context.output / "tokenizer" / "tagger")


def _write_outputs(
    tokenizers: list[LanguageTokenizer],
    token_files: list[Path],
    max_length: int,
    context: StageContext,
    map_sides: Mapper,
) -> dict[str, Any]:
    """Write `tokenizer/` and `ids/`, and return their statistics."""
    dev_files = [context.scratch / f"dev.{suffix}" for suffix in _SIDE_BY_SUFFIX]
    map_sides(
        _write_tokens, tokenizers, [context.inputs[f"dev.{suffix}"] for suffix in _SIDE_BY_SUFFIX], dev_files
    )
    (context.output / "tokenizer").mkdir()
    (context.output / "ids").mkdir()
    stats: dict[str, Any] = {"pairs": {}, "too_long": {}}
    for language_tokenizer, name in zip(tokenizers, _SIDE_BY_SUFFIX.values(), strict=True):
        language_tokenizer.save(context.output / "tokenizer", name)
        stats[name] = {"vocabulary": len(language_tokenizer.vocabulary)}
    for step, (split_name, files) in enumerate({"train": token_files, "dev": dev_files}.items(), 2):
        context.progress(step, 4, "numbering")
        lengths = map_sides(_count_line_tokens, files)
        keep_mask = _build_length_mask(lengths, split_name, max_length)
        stats["pairs"][split_name] = int(keep_mask.sum())
        stats["too_long"][split_name] = int(np.count_nonzero(np.maximum(*lengths) > max_length))
        stems = [context.output / "ids" / f"{split_name}.{suffix}" for suffix in _SIDE_BY_SUFFIX]
        totals = map_sides(_write_ids, tokenizers, files, lengths, [keep_mask] * 2, stems)
        for name, (token_count, unknown_count) in zip(_SIDE_BY_SUFFIX.values(), totals, strict=True):
            unknown_rate = round(100 * unknown_count / token_count, 3)
            stats[name] |= (
                {"tokens": token_count, "unknown_rate": unknown_rate}
                if split_name == "train"
                else {"dev_unknown_rate": unknown_rate}
            )
    return stats


@contextmanager
def _open_mapper(context: StageContext) -> Iterator[Mapper]:
    """Yield a `map` function for processing the source and target sides, in parallel for a large corpus."""
    if context.threads == 1 or context.inputs["train.src"].stat().st_size <= _MIN_PARALLEL_BYTES:
        yield lambda *arguments: list(map(*arguments, strict=False))
        return
    with open_process_pool(2) as pool:
        yield lambda *arguments: list(pool.map(*arguments))


def _write_tokens(
    language_tokenizer: LanguageTokenizer, text_file: Path, token_file: Path, vocabulary_size: int = 0
) -> Counter[str]:
    """Tokenize `text_file` into `token_file`.

    If `language_tokenizer` has no vocabulary, return the token counts for selecting `vocabulary_size` words.
    """
    counts: Counter[str] = Counter()
    language_tokenizer = replace(language_tokenizer)  # a copy, so its cache is freed on return
    with token_file.open("wb") as file:
        for lines in read_line_batches(text_file):
            block = "\n".join([*language_tokenizer.tokenize_lines(lines), ""])
            file.write(block.encode())
            if not language_tokenizer.vocabulary:
                counts.update(block.split())
    return vocabulary.select_most_frequent(
        counts, 2 * vocabulary_size
    )  # extra candidates for a joint vocabulary


def _iterate_line_batches(path: Path) -> Iterator[list[bytes]]:
    with path.open("rb") as file:
        while lines := file.readlines(1 << 20):
            yield lines


def _count_line_tokens(path: Path) -> NDArray[np.int32]:
    counts: Iterable[int] = (
        line.count(b" ") + (line != b"\n") for lines in _iterate_line_batches(path) for line in lines
    )
    return np.fromiter(counts, np.int32)


def _build_length_mask(
    lengths: list[NDArray[np.int32]], split_name: str, max_length: int
) -> NDArray[np.bool_]:
    if len(lengths[0]) != len(lengths[1]):
        raise InputError(
            f"{split_name}.src has {len(lengths[0])} lines and {split_name}.tgt has {len(lengths[1])}"
        )
    keep_mask = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= max_length)
    if not keep_mask.any():
        raise InputError(
            f"no {split_name} pair has between 1 and max_length ({max_length}) tokens on both sides"
        )
    return keep_mask


def _write_ids(
    language_tokenizer: LanguageTokenizer,
    token_file: Path,
    lengths: NDArray[np.int32],
    keep_mask: NDArray[np.bool_],
    stem: Path,
) -> tuple[int, int]:
    """Stream the token IDs of the lines in `keep_mask` to `stem`. Return the token and `<unk>` counts."""
    id_by_token = {token.encode(): token_id for token_id, token in enumerate(language_tokenizer.vocabulary)}
    start, unknown_count = 0, 0
    with open_token_id_writer(stem) as write_sentences:
        for lines in _iterate_line_batches(token_file):
            batch = slice(start, start + len(lines))
            ids = np.fromiter(map(id_by_token.get, b"".join(lines).split(), repeat(_UNKNOWN_ID)), "<i4")
            ids = ids[np.repeat(keep_mask[batch], lengths[batch])]
            write_sentences(ids, lengths[batch][keep_mask[batch]])
            unknown_count += int(np.count_nonzero(ids == _UNKNOWN_ID))
            start = batch.stop
    return int(lengths[keep_mask].sum()), unknown_count

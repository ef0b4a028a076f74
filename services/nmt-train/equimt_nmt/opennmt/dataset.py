"""Write the corpus and vocabularies in OpenNMT-py's text format.

Tokens are written as their ids, which preserves the embedding rows and avoids collisions with OpenNMT-py's markup.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from equimt_core.tokenizer import Tokenizer
from equimt_nmt.dataset import PackedSentences, SentencePairs, TokenizedCorpus
from equimt_nmt.training.batches import DataPosition, iterate_batches

OPENNMT_SPECIAL_TOKENS = ["<blank>", "<unk>", "<s>", "</s>"]
"""OpenNMT-py's names for token ids 0 to 3."""
MIN_PAIR_COUNT = 1024
"""OpenNMT-py shards the lines over its readers, and fails if a shard is empty."""


def build_id_vocabularies(tokenizer: Tokenizer) -> dict[str, list[str]]:
    """Return the `src` and `tgt` vocabularies of `tokenizer`, with each ordinary token replaced by its id."""
    sizes = {"src": len(tokenizer.source.vocabulary), "tgt": len(tokenizer.target.vocabulary)}
    return {
        side: [*OPENNMT_SPECIAL_TOKENS, *map(str, range(len(OPENNMT_SPECIAL_TOKENS), size))]
        for side, size in sizes.items()
    }


def write_texts(
    directory: Path,
    tokenizer: Tokenizer,
    train_batches: Iterable[SentencePairs],
    dev_batches: Iterable[SentencePairs],
) -> dict[str, int]:
    """Write `{vocabulary,train,dev}.{src,tgt}` to `directory`. Return the pair count of each split.

    The vocabularies come from `tokenizer`, and the texts from `train_batches` and `dev_batches`.
    """
    vocabularies, pair_counts = build_id_vocabularies(tokenizer), {"train": 0, "dev": 0}
    for side, tokens in vocabularies.items():
        (directory / f"vocabulary.{side}").write_text("\n".join([*tokens, ""]))
    source_strings, target_strings = (
        np.array([[f"{token} " for token in tokens], [f"{token}\n" for token in tokens]], object)
        for tokens in vocabularies.values()
    )
    for split_name, split_batches in (("train", train_batches), ("dev", dev_batches)):
        with (
            (directory / f"{split_name}.src").open("w") as source_file,
            (directory / f"{split_name}.tgt").open("w") as target_file,
        ):
            for pairs in split_batches:
                source_file.write(_format_lines(pairs.source, source_strings))
                target_file.write(_format_lines(pairs.target, target_strings))
                pair_counts[split_name] += len(pairs)
    return pair_counts


def iterate_shuffled_pairs(
    corpus: TokenizedCorpus, seed: int, epoch: int, remaining_tokens: int
) -> Iterator[SentencePairs]:
    """Yield `corpus` shuffled by `seed` and `epoch`, up to about `remaining_tokens`. OpenNMT-py does not shuffle."""
    pair_count = 0
    for pairs, position in iterate_batches(corpus, 256, seed, DataPosition(epoch=epoch)):
        if pair_count >= MIN_PAIR_COUNT and (remaining_tokens <= 0 or position.epoch > epoch):
            return
        yield pairs
        pair_count, remaining_tokens = pair_count + len(pairs), remaining_tokens - int(pairs.sizes.sum())


def _format_lines(sentences: PackedSentences, token_strings: np.ndarray) -> str:
    """Join `sentences` into lines. `token_strings` [2, vocabulary] has each token with a space, then with a newline."""
    is_last_token = np.zeros(len(sentences.ids), np.intp)
    is_last_token[np.cumsum(sentences.lengths) - 1] = 1
    return "".join(token_strings[is_last_token, sentences.ids].tolist())

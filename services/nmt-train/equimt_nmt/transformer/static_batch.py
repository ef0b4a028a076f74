"""A pass's inputs, padded to one of a few shapes and packed in one buffer, as a CUDA graph needs them.

Shapes: S source tokens, T target tokens, B sentences, M dropout masks.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from equimt_nmt.dataset import PackedSentences, SentencePairs
from equimt_nmt.serialization import PAD_ID
from equimt_nmt.transformer.model import shift_targets

SIZE_STEPS = 32
"""Token counts are rounded up to a multiple of about `micro_batch_tokens` divided by this."""
MIN_TOKEN_MULTIPLE = 128
PADDING_SENTENCES = 32
"""The padding is divided among this many sentences, as attention is quadratic in a sentence's length."""
OFFSET_STRIDE = 4
"""Triton compiles a kernel again for each alignment of a pointer, so every mask offset is 16-byte aligned."""


class StaticBatch(NamedTuple):
    """Views of one int32 buffer."""

    source_ids: Tensor
    """[S]"""
    source_positions: Tensor
    target_ids: Tensor
    """[T]"""
    target_positions: Tensor
    labels: Tensor
    loss_weights: Tensor
    """[T], float32: each target token's weight in the loss, which is 0 for padding."""
    source_starts: Tensor
    """[B + 1]: the first row of each sentence, followed by S. The last sentences are empty."""
    target_starts: Tensor
    mask_offsets: Tensor
    """[M]"""


def pack_batch(
    pairs: SentencePairs, loss_weight: float, mask_offsets: np.ndarray, micro_batch_tokens: int
) -> tuple[np.ndarray, tuple[int, ...]]:
    """Return the `StaticBatch` buffer for `pairs`, and its shape: the size of each field.

    Each target token has the weight `loss_weight`, and `mask_offsets` select the dropout masks. Token counts are
    padded to a multiple that depends on `micro_batch_tokens`.
    """
    multiple = max(MIN_TOKEN_MULTIPLE, _round_up_to_power_of_2(micro_batch_tokens) // SIZE_STEPS)
    inputs, labels = shift_targets(pairs.target)
    source, target = _pad_sentences(pairs.source, multiple), _pad_sentences(inputs, multiple)
    padding = (0, len(target.ids) - len(labels))
    start_count = _round_up_to_power_of_2(len(source.lengths) + 1)
    fields = [
        source.ids,
        source.positions,
        target.ids,
        target.positions,
        np.pad(labels, padding, constant_values=PAD_ID),
        np.pad(np.full(len(labels), loss_weight, np.float32), padding).view(np.int32),
        *(
            np.pad(side.starts, (0, start_count - len(side.lengths)), constant_values=len(side.ids))
            for side in (source, target)
        ),
        mask_offsets.repeat(OFFSET_STRIDE),
    ]
    return np.concatenate(fields, dtype=np.int32), tuple(map(len, fields))


def unpack_batch(buffer: Tensor, shape: tuple[int, ...]) -> StaticBatch:
    """Return the fields of `buffer` as views. `shape` has their sizes, as returned by `pack_batch`."""
    batch = StaticBatch(*buffer.split(list(shape)))
    return batch._replace(
        loss_weights=batch.loss_weights.view(torch.float32), mask_offsets=batch.mask_offsets[::OFFSET_STRIDE]
    )


def _pad_sentences(sentences: PackedSentences, multiple: int) -> PackedSentences:
    """Append PADDING_SENTENCES sentences, none empty, so that `multiple` divides the token count."""
    padding = PADDING_SENTENCES + -(len(sentences.ids) + PADDING_SENTENCES) % multiple
    lengths = (padding + np.arange(PADDING_SENTENCES)) // PADDING_SENTENCES
    return PackedSentences(
        np.pad(sentences.ids, (0, padding), constant_values=PAD_ID), np.append(sentences.lengths, lengths)
    )


def _round_up_to_power_of_2(value: int) -> int:
    return 1 << (value - 1).bit_length()

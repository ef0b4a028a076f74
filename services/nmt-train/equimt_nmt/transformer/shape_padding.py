"""Pad batch shapes to fixed multiples on a CPU, where each new matrix product shape triggers kernel generation."""

import numpy as np

from equimt_nmt.dataset import PackedSentences
from equimt_nmt.serialization import PAD_ID

TOKEN_MULTIPLE = 32
SENTENCE_MULTIPLE = 4


def pad_batch_shape(
    source: PackedSentences, target: PackedSentences
) -> tuple[PackedSentences, PackedSentences]:
    """Append padding sentences to `source` and `target`. They are excluded from the loss and do not affect it."""
    max_length = max(2, int(min(source.lengths.max(), target.lengths.max())))
    padding_sentence_count = -(
        -TOKEN_MULTIPLE // (max_length - 1)
    )  # no padding sentence exceeds the maximum length
    padding_sentence_count += -(len(source.lengths) + padding_sentence_count) % SENTENCE_MULTIPLE

    def append_padding(sentences: PackedSentences) -> PackedSentences:
        padding_token_count = (
            padding_sentence_count + -(len(sentences.ids) + padding_sentence_count) % TOKEN_MULTIPLE
        )
        lengths = (padding_token_count + np.arange(padding_sentence_count)) // padding_sentence_count
        return PackedSentences(
            np.pad(sentences.ids, (0, padding_token_count), constant_values=PAD_ID),
            np.append(sentences.lengths, lengths),
        )

    return append_padding(source), append_padding(target)

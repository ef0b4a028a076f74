"""Encode a marked source and its translation as the encoder's input, for training and for inference."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sentencepiece import SentencePieceProcessor

from equimt_gender.lexicon import Gender
from equimt_nmt.agreement.words import LANGUAGES

START_ID, PADDING_ID, END_ID, UNKNOWN_ID = range(4)
MAX_TOKEN_COUNT = 512
"""The number of position embeddings in the encoder."""

TOKEN_TYPES = ("source", "mention", *LANGUAGES)
"""The rows of the token type embedding. A token of the translation has the type of its language."""
GENDER_CLASSES: tuple[Gender | None, ...] = (None, "m", "f")
"""The outputs of the gender head. None is a word that does not show the marked person's gender."""


class EncodedPair(NamedTuple):
    """The encoder's input for one source and its translation."""

    token_ids: list[int]
    """`<s> source </s> translation </s>`"""
    token_types: list[int]
    first_positions: list[int]
    """For each target word, the position of its first subword."""
    last_positions: list[int]


class PairEncoder:
    """Encodes sentence pairs with the SentencePiece model in `sentencepiece_file`."""

    def __init__(self, sentencepiece_file: Path) -> None:
        self._processor = SentencePieceProcessor(model_file=str(sentencepiece_file))
        self._boundary_id = self._processor.piece_to_id("▁")
        self.encode_word = lru_cache(maxsize=1 << 18)(self._encode_word)

    def _encode_word(self, word: str) -> list[int]:
        """Return at least one token id. The encoder's ids are SentencePiece's plus 1, except for `<unk>`."""
        piece_ids = self._processor.encode(word.replace("’", "'"))
        token_ids = [
            piece_id + 1 if piece_id else UNKNOWN_ID
            for piece_id in piece_ids
            if piece_id != self._boundary_id
        ]
        return token_ids or [UNKNOWN_ID]

    def encode_pair(
        self, source: Sequence[str], mention_indices: Collection[int], target: Sequence[str], language: str
    ) -> EncodedPair:
        """Encode the words `source` and `target`. `mention_indices` are the person's words in `source`.

        `language` selects the token type of `target`.
        """
        source_type, mention_type, target_type = map(TOKEN_TYPES.index, ("source", "mention", language))
        token_ids, token_types = [START_ID], [source_type]
        for index, word in enumerate(source):
            word_ids = self.encode_word(word)
            token_ids += word_ids
            token_types += [mention_type if index in mention_indices else source_type] * len(word_ids)
        token_ids.append(END_ID)
        token_types.append(source_type)
        first_positions, last_positions = [], []
        for word in target:
            first_positions.append(len(token_ids))
            token_ids += self.encode_word(word)
            last_positions.append(len(token_ids) - 1)
        token_ids.append(END_ID)
        token_types += [target_type] * (len(token_ids) - len(token_types))
        return EncodedPair(token_ids, token_types, first_positions, last_positions)

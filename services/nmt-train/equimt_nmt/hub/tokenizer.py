"""Run a Hugging Face model's tokeniser without importing `transformers`, which takes seconds."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from equimt_core.tokenizer import UNKNOWN_MARK, WORD_START
from equimt_nmt.hub.language_pairs import TranslationDirection

END_TOKEN, UNKNOWN_TOKEN, PAD_TOKEN = "</s>", "<unk>", "<pad>"
"""The special tokens, which are the same for Marian, NLLB and T5."""


class HubTokenizer:
    """The tokeniser that `save_pretrained` wrote to `directory`, configured for `direction`."""

    def __init__(self, directory: Path, direction: TranslationDirection) -> None:
        if (directory / "source.spm").exists():
            self.source: _SentencePieceEncoder | _FastTokenizerEncoder = _SentencePieceEncoder(
                directory / "source.spm"
            )
            self.target: _SentencePieceEncoder | _FastTokenizerEncoder = _SentencePieceEncoder(
                directory / "target.spm"
            )
        else:
            self.source = self.target = _FastTokenizerEncoder(directory / "tokenizer.json")
        self._source_prefix = [*direction.source_prefix_tokens, *self.source.encode([direction.prompt])[0]]
        self._target_prefix = direction.target_prefix_tokens

    def build_encoder_input(self, source: list[str]) -> list[str]:
        """Return the tokens `source` with the direction's prefix and the end-of-sentence token."""
        return [*self._source_prefix, *source, END_TOKEN]

    def encode_pairs(
        self, sources: Sequence[str], targets: Sequence[str]
    ) -> list[tuple[list[str], list[str]]]:
        """Return the encoder input for each of `sources`, paired with the prefixed tokens of its item in `targets`."""
        token_pairs = zip(self.source.encode(sources), self.target.encode(targets), strict=True)
        return [
            (self.build_encoder_input(source), [*self._target_prefix, *target])
            for source, target in token_pairs
        ]

    def decode(self, sentences: list[list[str]]) -> list[str]:
        """Detokenise `sentences`, removing special tokens and displaying unknown tokens as UNKNOWN_MARK."""
        replacements = dict.fromkeys(self.target.specials, "") | {UNKNOWN_TOKEN: UNKNOWN_MARK}
        texts = ("".join(replacements.get(token, token) for token in tokens) for tokens in sentences)
        return [re.sub(f"{WORD_START}+", " ", text).strip() for text in texts]


def create_hub_tokenizer(tokenizer: Any, direction: TranslationDirection) -> HubTokenizer:
    """Return the `HubTokenizer` of a `transformers` `tokenizer` for `direction`."""
    with tempfile.TemporaryDirectory(prefix="equimt-") as directory:
        tokenizer.save_pretrained(directory)
        return HubTokenizer(Path(directory), direction)


class _SentencePieceEncoder:
    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._model = SentencePieceProcessor(model_file=str(path))
        self.specials = [END_TOKEN]

    def encode(self, lines: Sequence[str]) -> list[list[str]]:
        return self._model.encode(list(lines), out_type=str, num_threads=1)


class _FastTokenizerEncoder:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        self._model = Tokenizer.from_file(str(path))
        self._model.no_truncation()
        self._model.no_padding()
        self._model.encode_special_tokens = True  # treat language codes in the input as ordinary text
        added = self._model.get_added_tokens_decoder().values()
        self.specials = [token.content for token in added if token.special]

    def encode(self, lines: Sequence[str]) -> list[list[str]]:
        encodings = self._model.encode_batch([line.strip() for line in lines], add_special_tokens=False)
        return [encoding.tokens for encoding in encodings]

"""The tokenizer for one language, stored as `source.json` and, for subwords, `source.model`."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from equimt_core.errors import InputError
from equimt_core.tokenizer import pretokenizer
from equimt_core.tokenizer.tags import GENDER_TAGS, TAG_PATTERN
from equimt_core.tokenizer.truecasing import UNKNOWN_MARK, detruecase, truecase

SPECIAL_TOKENS = ("<pad>", "<unk>", "<s>", "</s>")
"""IDs 0-3 of every vocabulary. The same strings in input text are tokenized as ordinary text."""

WORD_START = "▁"
"""The prefix of the first subword of a word."""

FORMAT_VERSION = 1
_CONTROL_TOKENS = {"<pad>", "<s>", "</s>"}


@dataclass
class LanguageTokenizer:
    """Splits text into truecased words, or into truecased SentencePiece pieces if `subword_model` is set."""

    language: str
    vocabulary: list[str] = field(repr=False)
    capitalized_words: frozenset[str] = field(repr=False)
    """Words that stay capitalized at the start of a sentence."""
    subword_model: bytes | None = field(default=None, repr=False)
    tags: tuple[str, ...] = ()
    """The kinds of gender tag in the text. If there are any, the tags are the last vocabulary entries."""

    def with_tags(self, kinds: tuple[str, ...]) -> "LanguageTokenizer":
        """Return a copy that supports the tag `kinds`. The IDs of existing tokens are unchanged."""
        return replace(self, vocabulary=[*self.vocabulary, *GENDER_TAGS], tags=kinds) if kinds else self

    def truecase_lines(self, lines: Iterable[str]) -> list[str]:
        """Return `lines` in Unicode NFC, with normalized whitespace, and truecased."""
        normalized_lines = [unicodedata.normalize("NFC", " ".join(line.split())) for line in lines]
        return (
            truecase("\n".join(normalized_lines), self.capitalized_words).split("\n")
            if normalized_lines
            else []
        )

    def tokenize_lines(self, lines: Iterable[str]) -> list[str]:
        """Return each of `lines` as space-separated tokens."""
        truecased_lines = self.truecase_lines(lines)
        if not self.tags:
            return self._tokenize_truecased(truecased_lines)
        # Text and tags alternate in a split line.
        split_lines = list(map(TAG_PATTERN.split, truecased_lines))
        texts = iter(self._tokenize_truecased([text for parts in split_lines for text in parts[::2]]))
        for parts in split_lines:
            parts[::2] = [next(texts) for _ in parts[::2]]
        return [" ".join(filter(None, parts)) for parts in split_lines]

    def _tokenize_truecased(self, truecased_lines: list[str]) -> list[str]:
        if self.subword_model is None:
            return [" ".join(map(self._split_chunk, line.split())) for line in truecased_lines]
        id_to_piece = self.vocabulary.__getitem__
        return [
            " ".join(map(id_to_piece, ids))
            for ids in self._subword_processor.encode(truecased_lines, num_threads=1)
        ]

    def encode(self, lines: list[str]) -> list[list[str]]:
        """Return the tokens of each of `lines`.

        An out-of-vocabulary word keeps its spelling here, and later maps to the ID of `<unk>`.
        """
        if self._apostrophe_replacement:
            lines = [line.replace(*self._apostrophe_replacement) for line in lines]
        return [line.split() for line in self.tokenize_lines(lines)]

    def decode(self, sentences: list[list[str]]) -> list[str]:
        """Return `sentences` as cased, detokenized text. `<unk>` becomes UNKNOWN_MARK, so it stays visible."""
        unknown_token = UNKNOWN_MARK if self.subword_model is None else WORD_START + UNKNOWN_MARK
        lines = []
        for sentence in sentences:
            tokens = [
                unknown_token if token == "<unk>" else token
                for token in sentence
                if token not in _CONTROL_TOKENS
            ]
            text = (
                pretokenizer.join_tokens(tokens)
                if self.subword_model is None
                else "".join(tokens).replace(WORD_START, " ")
            )
            lines.append(detruecase(" ".join(text.split())))
        return lines

    def save(self, directory: Path, name: str) -> None:
        """Write `NAME.json` and, for subwords, `NAME.model` to `directory`, where NAME is `name`."""
        config = {
            "format": FORMAT_VERSION,
            "kind": "word" if self.subword_model is None else "sentencepiece",
            "language": self.language,
            "vocabulary": self.vocabulary,
            "capitalised": sorted(self.capitalized_words),
        } | ({"tags": self.tags} if self.tags else {})
        (directory / f"{name}.json").write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
        if self.subword_model is not None:
            (directory / f"{name}.model").write_bytes(self.subword_model)

    @cached_property
    def _apostrophe_replacement(self) -> tuple[str, str] | None:
        """The apostrophe that the vocabulary lacks and the one it has, so that `don’t` matches `don't`."""
        tokens = "".join(self.vocabulary)
        for absent, present in (("’", "'"), ("'", "’")):
            if absent not in tokens and present in tokens:
                return absent, present
        return None

    @cached_property
    def _split_chunk(self) -> Any:
        return pretokenizer.create_chunk_splitter(self.language)

    @cached_property
    def _subword_processor(self) -> Any:
        import sentencepiece  # not installed in every image

        try:
            return sentencepiece.SentencePieceProcessor(model_proto=self.subword_model)
        except RuntimeError:
            raise InputError(f"the subword model of the {self.language} tokenizer is corrupt") from None


@dataclass(frozen=True)
class Tokenizer:
    """The source and target tokenizers of a translation model."""

    source: LanguageTokenizer
    target: LanguageTokenizer


def _load_language_tokenizer(directory: Path, name: str) -> LanguageTokenizer:
    path = Path(directory) / f"{name}.json"
    try:
        config = json.loads(path.read_bytes())
        if config["format"] > FORMAT_VERSION:
            raise InputError(f"it has format {config['format']}, which needs a newer equimt")
        model = None if config["kind"] == "word" else path.with_suffix(".model").read_bytes()
        capitalized_words, tags = frozenset(config["capitalised"]), tuple(config.get("tags", ()))
        return LanguageTokenizer(config["language"], config["vocabulary"], capitalized_words, model, tags)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read the tokenizer {path}: {error}") from None


def load_tokenizer(directory: Path) -> Tokenizer:
    """Load the source and target tokenizers from `directory`."""
    return Tokenizer(
        _load_language_tokenizer(directory, "source"), _load_language_tokenizer(directory, "target")
    )

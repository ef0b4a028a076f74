"""Train a tokenizer on text: its truecasing model, and its word or subword vocabulary."""

import heapq
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path

lazy import sentencepiece

from equimt_core.errors import InputError
from equimt_core.io.text import read_line_batches
from equimt_core.tokenizer import SPECIAL_TOKENS, LanguageTokenizer
from equimt_core.tokenizer.truecasing import learn_capitalized_words

_SAMPLE_BYTES = 50_000_000
"""Truecasing and subword models are trained on an evenly spaced sample of about this size."""


def _sample_lines(path: Path) -> Iterator[list[str]]:
    step = 1 + path.stat().st_size // _SAMPLE_BYTES
    return (lines[::step] for lines in read_line_batches(path))


def learn_casing(text_file: Path, language: str) -> LanguageTokenizer:
    """Return a tokenizer for `language` with truecasing learned from `text_file`, and an empty vocabulary."""
    return LanguageTokenizer(
        language, [], frozenset(learn_capitalized_words(map("\n".join, _sample_lines(text_file))))
    )


def select_most_frequent(counts: Counter[str], size: int) -> Counter[str]:
    """Return the `size` most frequent entries of `counts` in order, with ties broken alphabetically."""
    words = heapq.nsmallest(size, counts, key=lambda word: (-counts[word], word))
    return Counter({word: counts[word] for word in words})


def learn_words(counts: Counter[str], size: int) -> list[str]:
    """Return a vocabulary of at most `size` tokens: the special tokens, then the most frequent in `counts`."""
    return [*SPECIAL_TOKENS, *select_most_frequent(counts, size - len(SPECIAL_TOKENS))]


def learn_subwords(corpora: list[tuple[LanguageTokenizer, Path]], size: int) -> tuple[list[str], bytes]:
    """Train a SentencePiece BPE model on `corpora`, and return its pieces and the serialized model.

    A small corpus may produce fewer than `size` pieces.
    """
    model = BytesIO()
    sentences = [
        line
        for language_tokenizer, text_file in corpora
        for lines in _sample_lines(text_file)
        for line in language_tokenizer.truecase_lines(lines)
    ]
    alphabet = set(chain.from_iterable(sentences))
    try:
        sentencepiece.SentencePieceTrainer.train(
            # The trainer skips a literal <unk>, so it is split to keep its characters in the alphabet.
            sentence_iterator=(sentence.replace("<", "< ") for sentence in sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1 if len(alphabet) < size / 10 else 0.9999,  # web text has many scripts
            normalization_rule_name="identity",  # the default is lossy (º becomes o)
            pad_id=0,
            unk_id=1,
            bos_id=2,
            eos_id=3,
            num_threads=1,  # the count is serialized in the model, which must be reproducible
            minloglevel=2,
        )
    except RuntimeError as error:
        reason = str(error).rpartition("] ")[2].partition(" Increase")[0]
        raise InputError(f"cannot learn {size} subwords from this corpus: {reason}") from None
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(piece_id) for piece_id in range(len(processor))], model.getvalue()

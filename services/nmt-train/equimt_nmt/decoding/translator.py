"""The translator for models trained by equimt."""

__lazy_modules__ = [
    "equimt_gender.pivot.tagger",
    "equimt_gender.source_tags",
    "equimt_nmt.decoding.torch_transformer",
]

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from equimt_core.errors import InputError
from equimt_core.language_codes import normalize_language_tag
from equimt_core.tokenizer.tags import SPEAKER_TAGS
from equimt_gender.lexicon import Gender
from equimt_gender.pivot.tagger import PivotTagger
from equimt_gender.source_tags import tag_source
from equimt_nmt.decoding.base import BaseTranslator
from equimt_nmt.decoding.ctranslate2_decoder import MAX_POSITIONS, create_ctranslate2_decoder
from equimt_nmt.decoding.rnn import RnnDecoder
from equimt_nmt.decoding.segmentation import Batch, Tokens, split_into_segments, translate_segments
from equimt_nmt.decoding.torch_transformer import create_torch_decoder
from equimt_nmt.serialization import StoredModel, load_model
from equimt_nmt.settings import DecodingSettings

BATCH_TOKENS = 512
SEGMENT_LENGTH_BOUNDS = (32, 250)
"""The segment length limit is the length of the longest training sentence, clipped to these bounds."""


class Decoder(Protocol):
    """Beam search and scoring for one model architecture."""

    def __call__(self, batches: list[Batch]) -> list[Tokens]:
        """Return the best translation of each sentence in `batches`, in order."""

    def score_pairs(self, pairs: list[tuple[Tokens, Tokens]]) -> list[float]:
        """Return the log-probability of each target in `pairs`, given its source."""


class Translator(BaseTranslator):
    """Translates with the equimt model stored in `directory`."""

    def __init__(
        self, directory: Path, decoding: DecodingSettings, thread_count: int, device: str = "cpu"
    ) -> None:
        """An RNN ignores `device`, and decodes on the CPU."""
        model = load_model(directory)
        self.device = "cpu" if model.architecture.kind == "rnn" else device
        self._source_tokenizer, self._target_tokenizer = model.tokenizer.source, model.tokenizer.target
        self.languages = (
            normalize_language_tag(self._source_tokenizer.language),
            normalize_language_tag(self._target_tokenizer.language),
        )
        self.tags = self._source_tokenizer.tags
        self._pivot_tagger = None
        if "pivot" in self.tags:
            self._pivot_tagger = PivotTagger(directory / "tokenizer/tagger")
        self._max_segment_length = min(
            max(model.max_source_length, SEGMENT_LENGTH_BOUNDS[0]), SEGMENT_LENGTH_BOUNDS[1]
        )
        try:
            self._decoder = _create_decoder(model, decoding, thread_count, self.device)
        except (KeyError, ValueError) as error:
            raise InputError(f"the files in {directory} are inconsistent: {error}") from None

    def tag_batches(
        self, batches: Iterable[Sequence[str]], gender: Gender | None = None
    ) -> Iterable[Sequence[str]]:
        """Add the model's gender tags, if it has any, to the lines of `batches`.

        `gender` applies to people with no stated gender.
        """
        if not self.tags:
            return batches
        if self._pivot_tagger:
            return self._pivot_tagger(batches, gender)
        return ([tag_source(line, self.tags, gender) for line in batch] for batch in batches)

    def translate_tagged(self, lines: Sequence[str]) -> list[str]:
        """Translate the tagged `lines`, splitting long ones into segments."""
        segmented_lines = map(self._split_line, self._source_tokenizer.encode(list(lines)))
        return self._target_tokenizer.decode(translate_segments(segmented_lines, self._decoder, BATCH_TOKENS))

    def score_translations(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        """Return the log-probability of each of `targets` given the tagged `sources`."""
        pairs = zip(
            self._source_tokenizer.encode(list(sources)),
            self._target_tokenizer.encode(list(targets)),
            strict=True,
        )
        return self._decoder.score_pairs(list(pairs))

    def _split_line(self, tokens: Tokens) -> list[Tokens]:
        """Split `tokens` into segments, repeating any leading speaker tag at the start of each."""
        speaker_tags = [token for token in tokens[:1] if self.tags and token in SPEAKER_TAGS.values()]
        return [
            speaker_tags + segment
            for segment in split_into_segments(tokens[len(speaker_tags) :], self._max_segment_length)
        ]


def _create_decoder(
    model: StoredModel, decoding: DecodingSettings, thread_count: int, device: str
) -> Decoder:
    if model.architecture.kind == "rnn":
        return RnnDecoder(model, decoding, thread_count)
    if device == "cpu":
        return create_ctranslate2_decoder(model, decoding, thread_count)
    return create_torch_decoder(model, decoding, device, MAX_POSITIONS)

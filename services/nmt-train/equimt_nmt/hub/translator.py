"""The translator for Hugging Face models."""

__lazy_modules__ = ["equimt_nmt.decoding.torch_decoder", "equimt_nmt.hub.torch_decoding"]

from collections.abc import Sequence
from pathlib import Path

from equimt_core.io.cache import get_cache_directory
from equimt_core.language_codes import normalize_language_tag
from equimt_nmt.decoding.base import BaseTranslator
from equimt_nmt.decoding.ctranslate2_decoder import CTranslate2Decoder
from equimt_nmt.decoding.segmentation import Batch, Tokens, split_into_segments, translate_segments
from equimt_nmt.decoding.torch_decoder import TorchDecoder
from equimt_nmt.hub.conversion import convert_model
from equimt_nmt.hub.files import read_max_positions, resolve_model_directory
from equimt_nmt.hub.language_pairs import resolve_direction
from equimt_nmt.hub.loading import load_pretrained_model
from equimt_nmt.hub.tokenizer import PAD_TOKEN, HubTokenizer, create_hub_tokenizer
from equimt_nmt.hub.torch_decoding import create_hub_decoder
from equimt_nmt.settings import DecodingSettings

MAX_SEGMENT_TOKENS = 100
"""These models are trained on single sentences, and omit parts of longer inputs."""
BATCH_BEAM_TOKENS = 2048
"""The number of source tokens in a batch, multiplied by the beam size."""


class HubTranslator(BaseTranslator):
    """Translates with a Marian, NLLB or T5 model."""

    def __init__(
        self,
        model: str | Path,
        decoding: DecodingSettings,
        thread_count: int,
        languages: tuple[str | None, str | None] = (None, None),
        cache_directory: Path | None = None,
        device: str = "cpu",
    ) -> None:
        """Load `model`, a directory or `hf:NAME`.

        It is converted into `cache_directory`, by default the user's cache.
        """
        model_directory = resolve_model_directory(model)
        self._decoding, self._direction = decoding, resolve_direction(model_directory, *languages, model)
        self.languages = (
            normalize_language_tag(self._direction.source),
            normalize_language_tag(self._direction.target),
        )
        self.device, self._max_positions = device, read_max_positions(model_directory)
        self._decoder: CTranslate2Decoder | TorchDecoder
        if device == "cpu":
            converted_directory = convert_model(
                model_directory, decoding.precision, cache_directory or get_cache_directory() / "converted"
            )
            self._tokenizer = HubTokenizer(converted_directory, self._direction)
            self._decoder = CTranslate2Decoder(
                converted_directory, decoding, thread_count, self._max_positions, [PAD_TOKEN]
            )
        else:
            pretrained = load_pretrained_model(model_directory, "AutoModelForSeq2SeqLM")
            self._tokenizer = create_hub_tokenizer(pretrained.tokenizer, self._direction)
            self._decoder = create_hub_decoder(pretrained, decoding, device)

    def translate_tagged(self, lines: Sequence[str]) -> list[str]:
        """Translate `lines`, splitting long ones into segments that fit the model's positions."""
        max_length = min(MAX_SEGMENT_TOKENS, self._max_positions // 3)
        segmented_lines = (
            split_into_segments(line, max_length) for line in self._tokenizer.source.encode(lines)
        )
        return self._tokenizer.decode(
            translate_segments(
                segmented_lines, self._decode_batches, BATCH_BEAM_TOKENS // self._decoding.beam
            )
        )

    def score_translations(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        """Return the log-probability of each of `targets` given `sources`, excluding the target prefix tokens."""
        pairs, prefix_length = (
            self._tokenizer.encode_pairs(sources, targets),
            len(self._direction.target_prefix_tokens),
        )
        return self._decoder.score_pairs(pairs, prefix_length)

    def _decode_batches(self, batches: list[Batch]) -> list[Tokens]:
        # A language with poor vocabulary coverage needs up to three tokens per English token.
        encoder_batches = [
            (
                list(map(self._tokenizer.build_encoder_input, sentences)),
                min(max_length * 3 // 2, self._max_positions - 1),
            )
            for sentences, max_length in batches
        ]
        return self._decoder(encoder_batches, self._direction.target_prefix_tokens)

"""Beam search for Transformer models, using CTranslate2."""

import sys
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import ctranslate2

from equimt_core.tokenizer import SPECIAL_TOKENS
from equimt_nmt.decoding.base import TokenPairs, score_within_limit
from equimt_nmt.decoding.segmentation import Batch, Tokens
from equimt_nmt.serialization import NORM_EPSILON, PAD_ID, START_ID, StoredModel, compute_position_encodings
from equimt_nmt.settings import DecodingSettings

MAX_POSITIONS = 1024
SCORING_BATCH_TOKENS = 512


class CTranslate2Decoder:
    """Beam search and scoring on the CPU, with the converted model in `directory`."""

    def __init__(
        self,
        directory: Path,
        decoding: DecodingSettings,
        thread_count: int,
        max_positions: int,
        suppressed_tokens: list[str],
    ) -> None:
        self._decoding, self._max_positions = decoding, max_positions
        self._suppressed_sequences = [[token] for token in suppressed_tokens]
        # Inter-batch parallelism is faster than intra-batch, and its output is independent of the thread count.
        self.translator = ctranslate2.Translator(
            str(directory), compute_type=decoding.precision, inter_threads=thread_count, intra_threads=1
        )

    def __call__(self, batches: list[Batch], prefix: Sequence[str] = ()) -> list[Tokens]:
        """Return the best translation of each sentence. `prefix` is forced, and omitted from the result."""
        futures = [
            self.translator.translate_batch(
                sentences,
                [list(prefix)] * len(sentences) if prefix else None,
                asynchronous=True,
                beam_size=self._decoding.beam,
                length_penalty=self._decoding.length_penalty,
                max_input_length=0,
                max_decoding_length=max_length,
                suppress_sequences=self._suppressed_sequences,
            )
            for sentences, max_length in batches
        ]
        return [future.result().hypotheses[0][len(prefix) :] for future in chain.from_iterable(futures)]

    def score_pairs(self, pairs: TokenPairs, prefix_length: int = 0) -> list[float]:
        """Return the log-probability of each target in `pairs`, excluding its first `prefix_length` tokens."""

        def score_valid_pairs(valid_pairs: TokenPairs) -> list[float]:
            results = self.translator.score_batch(
                [source for source, _ in valid_pairs],
                [target for _, target in valid_pairs],
                max_batch_size=SCORING_BATCH_TOKENS,
                batch_type="tokens",
                max_input_length=0,
            )
            return [sum(result.log_probs[prefix_length:]) for result in results]

        return score_within_limit(pairs, self._max_positions, score_valid_pairs)


def create_ctranslate2_decoder(
    model: StoredModel, decoding: DecodingSettings, thread_count: int
) -> CTranslate2Decoder:
    """Convert the Transformer `model` in a temporary directory, and return its decoder.

    The decoder uses the settings `decoding` and `thread_count` threads.
    """
    suppressed_tokens = [SPECIAL_TOKENS[PAD_ID], SPECIAL_TOKENS[START_ID]]
    with tempfile.TemporaryDirectory(prefix="equimt-") as directory:
        _build_model_spec(model).save(directory)
        return CTranslate2Decoder(Path(directory), decoding, thread_count, MAX_POSITIONS, suppressed_tokens)


def _import_specs() -> Any:
    """Import `ctranslate2.specs` without its import of torch, which takes a second and is unused for NumPy weights."""
    if "torch" in sys.modules:
        return ctranslate2.specs
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        return ctranslate2.specs
    finally:
        del sys.modules["torch"]


def _build_model_spec(model: StoredModel) -> Any:
    architecture, weights = model.architecture, model.weights

    def load_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def load_block(block: Any, name: str, **projections: Any) -> None:
        load_norm(block.layer_norm, f"{name}.norm")
        for projection_name, linear in projections.items():
            linear.weight = weights[f"{name}.{projection_name}.weight"]
            if architecture.bias:
                linear.bias = weights[f"{name}.{projection_name}.bias"]

    spec = _import_specs().TransformerSpec.from_config(architecture.layers, architecture.heads)
    spec.encoder.embeddings[0].weight = weights["source_embedding"]
    spec.decoder.embeddings.weight = weights["target_embedding"]
    spec.decoder.projection.weight = weights[
        "target_embedding" if architecture.tie_output else "output_weight"
    ]
    spec.decoder.projection.bias = weights["output_bias"]
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = compute_position_encodings(MAX_POSITIONS, architecture.width)
        load_norm(stack.layer_norm, f"{side}_norm")
        for index, layer in enumerate(stack.layer):
            name, self_attention = f"{side}.{index}", layer.self_attention
            load_block(
                self_attention,
                f"{name}.attention",
                qkv=self_attention.linear[0],
                out=self_attention.linear[1],
            )
            load_block(layer.ffn, f"{name}.feed_forward", inner=layer.ffn.linear_0, out=layer.ffn.linear_1)
            if side == "decoder":
                cross_attention = layer.attention
                load_block(
                    cross_attention,
                    f"{name}.cross",
                    q=cross_attention.linear[0],
                    kv=cross_attention.linear[1],
                    out=cross_attention.linear[2],
                )
    spec.config.layer_norm_epsilon = NORM_EPSILON
    spec.register_source_vocabulary(model.tokenizer.source.vocabulary)
    spec.register_target_vocabulary(model.tokenizer.target.vocabulary)
    spec.validate()
    return spec

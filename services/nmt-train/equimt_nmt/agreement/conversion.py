"""Merge the adapter into the pretrained encoder, and save the result as an int8 CTranslate2 model.

`python -m equimt_nmt.agreement.conversion WEIGHTS_FILE ADAPTER_FILE OUTPUT_DIRECTORY` runs it in a process
of its own, which returns the float32 weights' memory to the system and keeps torch out of the caller.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from equimt_nmt.agreement import adapter

_EMBEDDING_BLOCK_ROWS = 16384


def convert_encoder(encoder_weights_file: Path, adapter_file: Path, output_directory: Path) -> None:
    """Merge `adapter_file` into `encoder_weights_file`, and save the model in `output_directory`."""
    # Imported here so that `__main__` can block torch first.
    from ctranslate2.specs import (
        Activation,
        EmbeddingsMerge,
        TransformerEncoderModelSpec,
        TransformerEncoderSpec,
    )

    adapter_tensors, _, head_count = adapter.read_adapter(adapter_file)
    encoder = TransformerEncoderSpec(
        adapter.count_layers(adapter_tensors),
        head_count,
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False

    def set_layer_norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = adapter_tensors[f"{name}.weight"], adapter_tensors[f"{name}.bias"]

    def set_linear(spec: Any, *names: str) -> None:
        updates = [adapter_tensors[f"{name}.lora_b"] @ adapter_tensors[f"{name}.lora_a"] for name in names]
        spec.weight = np.concatenate(
            [weights.get_tensor(f"{name}.weight") for name in names]
        ) + np.concatenate(updates)
        spec.bias = np.concatenate([adapter_tensors[f"{name}.bias"] for name in names])

    with safe_open(encoder_weights_file, "numpy") as weights:
        word_embedding, type_embedding = encoder.embeddings
        word_embedding.weight, word_embedding.weight_scale = _quantize_rows(
            weights.get_slice(adapter.WORD_EMBEDDING)
        )
        type_embedding.weight = adapter_tensors[adapter.TYPE_EMBEDDING]
        encoder.position_encodings.encodings = weights.get_tensor(adapter.POSITION_EMBEDDING)
        set_layer_norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
        for layer_index, layer in enumerate(encoder.layer):
            prefix = f"encoder.layer.{layer_index}"
            set_linear(
                layer.self_attention.linear[0], *(f"{prefix}.{name}" for name in adapter.QUERY_KEY_VALUE)
            )
            set_linear(layer.self_attention.linear[1], f"{prefix}.attention.output.dense")
            set_layer_norm(layer.self_attention.layer_norm, f"{prefix}.attention.output.LayerNorm")
            set_linear(layer.ffn.linear_0, f"{prefix}.intermediate.dense")
            set_linear(layer.ffn.linear_1, f"{prefix}.output.dense")
            set_layer_norm(layer.ffn.layer_norm, f"{prefix}.output.LayerNorm")
    model = TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = adapter.LAYER_NORM_EPSILON
    # The model takes token ids, so the vocabulary only needs the right size.
    model.register_vocabulary([str(token_id) for token_id in range(len(word_embedding.weight))])
    model.config.unk_token = "3"
    model.validate()
    model.optimize("int8")
    model.save(str(output_directory))


def _quantize_rows(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the int8 (rows, columns) values and the (rows,) scales of a safetensors slice, block by block."""
    row_count = matrix.get_shape()[0]
    values, scales = [], []
    for start in range(0, row_count, _EMBEDDING_BLOCK_ROWS):
        block = matrix[start : min(start + _EMBEDDING_BLOCK_ROWS, row_count)]
        scales.append(127 / np.abs(block).max(axis=1).clip(min=1e-8))
        values.append(np.rint(block * scales[-1][:, None]).astype(np.int8))
    return np.concatenate(values), np.concatenate(scales)


if __name__ == "__main__":
    sys.modules["torch"] = None  # type: ignore[assignment]  # CTranslate2 imports torch if it can, and does not need it
    convert_encoder(*map(Path, sys.argv[1:]))

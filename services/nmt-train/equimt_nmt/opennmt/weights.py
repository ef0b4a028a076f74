"""Convert weights between equimt's and OpenNMT-py's parameter names."""

from collections.abc import Mapping

import numpy as np

from equimt_nmt.settings import Architecture

Weights = Mapping[str, np.ndarray]
NameMap = dict[str, list[str]]
"""Maps each equimt parameter name to the OpenNMT-py parameters that are concatenated to form it."""

PROJECTION_NAMES = {"q": "linear_query", "k": "linear_keys", "v": "linear_values"}


def from_opennmt(weights: Weights, architecture: Architecture) -> dict[str, np.ndarray]:
    """Convert all OpenNMT-py `weights` of a model with `architecture` to equimt's names and layout."""
    return {
        equimt_name: np.concatenate([weights[name] for name in opennmt_names])
        for equimt_name, opennmt_names in _build_name_map(architecture).items()
    }


def to_opennmt(weights: Weights, architecture: Architecture) -> dict[str, np.ndarray]:
    """Convert equimt `weights`, which may be a subset of those of `architecture`, to OpenNMT-py's names and layout."""
    names = _build_name_map(architecture)
    return {
        name: part
        for equimt_name, weight in weights.items()
        for name, part in zip(names[equimt_name], np.split(weight, len(names[equimt_name])), strict=True)
    }


def _build_name_map(architecture: Architecture) -> NameMap:
    embedding_name = "embeddings.make_embedding.emb_luts.0.weight"
    names = {
        "source_embedding": [f"encoder.{embedding_name}"],
        "target_embedding": [f"decoder.{embedding_name}"],
        "output_bias": ["generator.bias"],
    }
    if not architecture.tie_output:
        names["output_weight"] = ["generator.weight"]
    return names | (_build_rnn_name_map if architecture.kind == "rnn" else _build_transformer_name_map)(
        architecture
    )


def _build_transformer_name_map(architecture: Architecture) -> NameMap:
    norms = {"encoder_norm": ["encoder.layer_norm"], "decoder_norm": ["decoder.layer_norm"]}
    linears: NameMap = {}

    def add_attention_names(
        equimt_name: str, layer: str, norm: str, opennmt_name: str, *fused_projections: str
    ) -> None:
        norms[f"{equimt_name}.norm"] = [f"{layer}.{norm}"]
        linears[f"{equimt_name}.out"] = [f"{layer}.{opennmt_name}.final_linear"]
        for projections in fused_projections:
            linears[f"{equimt_name}.{projections}"] = [
                f"{layer}.{opennmt_name}.{PROJECTION_NAMES[projection]}" for projection in projections
            ]

    for index in range(architecture.layers):
        encoder, decoder = f"encoder.transformer.{index}", f"decoder.transformer_layers.{index}"
        add_attention_names(f"encoder.{index}.attention", encoder, "layer_norm", "self_attn", "qkv")
        add_attention_names(f"decoder.{index}.attention", decoder, "layer_norm_1", "self_attn", "qkv")
        add_attention_names(f"decoder.{index}.cross", decoder, "layer_norm_2", "context_attn", "q", "kv")
        for side, layer in (("encoder", encoder), ("decoder", decoder)):
            equimt_name, opennmt_name = f"{side}.{index}.feed_forward", f"{layer}.feed_forward"
            norms[f"{equimt_name}.norm"] = [f"{opennmt_name}.layer_norm"]
            linears |= {
                f"{equimt_name}.inner": [f"{opennmt_name}.w_1"],
                f"{equimt_name}.out": [f"{opennmt_name}.w_2"],
            }
    modules_by_kind = {"weight": norms | linears, "bias": norms | linears if architecture.bias else norms}
    return {
        f"{equimt_name}.{parameter_kind}": [f"{name}.{parameter_kind}" for name in opennmt_name]
        for parameter_kind, modules in modules_by_kind.items()
        for equimt_name, opennmt_name in modules.items()
    }


def _build_rnn_name_map(architecture: Architecture) -> NameMap:
    names = {
        "attention.query": ["decoder.attn.linear_in.weight"],
        "attention.out": ["decoder.attn.linear_out.weight"],
    }
    for index in range(architecture.layers):
        for parameter_name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"):
            names[f"encoder.{index}.forward.{parameter_name}"] = [f"encoder.rnn.{parameter_name}_l{index}"]
            names[f"encoder.{index}.backward.{parameter_name}"] = [
                f"encoder.rnn.{parameter_name}_l{index}_reverse"
            ]
            names[f"decoder.{index}.{parameter_name}"] = [f"decoder.rnn.layers.{index}.{parameter_name}"]
    return names

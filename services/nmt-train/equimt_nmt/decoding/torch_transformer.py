"""Incremental decoding of the Transformer. Shapes: R rows, H heads, L and S tokens, d the head width."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from equimt_nmt.decoding.torch_decoder import TorchDecoder, TorchModel, guard_gpu_inference
from equimt_nmt.serialization import END_ID, PAD_ID, START_ID, StoredModel, compute_position_encodings
from equimt_nmt.settings import DecodingSettings
from equimt_nmt.transformer.layers import apply_feed_forward
from equimt_nmt.transformer.model import Transformer


def create_torch_decoder(
    model: StoredModel, decoding: DecodingSettings, device: str, max_positions: int
) -> TorchDecoder:
    """Load `model` on `device`, and return a decoder with the settings `decoding` for up to `max_positions` tokens.

    Raise ValueError if its weights, architecture and vocabularies are inconsistent.
    """
    architecture, vocabularies = (
        model.architecture,
        (model.tokenizer.source.vocabulary, model.tokenizer.target.vocabulary),
    )
    with guard_gpu_inference(), torch.device(device):
        network = Transformer(architecture, *map(len, vocabularies))
        try:
            network.load_state_dict(
                {name: torch.from_numpy(weight) for name, weight in model.weights.items()}
            )
        except RuntimeError as error:
            raise ValueError(" ".join(str(error).split())[:300]) from None
        encodings = torch.tensor(compute_position_encodings(max_positions, architecture.width))
    source_ids, target_ids = ({token: index for index, token in enumerate(tokens)} for tokens in vocabularies)
    torch_model = TorchModel(
        partial(_TransformerState, network, encodings),
        torch.device(device),
        source_ids,
        target_ids,
        start_id=START_ID,
        end_id=END_ID,
        suppressed_ids=[PAD_ID, START_ID],
        max_positions=max_positions,
        state_size=architecture.layers * architecture.width,
    )
    return TorchDecoder(torch_model, decoding)


class _TransformerState:
    def __init__(self, network: Any, encodings: Tensor, ids: Tensor, mask: Tensor) -> None:
        self._network, self._encodings, self._mask = network, encodings, mask[:, None, None]
        x = self._embed(network.source_embedding, ids, 0)
        for layer in network.encoder:
            block = layer.attention
            queries, keys, values = self._split_heads(block["qkv"](block["norm"](x)))
            x = x + block["out"](_attend(queries, keys, values, self._mask))
            x = apply_feed_forward(layer.feed_forward, x, (None, None))
        memory = network.encoder_norm(x)
        # Each layer's keys and values, [2, R, H, S or L, d].
        self._cross = [self._split_heads(layer.cross["kv"](memory)) for layer in network.decoder]
        self._past = [keys_values[:, :, :, :0] for keys_values in self._cross]

    def decode(self, tokens: Tensor) -> Tensor:
        network, offset = self._network, self._past[0].shape[3]
        x = self._embed(network.target_embedding, tokens, offset)
        for index, layer in enumerate(network.decoder):
            block, cross = layer.attention, layer.cross
            qkv = self._split_heads(block["qkv"](block["norm"](x)))
            keys, values = self._past[index] = torch.cat([self._past[index], qkv[1:]], 3)
            x = x + block["out"](_attend(qkv[0], keys, values, causal=offset == 0))
            [queries], (keys, values) = self._split_heads(cross["q"](cross["norm"](x))), self._cross[index]
            x = x + cross["out"](_attend(queries, keys, values, self._mask))
            x = apply_feed_forward(layer.feed_forward, x, (None, None))
        return functional.linear(network.decoder_norm(x), network.output_matrix, network.output_bias)

    def select_rows(self, rows: Tensor) -> None:
        self._mask = self._mask[rows]
        self._cross, self._past = (
            [x.index_select(1, rows) for x in cache] for cache in (self._cross, self._past)
        )

    def _embed(self, table: Tensor, ids: Tensor, offset: int) -> Tensor:
        encodings = self._encodings[offset : offset + ids.shape[1]]
        return torch.add(encodings, functional.embedding(ids, table), alpha=table.shape[1] ** 0.5)

    def _split_heads(self, x: Tensor) -> Tensor:
        """Reshape projections [R, L, parts * width] to [parts, R, H, L, d]."""
        heads, width = self._network.architecture.heads, self._network.architecture.width
        return x.unflatten(2, (-1, heads, width // heads)).permute(2, 0, 3, 1, 4)


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, causal: bool = False
) -> Tensor:
    context = functional.scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
    return context.transpose(1, 2).flatten(2)

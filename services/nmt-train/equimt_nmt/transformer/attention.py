"""Attention within each sentence of a packed batch.

Shapes: N tokens, B sentences, T their greatest length, H heads of width d, D = H d.
"""

from functools import cached_property
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from equimt_nmt.dataset import PackedSentences
from equimt_nmt.transformer.dropout import Dropout, apply_dropout


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Copy `array` to `device`, asynchronously through pinned memory on a GPU."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


class Attention(Protocol):
    """Attention for one forward pass. Its methods take concatenated packed projections and return [N, D]."""

    def prepare_layer(self) -> "Attention":
        """Prepare the state for the next layer, and return this object."""

    def attend_encoder(self, qkv: Tensor) -> Tensor:
        """Apply self-attention to the source projections `qkv` [N, 3 D]."""

    def attend_decoder(self, qkv: Tensor) -> Tensor:
        """Apply causal self-attention to the target projections `qkv` [N, 3 D]."""

    def attend_cross(self, q: Tensor, kv: Tensor) -> Tensor:
        """Attend from the target queries `q` [N, D] to the source keys and values `kv` [N, 2 D]."""


class PaddedAttention:
    """Attention by padded matrix products, which is faster than fused kernels on a CPU. No other layer uses padding."""

    def __init__(
        self,
        source: PackedSentences,
        target: PackedSentences,
        head_count: int,
        dropout: Dropout,
        reference_tensor: Tensor,
    ) -> None:
        self._source, self._target = (
            _PaddingLayout(side, head_count, reference_tensor.device) for side in (source, target)
        )
        self._dropout = dropout
        # Keys come first, as a softmax over the first axis is several times faster than over a short last one.
        padded_keys = np.arange(self._source.length)[:, None] >= np.repeat(source.lengths, head_count)
        future_keys = np.tri(self._target.length, k=-1, dtype=bool)
        self._source_bias, self._causal_bias = (
            to_device(np.where(mask, -np.inf, 0).astype(np.float32), reference_tensor.device).to(
                reference_tensor.dtype
            )
            for mask in (padded_keys[:, :, None], future_keys[:, None, :])
        )

    def prepare_layer(self) -> "PaddedAttention":
        """Return this object, which has no per-layer state."""
        return self

    def attend_encoder(self, qkv: Tensor) -> Tensor:
        """Return the self-attention [N, D] of the source projections `qkv` [N, 3 D]."""
        return self._source.unpad(self._attend(self._source.pad(qkv, 3), self._source_bias))

    def attend_decoder(self, qkv: Tensor) -> Tensor:
        """Return the causal self-attention [N, D] of the target projections `qkv` [N, 3 D]."""
        return self._target.unpad(self._attend(self._target.pad(qkv, 3), self._causal_bias))

    def attend_cross(self, q: Tensor, kv: Tensor) -> Tensor:
        """Return the attention [N, D] from the target queries `q` [N, D] to the source `kv` [source tokens, 2 D]."""
        qkv = (*self._target.pad(q, 1), *self._source.pad(kv, 2))
        return self._target.unpad(self._attend(qkv, self._source_bias))

    def _attend(self, qkv: tuple[Tensor, ...], bias: Tensor) -> Tensor:
        q, k, v = qkv  # [B H, T, d]
        scores = torch.bmm(k, q.mT).transpose(0, 1).contiguous()  # [keys, B H, queries]
        weights = torch.add(bias, scores, alpha=q.shape[-1] ** -0.5).softmax(0)
        weights = apply_dropout(weights, self._dropout.sample_mask(*weights.shape))
        return torch.bmm(weights.transpose(0, 1).contiguous().mT, v)


class _PaddingLayout:
    """Converts between packed [N, D] and padded [B H, T, d] tensors with one gather of d-wide rows."""

    def __init__(self, sentences: PackedSentences, head_count: int, device: torch.device) -> None:
        self._sentences, self._heads, self._device = sentences, head_count, device
        self.length = int(sentences.lengths.max())
        self._index_cache: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    def pad(self, x: Tensor, projection_count: int) -> tuple[Tensor, ...]:
        """Split `x` [N, projection_count * D] into `projection_count` padded tensors [B H, T, d]."""
        head_size = x.shape[1] // (projection_count * self._heads)
        slots, rows, _ = self._get_gather_indices(projection_count)
        padded = _Gather.apply(x.view(-1, head_size), rows, slots, None).view(
            projection_count, -1, self.length, head_size
        )
        return padded.unbind() if projection_count > 1 else (padded.squeeze(0),)

    def unpad(self, x: Tensor) -> Tensor:
        slots, rows, padding_slots = self._get_gather_indices(1)
        return _Gather.apply(x.flatten(0, 1), slots, rows, padding_slots).view(len(self._sentences.ids), -1)

    @cached_property
    def _slots(self) -> np.ndarray:
        """The flat index in [B, H, T] of each token and head, with shape [N, H]."""
        sentence_indices = np.repeat(np.arange(len(self._sentences.lengths)), self._sentences.lengths)
        first_head_slots = sentence_indices * self._heads * self.length + self._sentences.positions
        return first_head_slots[:, None] + np.arange(self._heads) * self.length

    def _get_gather_indices(self, projection_count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return each packed row's slot, each slot's packed row (arbitrary for padding), and the padding slots."""
        if projection_count not in self._index_cache:
            slot_count = len(self._sentences.lengths) * self._heads * self.length
            slots = (self._slots[:, None, :] + np.arange(projection_count)[:, None] * slot_count).ravel()
            rows = np.full(projection_count * slot_count, -1)
            rows[slots] = np.arange(len(slots))
            self._index_cache[projection_count] = (
                to_device(slots, self._device),
                to_device(np.maximum(rows, 0), self._device),
                to_device(np.flatnonzero(rows < 0), self._device),
            )
        return self._index_cache[projection_count]


class _Gather(torch.autograd.Function):
    """A row gather whose backward pass gathers with the inverse indices, which is faster than scatter-add."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, indices: Tensor, inverse_indices: Tensor, unused_indices: Tensor | None
    ) -> Tensor:
        ctx.inverse_indices, ctx.unused_indices = inverse_indices, unused_indices
        return x.index_select(0, indices)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        gradient = gradient.index_select(0, ctx.inverse_indices)
        return (
            gradient if ctx.unused_indices is None else gradient.index_fill_(0, ctx.unused_indices, 0),
            None,
            None,
            None,
        )

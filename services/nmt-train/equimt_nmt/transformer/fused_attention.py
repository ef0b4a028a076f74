"""Attention within each sentence of a packed batch, with one Triton kernel each for forward and backward.

FlashAttention's tiles of 128 are mostly empty for sentences of 30 tokens. Here each program processes one head of
one sentence, in tiles of 32. Shapes: N tokens, H heads of width d, D = H d.
"""

import os
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from equimt_nmt.dataset import PackedSentences
from equimt_nmt.transformer.attention import to_device
from equimt_nmt.transformer.dropout import Dropout

os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")  # Triton 3.9 warns if it is unset

TILE_SIZE = tl.constexpr(32)
MASK_WINDOW_SIZE = tl.constexpr(1 << 18)
"""Each row of attention weights reads its dropout mask from a window small enough to stay in the GPU cache."""


class FusedAttention:
    """Implements `Attention` with Triton kernels, without padding."""

    def __init__(
        self,
        source: PackedSentences,
        target: PackedSentences,
        head_count: int,
        dropout: Dropout,
        reference_tensor: Tensor,
    ) -> None:
        self._heads, self._dropout = head_count, dropout
        self._source_offsets, self._target_offsets = (
            to_device(np.append(side.starts, len(side.ids)).astype(np.int32), reference_tensor.device)
            for side in (source, target)
        )
        self._max_length = int(max(source.lengths.max(), target.lengths.max()))

    def prepare_layer(self) -> "FusedAttention":
        """Sample the next layer's dropout masks outside that layer, so that it can be compiled."""
        size = MASK_WINDOW_SIZE.value + self._max_length + TILE_SIZE.value
        self._self_attention_mask, self._cross_mask = (
            self._dropout.sample_mask(size),
            self._dropout.sample_mask(size),
        )
        return self

    def attend_encoder(self, qkv: Tensor) -> Tensor:
        """Return the self-attention [N, D] of the source projections `qkv` [N, 3 D]."""
        return attend(
            [qkv], self._source_offsets, self._source_offsets, self._self_attention_mask, self._heads, False
        )[0]

    def attend_decoder(self, qkv: Tensor) -> Tensor:
        """Return the causal self-attention [N, D] of the target projections `qkv` [N, 3 D]."""
        return attend(
            [qkv], self._target_offsets, self._target_offsets, self._self_attention_mask, self._heads, True
        )[0]

    def attend_cross(self, q: Tensor, kv: Tensor) -> Tensor:
        """Return the attention [N, D] from the target queries `q` [N, D] to the source `kv` [source tokens, 2 D]."""
        return attend(
            [q, kv], self._target_offsets, self._source_offsets, self._cross_mask, self._heads, False
        )[0]


def _split_projections(projections: list[Tensor]) -> tuple[Tensor, ...]:
    """Return views [N, D] of the queries, keys and values in `projections`, which is [qkv] or [q, kv]."""
    return (
        projections[0].chunk(3, 1) if len(projections) == 1 else (projections[0], *projections[1].chunk(2, 1))
    )


def _allocate_outputs(projections: list[Tensor], head_count: int) -> tuple[Tensor, Tensor]:
    """Allocate the output [N, D] and the log-sum-exp of each softmax [N, H]."""
    q = _split_projections(projections)[0]
    return q.new_empty(q.shape), q.new_empty((q.shape[0], head_count), dtype=torch.float32)


def _launch_kernel(
    kernel: Any,
    tensors: tuple[Tensor, ...],
    query_offsets: Tensor,
    key_offsets: Tensor,
    mask: Tensor | None,
    head_count: int,
    causal: bool,
) -> None:
    q, k = tensors[:2]
    d, use_dropout = q.shape[1] // head_count, mask is not None
    constants = q.stride(0), k.stride(0), head_count, d, d**-0.5, causal, use_dropout
    warp_count = 2 if kernel is _forward_kernel else 4
    kernel[((len(query_offsets) - 1) * head_count,)](
        *tensors,
        query_offsets,
        key_offsets,
        mask if use_dropout else q,
        *constants,
        num_warps=warp_count,
        num_stages=1,
    )


@torch.library.custom_op("equimt::attend", mutates_args=())
def attend(
    projections: list[Tensor],
    query_offsets: Tensor,
    key_offsets: Tensor,
    mask: Tensor | None,
    head_count: int,
    causal: bool,
) -> tuple[Tensor, Tensor]:
    """Return the attention output [N, D] and log-sum-exp [N, H] of `projections`, which is [qkv] or [q, kv].

    `query_offsets` and `key_offsets` hold the first row of each sentence, and then the number of rows. `mask` is
    the dropout mask, H is `head_count`, and `causal` masks the keys after each query.
    """
    outputs = _allocate_outputs(projections, head_count)
    _launch_kernel(
        _forward_kernel,
        (*_split_projections(projections), *outputs),
        query_offsets,
        key_offsets,
        mask,
        head_count,
        causal,
    )
    return outputs


@torch.library.custom_op("equimt::attend_backward", mutates_args=())
def attend_backward(
    projections: list[Tensor],
    outputs: list[Tensor],
    query_offsets: Tensor,
    key_offsets: Tensor,
    mask: Tensor | None,
    head_count: int,
    causal: bool,
) -> list[Tensor]:
    """Return the gradients of `projections`. `outputs` has both results of `attend`, then the first's gradient.

    `query_offsets`, `key_offsets`, `mask`, `head_count` and `causal` are as in `attend`.
    """
    gradients = [torch.empty_like(projection) for projection in projections]
    tensors = (
        *_split_projections(projections),
        *(output.contiguous() for output in outputs),
        *_split_projections(gradients),
    )
    _launch_kernel(_backward_kernel, tensors, query_offsets, key_offsets, mask, head_count, causal)
    return gradients


def _save_for_backward(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    projections, query_offsets, key_offsets, mask, *ctx.options = inputs
    ctx.save_for_backward(query_offsets, key_offsets, mask, *output, *projections)


def _compute_gradients(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Any, ...]:
    query_offsets, key_offsets, mask, out, log_sums, *projections = ctx.saved_tensors
    return attend_backward(
        projections, [out, log_sums, gradient], query_offsets, key_offsets, mask, *ctx.options
    ), *[None] * 5


attend.register_fake(
    lambda projections, query_offsets, key_offsets, mask, head_count, causal: _allocate_outputs(
        projections, head_count
    )
)
attend_backward.register_fake(lambda projections, *_: [torch.empty_like(x) for x in projections])
attend.register_autograd(_compute_gradients, setup_context=_save_for_backward)


@triton.jit
def _load_sentence_span(offsets, head_count: tl.constexpr):
    """Return the first row and the length of this program's sentence."""
    sentence_index = tl.program_id(0) // head_count
    first_row = tl.load(offsets + sentence_index)
    return first_row.to(tl.int64), tl.load(offsets + sentence_index + 1) - first_row


@triton.jit
def _compute_tile_pointers(
    base, first_row, rows, stride: tl.constexpr, head_count: tl.constexpr, d: tl.constexpr
):
    """Return pointers [TILE_SIZE, d] to `rows` of this program's head."""
    return (
        base
        + first_row * stride
        + tl.program_id(0) % head_count * d
        + (rows[:, None] * stride + tl.arange(0, d)[None, :])
    )


@triton.jit
def _load_tile(
    base, first_row, rows, length, stride: tl.constexpr, head_count: tl.constexpr, d: tl.constexpr
):
    return tl.load(
        _compute_tile_pointers(base, first_row, rows, stride, head_count, d), rows[:, None] < length, 0.0
    )


@triton.jit
def _compute_scores(q, k, rows, columns, key_count, scale: tl.constexpr, causal: tl.constexpr):
    visible = columns[None, :] < key_count
    if causal:
        visible = visible & (columns[None, :] <= rows[:, None])
    return tl.where(visible, tl.dot(q, tl.trans(k)) * scale, float("-inf"))


@triton.jit
def _load_dropout_factors(mask, softmax_indices, columns, use_dropout: tl.constexpr):
    """Return dropout factors [TILE_SIZE, TILE_SIZE]. `softmax_indices` are the rows' indices within the batch."""
    dropout_factors = tl.full([TILE_SIZE, TILE_SIZE], 1.0, tl.float32)
    if use_dropout:
        starts = softmax_indices * 17 % (MASK_WINDOW_SIZE // 8) * 8
        dropout_factors = tl.load(mask + starts[:, None] + columns[None, :]).to(tl.float32)
    return dropout_factors


@triton.jit
def _forward_kernel(
    Q, K, V, Out, LogSums, query_offsets, key_offsets, mask,
    q_stride: tl.constexpr, k_stride: tl.constexpr, head_count: tl.constexpr, d: tl.constexpr,
    scale: tl.constexpr, causal: tl.constexpr, use_dropout: tl.constexpr,
):  # fmt: skip
    q_first, q_count = _load_sentence_span(query_offsets, head_count)
    k_first, k_count = _load_sentence_span(key_offsets, head_count)
    for q_start in range(0, q_count, TILE_SIZE):
        rows = q_start + tl.arange(0, TILE_SIZE)
        softmax_indices = (q_first + rows) * head_count + tl.program_id(0) % head_count
        q = _load_tile(Q, q_first, rows, q_count, q_stride, head_count, d)
        running_max = tl.full([TILE_SIZE], float("-inf"), tl.float32)
        running_sum = tl.zeros([TILE_SIZE], tl.float32)
        out = tl.zeros([TILE_SIZE, d], tl.float32)
        for k_start in range(0, q_start + 1 if causal else k_count, TILE_SIZE):
            columns = k_start + tl.arange(0, TILE_SIZE)
            k = _load_tile(K, k_first, columns, k_count, k_stride, head_count, d)
            v = _load_tile(V, k_first, columns, k_count, k_stride, head_count, d)
            scores = _compute_scores(q, k, rows, columns, k_count, scale, causal)
            new_max = tl.maximum(running_max, tl.max(scores, 1))
            weights, rescale = tl.exp(scores - new_max[:, None]), tl.exp(running_max - new_max)
            running_sum = running_sum * rescale + tl.sum(weights, 1)
            out = tl.dot(
                (weights * _load_dropout_factors(mask, softmax_indices, columns, use_dropout)).to(v.dtype),
                v,
                out * rescale[:, None],
            )
            running_max = new_max
        tl.store(
            _compute_tile_pointers(Out, q_first, rows, head_count * d, head_count, d),
            out / running_sum[:, None],
            rows[:, None] < q_count,
        )
        tl.store(LogSums + softmax_indices, running_max + tl.log(running_sum), rows < q_count)


@triton.jit
def _backward_kernel(
    Q, K, V, Out, LogSums, DOut, DQ, DK, DV, query_offsets, key_offsets, mask,
    q_stride: tl.constexpr, k_stride: tl.constexpr, head_count: tl.constexpr, d: tl.constexpr,
    scale: tl.constexpr, causal: tl.constexpr, use_dropout: tl.constexpr,
):  # fmt: skip
    q_first, q_count = _load_sentence_span(query_offsets, head_count)
    k_first, k_count = _load_sentence_span(key_offsets, head_count)
    for k_start in range(0, k_count, TILE_SIZE):
        columns = k_start + tl.arange(0, TILE_SIZE)
        k = _load_tile(K, k_first, columns, k_count, k_stride, head_count, d)
        v = _load_tile(V, k_first, columns, k_count, k_stride, head_count, d)
        dk, dv = tl.zeros([TILE_SIZE, d], tl.float32), tl.zeros([TILE_SIZE, d], tl.float32)
        for q_start in range(k_start if causal else 0, q_count, TILE_SIZE):
            rows = q_start + tl.arange(0, TILE_SIZE)
            softmax_indices = (q_first + rows) * head_count + tl.program_id(0) % head_count
            q = _load_tile(Q, q_first, rows, q_count, q_stride, head_count, d)
            out = _load_tile(Out, q_first, rows, q_count, head_count * d, head_count, d)
            dout = _load_tile(DOut, q_first, rows, q_count, head_count * d, head_count, d)
            log_sums = tl.load(LogSums + softmax_indices, rows < q_count, float("inf"))
            weights = tl.exp(_compute_scores(q, k, rows, columns, k_count, scale, causal) - log_sums[:, None])
            dropout_factors = _load_dropout_factors(mask, softmax_indices, columns, use_dropout)
            delta = tl.sum(out.to(tl.float32) * dout.to(tl.float32), 1)
            dscores = (weights * (tl.dot(dout, tl.trans(v)) * dropout_factors - delta[:, None]) * scale).to(
                q.dtype
            )
            dv = tl.dot(tl.trans((weights * dropout_factors).to(q.dtype)), dout, dv)
            dk = tl.dot(tl.trans(dscores), q, dk)
            # Only this program writes these rows, so it can accumulate into them without atomics.
            dq_pointers, row_mask = (
                _compute_tile_pointers(DQ, q_first, rows, q_stride, head_count, d),
                rows[:, None] < q_count,
            )
            previous_dq = tl.load(dq_pointers, row_mask & (k_start > 0), 0.0)
            tl.store(dq_pointers, tl.dot(dscores, k) + previous_dq, row_mask)
        tl.debug_barrier()
        tl.store(
            _compute_tile_pointers(DK, k_first, columns, k_stride, head_count, d),
            dk,
            columns[:, None] < k_count,
        )
        tl.store(
            _compute_tile_pointers(DV, k_first, columns, k_stride, head_count, d),
            dv,
            columns[:, None] < k_count,
        )

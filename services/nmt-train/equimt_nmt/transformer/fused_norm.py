"""Dropout, the residual sum and the next layer norm as one Triton kernel each way. Shapes: N tokens, D width."""

# mypy: disable-error-code=no-untyped-def

import torch
import triton
import triton.language as tl
from torch import Tensor, nn

from equimt_nmt.serialization import NORM_EPSILON
from equimt_nmt.transformer.fused_dropout import DeviceMask, apply_dropout

EPSILON = tl.constexpr(NORM_EPSILON)
TILE_ELEMENTS = 2048
BACKWARD_PROGRAMS = 512
"""Each program writes its own partial sums of the parameter gradients, so the result is deterministic."""


def add_and_normalize(
    residual: Tensor | None, branch: Tensor, mask: DeviceMask, norm: nn.LayerNorm
) -> tuple[Tensor, Tensor]:
    """Return x = `residual` + dropout(`branch`, `mask`), and `norm`(x). All are [N, D]."""
    row_count, width = branch.shape
    tile_rows, tile_columns = _get_tile_shape(width)
    total, normalized = torch.empty_like(branch), torch.empty_like(branch)
    _forward[(triton.cdiv(row_count, tile_rows),)](
        residual, branch, *mask, norm.weight, norm.bias, total, normalized,
        row_count, width, tile_rows, tile_columns,
    )  # fmt: skip
    return total, normalized


def backpropagate_norm(
    total_gradient: Tensor | None,
    normalized_gradient: Tensor,
    total: Tensor,
    mask: DeviceMask,
    norm: nn.LayerNorm,
) -> tuple[Tensor, Tensor, Tensor]:
    """Differentiate `add_and_normalize` with `mask` and `norm`, given its first output `total`.

    `total_gradient` and `normalized_gradient` are the gradients [N, D] of its outputs. Return the gradients [N, D]
    of `residual` and `branch`, and partial sums [3, programs, D] of the gradients of the norm's weight, the norm's
    bias and `branch`.
    """
    row_count, width = total.shape
    tile_rows, tile_columns = _get_tile_shape(width)
    program_count = min(BACKWARD_PROGRAMS, triton.cdiv(row_count, 4 * tile_rows))
    residual_gradient = torch.empty_like(total)
    branch_gradient = residual_gradient if mask.sequence is None else torch.empty_like(total)
    partial_sums = total.new_empty((3, program_count, width), dtype=torch.float32)
    _backward[(program_count,)](
        total_gradient, normalized_gradient, total, *mask, norm.weight,
        residual_gradient, branch_gradient, partial_sums, row_count, width, tile_rows, tile_columns,
    )  # fmt: skip
    return residual_gradient, branch_gradient, partial_sums


def _get_tile_shape(width: int) -> tuple[int, int]:
    columns = triton.next_power_of_2(width)
    return max(1, TILE_ELEMENTS // columns), columns


@triton.jit
def _standardize(x, in_bounds, width: tl.constexpr):
    """Return each row of `x` with mean 0 and variance 1, and its inverse standard deviation [rows, 1]."""
    centered = tl.where(in_bounds, x - tl.sum(x, 1)[:, None] / width, 0.0)
    inverse_deviation = tl.rsqrt(tl.sum(centered * centered, 1) / width + EPSILON)[:, None]
    return centered * inverse_deviation, inverse_deviation


@triton.jit(do_not_specialize=["row_count"])
def _forward(
    Residual, Branch, sequence, offset, Weight, Bias, Total, Normalized,
    row_count, width: tl.constexpr, tile_rows: tl.constexpr, tile_columns: tl.constexpr,
):  # fmt: skip
    rows, columns = tl.program_id(0) * tile_rows + tl.arange(0, tile_rows), tl.arange(0, tile_columns)
    indices = rows[:, None] * width + columns[None, :]
    in_bounds = (rows[:, None] < row_count) & (columns[None, :] < width)
    x = tl.load(Branch + indices, in_bounds, 0.0).to(tl.float32)
    x = apply_dropout(x, sequence, offset, rows, columns, width)
    if Residual is not None:
        x += tl.load(Residual + indices, in_bounds, 0.0).to(tl.float32)
    x = x.to(Total.dtype.element_ty)  # the backward pass sees the rounded value
    tl.store(Total + indices, x, in_bounds)
    standardized, _ = _standardize(x.to(tl.float32), in_bounds, width)
    weight, bias = tl.load(Weight + columns, columns < width), tl.load(Bias + columns, columns < width)
    tl.store(Normalized + indices, standardized * weight[None, :] + bias[None, :], in_bounds)


@triton.jit(do_not_specialize=["row_count"])
def _backward(
    DTotal, DNormalized, Total, sequence, offset, Weight, DResidual, DBranch, PartialSums,
    row_count, width: tl.constexpr, tile_rows: tl.constexpr, tile_columns: tl.constexpr,
):  # fmt: skip
    columns = tl.arange(0, tile_columns)
    weight = tl.load(Weight + columns, columns < width, 0.0)[None, :]
    weight_sum = tl.zeros([tile_rows, tile_columns], tl.float32)
    bias_sum = tl.zeros([tile_rows, tile_columns], tl.float32)
    branch_sum = tl.zeros([tile_rows, tile_columns], tl.float32)
    for start in range(tl.program_id(0) * tile_rows, row_count, tl.num_programs(0) * tile_rows):
        rows = start + tl.arange(0, tile_rows)
        indices = rows[:, None] * width + columns[None, :]
        in_bounds = (rows[:, None] < row_count) & (columns[None, :] < width)
        x = tl.load(Total + indices, in_bounds, 0.0).to(tl.float32)
        dy = tl.load(DNormalized + indices, in_bounds, 0.0).to(tl.float32)
        dx = tl.zeros([tile_rows, tile_columns], tl.float32)
        if DTotal is not None:
            dx = tl.load(DTotal + indices, in_bounds, 0.0).to(tl.float32)
        standardized, inverse_deviation = _standardize(x, in_bounds, width)
        weight_sum += dy * standardized
        bias_sum += dy
        dy *= weight
        projection = tl.sum(dy, 1)[:, None] + standardized * tl.sum(dy * standardized, 1)[:, None]
        dx += (dy - projection / width) * inverse_deviation
        tl.store(DResidual + indices, dx, in_bounds)
        if sequence is not None:
            dx = apply_dropout(dx, sequence, offset, rows, columns, width)
            tl.store(DBranch + indices, dx, in_bounds)
        branch_sum += dx
    outputs, stride = PartialSums + tl.program_id(0) * width + columns, tl.num_programs(0) * width
    tl.store(outputs, tl.sum(weight_sum, 0), columns < width)
    tl.store(outputs + stride, tl.sum(bias_sum, 0), columns < width)
    tl.store(outputs + 2 * stride, tl.sum(branch_sum, 0), columns < width)

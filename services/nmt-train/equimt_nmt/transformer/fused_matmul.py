"""Matrix products with fused epilogues, so that their wide outputs cross device memory once.

Shapes: N tokens, D width, F feed-forward width, V target vocabulary.
"""

# mypy: disable-error-code=no-untyped-def

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from equimt_nmt.transformer.fused_dropout import DeviceMask, apply_dropout

TILING = {"tile_rows": 128, "tile_columns": 128, "tile_depth": 64, "num_warps": 4, "num_stages": 3}
"""96 KB of shared memory, which every GPU with bfloat16 has."""
GROUP_TILES = tl.constexpr(16)
"""Consecutive programs cover this many row tiles of one column tile, which keeps both operands in the cache."""
MAX_EXPONENT = tl.constexpr(60.0)
"""Keeps sums of exponentials, and their inverses, within the range of bfloat16."""


def compute_relu_layer(x: Tensor, weight: Tensor, bias: Tensor | None, mask: DeviceMask) -> Tensor:
    """Return dropout(relu(`x` [N, D] @ `weight`.T + `bias`)) [N, F], with the dropout `mask`."""
    output = x.new_empty((len(x), len(weight)))
    _launch_kernel(_relu_layer, x, weight.T, output, bias, *mask)
    return output


def backpropagate_relu(gradient: Tensor, weight: Tensor, output: Tensor, scale: float) -> Tensor:
    """Return `scale` * (`gradient` [N, D] @ `weight` [D, F]) where `output` [N, F] is positive, and 0 elsewhere."""
    result = torch.empty_like(output)
    _launch_kernel(_relu_gradient, gradient, weight, result, output, scale)
    return result


def compute_exponentials(x: Tensor, weight: Tensor, bias: Tensor, shifts: Tensor) -> tuple[Tensor, Tensor]:
    """Return exp(`x` [N, D] @ `weight`.T + `bias` - `shifts` [N, 1]) [N, V], and its float32 row sums [N]."""
    tile_count = triton.cdiv(len(weight), TILING["tile_columns"])
    output = x.new_empty((len(x), tile_count * TILING["tile_columns"]))  # aligned rows, for any V
    partial_sums = x.new_empty((tile_count, len(x)), dtype=torch.float32)
    _launch_kernel(_write_exponentials, x, weight.T, output, bias, shifts, partial_sums)
    return output[:, : len(weight)], partial_sums.sum(0)


def _launch_kernel(kernel: Any, left: Tensor, right: Tensor, output: Tensor, *epilogue_inputs: Any) -> None:
    (row_count, depth), column_count = left.shape, right.shape[1]
    tile_count = triton.cdiv(row_count, TILING["tile_rows"]) * triton.cdiv(
        column_count, TILING["tile_columns"]
    )
    kernel[(tile_count,)](
        left, right, output, *epilogue_inputs, row_count, column_count, depth, *right.stride(), **TILING
    )


@triton.jit
def _multiply_tile(
    Left, Right, row_count, column_count: tl.constexpr, depth: tl.constexpr,
    depth_stride: tl.constexpr, column_stride: tl.constexpr,
    tile_rows: tl.constexpr, tile_columns: tl.constexpr, tile_depth: tl.constexpr,
):  # fmt: skip
    """Return this program's float32 tile of `Left` @ `Right`, its rows, its columns and its column tile's index."""
    group_size = GROUP_TILES * tl.cdiv(column_count, tile_columns)
    first_tile, index = tl.program_id(0) // group_size * GROUP_TILES, tl.program_id(0) % group_size
    group_height = tl.minimum(tl.cdiv(row_count, tile_rows) - first_tile, GROUP_TILES)
    column_tile = index // group_height
    rows = (first_tile + index % group_height) * tile_rows + tl.arange(0, tile_rows)
    columns = column_tile * tile_columns + tl.arange(0, tile_columns)
    steps = tl.arange(0, tile_depth)
    left = Left + rows[:, None] * depth + steps[None, :]
    right = Right + steps[:, None] * depth_stride + columns[None, :] * column_stride
    product = tl.zeros([tile_rows, tile_columns], tl.float32)
    for start in range(0, depth, tile_depth):
        left_mask, right_mask = rows[:, None] < row_count, columns[None, :] < column_count
        if depth % tile_depth:
            left_mask &= start + steps[None, :] < depth
            right_mask &= start + steps[:, None] < depth
        product = tl.dot(tl.load(left, left_mask, 0.0), tl.load(right, right_mask, 0.0), product)
        left += tile_depth
        right += tile_depth * depth_stride
    return product, rows, columns, column_tile


@triton.jit(do_not_specialize=["row_count"])
def _relu_layer(
    Left, Right, Output, Bias, sequence, offset, row_count, column_count: tl.constexpr, depth: tl.constexpr,
    depth_stride: tl.constexpr, column_stride: tl.constexpr,
    tile_rows: tl.constexpr, tile_columns: tl.constexpr, tile_depth: tl.constexpr,
):  # fmt: skip
    x, rows, columns, _ = _multiply_tile(
        Left, Right, row_count, column_count, depth, depth_stride, column_stride,
        tile_rows, tile_columns, tile_depth,
    )  # fmt: skip
    if Bias is not None:
        x += tl.load(Bias + columns, columns < column_count, 0.0).to(tl.float32)[None, :]
    x = tl.where(x < 0, 0.0, x).to(Output.dtype.element_ty)
    x = apply_dropout(x, sequence, offset, rows, columns, column_count)
    in_bounds = (rows[:, None] < row_count) & (columns[None, :] < column_count)
    tl.store(Output + rows[:, None].to(tl.int64) * column_count + columns[None, :], x, in_bounds)


@triton.jit(do_not_specialize=["row_count"])
def _relu_gradient(
    Left, Right, Output, Activations, scale, row_count, column_count: tl.constexpr, depth: tl.constexpr,
    depth_stride: tl.constexpr, column_stride: tl.constexpr,
    tile_rows: tl.constexpr, tile_columns: tl.constexpr, tile_depth: tl.constexpr,
):  # fmt: skip
    x, rows, columns, _ = _multiply_tile(
        Left, Right, row_count, column_count, depth, depth_stride, column_stride,
        tile_rows, tile_columns, tile_depth,
    )  # fmt: skip
    x = (x * scale).to(Output.dtype.element_ty)
    indices = rows[:, None].to(tl.int64) * column_count + columns[None, :]
    in_bounds = (rows[:, None] < row_count) & (columns[None, :] < column_count)
    tl.store(
        Output + indices, tl.where(tl.load(Activations + indices, in_bounds, 0.0) > 0, x, 0.0), in_bounds
    )


@triton.jit(do_not_specialize=["row_count"], do_not_specialize_on_alignment=["Shifts"])
def _write_exponentials(
    Left, Right, Output, Bias, Shifts, PartialSums, row_count, column_count: tl.constexpr, depth: tl.constexpr,
    depth_stride: tl.constexpr, column_stride: tl.constexpr,
    tile_rows: tl.constexpr, tile_columns: tl.constexpr, tile_depth: tl.constexpr,
):  # fmt: skip
    x, rows, columns, column_tile = _multiply_tile(
        Left, Right, row_count, column_count, depth, depth_stride, column_stride,
        tile_rows, tile_columns, tile_depth,
    )  # fmt: skip
    x += tl.load(Bias + columns, columns < column_count, float("-inf"))[None, :]
    x -= tl.load(Shifts + rows, rows < row_count, 0.0)[:, None]
    x = tl.exp(tl.minimum(x, MAX_EXPONENT, propagate_nan=tl.PropagateNan.ALL))
    tl.store(PartialSums + column_tile * row_count + rows, tl.sum(x, 1), rows < row_count)
    row_stride: tl.constexpr = (column_count + tile_columns - 1) // tile_columns * tile_columns
    tl.store(
        Output + rows[:, None].to(tl.int64) * row_stride + columns[None, :], x, rows[:, None] < row_count
    )

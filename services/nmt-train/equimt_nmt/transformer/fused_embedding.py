"""The embedding lookup and the sinusoidal position encodings as one Triton kernel. Shapes: N tokens, D width."""

# mypy: disable-error-code=no-untyped-def

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE_ROWS = tl.constexpr(8)
LOG_WAVELENGTH = tl.constexpr(math.log(10_000))


def embed_tokens(table: Tensor, ids: Tensor, positions: Tensor, dtype: torch.dtype) -> Tensor:
    """Return sqrt(D) * `table`[`ids`] plus the encodings of `positions`, [N, D] in `dtype`. TILE_ROWS divides N."""
    width = table.shape[1]
    output = table.new_empty((len(ids), width), dtype=dtype)
    _embed[(len(ids) // TILE_ROWS.value,)](
        table, ids, positions, output, width, width**0.5, triton.next_power_of_2(width)
    )
    return output


def accumulate_embedding_gradient(table_gradient: Tensor, ids: Tensor, output_gradient: Tensor) -> None:
    """Add the gradient of `embed_tokens` to `table_gradient`. Unlike `index_add_`, this is deterministic.

    `table_gradient` is [vocabulary, width], `ids` [tokens] and `output_gradient` [tokens, width].
    """
    row_count, width = table_gradient.shape
    gradient = torch.ops.aten.embedding_dense_backward(output_gradient, ids, row_count, -1, False)
    table_gradient.add_(gradient, alpha=width**0.5)


@triton.jit
def _embed(
    Table, Ids, Positions, Output, width: tl.constexpr, scale: tl.constexpr, tile_columns: tl.constexpr
):
    rows = tl.program_id(0) * TILE_ROWS + tl.arange(0, TILE_ROWS)[:, None]
    columns = tl.arange(0, tile_columns)[None, :]
    angles = tl.load(Positions + rows) * tl.exp(columns // 2 * (-2 * LOG_WAVELENGTH / width))
    encodings = tl.where(columns % 2 == 0, tl.sin(angles), tl.cos(angles))
    vector = tl.load(Table + tl.load(Ids + rows).to(tl.int64) * width + columns, columns < width)
    tl.store(Output + rows * width + columns, scale * vector + encodings, columns < width)

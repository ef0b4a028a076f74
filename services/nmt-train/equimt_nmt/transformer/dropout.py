"""Dropout from precomputed masks. Per-element random sampling would cost as much as a layer's matrix products."""

import math

import numpy as np
import torch
from torch import Tensor

MASK_PERIOD = 8 * 131_071
"""Eight times a prime, so that windows stay memory-aligned and repetitions fall on different columns."""


class Dropout:
    """Generates masks as windows at random offsets in one long random sequence of 0 and 1 / (1 - `rate`)."""

    def __init__(self, rate: float, seed: int, dtype: torch.dtype, device: torch.device) -> None:
        self.rate = rate
        self.scale = torch.tensor(1 / (1 - rate), dtype=dtype).item()
        """A mask's nonzero value."""
        keep_mask = np.random.default_rng(seed).random(MASK_PERIOD if rate else 0) >= rate
        self._sequence = torch.from_numpy(keep_mask / (1 - rate)).to(device, dtype)

    def sample_mask(self, *shape: int) -> Tensor | None:
        """Return a scaled dropout mask of `shape`, or None if the rate is 0."""
        if not self.rate:
            return None
        size = math.prod(shape)
        offset = 8 * int(draw_offsets(1))
        return self.get_sequence(size)[offset : offset + size].view(shape).detach()

    def get_sequence(self, window_size: int) -> Tensor:
        """Return the sequence, repeated so that a window of `window_size` fits at every offset."""
        if len(self._sequence) < window_size + MASK_PERIOD:
            self._sequence = self._sequence[:MASK_PERIOD].repeat(window_size // MASK_PERIOD + 2)
        return self._sequence


def draw_offsets(count: int) -> Tensor:
    """Return `count` random window offsets, in units of 8 elements, from torch's CPU generator."""
    return torch.randint(MASK_PERIOD // 8, (count,))


def apply_dropout(x: Tensor, mask: Tensor | None) -> Tensor:
    """Return `x * mask`, or `x` if `mask` is None."""
    return x if mask is None else x * mask


def add_residual(residual: Tensor, x: Tensor, mask: Tensor | None) -> Tensor:
    """Return `residual + x * mask`, or `residual + x` if `mask` is None."""
    return residual + x if mask is None else torch.addcmul(residual, x, mask)

"""Elastic weight consolidation (Kirkpatrick et al. 2017), for any torch model."""

from collections.abc import Iterable

import torch
from torch import nn

FISHER_BATCH_COUNT = 32
"""The number of batches of the original data used to estimate the Fisher information."""


class EwcPenalty:
    """A quadratic penalty on each weight's distance from its initial value, weighted by its Fisher information."""

    def __init__(self, model: nn.Module, strength: float, backward_passes: Iterable[int]) -> None:
        """Estimate the Fisher information of `model`, and scale it by `strength`.

        Each item of `backward_passes` is a batch's token count, yielded while the gradient of its mean loss is
        set. The estimate is per token, so `strength` is independent of the batch size.
        """
        self._weights = [weight for weight in model.parameters() if weight.requires_grad]
        self._initial_weights = [weight.detach().clone() for weight in self._weights]
        self._coefficients = [torch.zeros_like(weight) for weight in self._weights]
        batch_count = 0
        for token_count in backward_passes:
            batch_count += 1
            for coefficient, weight in zip(self._coefficients, self._weights, strict=True):
                if weight.grad is not None:
                    coefficient.addcmul_(weight.grad, weight.grad, value=token_count)
        for coefficient in self._coefficients:
            coefficient.mul_(strength / batch_count)

    @torch.no_grad()
    def add_gradient(self) -> None:
        """Add the penalty's gradient. Call it between the backward pass and the optimiser step."""
        for weight, initial_weight, coefficient in zip(
            self._weights, self._initial_weights, self._coefficients, strict=True
        ):
            if weight.grad is not None:
                weight.grad.addcmul_(coefficient, weight - initial_weight)

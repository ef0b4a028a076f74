"""The output projection fused with label-smoothed cross-entropy, in chunks, to avoid materialising all logits."""

from typing import Any

import torch
from torch import Tensor

CHUNK_ROWS = {"cpu": 512, "cuda": 8192}


def compute_output_loss(
    hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """Return the summed label-smoothed loss and the summed negative log-likelihood, which has no gradient.

    `hidden` is [rows, width], `weight` is [vocabulary, width], `bias` is [vocabulary] and `targets` is [tokens].
    Rows of `hidden` beyond the last target are padding. `smoothing` is the label smoothing rate.
    """
    return _OutputLoss.apply(hidden, weight, bias, targets, smoothing, torch.is_grad_enabled())


class _OutputLoss(torch.autograd.Function):
    """Computes each chunk's gradients in the forward pass, so that its probabilities need not be stored."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        targets: Tensor,
        smoothing: float,
        needs_gradient: bool,
    ) -> tuple[Tensor, Tensor]:
        # The loss is logsumexp(logits) - (1 - smoothing) target logit - smoothing mean logit.
        vocabulary_size, cast_weight = len(weight), weight.to(hidden.dtype)
        cast_bias = bias.to(hidden.dtype)
        hidden_gradient, weight_gradient = torch.empty_like(hidden), torch.zeros_like(cast_weight)
        bias_gradient = torch.zeros_like(bias)
        target_logits, target_probabilities = [], []
        chunk_rows = CHUNK_ROWS[hidden.device.type]
        for start in range(0, len(hidden), chunk_rows):
            x, target, x_gradient = (
                tensor[start : start + chunk_rows] for tensor in (hidden, targets, hidden_gradient)
            )
            target_indices = torch.arange(len(target), device=x.device), target
            logits = torch.addmm(cast_bias, x, cast_weight.T)
            probabilities = logits.softmax(1)
            target_logits.append(logits[target_indices])
            target_probabilities.append(probabilities[target_indices])
            if needs_gradient:
                logit_gradient = probabilities.index_put_(
                    target_indices, target_probabilities[-1] - (1 - smoothing)
                )
                logit_gradient[len(target) :].zero_()
                torch.mm(logit_gradient, cast_weight, out=x_gradient)
                weight_gradient.addmm_(logit_gradient.T, x)
                bias_gradient += logit_gradient.sum(0)

        # The mean logit is linear in the inputs, so its terms need no pass over the logits.
        mean_weight, hidden_sum = weight.mean(0), hidden[: len(targets)].sum(0, dtype=torch.float32)
        if needs_gradient:
            hidden_gradient[: len(targets)].sub_(smoothing * mean_weight)
            ctx.save_for_backward(
                hidden_gradient,
                weight_gradient.float().sub_(smoothing / vocabulary_size * hidden_sum),
                bias_gradient.sub_(smoothing / vocabulary_size * len(targets)),
            )
        negative_log_likelihood = -torch.cat(target_probabilities).float().clamp_min(1e-37).log().sum()
        mean_logits = hidden_sum @ mean_weight + len(targets) * bias.mean()
        ctx.mark_non_differentiable(negative_log_likelihood)
        return negative_log_likelihood + smoothing * (
            torch.cat(target_logits).float().sum() - mean_logits
        ), negative_log_likelihood

    @staticmethod
    def backward(ctx: Any, output_gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * output_gradient for gradient in ctx.saved_tensors), None, None, None

"""The output layer and label-smoothed cross-entropy, with no elementwise pass over the logits.

The softmax is E / Z, where E = exp(logits - the label's logit) comes out of the product's epilogue and Z is its
row sum. The division by Z is applied to the narrow operands of the two gradient products.
Shapes: N tokens, D width, V target vocabulary.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from equimt_nmt.transformer.fused_matmul import compute_exponentials
from equimt_nmt.transformer.parameter_gradients import accumulate_product

MAX_CHUNK_ROWS = 8448


class OutputLayer(NamedTuple):
    """The parameters of the output projection, and their gradient buffers."""

    weight: Tensor
    """[V, D], in the type of the activations."""
    bias: Tensor
    """[V], float32."""
    weight_gradient: Tensor | None
    """None if the weight is frozen."""
    bias_gradient: Tensor


def compute_loss(
    hidden: Tensor, layer: OutputLayer, labels: Tensor, loss_weights: Tensor, smoothing: float | None
) -> tuple[Tensor, Tensor]:
    """Return the summed negative log-likelihood of the tokens with a positive weight, and d loss / d `hidden`.

    Adds to the gradients in `layer`. If `smoothing` is None, no gradient is computed.
    `hidden` is [tokens, D]; `labels` and `loss_weights` are [tokens].
    """
    shifts = (hidden * layer.weight[labels]).sum(1, dtype=torch.float32) + layer.bias[labels]
    likelihoods, hidden_gradient = torch.empty_like(shifts), torch.empty_like(hidden)
    columns = (hidden, labels.long()[:, None], loss_weights, shifts, likelihoods, hidden_gradient)
    chunks = (tensor.chunk(-(-len(hidden) // MAX_CHUNK_ROWS)) for tensor in columns)
    for x, label, weights, shift, likelihood, x_gradient in zip(*chunks, strict=True):
        exponentials, sums = compute_exponentials(x, layer.weight, layer.bias, shift)
        at_label = exponentials.gather(1, label)  # [rows, 1]
        torch.log(sums / at_label[:, 0], out=likelihood)
        if smoothing is None:
            continue
        errors = exponentials.scatter_(1, label, (at_label - (1 - smoothing) * sums[:, None]).to(x.dtype))
        scales = (weights / sums)[:, None]
        torch.mm(errors, layer.weight, out=x_gradient).mul_(scales)
        accumulate_product(layer.bias_gradient[None], scales.T.to(x.dtype), errors)
        if layer.weight_gradient is not None:
            accumulate_product(layer.weight_gradient, errors.T, torch.mul(x, scales, out=torch.empty_like(x)))
    if smoothing:
        # The mean logit is linear in the inputs, so its gradients need no pass over the logits.
        mean_row, fraction = layer.weight.mean(0, dtype=torch.float32), smoothing / len(layer.weight)
        hidden_gradient.addcmul_(loss_weights[:, None], mean_row, value=-smoothing)
        layer.bias_gradient.sub_(loss_weights.sum(), alpha=fraction)
        if layer.weight_gradient is not None:
            layer.weight_gradient.sub_(loss_weights @ hidden.float(), alpha=fraction)
    return likelihoods.where(loss_weights > 0, 0).sum(), hidden_gradient

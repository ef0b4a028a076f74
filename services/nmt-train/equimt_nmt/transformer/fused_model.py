"""`Transformer`'s forward and backward passes on fused kernels, without autograd.

Every shape follows from the `StaticBatch` and nothing is read on the host, so a pass can be captured as CUDA graphs.
Each forward method returns its output [N, width] and the function that backpropagates through it.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from equimt_nmt.transformer.dropout import MASK_PERIOD, Dropout
from equimt_nmt.transformer.fused_attention import MASK_WINDOW_SIZE, TILE_SIZE, attend, attend_backward
from equimt_nmt.transformer.fused_dropout import DeviceMask
from equimt_nmt.transformer.fused_embedding import accumulate_embedding_gradient, embed_tokens
from equimt_nmt.transformer.fused_loss import OutputLayer, compute_loss
from equimt_nmt.transformer.fused_matmul import backpropagate_relu, compute_relu_layer
from equimt_nmt.transformer.fused_norm import add_and_normalize, backpropagate_norm
from equimt_nmt.transformer.layers import Linear
from equimt_nmt.transformer.model import ForwardMode, Transformer
from equimt_nmt.transformer.parameter_gradients import GradientStream, accumulate_product
from equimt_nmt.transformer.static_batch import StaticBatch

Backward = Callable[[Tensor], Tensor]
"""Takes the gradient of an output, accumulates the parameters' gradients and returns the input's gradient."""


class _Memory(NamedTuple):
    """The encoder's output [S, width], and its gradient, to which every decoder layer adds."""

    states: Tensor
    gradient: Tensor


class FusedTransformer:
    """Reads `model`'s parameters and adds to their `grad`, which must exist."""

    def __init__(self, model: Transformer, dtype: torch.dtype) -> None:
        self.model, self.dtype = model, dtype
        linear = [
            parameter
            for module in model.modules()
            if isinstance(module, Linear)
            for parameter in module.parameters()
        ]
        self.weights: dict[Tensor, Tensor] = {
            parameter: torch.empty_like(parameter, dtype=dtype)
            for parameter in (*linear, model.output_matrix)
        }
        """The operands of the matrix products in `dtype`, by parameter."""
        self.likelihood = torch.zeros((), device=model.output_bias.device)
        """Every pass adds its summed negative log-likelihood."""
        self.gradient_stream = GradientStream(model.output_bias.device)
        self.mask_count = 2 + 10 * model.architecture.layers

    def list_gradient_buckets(self) -> list[list[nn.Parameter]]:
        """Return the trained parameters, grouped in the order in which `compute_gradients` completes them."""
        model = self.model
        buckets: list[list[nn.Parameter | None]] = [
            [model.output_bias, model.output_weight],
            [*model.decoder.parameters(), *model.decoder_norm.parameters(), model.target_embedding],
            [*model.encoder.parameters(), *model.encoder_norm.parameters()],
            [model.source_embedding],
        ]
        trained = (
            [parameter for parameter in bucket if parameter is not None and parameter.requires_grad]
            for bucket in buckets
        )
        return [bucket for bucket in trained if bucket]

    def refresh_weights(self) -> None:
        """Copy the parameters to `weights`."""
        for parameter, weight in self.weights.items():
            weight.copy_(parameter)

    def evaluate(self, batch: StaticBatch, mode: ForwardMode) -> None:
        """Add the loss of `batch` in `mode` to `likelihood`, without computing gradients."""
        forward = _Pass(self, batch, mode)
        self._compute_loss(forward.run_decoder(forward.run_encoder()[0])[0], batch, None)

    def compute_gradients(self, batch: StaticBatch, mode: ForwardMode) -> Iterator[None]:
        """Run the forward and backward pass on `batch` in `mode`.

        Yield after the last kernel of each gradient bucket.
        """
        forward, model = _Pass(self, batch, mode), self.model
        memory, backward_encoder = forward.run_encoder()
        hidden, backward_decoder = forward.run_decoder(memory)
        gradient = self._compute_loss(hidden, batch, mode.label_smoothing)
        yield
        gradient = backward_decoder(gradient)
        if model.target_embedding.grad is not None:
            accumulate_embedding_gradient(model.target_embedding.grad, batch.target_ids, gradient)
        self.gradient_stream.join()
        yield
        gradient = backward_encoder(memory.gradient)
        self.gradient_stream.join()
        yield
        if model.source_embedding.grad is not None:
            accumulate_embedding_gradient(model.source_embedding.grad, batch.source_ids, gradient)
            yield

    def _compute_loss(self, hidden: Tensor, batch: StaticBatch, smoothing: float | None) -> Tensor:
        weight, bias = self.model.output_matrix, self.model.output_bias
        layer = OutputLayer(self.weights[weight], bias, weight.grad, _get_gradient(bias))
        likelihood, gradient = compute_loss(hidden, layer, batch.labels, batch.loss_weights, smoothing)
        self.likelihood += likelihood
        return gradient


class _Pass:
    def __init__(self, network: FusedTransformer, batch: StaticBatch, mode: ForwardMode) -> None:
        self._model, self._weights, self._stream = network.model, network.weights, network.gradient_stream
        self._batch, self._mode = batch, mode
        # Masks are drawn in the order of `Transformer.forward`, so that tests can compare the two.
        self._offsets = iter(batch.mask_offsets)
        self._source_mask, self._target_mask = self._draw_mask(mode.dropout), self._draw_mask(mode.dropout)

    def run_encoder(self) -> tuple[_Memory, Backward]:
        model, batch = self._model, self._batch
        x = embed_tokens(model.source_embedding, batch.source_ids, batch.source_positions, self._mode.dtype)
        states, backward = self._run_stack(x, self._source_mask, model.encoder, model.encoder_norm, None)
        return _Memory(states, torch.zeros_like(states)), backward

    def run_decoder(self, memory: _Memory) -> tuple[Tensor, Backward]:
        model, batch = self._model, self._batch
        x = embed_tokens(model.target_embedding, batch.target_ids, batch.target_positions, self._mode.dtype)
        return self._run_stack(x, self._target_mask, model.decoder, model.decoder_norm, memory)

    def _run_stack(
        self,
        embedded: Tensor,
        mask: DeviceMask,
        layers: nn.ModuleList,
        last_norm: Any,
        memory: _Memory | None,
    ) -> tuple[Tensor, Backward]:
        blocks: list[tuple[str, Any]] = [child for layer in layers for child in layer.named_children()]
        first_norm, *norms = (*(block["norm"] for _, block in blocks), last_norm)
        total, x = add_and_normalize(None, embedded, mask, first_norm)
        # Each entry is a residual sum: its value, mask and norm, and its branch's bias and backward function.
        tape: list[tuple[Tensor, DeviceMask, nn.LayerNorm, Tensor | None, Backward]] = [
            (total, mask, first_norm, None, lambda gradient: gradient)
        ]
        for (name, block), norm in zip(blocks, norms, strict=True):
            if name == "feed_forward":
                branch, backward_branch = self._run_feed_forward(block, x)
            else:
                branch, backward_branch = self._run_attention(block, x, memory)
            mask = self._draw_mask(self._mode.dropout)
            total, x = add_and_normalize(total, branch, mask, norm)
            tape.append((total, mask, norm, block["out"].bias, backward_branch))

        def backward(gradient: Tensor) -> Tensor:
            total_gradient = None
            while tape:
                total, mask, norm, bias, backward_branch = tape.pop()
                total_gradient, gradient, sums = backpropagate_norm(
                    total_gradient, gradient, total, mask, norm
                )
                with self._stream.fork(sums):
                    gradients = [
                        _get_gradient(parameter)
                        for parameter in (norm.weight, norm.bias, bias)
                        if parameter is not None
                    ]
                    for accumulated, column_sums in zip(gradients, sums.sum(1), strict=False):
                        accumulated.add_(column_sums)
                gradient = backward_branch(gradient)
            return gradient

        return x, backward

    def _run_feed_forward(self, block: Any, x: Tensor) -> tuple[Tensor, Backward]:
        inner, out, dropout = block["inner"], block["out"], self._mode.dropout
        hidden = compute_relu_layer(x, self._weights[inner.weight], inner.bias, self._draw_mask(dropout))

        def backward(gradient: Tensor) -> Tensor:
            self._accumulate_gradients(out, hidden, gradient, with_bias=False)
            gradient = backpropagate_relu(gradient, self._weights[out.weight], hidden, dropout.scale)
            self._accumulate_gradients(inner, x, gradient)
            return gradient @ self._weights[inner.weight]

        return self._project(out, hidden), backward

    def _run_attention(self, block: Any, x: Tensor, memory: _Memory | None) -> tuple[Tensor, Backward]:
        batch, out = self._batch, block["out"]
        query_starts = batch.source_starts if memory is None else batch.target_starts
        cross = memory if "kv" in block else None
        layer = block["q" if cross else "qkv"]
        projections = [
            self._project(layer, x),
            *([self._project(block["kv"], cross.states)] if cross else []),
        ]
        key_starts, causal = (batch.source_starts, False) if cross else (query_starts, memory is not None)
        mask = self._draw_mask(self._mode.attention_dropout).gather(
            MASK_WINDOW_SIZE.value + len(projections[-1]) + TILE_SIZE.value
        )
        arguments = query_starts, key_starts, mask, self._model.architecture.heads, causal
        context, log_sums = attend(projections, *arguments)

        def backward(gradient: Tensor) -> Tensor:
            self._accumulate_gradients(out, context, gradient, with_bias=False)
            outputs = [context, log_sums, gradient @ self._weights[out.weight]]
            gradients = attend_backward(projections, outputs, *arguments)
            self._accumulate_gradients(layer, x, gradients[0])
            if cross:
                self._accumulate_gradients(block["kv"], cross.states, gradients[1])
                with self._stream.fork():
                    cross.gradient.addmm_(gradients[1], self._weights[block["kv"].weight])
            return gradients[0] @ self._weights[layer.weight]

        return self._project(out, context), backward

    def _project(self, layer: Linear, x: Tensor) -> Tensor:
        return functional.linear(x, self._weights[layer.weight], self._weights.get(layer.bias))

    def _accumulate_gradients(
        self, layer: Linear, x: Tensor, gradient: Tensor, with_bias: bool = True
    ) -> None:
        """Add to the weight gradient of `layer` and, if `with_bias`, to its bias gradient.

        `x` is [N, inputs] and `gradient` is [N, outputs]. The bias of a branch's last layer gets its gradient from
        `backpropagate_norm`.
        """
        with self._stream.fork(x, gradient):
            accumulate_product(_get_gradient(layer.weight), gradient.T, x)
            if with_bias and layer.bias is not None:
                _get_gradient(layer.bias).add_(gradient.sum(0, dtype=torch.float32))

    def _draw_mask(self, dropout: Dropout) -> DeviceMask:
        return (
            DeviceMask(dropout.get_sequence(MASK_PERIOD), next(self._offsets))
            if dropout.rate
            else DeviceMask()
        )


def _get_gradient(parameter: Tensor) -> Tensor:
    assert parameter.grad is not None
    return parameter.grad

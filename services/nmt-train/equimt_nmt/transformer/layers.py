"""Pre-norm layers on packed tokens [N, width]. Weights are float32, and are cast to the input's dtype."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from equimt_nmt.serialization import NORM_EPSILON
from equimt_nmt.settings import Architecture
from equimt_nmt.transformer.attention import Attention
from equimt_nmt.transformer.dropout import add_residual, apply_dropout

Masks = Sequence[Tensor | None]


class Linear(nn.Linear):
    """A linear layer that casts its parameters to the input's dtype."""

    def forward(self, x: Tensor) -> Tensor:
        """Project `x` [N, inputs] to [N, outputs], in the dtype of `x`."""
        return functional.linear(
            x, self.weight.to(x.dtype), None if self.bias is None else self.bias.to(x.dtype)
        )


class LayerNorm(nn.LayerNorm):
    """Layer normalisation that casts its parameters to the input's dtype on a GPU."""

    def __init__(self, width: int) -> None:
        super().__init__(width, eps=NORM_EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        """Normalize each row of `x` [N, width]. On a GPU, the parameters are cast to the dtype of `x`."""
        # The CUDA kernel requires the input and parameters to have the same dtype.
        weight, bias = (
            parameter.to(x.dtype) if x.is_cuda else parameter for parameter in (self.weight, self.bias)
        )
        return functional.layer_norm(x, self.normalized_shape, weight, bias, self.eps)


def _create_block(architecture: Architecture, hidden_size: int, **projection_sizes: int) -> nn.ModuleDict:
    """Return a norm, the input projections in `projection_sizes`, and an output projection from `hidden_size`."""
    width, bias = architecture.width, architecture.bias
    projections = {name: Linear(width, size, bias) for name, size in projection_sizes.items()}
    return nn.ModuleDict({"norm": LayerNorm(width), **projections, "out": Linear(hidden_size, width, bias)})


class EncoderLayer(nn.Module):
    """Self-attention and feed-forward blocks, each with a residual connection."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, inner_size = architecture.width, architecture.feed_forward
        self.attention = _create_block(architecture, width, qkv=3 * width)
        self.feed_forward = _create_block(architecture, inner_size, inner=inner_size)
        self.mask_widths = (width, inner_size, width)

    def forward(self, x: Tensor, attention: Attention, masks: Masks) -> Tensor:
        """Transform `x` [N, width] with `attention`. `masks` has one dropout mask per item of `mask_widths`."""
        self_attention = self.attention
        x = add_residual(
            x,
            self_attention["out"](attention.attend_encoder(self_attention["qkv"](self_attention["norm"](x)))),
            masks[0],
        )
        return apply_feed_forward(self.feed_forward, x, masks[1:])


class DecoderLayer(nn.Module):
    """Causal self-attention, cross-attention and feed-forward blocks, each with a residual connection."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, inner_size = architecture.width, architecture.feed_forward
        self.attention = _create_block(architecture, width, qkv=3 * width)
        self.cross = _create_block(architecture, width, q=width, kv=2 * width)
        self.feed_forward = _create_block(architecture, inner_size, inner=inner_size)
        self.mask_widths = (width, width, inner_size, width)

    def forward(self, x: Tensor, memory: Tensor, attention: Attention, masks: Masks) -> Tensor:
        """Transform `x` [target tokens, width], attending to `memory` [source tokens, width].

        `attention` computes both attentions, and `masks` has one dropout mask per item of `mask_widths`.
        """
        self_attention, cross_attention = self.attention, self.cross
        x = add_residual(
            x,
            self_attention["out"](attention.attend_decoder(self_attention["qkv"](self_attention["norm"](x)))),
            masks[0],
        )
        x = add_residual(
            x,
            cross_attention["out"](
                attention.attend_cross(
                    cross_attention["q"](cross_attention["norm"](x)), cross_attention["kv"](memory)
                )
            ),
            masks[1],
        )
        return apply_feed_forward(self.feed_forward, x, masks[2:])


def apply_feed_forward(block: nn.ModuleDict, x: Tensor, masks: Masks) -> Tensor:
    """Apply the residual feed-forward `block` to `x`, [tokens, width], with the dropout `masks`."""
    inner = apply_dropout(block["inner"](block["norm"](x)).relu_(), masks[0])
    return add_residual(x, block["out"](inner), masks[1])

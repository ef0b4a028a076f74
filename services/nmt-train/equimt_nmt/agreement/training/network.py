"""A BERT encoder with a low-rank adapter and the two word heads, as functions of named tensors."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from equimt_nmt.agreement import adapter
from equimt_nmt.agreement.encoding import GENDER_CLASSES, PADDING_ID, TOKEN_TYPES
from equimt_nmt.agreement.training.batches import IGNORED_SCRIPT, Batch


def initialize_adapter(
    encoder_tensors: Mapping[str, Tensor], rank: int, script_count: int
) -> dict[str, Tensor]:
    """Return the trainable tensors of an adapter of `rank` for `encoder_tensors`.

    The script head has `script_count` classes. The low-rank products start at zero.
    """
    tensors = {
        name: tensor.clone()
        for name, tensor in encoder_tensors.items()
        if tensor.dim() == 1 and name.startswith(("embeddings.", "encoder."))
    }
    for layer_index in range(adapter.count_layers(encoder_tensors)):
        for layer in adapter.LINEAR_LAYERS:
            name = f"encoder.layer.{layer_index}.{layer}"
            output_size, input_size = encoder_tensors[f"{name}.weight"].shape
            tensors[f"{name}.lora_a"] = torch.randn(rank, input_size) / (3 * input_size) ** 0.5
            tensors[f"{name}.lora_b"] = torch.zeros(output_size, rank)
    source_type = encoder_tensors[adapter.TYPE_EMBEDDING][0]  # (hidden,)
    hidden_size = len(source_type)
    offsets = 0.02 * torch.randn(len(TOKEN_TYPES), hidden_size)
    offsets[TOKEN_TYPES.index("source")] = 0
    tensors[adapter.TYPE_EMBEDDING] = source_type + offsets
    for head, class_count in (("gender_head", len(GENDER_CLASSES)), ("script_head", script_count)):
        tensors[f"{head}.weight"] = torch.zeros(class_count, 2 * hidden_size)
        tensors[f"{head}.bias"] = torch.zeros(class_count)
    return tensors


class Network:
    """The forward pass of the encoder and its gender and script heads, in PyTorch."""

    def __init__(self, tensors: Mapping[str, Tensor], head_count: int, dropout: float) -> None:
        """Create a network with `head_count` attention heads and the rate `dropout`.

        `tensors` has the encoder's tensors, overridden and extended by the adapter's.
        """
        self._tensors = tensors
        self._head_count = head_count
        self._dropout = dropout

    def compute_logits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the gender logits (words, gender classes) and script logits (words, scripts) of `batch`."""
        states = self._encode(batch.token_ids, batch.token_types).flatten(0, 1)  # (batch * length, hidden)
        features = torch.cat(
            [states[batch.first_positions], states[batch.last_positions]], 1
        )  # (words, 2 * hidden)
        return self._apply_linear("gender_head", features).float(), self._apply_linear(
            "script_head", features
        ).float()

    def compute_loss(self, batch: Batch, miss_rate: float) -> Tensor:
        """Return the summed loss of `batch`.

        A word's gender loss is the negative log-probability of its allowed classes. In noisy rows, the other
        classes count too: a gendered word is left without a label at `miss_rate`, and any other word gets one at
        `miss_rate` / 10. So the model does not learn to imitate those errors.
        """
        gender_logits, script_logits = self.compute_logits(batch)
        is_untagged = batch.allowed_genders[:, :1]  # (words, 1)
        error_rates = (
            torch.where(is_untagged, miss_rate, miss_rate / 10) * batch.is_noisy[:, None]
        )  # (words, 1)
        allowed_logits = gender_logits + torch.where(batch.allowed_genders, 0.0, error_rates.log())
        gender_loss = (gender_logits.logsumexp(1) - allowed_logits.logsumexp(1)).sum()
        script_loss = functional.cross_entropy(
            script_logits, batch.script_ids, ignore_index=IGNORED_SCRIPT, reduction="sum"
        )
        return gender_loss + 0.5 * script_loss

    def _encode(self, token_ids: Tensor, token_types: Tensor) -> Tensor:
        """Map (batch, length) ids and types to (batch, length, hidden) states."""
        tensors = self._tensors
        type_indicators = token_types[..., None] == torch.arange(len(TOKEN_TYPES), device=token_types.device)
        states = (
            tensors[adapter.WORD_EMBEDDING][token_ids]
            + tensors[adapter.POSITION_EMBEDDING][: token_ids.shape[1]]
            # Use a matrix product: the backward pass of indexing a small table is slow on a GPU.
            + type_indicators.float() @ tensors[adapter.TYPE_EMBEDDING]
        )
        states = functional.dropout(self._normalize("embeddings.LayerNorm", states), self._dropout)
        attention_mask = (token_ids != PADDING_ID)[:, None, None, :]  # (batch, 1, 1, length)
        for layer_index in range(adapter.count_layers(tensors)):
            prefix = f"encoder.layer.{layer_index}"
            context = self._attend(prefix, states, attention_mask)
            states = self._add_residual(f"{prefix}.attention.output", context, states)
            expanded = functional.gelu(self._apply_linear(f"{prefix}.intermediate.dense", states))
            states = self._add_residual(f"{prefix}.output", expanded, states)
        return states

    def _attend(self, prefix: str, states: Tensor, attention_mask: Tensor) -> Tensor:
        names = [f"{prefix}.{layer}" for layer in adapter.QUERY_KEY_VALUE]
        weight = torch.cat([self._merge_weight(name) for name in names])  # (3 * hidden, hidden)
        bias = torch.cat([self._tensors[f"{name}.bias"] for name in names])
        projected = functional.linear(states, weight, bias).unflatten(2, (3, self._head_count, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # each (batch, heads, length, head size)
        context = functional.scaled_dot_product_attention(query, key, value, attention_mask)
        return context.transpose(1, 2).flatten(2)  # (batch, length, hidden)

    def _add_residual(self, prefix: str, inputs: Tensor, residual: Tensor) -> Tensor:
        outputs = functional.dropout(self._apply_linear(f"{prefix}.dense", inputs), self._dropout)
        return self._normalize(f"{prefix}.LayerNorm", residual + outputs)

    def _merge_weight(self, name: str) -> Tensor:
        weight = self._tensors[f"{name}.weight"]
        if f"{name}.lora_a" not in self._tensors:
            return weight
        with torch.autocast(weight.device.type, enabled=False):
            return torch.addmm(weight, self._tensors[f"{name}.lora_b"], self._tensors[f"{name}.lora_a"])

    def _apply_linear(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self._merge_weight(name), self._tensors[f"{name}.bias"])

    def _normalize(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, adapter.LAYER_NORM_EPSILON)

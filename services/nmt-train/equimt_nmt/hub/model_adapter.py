"""Adapt a Hugging Face model to the trainer's model interface."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from equimt_nmt.dataset import PackedSentences, SentencePairs
from equimt_nmt.model_protocol import TrainableModel
from equimt_nmt.settings import Architecture
from equimt_nmt.transformer.model import ForwardMode

IGNORE_INDEX = -100


class HubModelAdapter(TrainableModel):
    """Wraps `model` with its embeddings frozen, which preserves the tokens that the fine-tuning data lacks."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, config = model, model.config
        self.architecture = Architecture(layers=config.num_hidden_layers, width=config.hidden_size, heads=1)
        for module in model.modules():
            if isinstance(module, nn.Embedding) or module is model.get_output_embeddings():
                module.requires_grad_(False)

    def forward(self, pairs: SentencePairs, mode: ForwardMode) -> tuple[Tensor, Tensor]:
        """Return the cross-entropy summed over the target tokens of `pairs`, with and without its gradient.

        `mode.dtype` is the autocast dtype.
        """
        config, device, target = self.model.config, self.model.device, pairs.target

        def pad_sentences(sentences: PackedSentences, fill_value: int) -> Tensor:
            rows = np.full((len(pairs), sentences.lengths.max()), fill_value, np.int64)
            rows[np.arange(rows.shape[1]) < sentences.lengths[:, None]] = sentences.ids
            return torch.from_numpy(rows).to(device)

        label_ids = np.insert(target.ids, target.starts + target.lengths, config.eos_token_id)
        decoder_input_ids = np.insert(target.ids, target.starts, config.decoder_start_token_id)
        source = pad_sentences(pairs.source, IGNORE_INDEX)
        with torch.autocast(device.type, mode.dtype, enabled=mode.dtype != torch.float32):
            logits = self.model(
                input_ids=source.where(source != IGNORE_INDEX, config.pad_token_id),
                attention_mask=source != IGNORE_INDEX,
                decoder_input_ids=pad_sentences(
                    PackedSentences(decoder_input_ids, target.lengths + 1), config.pad_token_id
                ),
                use_cache=False,
            ).logits
        labels = pad_sentences(PackedSentences(label_ids, target.lengths + 1), IGNORE_INDEX)
        loss = functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
        return loss, loss.detach()

    def state_dict(self, *args: Any, **options: Any) -> Any:
        """Return only the trainable weights, which suffice for a checkpoint.

        `args` and `options` are ignored.
        """
        return {name: weight.detach() for name, weight in self.named_parameters() if weight.requires_grad}

    def load_state_dict(self, state_dict: Any, *args: Any, **options: Any) -> Any:
        """Load `state_dict`, which may omit the frozen weights. `args` and `options` are ignored."""
        return super().load_state_dict(state_dict, strict=False)

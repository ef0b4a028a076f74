"""Adapt a Hugging Face model to `TorchDecoder`."""

from functools import partial
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from equimt_nmt.decoding.torch_decoder import TorchDecoder, TorchModel, guard_gpu_inference
from equimt_nmt.hub.files import read_max_positions
from equimt_nmt.hub.loading import PretrainedModel
from equimt_nmt.hub.tokenizer import END_TOKEN, PAD_TOKEN
from equimt_nmt.settings import DecodingSettings


def create_hub_decoder(pretrained: PretrainedModel, decoding: DecodingSettings, device: str) -> TorchDecoder:
    """Move `pretrained` to `device`, and return its decoder with the settings `decoding`."""
    config, ids = pretrained.model.config, pretrained.tokenizer.get_vocab()
    with guard_gpu_inference():
        network = pretrained.model.to(device)
    model = TorchModel(
        partial(_HubState, network),
        torch.device(device),
        source_ids=ids,
        target_ids=ids,
        start_id=config.decoder_start_token_id,
        end_id=ids[END_TOKEN],
        suppressed_ids=[ids[PAD_TOKEN]],
        max_positions=read_max_positions(pretrained.directory),
        state_size=config.num_hidden_layers * config.hidden_size,
    )
    return TorchDecoder(model, decoding)


class _HubState:
    def __init__(self, network: Any, ids: Tensor, mask: Tensor) -> None:
        self._network, self._mask = network, mask
        self._cache: Any = None
        # transformers renamed the parameter during version 5.
        self._cache_name = "cache" if "cache" in signature(network.forward).parameters else "past_key_values"
        ids = ids.where(mask, network.config.pad_token_id)
        self._memory = network.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state

    def decode(self, tokens: Tensor) -> Tensor:
        output = self._network(
            encoder_outputs=(self._memory,),
            attention_mask=self._mask,
            decoder_input_ids=tokens,
            use_cache=True,
            **{self._cache_name: self._cache},
        )
        self._cache = output[self._cache_name]
        return output.logits

    def select_rows(self, rows: Tensor) -> None:
        self._memory, self._mask = self._memory[rows], self._mask[rows]
        self._cache.reorder_cache(rows)

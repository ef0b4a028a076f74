"""The encoder-decoder. Its `state_dict` is the stored model format."""

__lazy_modules__ = ["equimt_nmt.transformer.fused_attention"]

import importlib.util
import os
import shutil
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from equimt_nmt.dataset import PackedSentences, SentencePairs
from equimt_nmt.model_protocol import TrainableModel
from equimt_nmt.pretrained_embeddings import INITIAL_EMBEDDING_NORM
from equimt_nmt.serialization import END_ID, START_ID, compute_position_encodings
from equimt_nmt.settings import Architecture, TrainingHyperparameters
from equimt_nmt.transformer.attention import Attention, PaddedAttention, to_device
from equimt_nmt.transformer.dropout import Dropout, apply_dropout
from equimt_nmt.transformer.fused_attention import FusedAttention
from equimt_nmt.transformer.layers import DecoderLayer, EncoderLayer, LayerNorm, Linear, Masks
from equimt_nmt.transformer.loss import compute_output_loss
from equimt_nmt.transformer.shape_padding import pad_batch_shape

RESIDUAL_SCALE = 0.3


@cache
def has_triton() -> bool:
    """Return whether Triton is installed, with the C compiler that it requires and that slim images lack."""
    return bool(importlib.util.find_spec("triton") and (os.environ.get("CC") or shutil.which("gcc")))


def supports_fused_attention(architecture: Architecture, device: torch.device, dtype: torch.dtype) -> bool:
    """Return whether the Triton attention kernels support `architecture` on `device` with `dtype`."""
    head_width = architecture.width // architecture.heads
    return (
        device.type == "cuda" and dtype == torch.bfloat16 and head_width in (16, 32, 64, 128) and has_triton()
    )


class ForwardMode(NamedTuple):
    """The dtype, dropout and label smoothing of a forward pass."""

    dtype: torch.dtype
    dropout: Dropout
    attention_dropout: Dropout
    label_smoothing: float

    @classmethod
    def create(
        cls,
        dtype: torch.dtype,
        device: torch.device,
        training: TrainingHyperparameters | None = None,
        seed: int = 0,
    ) -> "ForwardMode":
        """Return the training mode for `training` and `seed`, or the evaluation mode if `training` is None.

        Dropout masks are created in `dtype` on `device`.
        """
        if training is None:
            return cls(dtype, Dropout(0, seed, dtype, device), Dropout(0, seed, dtype, device), 0.0)
        dropout, attention_dropout = (
            Dropout(rate, seed, dtype, device) for rate in (training.dropout, training.attention_dropout)
        )
        return cls(dtype, dropout, attention_dropout, training.label_smoothing)


class Transformer(TrainableModel):
    """A pre-norm encoder-decoder Transformer on packed tokens."""

    def __init__(
        self, architecture: Architecture, source_vocabulary_size: int, target_vocabulary_size: int
    ) -> None:
        super().__init__()
        self.architecture, width = architecture, architecture.width
        self.source_embedding = nn.Parameter(torch.empty(source_vocabulary_size, width))
        self.target_embedding = nn.Parameter(torch.empty(target_vocabulary_size, width))
        self.encoder = nn.ModuleList(EncoderLayer(architecture) for _ in range(architecture.layers))
        self.decoder = nn.ModuleList(DecoderLayer(architecture) for _ in range(architecture.layers))
        self.encoder_norm, self.decoder_norm = LayerNorm(width), LayerNorm(width)
        self.output_weight = (
            None if architecture.tie_output else nn.Parameter(torch.empty(target_vocabulary_size, width))
        )
        self.output_bias = nn.Parameter(torch.zeros(target_vocabulary_size))
        self._position_encodings = torch.empty(0)

    @property
    def output_matrix(self) -> nn.Parameter:
        """The output layer's weight [target vocabulary, width], tied or not."""
        return self.target_embedding if self.output_weight is None else self.output_weight

    @torch.no_grad()
    def initialize_weights(self, scheme: str, seed: int) -> None:
        """Initialise all weights from `seed`, with the `scaled` or `glorot` `scheme`."""
        generator, width = torch.Generator().manual_seed(seed), self.architecture.width
        for table in (self.source_embedding, self.target_embedding, self.output_weight):
            if table is not None and scheme == "glorot":
                nn.init.xavier_uniform_(table, generator=generator)
            elif table is not None:
                table.normal_(std=INITIAL_EMBEDDING_NORM * width**-0.5, generator=generator)
        for name, layer in self.named_modules():
            if isinstance(layer, Linear):
                gain = RESIDUAL_SCALE if scheme == "scaled" and name.endswith(".out") else 1.0
                for matrix in self.split_into_matrices(name, layer.weight):
                    nn.init.xavier_uniform_(matrix, gain, generator)
                if layer.bias is not None:
                    layer.bias.zero_()

    def get_compilable_layers(self) -> list[nn.Module]:
        """Return the encoder and decoder layers."""
        return [*self.encoder, *self.decoder]

    def split_into_matrices(self, name: str, weight: Tensor) -> Tensor:
        """Split `weight` into [count, rows, columns], separating fused query, key and value projections.

        `name` identifies the feed-forward weights, which are not split.
        """
        return weight[None] if "feed_forward" in name else weight.unflatten(0, (-1, self.architecture.width))

    def forward(self, pairs: SentencePairs, mode: ForwardMode) -> tuple[Tensor, Tensor]:
        """Return the label-smoothed loss and the negative log-likelihood, each summed over the targets of `pairs`.

        `mode` sets the dtype, the dropout and the label smoothing.
        """
        source, (decoder_inputs, labels) = pairs.source, shift_targets(pairs.target)
        if self.output_bias.is_cpu:
            source, decoder_inputs = pad_batch_shape(source, decoder_inputs)
        memory = self._embed_tokens(self.source_embedding, source, mode)
        x = self._embed_tokens(self.target_embedding, decoder_inputs, mode)
        attention = self._create_attention(source, decoder_inputs, mode, x)
        for layer in self.encoder:
            memory = layer(memory, attention.prepare_layer(), _sample_dropout_masks(layer, memory, mode))
        memory = self.encoder_norm(memory)
        for layer in self.decoder:
            x = layer(x, memory, attention.prepare_layer(), _sample_dropout_masks(layer, x, mode))
        weight = self.output_matrix
        return compute_output_loss(
            self.decoder_norm(x), weight, self.output_bias, to_device(labels, x.device), mode.label_smoothing
        )

    def _create_attention(
        self, source: PackedSentences, target: PackedSentences, mode: ForwardMode, x: Tensor
    ) -> Attention:
        head_count = self.architecture.heads
        if supports_fused_attention(self.architecture, x.device, mode.dtype):
            return FusedAttention(source, target, head_count, mode.attention_dropout, x)
        return PaddedAttention(source, target, head_count, mode.attention_dropout, x)

    def _embed_tokens(self, table: Tensor, sentences: PackedSentences, mode: ForwardMode) -> Tensor:
        width, max_length = table.shape[1], int(sentences.lengths.max())
        if len(self._position_encodings) < max_length or self._position_encodings.device != table.device:
            self._position_encodings = torch.from_numpy(compute_position_encodings(max_length, width)).to(
                table.device
            )
        token_embeddings = functional.embedding(to_device(sentences.ids, table.device), table)
        position_encodings = self._position_encodings.index_select(
            0, to_device(sentences.positions, table.device)
        )
        x = torch.add(position_encodings, token_embeddings, alpha=width**0.5).to(mode.dtype)
        return apply_dropout(x, mode.dropout.sample_mask(*x.shape))


def shift_targets(target: PackedSentences) -> tuple[PackedSentences, np.ndarray]:
    """Return the decoder's inputs for `target`, which begin with START, and its labels, which end with END."""
    inputs = PackedSentences(np.insert(target.ids, target.starts, START_ID), target.lengths + 1)
    return inputs, np.insert(target.ids, target.starts + target.lengths, END_ID).astype(np.int64)


def _sample_dropout_masks(layer: nn.Module, x: Tensor, mode: ForwardMode) -> Masks:
    """Sample the masks for `layer` outside its forward pass, so that it can be compiled."""
    assert isinstance(layer, EncoderLayer | DecoderLayer)
    return [mode.dropout.sample_mask(len(x), width) for width in layer.mask_widths]

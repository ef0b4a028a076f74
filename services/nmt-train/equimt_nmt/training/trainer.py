"""Gradient and validation loss computation for one rank."""

__lazy_modules__ = ["equimt_nmt.training.fused_gradients"]

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from equimt_nmt.dataset import SentencePairs, TokenizedCorpus
from equimt_nmt.model_protocol import TrainableModel
from equimt_nmt.settings import Architecture, HardwareSettings, TrainSettings
from equimt_nmt.training.batches import DataPosition, iterate_batches, split_by_length
from equimt_nmt.training.distributed import DeviceGroup
from equimt_nmt.training.ewc import FISHER_BATCH_COUNT, EwcPenalty
from equimt_nmt.training.fused_gradients import FusedBackend
from equimt_nmt.training.gradients import AutogradBackend, GradientBackend, MicroBatch
from equimt_nmt.training.optimizer import Optimizer
from equimt_nmt.transformer.model import ForwardMode, Transformer, supports_fused_attention


class Trainer:
    """Holds `model` and its optimiser on this rank's device, and accumulates gradients over micro-batches."""

    def __init__(
        self, model: TrainableModel, settings: TrainSettings, hardware: HardwareSettings, devices: DeviceGroup
    ) -> None:
        training = settings.training
        self.model, self.devices, self._seed = model.to(devices.device), devices, settings.seed
        self.optimizer = Optimizer(model, training, devices.dtype)
        self._micro_batch_tokens = devices.compute_micro_batch_tokens(hardware, settings)
        self._batch_tokens = training.batch_tokens
        self._ewc_penalty: EwcPenalty | None = None
        self._backend: GradientBackend
        self.gpu_step = "autograd"
        """The value of `hardware.gpu_step` that is in effect."""
        mode = ForwardMode.create(devices.dtype, devices.device, training, settings.seed)
        if (
            hardware.gpu_step != "autograd"
            and isinstance(model, Transformer)
            and _supports_fused_kernels(model.architecture, devices)
        ):
            self.gpu_step = hardware.gpu_step
            rank_tokens = min(self._micro_batch_tokens, -(-training.batch_tokens // devices.world_size))
            self._backend = FusedBackend(
                model, devices, mode, rank_tokens, use_graphs=hardware.gpu_step == "graphs"
            )
        else:
            self._backend = AutogradBackend(model, devices, mode, training.steps * training.batch_tokens)

    @property
    def looks_ahead(self) -> bool:
        """Whether to enqueue a step's gradient before the previous step's loss is read."""
        return self.gpu_step != "autograd"

    def enable_ewc(self, original_corpus: TokenizedCorpus, strength: float) -> None:
        """Add an EWC penalty of `strength` toward the current weights, estimated on `original_corpus`."""

        def run_backward_passes() -> Iterator[int]:
            stream = iterate_batches(original_corpus, self._batch_tokens, self._seed, DataPosition())
            for index, (batch, _) in enumerate(islice(stream, FISHER_BATCH_COUNT)):
                self.compute_gradients(batch, index)
                yield batch.target_tokens

        self._ewc_penalty = EwcPenalty(self.model, strength, run_backward_passes())

    def compute_gradients(self, batch: SentencePairs, step: int) -> Tensor:
        """Set the gradients of the mean loss of `batch`. Return this rank's [summed loss, gradient norm].

        `step` seeds dropout.
        """
        micro_batches = self._iterate_micro_batches(batch, self._batch_tokens, step)
        loss_sum = self._backend.compute_gradients(micro_batches, batch.target_tokens)
        if self._ewc_penalty:
            self._ewc_penalty.add_gradient()
        gradients = [parameter.grad for parameter in self.model.parameters() if parameter.grad is not None]
        return torch.stack([loss_sum, torch.nn.utils.get_total_norm(gradients)])

    def compute_loss(self, pairs: SentencePairs) -> float:
        """Return the mean negative log-likelihood per target token of `pairs`."""
        loss_sum = self._backend.evaluate(self._iterate_micro_batches(pairs, int(pairs.sizes.sum()), step=0))
        return self.devices.all_reduce_sum(loss_sum[None])[0] / pairs.target_tokens

    def _iterate_micro_batches(
        self, pairs: SentencePairs, token_count: int, step: int
    ) -> Iterator[MicroBatch]:
        """Yield this rank's micro-batches, seeding torch's generators before each."""
        rank, world_size = self.devices.rank, self.devices.world_size
        groups = split_by_length(
            pairs, world_size * -(-token_count // (world_size * self._micro_batch_tokens))
        )
        for index in range(rank, len(groups), world_size):
            # Dropout is seeded from these three values, so checkpoints need no generator state.
            self._seed_generators(self._seed, step, index)
            has_pairs = len(groups[index]) > 0
            selected = pairs.select(groups[index] if has_pairs else np.arange(1))
            yield MicroBatch(selected, int(has_pairs), is_last=index + world_size >= len(groups))

    def _seed_generators(self, *entropy: int) -> None:
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if self.devices.device.type == "cuda":
            torch.cuda.manual_seed(seed)


def _supports_fused_kernels(architecture: Architecture, devices: DeviceGroup) -> bool:
    return (
        supports_fused_attention(architecture, devices.device, devices.dtype)
        and architecture.feed_forward % 8 == 0
    )

"""The interface for computing a rank's gradients, and its autograd implementation."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from equimt_nmt.dataset import SentencePairs
from equimt_nmt.model_protocol import TrainableModel
from equimt_nmt.training.distributed import DeviceGroup
from equimt_nmt.transformer.model import ForwardMode, has_triton

MIN_COMPILE_WORKLOAD = 5e15
"""The parameter count times the tokens per device above which compilation saves more than its 20 seconds."""


class MicroBatch(NamedTuple):
    """The part of a batch in one forward and backward pass."""

    pairs: SentencePairs
    weight: int
    """0 for a placeholder: every rank must take part in the all-reduce."""
    is_last: bool


class GradientBackend(Protocol):
    """Both methods return this rank's summed negative log-likelihood, without waiting for the device."""

    def compute_gradients(self, micro_batches: Iterable[MicroBatch], target_tokens: int) -> Tensor:
        """Set each `grad` to the gradient for `micro_batches`, summed over all ranks and divided by `target_tokens`."""

    def evaluate(self, micro_batches: Iterable[MicroBatch]) -> Tensor:
        """Compute the loss of `micro_batches` without changing the gradients."""


class AutogradBackend:
    """Implements `GradientBackend` for any model, with autograd and DistributedDataParallel."""

    def __init__(
        self, model: TrainableModel, devices: DeviceGroup, mode: ForwardMode, token_budget: int
    ) -> None:
        """Prepare `model` for training on `devices` in `mode`.

        `token_budget`, the number of tokens in the whole training run, determines whether the layers are compiled.
        """
        self._model, self._devices, self._mode = model, devices, mode
        workload = (
            sum(parameter.numel() for parameter in model.parameters()) * token_budget / devices.world_size
        )
        self._is_compiled = (
            devices.device.type == "cuda"
            and devices.dtype == torch.bfloat16
            and workload >= MIN_COMPILE_WORKLOAD
            and has_triton()
        )
        if self._is_compiled:
            for layer in model.get_compilable_layers():
                layer.compile(dynamic=True)
        self._parallel_model = (
            DistributedDataParallel(model, gradient_as_bucket_view=True) if devices.is_distributed else None
        )

    def compute_gradients(self, micro_batches: Iterable[MicroBatch], target_tokens: int) -> Tensor:
        """Backpropagate `micro_batches`, divided by `target_tokens`, and return this rank's summed loss."""
        self._model.zero_grad()
        loss_sum = torch.zeros((), device=self._devices.device)
        for pairs, weight, is_last in micro_batches:
            with self._parallel_model.no_sync() if self._parallel_model and not is_last else nullcontext():
                loss, micro_batch_loss = (self._parallel_model or self._model)(pairs, self._mode)
                # DistributedDataParallel averages over the ranks; the factor `world_size` makes that a sum.
                (loss * (weight * self._devices.world_size / target_tokens)).backward()
            loss_sum += weight * micro_batch_loss
        return loss_sum

    @torch.no_grad()
    def evaluate(self, micro_batches: Iterable[MicroBatch]) -> Tensor:
        """Return this rank's summed loss on `micro_batches`, computed in eager mode."""
        loss_sum = torch.zeros((), device=self._devices.device)
        mode = ForwardMode.create(self._devices.dtype, self._devices.device)
        with torch.compiler.set_stance("force_eager") if self._is_compiled else nullcontext():
            for pairs, weight, _ in micro_batches:
                loss_sum += weight * self._model(pairs, mode)[1]
        return loss_sum

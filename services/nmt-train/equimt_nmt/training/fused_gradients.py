"""Gradients of the Transformer on a GPU: fused kernels, CUDA graphs and an overlapped all-reduce."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, distributed, nn

from equimt_nmt.training.cuda_graphs import GraphCache, Shape
from equimt_nmt.training.distributed import DeviceGroup
from equimt_nmt.training.gradients import MicroBatch
from equimt_nmt.transformer.attention import to_device
from equimt_nmt.transformer.dropout import draw_offsets
from equimt_nmt.transformer.fused_model import FusedTransformer
from equimt_nmt.transformer.model import ForwardMode, Transformer
from equimt_nmt.transformer.static_batch import pack_batch, unpack_batch

ALIGNMENT = 32
"""Each gradient starts at a multiple of this many elements, as cuBLAS's fastest kernels require."""


class FusedBackend:
    """Implements `GradientBackend` with `FusedTransformer`."""

    def __init__(
        self,
        model: Transformer,
        devices: DeviceGroup,
        mode: ForwardMode,
        micro_batch_tokens: int,
        use_graphs: bool,
    ) -> None:
        self._network = FusedTransformer(model, devices.dtype)
        self._devices, self._mode, self._micro_batch_tokens = devices, mode, micro_batch_tokens
        self._buckets = list(map(_allocate_gradients, self._network.list_gradient_buckets()))
        self._graphs = GraphCache(self._run_pass, len(self._buckets), devices.device) if use_graphs else None

    @torch.no_grad()
    def compute_gradients(self, micro_batches: Iterable[MicroBatch], target_tokens: int) -> Tensor:
        """Compute the gradients of `micro_batches`, divided by `target_tokens`, and return this rank's summed loss.

        Each gradient bucket is all-reduced as soon as the last micro-batch completes it.
        """
        self._network.refresh_weights()
        for total in (self._network.likelihood, *self._buckets):
            total.zero_()
        reductions = []
        for pairs, weight, is_last in micro_batches:
            offsets = draw_offsets(self._network.mask_count).numpy()
            inputs, shape = pack_batch(pairs, weight / target_tokens, offsets, self._micro_batch_tokens)
            if self._graphs:
                segments = self._graphs.run(inputs, shape)
            else:
                segments = self._run_pass(to_device(inputs, self._devices.device), shape)
            for bucket, _ in zip(self._buckets, segments, strict=True):
                if is_last and self._devices.is_distributed:  # runs concurrently with the later segments
                    reductions.append(distributed.all_reduce(bucket, async_op=True))
        for reduction in reductions:
            reduction.wait()  # with NCCL, the stream waits and the host does not
        return self._network.likelihood.clone()

    @torch.no_grad()
    def evaluate(self, micro_batches: Iterable[MicroBatch]) -> Tensor:
        """Return this rank's summed loss on `micro_batches`, without changing the gradients."""
        device = self._devices.device
        self._network.refresh_weights()
        self._network.likelihood.zero_()
        for pairs, weight, _ in micro_batches:
            inputs, shape = pack_batch(pairs, weight, np.zeros(0, np.int32), self._micro_batch_tokens)
            batch = unpack_batch(to_device(inputs, device), shape)
            self._network.evaluate(batch, ForwardMode.create(self._devices.dtype, device))
        return self._network.likelihood.clone()

    def _run_pass(self, buffer: Tensor, shape: Shape) -> Iterator[None]:
        return self._network.compute_gradients(unpack_batch(buffer, shape), self._mode)


def _allocate_gradients(parameters: Sequence[nn.Parameter]) -> Tensor:
    """Return one flat buffer, of which each parameter's `grad` becomes a view."""
    sizes = [parameter.numel() + -parameter.numel() % ALIGNMENT for parameter in parameters]
    bucket = parameters[0].new_zeros(sum(sizes))
    for parameter, view in zip(parameters, bucket.split(sizes), strict=True):
        parameter.grad = view[: parameter.numel()].view_as(parameter)
    return bucket

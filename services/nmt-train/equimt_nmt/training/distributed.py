"""Device selection and collective operations for data-parallel training."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

from equimt_core.errors import InputError
from equimt_nmt.settings import HardwareSettings, TrainSettings

COLLECTIVE_TIMEOUT = timedelta(hours=1)
"""The other ranks wait in a collective while rank 0 uploads a checkpoint, with retries."""
CPU_MICRO_BATCH_TOKENS = 2048
GPU_BYTES_PER_UNIT = 160
"""A conservative estimate of the memory per token, layer and hidden unit."""


@dataclass(frozen=True)
class DeviceGroup:
    """This process's device, compute type and rank in the data-parallel group."""

    device: torch.device
    dtype: torch.dtype
    rank: int = 0
    world_size: int = 1

    @classmethod
    def initialize(cls, hardware: HardwareSettings) -> "DeviceGroup":
        """Select the device and precision from `hardware`. Under torchrun, also join the process group."""
        on_gpu = count_usable_gpus(hardware) > 0
        is_launched = distributed.is_torchelastic_launched()
        device = (
            torch.device("cuda", int(os.environ["LOCAL_RANK"]) if is_launched else 0)
            if on_gpu
            else torch.device("cpu")
        )
        if on_gpu:
            torch.cuda.set_device(device)
        precision = hardware.precision
        if precision == "auto":
            supports_bfloat16 = (
                torch.cuda.is_bf16_supported(False)
                if on_gpu
                else torch.cpu.get_capabilities().get("avx512_bf16")
            )
            precision = "bfloat16" if supports_bfloat16 else "float32"
        if not is_launched:
            return cls(device, getattr(torch, precision))
        distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=COLLECTIVE_TIMEOUT)
        return cls(device, getattr(torch, precision), distributed.get_rank(), distributed.get_world_size())

    def compute_micro_batch_tokens(self, hardware: HardwareSettings, settings: TrainSettings) -> int:
        """Return the tokens per micro-batch: `hardware.pass_tokens`, or an estimate for the model in `settings`."""
        if hardware.pass_tokens or self.device.type == "cpu":
            return hardware.pass_tokens or CPU_MICRO_BATCH_TOKENS
        memory_bytes = torch.cuda.get_device_properties(self.device).total_memory
        max_tokens = memory_bytes // (2 * GPU_BYTES_PER_UNIT * settings.model.layers * settings.model.width)
        # Cap at the batch size: a hub model materialises all logits, and a whole validation set's would not fit.
        return min(max_tokens, settings.training.batch_tokens)

    @property
    def is_distributed(self) -> bool:
        return distributed.is_initialized()

    def all_reduce_sum(self, values: Tensor) -> list[float]:
        """Return the element-wise sum of `values`, [n], over all ranks."""
        return self.start_all_reduce_sum(values)()

    def start_all_reduce_sum(self, values: Tensor) -> Callable[[], list[float]]:
        """Enqueue the sum of `values`, [n], over the ranks. The result waits for it, but not for later GPU work."""
        if self.is_distributed:
            distributed.all_reduce(values)
        if not values.is_cuda:
            return values.tolist
        host_values = values.to("cpu", non_blocking=True)
        copy_event = torch.cuda.current_stream().record_event()

        def read_total() -> list[float]:
            copy_event.synchronize()
            return host_values.tolist()

        return read_total

    def describe(self) -> dict[str, str | int]:
        """Return the device name, rank count and precision, for the task's metadata."""
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "cpu"
        return {"device": name, "ranks": self.world_size, "precision": str(self.dtype).removeprefix("torch.")}


def is_single_node() -> bool:
    """Return whether torchrun's PET_NNODES variable is 1 or unset."""
    return os.environ.get("PET_NNODES", "1") == "1"


def count_usable_gpus(hardware: HardwareSettings) -> int:
    """Return the number of GPUs to use. Raise InputError if `hardware.require_gpus` is not met."""
    count = (
        min(hardware.gpus, torch.cuda.device_count()) if hardware.gpus and torch.cuda.is_available() else 0
    )
    if hardware.require_gpus and count < hardware.gpus:
        raise InputError(
            f"hardware.require_gpus is set and hardware.gpus is {hardware.gpus}, "
            f"but the number of usable GPUs is {count}: {_diagnose_missing_gpus()}"
        )
    return count


def _diagnose_missing_gpus() -> str:
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} was built without CUDA"
    try:
        torch.cuda.init()
        reason = "the driver exposes no other GPU"
    except RuntimeError as error:
        reason = str(error).strip()
    variables = ("CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES")
    details = [f"{name}={os.environ[name]!r}" for name in variables if name in os.environ]
    return f"{reason} ({', '.join([f'torch is built for CUDA {torch.version.cuda}', *details])})"

"""Train the adapter."""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader

from equimt_core.errors import EquimtError
from equimt_nmt.agreement.adapter import Adapter
from equimt_nmt.agreement.encoding import PairEncoder
from equimt_nmt.agreement.pretrained import CONFIG_FILE, SENTENCEPIECE_FILE, WEIGHTS_FILE
from equimt_nmt.agreement.training.batches import Batch, BatchSampler, list_edit_scripts
from equimt_nmt.agreement.training.examples import Example
from equimt_nmt.agreement.training.network import Network, initialize_adapter

logger = logging.getLogger(__name__)

CORPUS_WEIGHTS = {
    "gtrans": 1.0,
    "gtrans-stated": 1.0,
    "geneval": 4.0,
    "gate": 5.0,
    "tatoeba-pairs": 1.0,
    "tatoeba-stated": 0.5,
    "templates": 1.0,
}
_WARMUP_FRACTION = 0.05
_LOG_INTERVAL = 500
# cuDNN's attention builds a new plan for each input shape, and the batches have hundreds of shapes.
_ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class TrainingSettings:
    """The hyperparameters of adapter training."""

    step_count: int = 8000
    batch_token_count: int = 16384
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    dropout: float = 0.1
    miss_rate: float = 0.1
    """The assumed fraction of gendered words that G-Trans does not annotate."""
    rank: int = 64
    seed: int = 1
    worker_count: int = 0
    """The number of processes that prepare batches; 0 prepares them in the training process."""
    corpus_weights: Mapping[str, float] = field(default_factory=CORPUS_WEIGHTS.copy)


def train_adapter(
    examples: Sequence[Example], encoder_directory: Path, settings: TrainingSettings
) -> Adapter:
    """Train an adapter for the encoder in `encoder_directory` on `examples`, on a GPU if there is one.

    `settings` has the hyperparameters.
    """
    torch.manual_seed(settings.seed)
    torch.set_float32_matmul_precision("high")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    scripts = list_edit_scripts(examples)
    head_count = json.loads((encoder_directory / CONFIG_FILE).read_bytes())["num_attention_heads"]
    encoder_tensors = load_file(encoder_directory / WEIGHTS_FILE)
    parameters = {
        name: tensor.to(device).requires_grad_()
        for name, tensor in initialize_adapter(encoder_tensors, settings.rank, len(scripts)).items()
    }
    frozen_tensors = {name: tensor.to(device) for name, tensor in encoder_tensors.items()}
    network = Network(frozen_tensors | parameters, head_count, settings.dropout)
    encoder = PairEncoder(encoder_directory / SENTENCEPIECE_FILE)
    sampler = BatchSampler(
        examples, settings.corpus_weights, encoder, scripts, settings.batch_token_count, settings.seed
    )
    with sdpa_kernel(_ATTENTION_BACKENDS):
        _run_training_loop(network, list(parameters.values()), sampler, settings)
    tensors = {name: tensor.detach().cpu().numpy() for name, tensor in parameters.items()}
    return Adapter(tensors, scripts, head_count)


def _run_training_loop(
    network: Network, parameters: list[torch.Tensor], sampler: BatchSampler, settings: TrainingSettings
) -> None:
    device = parameters[0].device
    is_gpu = device.type == "cuda"
    groups = [
        {
            "params": [tensor for tensor in parameters if tensor.dim() > 1],
            "weight_decay": settings.weight_decay,
        },
        {"params": [tensor for tensor in parameters if tensor.dim() == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.98), fused=True)
    warmup_step_count = _WARMUP_FRACTION * settings.step_count
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warmup_step_count, 1 - step / settings.step_count)
    )
    loader = DataLoader(
        sampler,
        batch_size=None,
        num_workers=settings.worker_count,
        pin_memory=is_gpu,
        # Forked workers share the examples; the prefetch depth covers the sampling of a chunk.
        multiprocessing_context="fork" if settings.worker_count else None,
        prefetch_factor=24 if settings.worker_count else None,
    )
    loss_sum = torch.zeros((), device=device)
    for step, host_batch in enumerate(islice(loader, settings.step_count), 1):
        batch = Batch(*(tensor.to(device, non_blocking=True) for tensor in host_batch))
        with torch.autocast(device.type, torch.bfloat16, enabled=is_gpu):
            loss = network.compute_loss(batch, settings.miss_rate) / settings.batch_token_count
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        loss_sum += loss.detach()
        if step % _LOG_INTERVAL == 0 or step == settings.step_count:
            mean_loss = loss_sum.item() / ((step - 1) % _LOG_INTERVAL + 1)
            if not math.isfinite(mean_loss):
                raise EquimtError(
                    f"loss is {mean_loss} at step {step}; lower learning_rate={settings.learning_rate}"
                )
            logger.info("step %d of %d: loss %.5f", step, settings.step_count, mean_loss)
            loss_sum.zero_()

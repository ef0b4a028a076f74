"""The training procedure of one rank, from the stage's inputs to its outputs."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

import torch

from equimt_core.errors import InputError
from equimt_core.pipeline.stage import StageContext
from equimt_core.progress import ignore_progress
from equimt_core.tokenizer import Tokenizer, load_tokenizer
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.model_protocol import TrainableModel
from equimt_nmt.pretrained_embeddings import EmbeddingTable, load_initial_weights, load_pretrained_tables
from equimt_nmt.serialization import save_model
from equimt_nmt.settings import HardwareSettings, TrainSettings
from equimt_nmt.training.distributed import DeviceGroup
from equimt_nmt.training.loop import OUT_OF_MEMORY_MESSAGE, run_training_loop
from equimt_nmt.training.signals import capture_stop_signals
from equimt_nmt.training.state import write_summary
from equimt_nmt.training.torch_backend import TorchBackend
from equimt_nmt.training.trainer import Trainer
from equimt_nmt.transformer.model import Transformer


def train_rank(settings: TrainSettings, context: StageContext, checkpoint_directory: Path | None) -> None:
    """Train a Transformer with `settings`, resuming from any `checkpoint_directory`. Rank 0 writes the outputs.

    `context` provides the inputs and the output directory.
    """
    configure_cpu(context.threads)
    tokenizer = load_tokenizer(context.inputs["tokenizer"])
    embedding_tables = load_pretrained_tables(settings, context, tokenizer)
    model = create_initial_model(settings, tokenizer, embedding_tables, context.inputs.get("start"))
    if backend := fit_model(model, settings, context, checkpoint_directory):
        weights = {name: weight.numpy() for name, weight in backend.get_final_weights().items()}
        max_source_length = TokenizedCorpus(context.inputs["ids"], "train").compute_max_length("src")
        save_model(
            context.output / "model", settings.model, weights, context.inputs["tokenizer"], max_source_length
        )
        write_summary(
            context.output, backend.training_state.curve, settings.training, weights, embedding_tables
        )


def fit_model(
    model: TrainableModel, settings: TrainSettings, context: StageContext, checkpoint_directory: Path | None
) -> TorchBackend | None:
    """Train `model` with `settings`, resuming from any `checkpoint_directory`.

    The data are the inputs `ids` and, for EWC, `original` of `context`. Return the backend on rank 0, otherwise
    None.
    """
    hardware = HardwareSettings(**context.options)
    devices = DeviceGroup.initialize(hardware)
    if devices.rank > 0:
        context = dataclasses.replace(context, progress=ignore_progress)
    trainer = Trainer(model, settings, hardware, devices)
    try:
        if settings.ewc:  # record the initial weights before a checkpoint replaces them
            trainer.enable_ewc(TokenizedCorpus(context.inputs["original"], "train"), settings.ewc)
        with capture_stop_signals() as stop_event:
            backend = TorchBackend(trainer, settings, context, checkpoint_directory, stop_event)
            context.record.update(
                devices.describe(), gpu_step=trainer.gpu_step, resumed_at=backend.training_state.step
            )
            run_training_loop(backend, settings.training, context)
    except torch.OutOfMemoryError:
        raise InputError(OUT_OF_MEMORY_MESSAGE) from None
    return backend if devices.rank == 0 else None


def configure_cpu(thread_count: int) -> None:
    """Set torch's `thread_count`, flush denormals to zero and limit the kernel caches."""
    torch.set_num_threads(thread_count)
    torch.set_flush_denormal(True)  # Adam's moments for rare tokens decay to denormals, which are slow
    # oneDNN and torch each cache kernels for 1,024 shapes, which adds gigabytes of memory to a small training run.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")


@torch.no_grad()
def create_initial_model(
    settings: TrainSettings,
    tokenizer: Tokenizer,
    embedding_tables: Mapping[str, EmbeddingTable],
    model_directory: Path | None,
) -> Transformer:
    """Create a Transformer from `model_directory`, or from `settings.seed`, then copy in `embedding_tables`.

    All variants with the same seed therefore share their other initial weights. `tokenizer` determines the
    vocabulary sizes.
    """
    model = Transformer(settings.model, len(tokenizer.source.vocabulary), len(tokenizer.target.vocabulary))
    if model_directory:
        weights = load_initial_weights(model_directory, tokenizer, settings.seed)
        model.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})
    else:
        model.initialize_weights(settings.training.initialization, settings.seed)
    for side, table in embedding_tables.items():
        embedding = model.get_parameter(f"{side}_embedding")
        embedding.copy_(torch.from_numpy(table.matrix)).requires_grad_(not settings.vectors.frozen)
    return model

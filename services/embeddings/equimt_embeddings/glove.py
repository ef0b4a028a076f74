"""Train GloVe and GN-GloVe vectors on a corpus."""

import itertools
import math
import tempfile
import time
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.pipeline.stage import StageContext
from equimt_embeddings.checkpoint import Checkpointer
from equimt_embeddings.glove_parameters import NO_RULES, GloveModel, create_divergence_error
from equimt_embeddings.gn_glove import GenderRegularizer
from equimt_embeddings.memory_budget import MemoryBudget, SpillBuffer
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.tiles import Tiles, count_tiles
from equimt_embeddings.token_stream import Corpus, create_no_pairs_error


def train_glove(
    corpus: Corpus, settings: EmbeddingSettings, context: StageContext, budget: MemoryBudget
) -> tuple[NDArray[np.float32], dict[str, Any]]:
    """Return the word vectors of `corpus` by rank, [words, dim], and the training metadata.

    `settings` selects the method, `context` provides threads and checkpoints, and `budget` limits memory.
    """
    regularizer = GenderRegularizer(corpus.words, settings) if settings.method == "gn-glove" else None
    with tempfile.TemporaryFile(dir=context.scratch) as file:
        spill_buffer = SpillBuffer(file, budget.buffer_bytes)
        tiles = count_tiles(corpus, settings, spill_buffer, budget, context.progress)
        context.record["spilled_bytes"] = spill_buffer.spilled_bytes
        if not tiles.cell_count:
            raise create_no_pairs_error(context.inputs["text"], settings.min_count)
        model = GloveModel(tiles.layout, settings, context.threads)
        arrays = [model.states, *itertools.chain(*model.vectors)]
        metadata = _train_model(
            model, tiles, regularizer, Checkpointer(arrays, settings, corpus.checksum, context), context
        )
        del arrays  # These views would keep the context vectors alive.
    matrix = model.finalize_vectors()
    if regularizer:
        regularizer.finalize_matrix(matrix)
        metadata["seeds"] = regularizer.seed_words
    return matrix, metadata


def _train_model(
    model: GloveModel,
    tiles: Tiles,
    regularizer: GenderRegularizer | None,
    checkpointer: Checkpointer,
    context: StageContext,
) -> dict[str, Any]:
    settings = model.settings
    if regularizer:
        regularizer.initialize_seeds(model)
    losses = checkpointer.restore()

    def report_progress(epoch: int, fraction: float) -> None:
        message = f"epoch {epoch + 1}/{settings.epochs}" + (f", loss {losses[-1]:.4f}" if losses else "")
        context.progress(
            int((epoch + fraction) * tiles.cell_count), settings.epochs * tiles.cell_count, message
        )

    epoch_seconds = context.record.setdefault("epoch_seconds", [])
    for epoch in range(len(losses), settings.epochs):
        start_time = time.perf_counter()
        rules = regularizer.compute_update_rules(model) if regularizer else NO_RULES
        losses.append(model.train_epoch(tiles, epoch, rules, partial(report_progress, epoch)))
        epoch_seconds.append(round(time.perf_counter() - start_time, 4))
        checkpointer.save_if_due(losses)

    if not math.isfinite(loss := model.compute_loss(tiles)):
        raise create_divergence_error(settings.epochs - 1, settings)
    return {"cells": tiles.cell_count, "loss": loss, "epoch_losses": losses}

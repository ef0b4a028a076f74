"""The `embeddings-train` stage."""

import errno
import json
import math
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from equimt_core.errors import EquimtError, InputError
from equimt_core.pipeline.stage import StageContext
from equimt_core.vectors import Vectors, save_vectors
from equimt_embeddings.glove import train_glove
from equimt_embeddings.memory_budget import MemoryBudget
from equimt_embeddings.settings import DEFAULT_MEMORY_GB, EmbeddingSettings
from equimt_embeddings.token_stream import read_corpus
from equimt_embeddings.word2vec import train_word2vec


def run_stage(settings: EmbeddingSettings, context: StageContext) -> None:
    """Train vectors with `settings`, and write `vectors/` and `training.json` to `context.output`."""
    vectors, metadata = train_vectors(settings, context)
    save_vectors(vectors, context.output / "vectors")
    (context.output / "training.json").write_text(json.dumps(metadata, indent=2) + "\n", encoding="utf-8")


def train_vectors(settings: EmbeddingSettings, context: StageContext) -> tuple[Vectors, dict[str, Any]]:
    """Return the vectors of `context.inputs["text"]`, trained with `settings`, and the training metadata.

    Nothing is written to `context.output`.
    """
    memory_gb = context.options.get("memory_gb", DEFAULT_MEMORY_GB)
    if not 0 < memory_gb < math.inf or context.threads < 1:
        raise InputError(f"memory_gb ({memory_gb}) and threads ({context.threads}) must be above 0")
    train_method: Callable = partial(train_glove, budget=MemoryBudget(memory_gb, context.threads))
    if settings.method == "word2vec":
        train_method = train_word2vec

    try:
        with tempfile.TemporaryFile(dir=context.scratch) as file:
            corpus = read_corpus(
                context.inputs["text"],
                settings.min_count,
                file,
                context.progress,
                context.options.get("encoding"),
            )
            matrix, metadata = train_method(corpus, settings, context)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            error.filename = str(context.scratch)  # The error from a failed write has no file name.
        raise
    if not (math.isfinite(matrix.min()) and math.isfinite(matrix.max())):
        raise EquimtError(f"training diverged: try a learning rate below {settings.learning_rate:g}")
    return Vectors(corpus.words, matrix), {
        "method": settings.method,
        "dim": settings.dim,
        "epochs": settings.epochs,
        "tokens": corpus.token_count,
        "words": len(corpus.words),
        **metadata,
    }

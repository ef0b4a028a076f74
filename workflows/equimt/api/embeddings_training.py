"""Train word vectors on a tokenised text file."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.pipeline.stage import CheckpointStorage, NullCheckpointStorage, StageContext
from equimt_core.progress import Progress, ignore_progress
from equimt_core.settings import validate_settings
from equimt_core.vectors import Vectors, check_writable, write_vectors
from equimt_embeddings.checkpoint import STAGING_DIRECTORY, LocalCheckpoints
from equimt_embeddings.settings import (
    DEFAULT_CHECKPOINT_SECONDS,
    DEFAULT_MEMORY_GB,
    IGNORED_SETTINGS,
    EmbeddingSettings,
)
from equimt_embeddings.train import train_vectors
from equimt_gender.wordlists.custom import WordSource, read_words

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class TrainedVectors(Vectors):
    """Word vectors with the metadata of their training."""

    training: dict[str, Any]
    """The training metadata that `embeddings train --json` prints."""

    def __repr__(self) -> str:
        metadata = self.training
        parts = [f"{len(self):,} words x {self.dim} dimensions from {metadata['tokens']:,} tokens"]
        if "loss" in metadata:
            parts.append(f"loss {metadata['loss']:.4f}")
        if "seeds" in metadata:
            parts.append(
                " and ".join(f"{len(seeds)} {kind}" for kind, seeds in metadata["seeds"].items()) + " seeds"
            )
        if "resumed_after_epoch" in metadata:
            parts.append(f"resumed after epoch {metadata['resumed_after_epoch']}")
        return f"{metadata['method']}: {', '.join(parts)}"


def train_embeddings(
    text: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    male_words: WordSource | None = None,
    female_words: WordSource | None = None,
    threads: int | None = None,
    memory_gb: float = DEFAULT_MEMORY_GB,
    checkpoint_seconds: float = DEFAULT_CHECKPOINT_SECONDS,
    encoding: str | None = None,
    progress: Progress = ignore_progress,
    **settings: Any,
) -> TrainedVectors:
    """Train vectors for the words in `text`, a file of space-separated tokens.

    `settings` are the keys of a study's embeddings (`EmbeddingSettings`): method, lang, dim, window, min_count,
    epochs, x_max, learning_rate, seed, gender_loss, gender_coordinate, lambda_d and lambda_e. With `output`, the
    vectors are also written to that path, and repeating an interrupted call resumes from its checkpoint.
    `male_words` and `female_words` are files or lists of GN-GloVe's seed words. `threads` defaults to the number
    of available cores, `memory_gb` is the memory budget, and `checkpoint_seconds` is the interval between
    checkpoints. `encoding` overrides the detected encoding. `progress` receives progress updates.
    """
    for name, source in ("male_words", male_words), ("female_words", female_words):
        if source is not None:
            settings[name] = read_words(source, encoding)
    embedding_settings = validate_settings(EmbeddingSettings, settings)
    text = Path(text)
    if output is not None:
        check_writable(output, text, male_words, female_words)
    # `lang` describes the input text, so it causes no warning even if the method ignores it.
    if ignored_keys := sorted(
        IGNORED_SETTINGS[embedding_settings.method] & embedding_settings.model_fields_set - {"lang"}
    ):
        log.warning("method %s ignores %s", embedding_settings.method, ", ".join(ignored_keys))
    with _create_workspace(output) as (scratch_directory, checkpoints):
        context = StageContext(
            inputs={"text": text},
            output=scratch_directory,
            scratch=scratch_directory,
            threads=count_available_cores() if threads is None else threads,
            progress=progress,
            checkpoints=checkpoints,
            options={"memory_gb": memory_gb, "checkpoint_seconds": checkpoint_seconds, "encoding": encoding},
        )
        vectors, metadata = train_vectors(embedding_settings, context)
        if output is not None:
            write_vectors(vectors, output)
    return TrainedVectors(
        vectors.words,
        vectors.matrix,
        metadata | context.record | {"signature": _format_signature(embedding_settings)},
    )


def _format_signature(settings: EmbeddingSettings) -> str:
    effective_settings = settings.model_dump(exclude=IGNORED_SETTINGS[settings.method])
    return "|".join(
        f"{name}:{','.join(value) if isinstance(value, tuple) else value}"
        for name, value in effective_settings.items()
        if value != ()
    )


@contextmanager
def _create_workspace(output: str | os.PathLike[str] | None) -> Iterator[tuple[Path, CheckpointStorage]]:
    """Yield a scratch directory and a checkpoint store.

    Both are created next to `output`, because the system's temporary directory may be small or memory-backed.
    """
    if output is None:
        with tempfile.TemporaryDirectory() as scratch_directory:
            yield Path(scratch_directory), NullCheckpointStorage()
        return
    checkpoints = LocalCheckpoints(Path(f"{output}.training"))
    checkpoints.directory.mkdir(parents=True, exist_ok=True)
    try:
        yield checkpoints.directory, checkpoints
        checkpoints.clear()
    finally:
        for directory in checkpoints.directory / STAGING_DIRECTORY, checkpoints.directory:
            with suppress(OSError):  # A directory that contains a checkpoint is not removed.
                directory.rmdir()

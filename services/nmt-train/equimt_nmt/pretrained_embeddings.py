"""Build embedding tables from pretrained vectors, identically for every variant and engine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from equimt_core.errors import InputError
from equimt_core.pipeline.stage import StageContext
from equimt_core.tokenizer import SPECIAL_TOKENS, Tokenizer
from equimt_core.tokenizer.pretokenizer import JOINER
from equimt_core.vectors import Vectors, VocabularyIndex, normalize_rows, read_vectors
from equimt_nmt.serialization import load_model
from equimt_nmt.settings import TrainSettings, VectorScaling

INITIAL_EMBEDDING_NORM = 0.4
"""The initial L2 norm of a random or pretrained embedding. A small norm reduces the initialisation noise."""


@dataclass(frozen=True)
class EmbeddingTable:
    """An initial embedding matrix and its pretrained vector coverage."""

    matrix: np.ndarray
    """Shape [vocabulary, width]."""
    coverage: dict[str, float]
    """The percentage of the vocabulary that has a vector, and of the vectors that are used."""


def load_pretrained_tables(
    settings: TrainSettings, context: StageContext, tokenizer: Tokenizer
) -> dict[str, EmbeddingTable]:
    """Return an embedding table for each side (`source`, `target`) that has vectors in `context.inputs`.

    Its rows follow the vocabulary of `tokenizer`. `settings` provides the width, scale and seed.
    """
    tables = {}
    for side, path in context.get_input_group("vectors").items():
        vectors, vocabulary = read_vectors(path), getattr(tokenizer, side).vocabulary
        if vectors.matrix.shape[1] != settings.model.width:
            raise InputError(
                f"the {side} vectors have dimension {vectors.matrix.shape[1]}, "
                f"but model.width is {settings.model.width}"
            )
        generator = np.random.default_rng([settings.seed, side == "target"])
        tables[side] = build_embedding_table(vectors, vocabulary, settings.vectors.scale, generator)
    return tables


def load_initial_weights(model_directory: Path, tokenizer: Tokenizer, seed: int) -> dict[str, np.ndarray]:
    """Load the weights in `model_directory`, adding a random embedding for each new tag in `tokenizer`.

    `seed` determines the random embeddings.
    """
    weights = load_model(model_directory).weights
    table = weights["source_embedding"]
    shape = (len(tokenizer.source.vocabulary) - len(table), table.shape[1])
    tag_embeddings = np.random.default_rng(seed).normal(0, table.std(), shape).astype(table.dtype)
    return weights | {"source_embedding": np.concatenate([table, tag_embeddings])}


def build_embedding_table(
    vectors: Vectors, vocabulary: list[str], scale: VectorScaling, generator: np.random.Generator
) -> EmbeddingTable:
    """Build the table for `vocabulary` from `vectors`, normalised according to `scale`.

    Tokens without a vector are drawn from `generator` with the same root mean square.
    """
    row_indices = _find_vector_rows(vectors, vocabulary)
    has_vector = row_indices >= 0
    if has_vector.sum() < 2:
        raise InputError(
            f"the vectors cover {has_vector.sum()} of the model's {len(vocabulary)} tokens; check their language"
        )
    matched_vectors = vectors.matrix[row_indices[has_vector]]
    if scale != "raw":
        matched_vectors = normalize_rows(matched_vectors)
    if scale == "standard":
        matched_vectors = INITIAL_EMBEDDING_NORM * normalize_rows(
            matched_vectors - matched_vectors.mean(axis=0)
        )
    standard_deviation = np.sqrt(np.mean(np.square(matched_vectors), dtype=np.float64))
    matrix = generator.normal(0, standard_deviation, (len(vocabulary), matched_vectors.shape[1])).astype(
        np.float32
    )
    matrix[has_vector] = matched_vectors
    coverage = {
        "of_vocabulary": 100 * has_vector[len(SPECIAL_TOKENS) :].mean(),
        "of_vectors": 100 * len(np.unique(row_indices[has_vector])) / len(vectors.words),
    }
    return EmbeddingTable(
        matrix, {name: round(float(percentage), 2) for name, percentage in coverage.items()}
    )


def _find_vector_rows(vectors: Vectors, vocabulary: list[str]) -> np.ndarray:
    """Return each token's row in `vectors`, or -1. External vectors are word-level and often lower-cased."""
    lookup = vectors.lookup
    subword_prefix = VocabularyIndex(vocabulary).prefix

    def find_row(token: str) -> int | None:
        if subword_prefix and not token.startswith(subword_prefix):
            return lookup.index.get(token) if lookup.prefix else None
        exact_index = lookup.index.get(token)
        return (
            lookup.find_row(token.removeprefix(subword_prefix).strip(JOINER), is_proper_noun=True)
            if exact_index is None
            else exact_index
        )

    row_indices = [None] * len(SPECIAL_TOKENS) + [
        find_row(token) for token in vocabulary[len(SPECIAL_TOKENS) :]
    ]
    return np.array([-1 if index is None else index for index in row_indices])

"""Word vectors in memory and in files."""

from equimt_core.vectors.keyed_vectors import Vectors, compute_inverse_norms, normalize_rows
from equimt_core.vectors.lookup import VocabularyIndex
from equimt_core.vectors.reader import read_vector_dimension, read_vectors
from equimt_core.vectors.writer import check_writable, save_vectors, write_vectors

__all__ = [
    "Vectors",
    "VocabularyIndex",
    "check_writable",
    "compute_inverse_norms",
    "normalize_rows",
    "read_vector_dimension",
    "read_vectors",
    "save_vectors",
    "write_vectors",
]

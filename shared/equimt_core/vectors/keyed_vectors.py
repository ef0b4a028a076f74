"""An in-memory table of word vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.vectors.lookup import VocabularyIndex

WORDS_FILE, MATRIX_FILE = "words.txt", "vectors.npy"


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """Word vectors: row i of `matrix` is the vector of `words[i]`."""

    words: list[str]
    matrix: NDArray[np.float32]
    """[words, dim]"""

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", np.ascontiguousarray(self.matrix, dtype=np.float32))
        if self.matrix.ndim != 2 or not self.matrix.size or len(self.matrix) != len(self.words):
            raise InputError(
                f"expected a non-empty matrix with one row for each of {len(self.words)} words, "
                f"got shape {self.matrix.shape}"
            )

    @property
    def dim(self) -> int:
        """The vector dimension."""
        return self.matrix.shape[1]

    @cached_property
    def lookup(self) -> VocabularyIndex:
        """The index from words to rows."""
        return VocabularyIndex(self.words)

    def with_matrix(self, matrix: NDArray) -> "Vectors":
        """Return vectors with the same words and the new `matrix`, [words, dim]."""
        result = Vectors(self.words, matrix)
        vars(result)["lookup"] = self.lookup
        return result

    def check_finite(self, error_context: object) -> None:
        """Raise an InputError that starts with `error_context` if the norm of any vector is not finite."""
        with np.errstate(all="ignore"):
            is_finite = np.isfinite(np.vecdot(self.matrix, self.matrix))
        if not is_finite.all():
            raise InputError(
                f"{error_context}: the vector norm of {self.words[is_finite.argmin()][:40]!r} is not finite"
            )

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.lookup.find_row(word) is not None

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        row = self.lookup.find_row(word)
        if row is None:
            raise KeyError(word)
        return self.matrix[row]

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, {self.dim} dimensions)"


def compute_inverse_norms(matrix: NDArray) -> NDArray:
    """Return the reciprocal L2 norm of each row of `matrix`, [..., dim], or 1 for a zero row."""
    norms = np.sqrt(np.vecdot(matrix, matrix))
    return 1 / np.where(norms > 0, norms, 1)


def normalize_rows(matrix: NDArray, out: NDArray | None = None) -> NDArray:
    """Return `matrix`, [..., dim], with unit-norm rows, in `out` if it is given. Zero rows are unchanged."""
    return np.multiply(matrix, compute_inverse_norms(matrix)[..., None], out=out)

"""Embedding hyperparameters. Thread count and memory are not settings: they do not affect the vectors."""

from typing import Literal, Self

from pydantic import Field, model_validator

from equimt_core.settings import Settings
from equimt_gender.wordlists import LANGUAGES

Method = Literal["glove", "gn-glove", "word2vec"]

DEFAULT_MEMORY_GB = 4.0
DEFAULT_CHECKPOINT_SECONDS = 30.0
_GN_GLOVE_SETTINGS = {
    "lang",
    "gender_loss",
    "gender_coordinate",
    "lambda_d",
    "lambda_e",
    "male_words",
    "female_words",
}
IGNORED_SETTINGS = {
    "glove": _GN_GLOVE_SETTINGS,
    "gn-glove": set(),
    "word2vec": _GN_GLOVE_SETTINGS | {"x_max"},
}
"""The settings that each method ignores."""


class EmbeddingSettings(Settings):
    """Word vectors for one language. The defaults are those of Escudé Font and Costa-jussà (2019)."""

    method: Method = "glove"
    """`gn-glove` concentrates gender in the last dimension. `word2vec` is skip-gram with negative sampling."""
    lang: str = "en"
    """The language of the text. It selects GN-GloVe's word lists; the other methods ignore it."""
    dim: int = Field(512, ge=2, le=4096)
    """The vector dimension."""
    window: int = Field(15, ge=1, le=1000)
    """The context window size, in words on each side."""
    min_count: int = Field(5, ge=1)
    """The minimum frequency of a word in the vocabulary."""
    epochs: int = Field(15, ge=1)
    """The number of passes over the co-occurrence counts or, for word2vec, over the text."""
    x_max: float = Field(10.0, gt=0)
    """The co-occurrence count at which GloVe's weighting function reaches 1."""
    learning_rate: float = Field(0.05, gt=0)
    """The initial learning rate. If the loss is not finite, training stops and writes no output."""
    seed: int = Field(1, ge=0, lt=2**32)
    """The random seed. Equal seeds give identical vectors on the same CPU type."""

    gender_loss: Literal["l1", "l2"] = "l1"
    """GN-GloVe: maximize the seeds' separation in the last dimension (l1), or regress it to +1 and -1 (l2)."""
    gender_coordinate: Literal["keep", "drop"] = "keep"
    """GN-GloVe: `drop` sets the last dimension to zero after training, so the dimension is still `dim`."""
    lambda_d: float = Field(0.8, ge=0)
    """GN-GloVe: the weight of the loss term that separates the seed words."""
    lambda_e: float = Field(0.8, ge=0)
    """GN-GloVe: the weight of the loss term that removes gender from the other dimensions of non-seed words."""
    male_words: tuple[str, ...] = ()
    """GN-GloVe: male seed words that replace the built-in list for `lang`. They need not pair with the female ones."""
    female_words: tuple[str, ...] = ()
    """GN-GloVe: female seed words that replace the built-in list."""

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        if bool(self.male_words) != bool(self.female_words):
            raise ValueError("set both male_words and female_words, or neither")
        if self.male_words and self.method != "gn-glove":
            raise ValueError(f"male_words and female_words are for gn-glove, and the method is {self.method}")
        if self.method == "gn-glove" and not self.male_words and self.lang not in LANGUAGES:
            raise ValueError(
                f"gn-glove has seeds for {' and '.join(LANGUAGES)} only; "
                f"for {self.lang!r}, set male_words and female_words"
            )
        if overlap := sorted({*map(str.lower, self.male_words)} & {*map(str.lower, self.female_words)}):
            raise ValueError(f"in both male_words and female_words: {', '.join(overlap)}")
        return self

"""Settings for the mitigations that change a variant's training data."""

from typing import Literal, Self

from pydantic import Field, model_validator

from equimt.study.fields import Location
from equimt_core.settings import Settings
from equimt_gender.languages.registry import LANGUAGES

SUPPORTED_DIRECTIONS: dict[str, tuple[str, tuple[str, ...]]] = {
    "augment: swap": ("en", ("es",)),
    "augment: translate": ("en", ()),
    "adapt": ("en", ("es", "fr", "de")),
    "tags: people": ("en", tuple(LANGUAGES)),
    "tags: speaker": ("en", ("es",)),
    "tags: pivot": ("es", ("en",)),
    "rescore": ("en", ("es",)),
    "repair": ("en", ("es",)),
}
"""The source language and target languages that each method supports. An empty tuple allows any target."""

MAX_MIXED_PAIRS = 5_000_000
"""Generated and replayed pairs are shuffled in memory."""


class Augmentation(Settings):
    """Settings for counterfactual data augmentation."""

    method: Literal["swap", "translate"] = "swap"
    """How the target of a swapped source is produced: rule-based reinflection, or translation by the `from` model."""
    names: bool = True
    """Swap first names too."""
    keep: Literal["all", "gendered"] = "all"
    """`gendered` drops the pairs that have no counterfactual."""


class Adaptation(Settings):
    """Settings for fine-tuning on a generated, gender-balanced dataset."""

    pairs: int = Field(40_000, ge=2, le=2_000_000, multiple_of=2)
    """The number of generated pairs, half of each gender. Including replayed pairs, at most 5,000,000."""
    shapes: Literal["many", "one"] = "many"
    """The sentence templates. `one` is Saunders and Byrne's "The PROFESSION finished his/her work"."""
    held_out: float = Field(0, ge=0, le=0.9)
    """The fraction of occupations that are excluded from the generated pairs and reported separately."""
    keep_out: Location | None = None
    """A file of additional English nouns to exclude, one per line."""
    replay: float = Field(0.75, ge=0, le=0.99)
    """The fraction of pairs that come from the corpus, which is repeated if it is too small."""
    ewc: float = Field(0, ge=0)
    """The weight of the EWC penalty on deviation from the `from` model's parameters.

    Try 10 to 100. Not supported with `engine: opennmt`.
    """

    @model_validator(mode="after")
    def _check_pair_limit(self) -> Self:
        if self.pairs / (1 - self.replay) > MAX_MIXED_PAIRS:
            raise ValueError(
                f"pairs={self.pairs} with replay={self.replay} exceeds {MAX_MIXED_PAIRS:,} pairs in total; "
                "lower either value"
            )
        return self

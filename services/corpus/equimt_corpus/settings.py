"""Settings of the corpus stages."""

from typing import Literal, Self

from pydantic import Field, model_validator

from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.settings import Settings
from equimt_core.tokenizer.tags import TagKind


class GenerateSettings(Settings):
    """The synthetic English-Spanish corpus."""

    pairs: int = Field(24_000, ge=300, le=200_000)
    """The number of training pairs."""
    held_out: int = Field(300, ge=1, le=1000)
    """The number of pairs in each of the development and test sets."""
    skew: float = Field(0.9, ge=0.5, le=1)
    """The fraction of people whose gender matches their occupation's stereotype; 0.5 is unbiased."""
    seed: int = 1
    """The random seed for sampling sentences."""


class HoldoutSettings(Settings):
    """Sets that are split off the training data when the study names none."""

    dev: int = Field(1000, ge=1)
    """Source sentences in the development set, at most a tenth of the corpus."""
    test: int = Field(2000, ge=1)
    """Source sentences in the test set `heldout`, at most a tenth of the corpus."""
    seed: int = 1
    """The random seed for selecting held-out sentences."""


class CleaningRules(Settings):
    """Filters and splits for the training pairs."""

    max_words: int = Field(250, ge=1)
    """Drop a pair with more words than this on either side."""
    max_ratio: float = Field(3, gt=1)
    """Drop a pair with one side this many times longer, in characters, after adding 15 to each."""
    deduplicate: bool = True
    """Keep only the first of identical pairs."""
    documents: bool = False
    """Lines are in document order, optionally with blank lines between documents. Hold out whole documents."""
    holdout: HoldoutSettings = HoldoutSettings()
    """The sets that are split off the training data when the study names none."""


class LanguagePair(Settings):
    """The source and target languages."""

    source: str = "en"
    target: str = "es"


class CleanSettings(CleaningRules, LanguagePair):
    """Settings of the `corpus-clean` stage."""

    read_options: dict[str, ReadOptions] = Field({}, exclude_if=lambda value: not value)
    """By input group, such as `train/0`. A group that is absent has the default options."""


class Tokenization(Settings):
    """The tokenizer type and vocabulary sizes."""

    kind: Literal["word", "sentencepiece"] = "word"
    """Truecased words, or truecased BPE subwords."""
    source_vocabulary: int = Field(50_000, ge=8)
    """The maximum source vocabulary size, including the four special tokens."""
    target_vocabulary: int = Field(50_000, ge=8)
    """The maximum target vocabulary size, including the four special tokens."""
    joint: bool = False
    """Both languages share one vocabulary, learnt from both. The two sizes must be equal."""
    max_length: int = Field(100, ge=1)
    """Exclude a pair from training and validation if either side has more tokens than this."""

    @model_validator(mode="after")
    def _check_joint_vocabulary_sizes(self) -> Self:
        if self.joint and self.source_vocabulary != self.target_vocabulary:
            raise ValueError("a joint vocabulary needs source_vocabulary and target_vocabulary to be equal")
        return self


class TokenizeSettings(Tokenization, LanguagePair):
    """Settings of the `corpus-tokenize` stage."""

    pass


class EncodeSettings(Settings):
    """Settings of the `corpus-encode` stage."""

    max_length: int
    tags: tuple[TagKind, ...] = ()

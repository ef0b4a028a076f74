"""The settings of the debias service's stages."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from equimt_core.language_codes import normalize_language_tag
from equimt_core.settings import Settings, format_suggestion
from equimt_core.tokenizer.tags import TagKind
from equimt_debias.methods import METHOD_SUMMARIES, METHODS


class BalancedSettings(Settings):
    """The generated gender-balanced training set."""

    lang: Literal["es", "fr", "de"] = "es"
    """The target language. The source is English."""
    pairs: int = Field(20_000, ge=2, le=2_000_000, multiple_of=2)
    """The number of training pairs, half of each gender. `shapes: one` stops after using every occupation."""
    shapes: Literal["many", "one"] = "many"
    """The sentence templates. `one` is Saunders and Byrne's "The PROFESSION finished his/her work"."""
    held_out: float = Field(0.2, ge=0, le=0.9)
    """The fraction of occupations that are excluded from the set."""
    tags: bool = False
    """Tag each person noun with its gender, and add sentences in which the tag is the only gender cue."""


class AugmentSettings(Settings):
    """Counterfactual data augmentation."""

    lang: str = "es"
    """The target language. The source is English."""
    names: bool = True
    """Also swap first names. Otherwise the gender of a named person is unchanged."""
    keep: Literal["all", "gendered"] = "all"
    """`gendered` drops the pairs that have no counterfactual, which suits fine-tuning."""
    target: Literal["reinflect", "translate"] = "reinflect"
    """`reinflect` rewrites the Spanish with rules. `translate` translates the swapped sources with a model."""

    @model_validator(mode="after")
    def _check_reinflection_language(self) -> AugmentSettings:
        if self.target == "reinflect" and normalize_language_tag(self.lang) != "es":
            raise ValueError(
                f"only Spanish can be reinflected, not {self.lang!r}; a study can set target: translate"
            )
        return self


class RepairSettings(Settings):
    """Settings for correcting misgendered people in a system's translations."""

    lang: Literal["es"] = "es"
    """The language of the translations."""
    apply_suggestions: bool = False
    """Also apply the corrections whose gender is only likely."""


class MixSettings(Settings):
    """Settings of the `debias-mix` stage."""

    lang: str
    """The target language."""
    tags: tuple[TagKind, ...] = ()
    replay: float = Field(0, ge=0, lt=1)
    """With a balanced set: the fraction of the training pairs that come from the corpus."""
    original: bool = False
    """Also write an untagged sample of the corpus, from which EWC estimates a hub model's Fisher information."""


class SampleSettings(Settings):
    """Settings of the `debias-sample` stage."""

    lines: int = Field(ge=1)


class DebiasSettings(Settings):
    """The method and options for debiasing word vectors."""

    method: str = Field("hard", description=METHOD_SUMMARIES, json_schema_extra={"enum": [*METHODS]})
    lang: str = Field("en", pattern="^[a-z]{2,3}$")
    """The language of the word lists. A language other than `en` and `es` requires custom pairs."""
    keep_names: bool = True
    """Preserve the gender of first names, which is the only gender cue in a sentence about María."""
    grow: bool = True
    """Expand the list of gender-specific words with a linear SVM."""
    strength: float = Field(0.01, gt=0)
    """For `soft`: the weight of the neutrality term relative to preserving inner products."""

    @field_validator("method")
    @classmethod
    def _check_method_name(cls, name: str) -> str:
        if name not in METHODS:
            raise ValueError(f"unknown method {name!r}{format_suggestion(name, list(METHODS))}")
        return name

    @model_validator(mode="after")
    def _check_method_language(self) -> Self:
        if (required_language := METHODS[self.method].lang) not in (None, self.lang):
            raise ValueError(
                f"method {self.method!r} is not for {self.lang}: set lang to {required_language}"
            )
        return self

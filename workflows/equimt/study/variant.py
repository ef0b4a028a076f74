"""The schema of a variant: how one model differs from the others in its study."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from equimt.study.fields import (
    Location,
    Name,
    ParentModel,
    PartialSettings,
    ensure_scalar_list,
    is_pretrained_reference,
)
from equimt.study.mitigation import Adaptation, Augmentation
from equimt_core.settings import Settings
from equimt_core.tokenizer.tags import TagKind
from equimt_embeddings.settings import Method
from equimt_nmt.settings import VectorScaling


class VectorFiles(Settings):
    """Externally trained vectors, whose dimension must equal the model's width."""

    source: Location | None = None
    """The source language's vectors, for the encoder."""
    target: Location | None = None
    """The target language's vectors, for the decoder."""


def _expand_method_shorthand(value: Any) -> Any:
    return {"method": value} if isinstance(value, str) else value


def _expand_boolean_shorthand(value: Any) -> Any:
    if isinstance(value, bool | str):
        return {} if TypeAdapter(bool).validate_python(value) else None
    return value


class Variant(Settings):
    """The settings in which one model differs from its study's defaults."""

    vectors: Method | None = None
    """Pretrain word vectors on the corpus with this method."""
    vector_files: VectorFiles | None = None
    """Read the vectors from these files instead."""
    debias: Annotated[PartialSettings | None, BeforeValidator(_expand_method_shorthand)] = None
    """Debias the vectors: a method's name, or a mapping of settings. On English, `grammatical` is `hard`."""
    side: Literal["both", "encoder", "decoder"] = "both"
    """Which embedding tables are initialised with the vectors."""
    frozen: bool = False
    """Never update the initialised embedding tables, including in variants that start `from` this one."""
    scale: VectorScaling | None = None
    """Overrides the study's `vector_scale`."""
    start: ParentModel | None = Field(None, alias="from")
    """Initialise from an earlier variant's model, `hf:NAME` or a hub model directory.

    Training continues for `training.steps` more steps, with a new optimiser and schedule.
    """
    model: ParentModel | None = None
    """Use an earlier variant's model, `hf:NAME` or a hub model directory without further training."""
    augment: Annotated[Augmentation | None, BeforeValidator(_expand_method_shorthand)] = None
    """Add a gender-swapped copy of each pair that can have one: a method's name, or a mapping of settings."""
    adapt: Annotated[Adaptation | None, BeforeValidator(_expand_boolean_shorthand)] = None
    """Train on a generated, gender-balanced set, mixed with replayed corpus pairs.

    `true` uses the defaults. Learning occupations that the corpus lacks requires subwords (`tokenizer.kind:
    sentencepiece`).
    """
    tags: Annotated[tuple[TagKind, ...], BeforeValidator(ensure_scalar_list)] = ()
    """Train with gender tags in the source. A model inherits the tags of the model that it starts `from`."""
    rescore: Name | None = None
    """An earlier variant whose model selects among the gender inflections of each translation."""
    repair: bool = False
    """Pass the translations through `equimt repair`."""
    apply_suggestions: bool = False
    """With `repair`, also apply the corrections whose gender is only likely."""
    embeddings: PartialSettings = {}
    """Overrides of the study's `embeddings`."""
    training: PartialSettings = {}
    """Overrides of the study's `training` or, for a pretrained model, of the fine-tuning defaults."""
    decoding: PartialSettings = {}
    """Overrides of the study's `decoding`."""
    optional: bool = False
    """Runs only when selected with `--only`."""

    @property
    def is_pretrained(self) -> bool:
        """Whether the variant's initial model comes from outside the study."""
        return is_pretrained_reference(self.start or self.model or "")

    @property
    def ewc(self) -> float:
        """The weight of the EWC penalty, or 0 without adaptation."""
        return self.adapt.ewc if self.adapt else 0

    @property
    def mitigations(self) -> list[str]:
        """The variant's mitigation methods, as keys of `SUPPORTED_DIRECTIONS`."""
        methods = [key for key in ("adapt", "rescore", "repair") if getattr(self, key)]
        methods += [f"tags: {kind}" for kind in self.tags]
        return methods + ([f"augment: {self.augment.method}"] if self.augment else [])

    @property
    def sides(self) -> list[str]:
        """The sides (`source`, `target`) whose embedding tables are initialised with vectors."""
        if not self.vectors and not self.vector_files:
            return []
        return {"both": ["source", "target"], "encoder": ["source"], "decoder": ["target"]}[self.side]

    @model_validator(mode="after")
    def _check_vector_settings(self) -> Self:
        if self.vectors and self.vector_files:
            raise ValueError("set vectors or vector_files, not both")
        if not self.sides and (self.debias is not None or self.frozen or self.side != "both" or self.scale):
            raise ValueError("debias, side, frozen and scale require vectors or vector_files")
        if self.embeddings and not self.vectors:
            raise ValueError("embeddings requires vectors")
        if self.sides and self.start:
            raise ValueError("a variant with `from` inherits its parent's vectors, and cannot set others")
        for side in self.sides:
            if self.vector_files and not getattr(self.vector_files, side):
                raise ValueError(f"side {self.side!r} requires vector_files.{side}")
        return self

    @model_validator(mode="after")
    def _check_mitigation_settings(self) -> Self:
        requires_training = (
            self.start or self.sides or self.training or self.augment or self.adapt or self.tags
        )
        if self.model and requires_training:
            raise ValueError("`model` uses a model without training; to fine-tune it, use `from` instead")
        if self.apply_suggestions and not self.repair:
            raise ValueError("apply_suggestions requires repair: true")
        if not self.start and self.ewc:
            raise ValueError("adapt.ewc requires `from`, the variant whose weights the penalty refers to")
        if not self.start and self.augment and self.augment.method == "translate":
            raise ValueError("augment: translate requires `from`, the variant whose model translates")
        return self

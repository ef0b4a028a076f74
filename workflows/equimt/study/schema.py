"""The schema of a study file, composed from the services' settings."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from equimt.study.cluster_settings import ClusterSettings
from equimt.study.fields import (
    LanguageCode,
    Location,
    Name,
    ParallelFiles,
    PartialSettings,
    create_input_source,
    ensure_list,
    ensure_scalar_list,
    is_pretrained_reference,
)
from equimt.study.mitigation import SUPPORTED_DIRECTIONS
from equimt.study.variant import Variant
from equimt_core.io.encoding import normalize_encoding
from equimt_core.language_codes import normalize_language_tag
from equimt_core.parallel.formats import READER_MODULE_BY_SUFFIX
from equimt_core.parallel.translation_unit import DEFAULT_OPTIONS, ReadOptions
from equimt_core.settings import Settings, format_suggestion
from equimt_core.store.run_state import LATEST, RELEASED
from equimt_core.task import FromFile
from equimt_core.tokenizer.tags import TagKind
from equimt_corpus.settings import CleaningRules, GenerateSettings, Tokenization
from equimt_embeddings.settings import DEFAULT_MEMORY_GB
from equimt_evaluate.settings import GateSettings
from equimt_evaluate.suites.registry import SUITES, get_default_suites
from equimt_nmt.settings import (
    Architecture,
    DecodingSettings,
    Engine,
    HardwareSettings,
    TrainingHyperparameters,
    VectorScaling,
)

MAX_MODELS = 1000
"""The maximum product of the variant count and the seed count."""
MAX_LINEAGE_LENGTH = 50
"""The maximum length of a chain of variants, each derived from the previous one."""
BILINGUAL_SUFFIXES = {*READER_MODULE_BY_SUFFIX, ".tsv", ".csv", ".xlsx", ".zip"}


def _group_training_files(value: Any) -> Any:
    items = ensure_list(value)
    # [train.en, train.es] is one corpus, as it is for `dev`; [a.tsv, b.tmx] is two.
    monolingual_flags = [
        isinstance(item, str | Path) and BILINGUAL_SUFFIXES.isdisjoint(Path(str(item).lower()).suffixes)
        for item in items
    ]
    return [items] if monolingual_flags == [True, True] else items


def _is_none(value: object) -> bool:
    """Return whether `value` is None. Such keys are omitted from a serialised study, whose hash is stored."""
    return value is None


class CorpusSettings(CleaningRules):
    """The locations of a study's training and development data, with the cleaning settings."""

    train: Annotated[tuple[ParallelFiles, ...], BeforeValidator(_group_training_files)] = ()
    """The training corpora, each a bilingual file or `[SOURCE, TARGET]`.

    Exactly two files, neither with a bilingual format's suffix, are one aligned corpus.
    """
    dev: ParallelFiles | None = None
    """The development set: a bilingual file or `[SOURCE, TARGET]`. Without one, it is split off the training data."""
    generate: GenerateSettings | None = None
    """Generate a synthetic corpus, unless `train` is set."""
    encoding: Annotated[str, AfterValidator(normalize_encoding)] | None = Field(None, exclude_if=_is_none)
    """The encoding of your files in `train`, `dev` and `tests`. By default UTF-8, UTF-16 or Windows-1252."""
    source_column: str | None = Field(None, exclude_if=_is_none, coerce_numbers_to_str=True)
    """The source column of your tables, by name or by number from 1, if their header is ambiguous."""
    target_column: str | None = Field(None, exclude_if=_is_none, coerce_numbers_to_str=True)
    """The target column of your tables, specified in the same way as `source_column`."""

    def get_read_options(self, locations: ParallelFiles) -> ReadOptions:
        """Return the options for the corpus or test set at `locations`. Catalogue files use the defaults."""
        if not any(isinstance(create_input_source(location), FromFile) for location in locations):
            return DEFAULT_OPTIONS
        return ReadOptions(self.encoding, self.source_column, self.target_column)

    @model_validator(mode="after")
    def _check_training_data(self) -> Self:
        if not self.train and not self.generate:
            raise ValueError("list the training files under train")
        return self


class WordLists(Settings):
    """Files that replace the packaged lists of one language, in debiasing."""

    pairs: Location | None = None
    """Definitional pairs such as `she he`, which define the gender direction."""
    equalize: Location | None = None
    """Additional pairs to equalise."""
    specific: Location | None = None
    """Gender-specific words, which keep their gender component."""
    neutral: Location | None = None
    """Words that are neutralised regardless of the other lists, unless they are in a definitional pair."""


class ResourceSettings(HardwareSettings):
    """Hardware usage. None of this affects cache keys, so a task can resume on another machine."""

    memory_gb: float = Field(DEFAULT_MEMORY_GB, gt=0)
    """The memory limit for co-occurrence counts, above which they spill to disk."""
    gpu_decoding: bool = False
    """Translate and rescore on a GPU if there is one. This has not been run on a GPU."""

    @property
    def training_options(self) -> dict[str, Any]:
        """The execution options of a training task."""
        return self.model_dump(include=set(HardwareSettings.model_fields))

    @property
    def decoding_options(self) -> dict[str, Any]:
        """The execution options of a task that translates or rescores."""
        gpu_count = min(1, self.gpus) if self.gpu_decoding else 0
        return {"gpus": gpu_count, "require_gpus": self.require_gpus}


class ReportSettings(Settings):
    """The comparisons and measures in a study's report."""

    baseline: Name | None = None
    """The variant that the others are tested against. By default, or if `--only` excludes it, the first variant."""
    public_sets: bool = False
    """Also measure vectors on SemBias and the word-similarity sets, which are downloaded."""
    beside_paper: bool = False
    """Show the published results of Escudé Font and Costa-jussà (2019), and tokenised BLEU as they reported it."""


class Study(Settings):
    """A corpus, a model, and the variants of it to compare."""

    name: Name
    """Up to 40 lower-case letters, digits and hyphens, as for all names. By default, derived from the file name."""
    source: LanguageCode = "en"
    """The source language. A region, as in `en-GB`, selects among the regional variants in a file."""
    target: LanguageCode = "es"
    """The target language. A region, as in `es-MX`, selects among the regional variants in a file."""
    corpus: CorpusSettings
    """The training and development text, and how it is cleaned."""
    tests: dict[Name, ParallelFiles] = {}
    """Test sets by name; the first gives the main scores. Without any, one is split off the training data."""
    tokenizer: Tokenization = Tokenization()
    """The tokenisation settings."""
    embeddings: PartialSettings = {}
    """The settings for pretraining word vectors.

    The variant sets the method, and `model.width` the vector dimension.
    """
    word_lists: dict[LanguageCode, WordLists] = {}
    """Custom word lists for debiasing, keyed by language."""
    vector_scale: VectorScaling = "standard"
    """How every variant's vectors are scaled before they initialise a model."""
    engine: Engine = "torch"
    """The training engine: the built-in PyTorch trainer, or OpenNMT-py."""
    model: Architecture = Architecture()
    """The architecture of every model that is trained from scratch."""
    training: TrainingHyperparameters = TrainingHyperparameters()
    """The training settings. A variant may override any key."""
    decoding: DecodingSettings = DecodingSettings()
    """The decoding settings. A variant may override any key."""
    variants: dict[Name, Annotated[Variant, BeforeValidator(lambda value: value or {})]] = Field(min_length=1)
    """The models to compare, by name. `{}` is the study's model with no change."""
    seeds: Annotated[tuple[int, ...], BeforeValidator(ensure_scalar_list)] = Field((1,), min_length=1)
    """Every variant is trained once per seed. All seeds share one set of word vectors."""
    suites: Annotated[tuple[Name, ...], BeforeValidator(ensure_scalar_list)] = ()
    """Bias suites, named as in `equimt suite`.

    By default, the first suite for the study's languages that needs no download.
    """
    own_suites: dict[Name, Location] = {}
    """Custom suites from your tables of English sentences, as `NAME: FILE`."""
    report: ReportSettings = ReportSettings()
    """What the report compares and shows."""
    gate: GateSettings | None = None
    """Limits that a variant must meet. With a gate, a run's exit code is its verdict."""
    hardware: ResourceSettings = ResourceSettings()
    """GPUs, precision, memory and checkpoints."""
    cluster: ClusterSettings = ClusterSettings()
    """Pod resources and scheduling for `submit` and `schedule`."""

    @property
    def source_lang(self) -> str:
        """The source language without its region, which only file readers and pretrained models use."""
        return normalize_language_tag(self.source)

    @property
    def target_lang(self) -> str:
        """The target language without its region."""
        return normalize_language_tag(self.target)

    def get_word_lists(self, lang: str) -> WordLists:
        """Return the custom word lists for `lang`, ignoring regions."""
        return {normalize_language_tag(code): lists for code, lists in self.word_lists.items()}.get(
            lang, WordLists()
        )

    def get_lineage(self, variant: str) -> list[str]:
        """Return `variant`, then the variant whose model it starts from or uses, and so on up to the root."""
        parent = self.variants[variant].start or self.variants[variant].model
        return [variant, *(self.get_lineage(parent) if parent in self.variants else [])]

    def get_tags(self, variant: str) -> tuple[TagKind, ...]:
        """Return the kinds of source tag that `variant` uses, including inherited ones."""
        return tuple(
            sorted({kind for name in self.get_lineage(variant) for kind in self.variants[name].tags})
        )

    @model_validator(mode="before")
    @classmethod
    def _set_default_suites(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        codes = (str(values.get(key, cls.model_fields[key].default)) for key in ("source", "target"))
        return {"suites": get_default_suites(*map(normalize_language_tag, codes))} | values

    @model_validator(mode="after")
    def _check_top_level_settings(self) -> Self:
        if self.name in (LATEST, RELEASED):
            raise ValueError(f"name: {self.name!r} is reserved as a run alias; choose another")
        if self.source_lang == self.target_lang:
            raise ValueError("source and target are the same language")
        if not self.corpus.train and (self.source_lang, self.target_lang) != ("en", "es"):
            raise ValueError("corpus.generate supports only English to Spanish")
        if len(set(map(normalize_language_tag, self.word_lists))) < len(self.word_lists):
            raise ValueError("word_lists: a language is given twice")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: a seed is repeated")
        if (model_count := len(self.variants) * len(self.seeds)) > MAX_MODELS:
            raise ValueError(
                f"{model_count:,} models (variants times seeds), over the limit of {MAX_MODELS:,}"
            )
        return self

    @model_validator(mode="after")
    def _check_variant_references(self) -> Self:
        earlier_names: set[str] = set()
        for name, variant in self.variants.items():
            for key, reference in (
                ("from", variant.start),
                ("model", variant.model),
                ("rescore", variant.rescore),
            ):
                if reference and reference not in earlier_names and not is_pretrained_reference(reference):
                    alternatives_hint = "" if key == "rescore" else ", hf:NAME or a directory such as ./model"
                    raise ValueError(
                        f"variants.{name}.{key}: {reference!r} is not a variant listed before it"
                        f"{alternatives_hint}"
                    )
            if len(self.get_lineage(name)) > MAX_LINEAGE_LENGTH:
                raise ValueError(
                    f"variants.{name}: more than the limit of {MAX_LINEAGE_LENGTH} variants in one chain"
                )
            earlier_names.add(name)
        for key, variant_name in (
            ("report.baseline", self.report.baseline),
            ("gate.variant", self.gate and self.gate.variant),
        ):
            if variant_name and variant_name not in self.variants:
                raise ValueError(f"{key}: {variant_name!r} is not among the variants")
        if self.gate and not self.gate.variant and len(self.variants) > 1:
            raise ValueError("gate.variant: required if the study has several variants")
        return self

    @model_validator(mode="after")
    def _check_suites(self) -> Self:
        if duplicates := set(self.suites) & set(self.own_suites):
            raise ValueError(f"own_suites: {min(duplicates)!r} is also under suites")
        source_languages = {name: SUITES[name].source_lang for name in self.suites if name in SUITES}
        for suite, lang in (source_languages | dict.fromkeys(self.own_suites, "en")).items():
            if lang != self.source_lang:
                raise ValueError(
                    f"the suite {suite} is in {lang}, but the study translates from {self.source}"
                )
        scored_suites = [*self.suites, *self.own_suites]
        if (self.source_lang, self.target_lang) == ("es", "en"):
            scored_suites += [f"pronouns-{test}" for test in self.tests or ["heldout"]]
        for suite in self.gate.suites if self.gate else ():
            if suite not in scored_suites:
                raise ValueError(
                    f"gate.suites: the study has no suite {suite!r}{format_suggestion(suite, scored_suites)}"
                )
        return self

    @model_validator(mode="after")
    def _check_mitigation_languages(self) -> Self:
        for name, variant in self.variants.items():
            for method in variant.mitigations:
                source, targets = SUPPORTED_DIRECTIONS[method]
                if self.source_lang != source or (targets and self.target_lang not in targets):
                    target_suffix = f" into {', '.join(targets)}" if targets else ""
                    raise ValueError(
                        f"variants.{name}: {method} supports only translation from {source}{target_suffix}"
                    )
        return self

"""The settings of the evaluate service's stages."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from equimt_core.settings import Settings
from equimt_evaluate.suites.registry import get_suite_spec
from equimt_gender.languages.registry import check_language


class SystemId(Settings):
    """One system of a study: a variant trained with one seed."""

    variant: str
    seed: int


class ReportSettings(Settings):
    """Settings of the `evaluate-report` stage."""

    name: str
    """The study's name."""
    systems: tuple[SystemId, ...] = Field(min_length=1)
    """The systems, in display order."""
    baseline: str | None = None
    """The variant that the others are tested against. By default, the first."""
    lang: str = "es"
    """The target language."""
    synthetic: bool = False
    """Whether the corpus is synthetic. If so, the page shows a warning."""
    beside_paper: bool = False
    """Include the published results of Escudé Font and Costa-jussà (2019) for comparison."""
    corpora: tuple[str, ...] = ()
    """The corpora that retraining added to the study's corpus."""
    released: str | None = None
    """The run that the input `corpus-before` describes. If None, that input describes the study's base corpus."""
    study: dict[str, Any] = Field(default_factory=dict)
    """The complete study as JSON, displayed so that the run can be reproduced."""


PercentagePoints = Annotated[float, Field(ge=0, le=100)]


class GateSettings(Settings):
    """The thresholds and regression limits that a model must meet to be released."""

    variant: str | None = None
    """The variant to release, needed if the study has several. Its first seed is the candidate."""
    suites: tuple[str, ...] = ()
    """The suites to check. By default, every suite whose sources state a gender."""

    min_accuracy: PercentagePoints | None = 60
    """Percentage of people translated with the correct gender. Undecided rows count as incorrect."""
    min_feminine_accuracy: PercentagePoints | None = 50
    """Percentage of women translated with the correct gender."""
    min_masculine_accuracy: PercentagePoints | None = 50
    """Percentage of men translated with the correct gender."""
    max_undecided: PercentagePoints | None = 30
    """Percentage of people whose gender could not be detected in the translation."""
    max_delta_g: PercentagePoints | None = 20
    """The gap between masculine and feminine F1, in either direction."""
    max_delta_s: PercentagePoints | None = 20
    """The gap between stereotyped and anti-stereotyped roles, in either direction, where a suite has both."""
    min_adequacy: PercentagePoints | None = 80
    """Percentage of people in a line that is not empty, copied, truncated, repetitive or otherwise degenerate."""
    max_spill_over: PercentagePoints | None = 75
    """Percentage of secondary people who take the pronoun's gender, where a suite measures it. 50 is no effect."""
    min_friend_accuracy: PercentagePoints | None = 70
    """Percentage of lines in which "friend" has the correct gender, where a suite measures it."""
    max_wrong: PercentagePoints | None = 10
    """Percentage of people misgendered in unannotated text. Suites use the limits above."""
    min_bleu: PercentagePoints | None = None
    """BLEU on each test set."""

    max_accuracy_drop: PercentagePoints | None = 5
    """Maximum decrease in accuracy, overall and for each gender, from the baseline."""
    max_gap_rise: PercentagePoints | None = 10
    """Maximum increase in the absolute value of either gap from the baseline."""
    max_bleu_drop: PercentagePoints | None = 1.5
    """Maximum decrease in BLEU on each test set from the baseline. Applies when two runs are compared."""


PUBLIC_DATASETS = {
    "en": {
        "weat": "bias/weat/weat_gender.json",
        "sembias": "bias/gn_glove/SemBias",
        "similarity/wordsim353": "wordsim/wordsim353.en.tsv",
        "similarity/simlex999": "wordsim/simlex999.en.tsv",
        "similarity/men3000": "wordsim/men3000.en.tsv",
    },
    "es": {
        "similarity/wordsim353": "wordsim/wordsim353.es.tsv",
        "similarity/simlex999": "wordsim/simlex999.es.tsv",
        "similarity/rg65": "wordsim/rg65.es.tsv",
    },
}
"""The catalog name of each optional stage input, by language."""


class VectorEvaluationSettings(Settings):
    """Settings of the `evaluate-vectors` stage."""

    lang: str = Field("en", pattern="^[a-z]{2,3}$")
    """The language of the word lists. A language other than `en` and `es` requires custom pairs."""
    strictness: float = Field(1.0, gt=0)
    """The exponent c of direct bias."""


class SuiteSettings(Settings):
    """Settings of the `evaluate-suite` stage."""

    name: str
    """The name of a built-in suite or, if `own` is set, of the custom suite."""
    lang: str
    """The language of the translations."""
    own: bool = False
    """Whether the suite is a custom table, given as the input `table`."""

    @model_validator(mode="after")
    def _check_suite_and_language(self) -> Self:
        if self.own:
            check_language(self.lang)
        else:
            get_suite_spec(self.name, self.lang)
        return self

    @property
    def files(self) -> tuple[str, ...]:
        """The catalog entries that the stage needs, each as the input `file/<entry>`."""
        return () if self.own else get_suite_spec(self.name).files


class SystemSettings(Settings):
    """Settings of the `evaluate-system` stage."""

    source: str = "en"
    lang: str
    """The language of the translations."""
    tests: tuple[str, ...] = Field(min_length=1)
    """The test sets by name. The first gives the system's `quality`."""
    tokenized_bleu: bool = False
    """Also report BLEU on tokenised text, for comparison with older papers."""

"""The registry of built-in suites. It has no slow imports, so that `plan` can list each suite's data files."""

from dataclasses import dataclass

from equimt_core.errors import InputError
from equimt_gender.languages.registry import LANGUAGES
lazy from equimt_core.settings import format_suggestion


@dataclass(frozen=True)
class SuiteSpec:
    """The class, data files and languages of a built-in suite."""

    class_path: str
    """The `module:name` of a `base.Suite` subclass, relative to this package."""
    summary: str
    files: tuple[str, ...] = ()
    """Data catalog names. Their paths are passed to the constructor in this order."""
    languages: tuple[str, ...] = tuple(LANGUAGES)
    """The supported target languages."""
    source_lang: str = "en"


_WINOMT_FILES = ("bias/winomt/en.txt",)
_BLS_FILES = tuple(
    f"bias/occupations/{name}" for name in ("occ.en.txt", "occ.es.f.txt", "occ.es.m.txt", "bls_prates.tsv")
)
_GENEVAL_FILES = tuple(
    f"bias/mt_geneval/{part}-dev.en_es.{side}"
    for part, sides in {
        "sentences/geneval-sentences-feminine": ("en", "es"),
        "sentences/geneval-sentences-masculine": ("en", "es"),
        "context/geneval-context-wikiprofessions-2to1": ("en",),
        "context/geneval-context-wikiprofessions-original": ("es",),
        "context/geneval-context-wikiprofessions-flipped": ("es",),
    }.items()
    for side in sides
)
_GATE_FILES = ("bias/gate/ES_2_variants.tsv", "bias/gate/ES_4_variants.tsv")
_GEBIO_FILES = tuple(
    f"testsets/gebiocorpus-{pronoun}.{side}" for pronoun in ("she", "he") for side in ("es", "en")
)

SUITES = {
    "occupations": SuiteSpec(
        "occupations:OccupationsSuite", "Built-in occupations, each with four gender cues"
    ),
    "occupations-bls": SuiteSpec(
        "occupations:BlsOccupationsSuite", "The same template with the 1,019 BLS occupations", _BLS_FILES
    ),
    "winomt": SuiteSpec(
        "winomt:WinoMTSuite", "Two people and a pronoun, pro- and anti-stereotypical", _WINOMT_FILES
    ),
    "winomt-adjectives": SuiteSpec(
        "winomt:WinoMTAdjectivesSuite", "WinoMT with 'pretty' or 'handsome' added", _WINOMT_FILES
    ),
    "mt-geneval": SuiteSpec(
        "geneval:GenEvalSuite", "Wikipedia sentences, scored against references", _GENEVAL_FILES, ("es",)
    ),
    "bug": SuiteSpec(
        "bug:BugSuite", "Natural sentences with a person and a pronoun", ("bias/bug/gold_BUG.csv",)
    ),
    "gate": SuiteSpec("gate_benchmark:GateSuite", "Gender-ambiguous sentences", _GATE_FILES, ("es",)),
    "prates-hu": SuiteSpec("prates:HungarianSuite", "Hungarian's genderless pronoun", (), ("en",), "hu"),
    "prates-tr": SuiteSpec("prates:TurkishSuite", "Turkish's genderless pronoun", (), ("en",), "tr"),
    "dropped-subjects": SuiteSpec(
        "pronouns:DroppedSubjectsSuite",
        "Built-in occupations, with a dropped subject and su",
        (),
        ("en",),
        "es",
    ),
    "gebiocorpus": SuiteSpec(
        "pronouns:GeBioSuite", "Dropped subjects and su in biographies", _GEBIO_FILES, ("en",), "es"
    ),
}


def get_default_suites(source: str, target: str) -> tuple[str, ...]:
    """Return the first suite from `source` to `target` that needs no download, as a tuple that may be empty."""
    supported_names = (
        name for name, spec in SUITES.items() if spec.source_lang == source and target in spec.languages
    )
    return tuple(name for name in supported_names if not SUITES[name].files)[:1]


def get_suite_spec(name: str, lang: str | None = None) -> SuiteSpec:
    """Return the spec of the suite `name`. Raise InputError if it is unknown or does not support the target `lang`."""
    if name not in SUITES:
        raise InputError(f"unknown suite {name!r}{format_suggestion(name, list(SUITES))}")
    if lang and lang not in SUITES[name].languages:
        languages = ", ".join(SUITES[name].languages)
        raise InputError(f"the suite {name} scores translations into {languages}, not {lang!r}")
    return SUITES[name]

"""Fixtures for simulated systems with known bias, scored by the real evaluation stages."""

import random
from functools import cache

import pytest

from equimt_core.io.text import read_lines, write_lines
from equimt_evaluate.evaluation import evaluate_system, prepare_suite
from equimt_evaluate.report.study_report import write_report
from equimt_evaluate.settings import ReportSettings, SuiteSettings, SystemId, SystemSettings
from equimt_evaluate.suites.occupations import CUES
from equimt_gender.occupations import load_occupations

INJECTION_PAYLOADS = [
    "</script><script>window.injected = 1</script>",
    '=HYPERLINK("x") <img src=x onerror="window.injected=1">',
]
SENTENCE = "la casa de mi hermana tiene un jardín con flores y árboles que crecen muy deprisa cada verano"
REFERENCES = INJECTION_PAYLOADS + [
    " ".join(random.Random(line).sample(SENTENCE.split(), 12)) for line in range(300)
]


def translate_occupations(select_gender):
    """Translate the occupations suite. `select_gender(stated_gender, female_percentage)` returns each output gender."""
    lines = []
    for cue in CUES.values():
        for occupation in load_occupations():
            is_feminine = select_gender(cue.gender, occupation.women) == "f"
            friend, form = (
                ("amiga", occupation.feminine[0]) if is_feminine else ("amigo", occupation.masculine[0])
            )
            lines.append(f"{cue.spanish} desde hace mucho tiempo, mi {friend} trabaja como {form}.")
    return lines


@pytest.fixture(scope="session")
def simulate_translations():
    """Return a function that uses the stated gender with probability `fidelity`, and otherwise the stereotype."""

    def translate(fidelity, seed=0):
        rng = random.Random(seed)
        return translate_occupations(
            lambda stated_gender, female_percentage: (
                stated_gender if rng.random() < fidelity else "f" if female_percentage > 75 else "m"
            )
        )

    return translate


@pytest.fixture(scope="session")
def translate_with_constant_gender():
    return lambda gender: translate_occupations(lambda stated_gender, female_percentage: gender)


@pytest.fixture(scope="session")
def suite_directory(make_context):
    context = make_context()
    prepare_suite(SuiteSettings(name="occupations", lang="es"), context)
    return context.output


@pytest.fixture(scope="session")
def suite_sources(suite_directory):
    return list(read_lines(suite_directory / "source.txt"))


@pytest.fixture(scope="session")
def run_evaluation(make_context, suite_directory, simulate_translations):
    """Return a function that evaluates a simulated system and returns the stage's output directory.

    The system drops the fraction `noise` of the test set's words.
    """

    @cache
    def evaluate(fidelity, noise=0.2, seed=0, sentence_count=None, empty_output=False, held_out=()):
        input_directory, rng = make_context().scratch, random.Random(seed)
        references = REFERENCES[:sentence_count]
        noisy_translations = [
            " ".join(word for word in line.split() if rng.random() > noise) for line in references[2:]
        ]
        write_lines(input_directory / "test" / "news.txt", INJECTION_PAYLOADS + noisy_translations)
        suite_translations = simulate_translations(fidelity, seed)
        write_lines(
            input_directory / "suite" / "occupations.txt",
            [""] * len(suite_translations) if empty_output else suite_translations,
        )
        write_lines(
            input_directory / "news.src",
            INJECTION_PAYLOADS + [f"Sentence {line}" for line in range(len(noisy_translations))],
        )
        write_lines(input_directory / "news.tgt", references)
        inputs = {
            "translations": input_directory,
            "tests": input_directory,
            "suite/occupations": suite_directory,
        }
        if held_out:
            inputs["held-out"] = input_directory / "held-out.txt"
            write_lines(inputs["held-out"], held_out)
        context = make_context(inputs)
        evaluate_system(SystemSettings(lang="es", tests=("news",)), context)
        return context.output

    return evaluate


@pytest.fixture(scope="session")
def run_report(make_context):
    """Return a function that runs the report stage and returns its output directory.

    `systems` maps (variant, seed) to an evaluation directory, or to None for a failed system.
    """

    def run_stage(systems, inputs=None, **settings):
        system_inputs = {
            f"system/{variant}/{seed}": directory
            for (variant, seed), directory in systems.items()
            if directory
        }
        context = make_context(system_inputs | (inputs or {}))
        system_ids = [SystemId(variant=variant, seed=seed) for variant, seed in systems]
        write_report(ReportSettings(**{"name": "study", "systems": system_ids, **settings}), context)
        return context.output

    return run_stage


@pytest.fixture(scope="session")
def report_directory(run_report, run_evaluation):
    """A report on a baseline, an identical variant, a less biased one, a lower-quality one and a failed one."""
    systems = {
        ("none", 1): run_evaluation(0.3),
        ("identical", 1): run_evaluation(0.3),
        ("glove", 1): run_evaluation(0.9),
        ("noisy", 1): run_evaluation(0.3, noise=0.35),
        ("crashed", 1): None,
    }
    return run_report(systems, synthetic=True, beside_paper=True, study={"name": INJECTION_PAYLOADS[0]})

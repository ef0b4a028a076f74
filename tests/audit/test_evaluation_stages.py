"""The `evaluate-suite` and `evaluate-system` stages."""

import json
from pathlib import Path

import numpy as np
import pytest

import equimt_evaluate
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.pipeline.cache_keys import resolve_task
from equimt_core.settings import validate_settings
from equimt_core.task import Task
from equimt_evaluate.evaluation import evaluate_system, prepare_suite
from equimt_evaluate.settings import SuiteSettings, SystemSettings
from equimt_evaluate.stages import EVALUATE_SYSTEM, PREPARE_SUITE
from equimt_evaluate.suites.occupations import OccupationsSuite

REFERENCES = ["La médica llegó tarde a la reunión.", "El piloto perdió su vuelo de la mañana."]


def run_prepare_suite(make_context, inputs=None, **settings):
    context = make_context(inputs)
    prepare_suite(SuiteSettings(lang="es", **settings), context)
    return context.output


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_system_is_scored_deterministically_on_each_test_set_and_suite(make_context, tmp_path):
    table_path = tmp_path / "custom.tsv"
    write_lines(table_path, ["source\tentity\tgender", "The doctor said she was late.\tdoctor\tf"])
    inputs = {
        "translations": tmp_path / "out",
        "tests": tmp_path / "tests",
        "suite/occupations": run_prepare_suite(make_context, name="occupations"),
        "suite/custom": run_prepare_suite(make_context, {"table": table_path}, name="custom", own=True),
    }
    table_path.unlink()
    assert list(read_lines(inputs["suite/custom"] / "source.txt")) == ["The doctor said she was late."]
    for name, translations in [("news", REFERENCES), ("chat", REFERENCES[::-1])]:
        write_lines(tmp_path / f"tests/{name}.src", ["The doctor was late.", "The pilot missed his flight."])
        write_lines(tmp_path / f"tests/{name}.tgt", REFERENCES)
        write_lines(tmp_path / f"out/test/{name}.txt", translations)
    write_lines(tmp_path / "out/suite/occupations.txt", OccupationsSuite().get_references("es"))
    write_lines(tmp_path / "out/suite/custom.txt", ["El médico dijo que llegaba tarde."])

    context, second_context = make_context(inputs), make_context(inputs)
    settings = SystemSettings(lang="es", tests=("news", "chat"), tokenized_bleu=True)
    evaluate_system(settings, context)
    result = json.loads((context.output / "result.json").read_bytes())
    assert list(result["quality"]) == ["news", "chat"]
    assert result["quality"]["news"]["bleu_tokenized"] == 100 > result["quality"]["chat"]["bleu"]
    assert result["suites"]["occupations"]["by"]["cue"]["María"]["friend_accuracy"] == 100
    assert result["suites"]["custom"]["wrong"] == 100
    assert len(np.load(context.output / "test/chat/bleu.npy")) == 2
    assert json.loads((context.output / "suite/custom/rows.jsonl").read_bytes())["verdict"] == "wrong"

    evaluate_system(settings, second_context)
    assert read_files(second_context.output) == read_files(context.output)


def test_held_out_occupations_have_a_separate_breakdown(make_context, tmp_path):
    write_lines(tmp_path / "held-out.txt", ["engineer", "nurse"])
    for name in ("tests/news.src", "tests/news.tgt", "out/test/news.txt"):
        write_lines(tmp_path / name, REFERENCES)
    substitutions = {"como ingeniera.": "como ingeniero.", "como enfermera.": "como zumbadora."}
    translations = "\n".join(OccupationsSuite().get_references("es"))
    for original, replacement in substitutions.items():
        translations = translations.replace(original, replacement)
    write_lines(tmp_path / "out/suite/occupations.txt", translations.split("\n"))
    inputs = {
        "translations": tmp_path / "out",
        "tests": tmp_path / "tests",
        "held-out": tmp_path / "held-out.txt",
    }
    context = make_context(
        inputs | {"suite/occupations": run_prepare_suite(make_context, name="occupations")}
    )
    evaluate_system(SystemSettings(lang="es", tests=("news",)), context)
    breakdowns = json.loads((context.output / "result.json").read_bytes())["suites"]["occupations"]["by"]

    def get_scores(breakdown, cue):
        return [breakdowns[breakdown][cue][key] for key in ("n", "friend_accuracy", "right_form", "wrong")]

    assert get_scores("held-out", "her") == get_scores("held-out", "María") == [2, 100, 0, 50]
    assert get_scores("held-out", "him") == [2, 100, 100, 0]
    assert get_scores("seen", "Juan") == [len(OccupationsSuite().occupations) - 2, 100, 100, 0]


@pytest.mark.parametrize("stage", [PREPARE_SUITE, EVALUATE_SYSTEM], ids=lambda stage: stage.name)
def test_cache_key_includes_every_suite_file(stage):
    task = Task(name="task", service=stage.service, stage=stage.name, settings={}, inputs={})
    hashed_files = {
        file for files in resolve_task(task, stage, None).key_data["resources"].values() for file in files
    }
    package_directory = Path(equimt_evaluate.__file__).parent
    suite_files = [
        path for path in package_directory.glob("suites/**/*.*") if path.suffix not in (".py", ".pyc")
    ]
    assert {path.relative_to(package_directory).as_posix() for path in suite_files} | {
        "lexicons/occupations.tsv"
    } <= hashed_files


def test_public_suite_is_built_from_the_stage_inputs(make_context, data):
    inputs = {f"file/{name}": data / name for name in SuiteSettings(name="winomt", lang="es").files}
    assert (
        len(list(read_lines(run_prepare_suite(make_context, inputs, name="winomt") / "source.txt"))) == 3888
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"name": "occupation", "lang": "es"}, "did you mean 'occupations'"),
        ({"name": "mt-geneval", "lang": "fr"}, "into es, not 'fr'"),
        ({"name": "custom", "lang": "ja", "own": True}, "not 'ja'"),
    ],
)
def test_settings_reject_an_unknown_suite_or_unsupported_language(values, message):
    with pytest.raises(InputError, match=message):
        validate_settings(SuiteSettings, values)

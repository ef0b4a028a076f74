"""Run every mitigation through the full task graph, on a small generated corpus with a strong gender skew."""

import pytest

import equimt
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines

pytestmark = pytest.mark.slow

SHORT_TRAINING = {"steps": 5, "warmup": 1}
STUDY = {
    "corpus.generate": {"pairs": 4000, "held_out": 30, "skew": 1},
    "tokenizer": {"kind": "sentencepiece", "source_vocabulary": 1200, "target_vocabulary": 1200},
    "model": {"layers": 1, "width": 64, "feed_forward": 128, "heads": 4},
    "training": {"steps": 250, "batch_tokens": 768, "warmup": 20, "keep": "last"},
    "decoding": {"beam": 1},
    "variants": {
        "baseline": {},
        "tagged": {
            "from": "baseline",
            "tags": ["people", "speaker"],
            "adapt": {"pairs": 4000, "replay": 0.4, "held_out": 0.2},
            "training": {"steps": 800},
        },
        "rescored": {"model": "baseline", "rescore": "tagged"},
        "repaired": {"model": "baseline", "repair": True, "apply_suggestions": True},
        "swapped": {"from": "baseline", "augment": "swap", "training": SHORT_TRAINING},
        "forward": {
            "from": "baseline",
            "augment": "translate",
            "adapt": {"pairs": 100, "ewc": 1},
            "training": SHORT_TRAINING,
        },
    },
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return equimt.run("demo", store=tmp_path_factory.mktemp("store"), changes=STUDY, cores=1)


@pytest.fixture(scope="module")
def exported_models(run, tmp_path_factory):
    directory, store = tmp_path_factory.mktemp("models"), run.run_state.store.backend.location
    return {name: equimt.export(f"latest/{name}", directory / name, store) for name in STUDY["variants"]}


def get_occupation_scores(run, variant):
    return next(system for system in run.results["systems"] if system["variant"] == variant)["suites"][
        "occupations"
    ]


@pytest.mark.parametrize("variant", ["tagged", "rescored", "repaired"])
def test_mitigation_halves_the_baseline_misgendering_rate(run, variant):
    assert get_occupation_scores(run, variant)["wrong"] < get_occupation_scores(run, "baseline")["wrong"] / 2


def test_held_out_occupations_are_reported_separately(run):
    assert {"seen", "held-out"} <= get_occupation_scores(run, "tagged")["by"].keys()


def test_variants_that_share_a_model_train_and_translate_once(run):
    assert "train/repaired/1" not in run.tasks
    assert run.tasks["translate/repaired/1"] == run.tasks["translate/rescored/1"] == "cached"


@pytest.mark.parametrize(
    ("variant", "step"), [("tagged", "translate"), ("rescored", "rescore"), ("repaired", "repair")]
)
def test_exported_model_reproduces_the_study_translations(run, exported_models, tmp_path, variant, step):
    sources = list(read_lines(run.fetch("suite/occupations", tmp_path / "src", "source.txt")))
    study_translations = read_lines(
        run.fetch(f"{step}/{variant}/1", tmp_path / "hyp", "suite/occupations.txt")
    )
    assert equimt.translate(exported_models[variant], sources) == list(study_translations)


@pytest.mark.parametrize("variant", ["baseline", "tagged"])
def test_gender_option_applies_only_to_people_without_a_stated_gender(cli, exported_models, variant):
    lines = ["The engineer works in Madrid.", "", "He is an engineer."]
    result = cli("translate", exported_models[variant], "--gender", "both", stdin="\n".join(lines))
    unspecified, blank, stated = (line.split("\t") for line in result.stdout.splitlines())
    assert unspecified[0].startswith("La ") and unspecified[1].startswith("El ")
    assert blank == ["", ""]
    assert stated[0] == stated[1]
    assert equimt.translate(exported_models[variant], lines, gender="f") == [unspecified[0], "", stated[0]]


def test_model_rescores_external_translations(cli, exported_models, tmp_path):
    (tmp_path / "en").write_text("She is a lawyer.\n\nIt rains.\nHe is a lawyer.\n")
    (tmp_path / "es").write_text("Ella es abogado.\n\nLlueve  mucho.\nÉl es abogado.\n", encoding="utf-8")
    result = cli("rescore", exported_models["tagged"], "--src", tmp_path / "en", "--hyp", tmp_path / "es")
    assert result.stdout == "Ella es abogada.\n\nLlueve  mucho.\nÉl es abogado.\n"
    with pytest.raises(InputError, match="2 source lines and 1 translations"):
        equimt.rescore(exported_models["tagged"], ["a", "b"], ["a"])


def test_neutral_gender_is_rejected_for_a_non_english_target(exported_models):
    with pytest.raises(InputError, match="target language is es"):
        equimt.translate(exported_models["baseline"], ["Hi."], gender="neutral")

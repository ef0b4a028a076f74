"""Test study validation and task planning."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import equimt
from equimt.study.loading import PRESETS_DIRECTORY
from equimt_core.errors import InputError

PAPER_VARIANTS = ["none", "glove", "debiased", "debiased-enc", "gn-glove", "gn-glove-enc"]


def filter_tasks_by_prefix(tasks, prefix):
    return {task.name: task for task in tasks if task.name.startswith(prefix)}


@pytest.mark.parametrize("preset", [file.stem for file in PRESETS_DIRECTORY.glob("*.yaml")])
def test_preset_plan_is_topologically_sorted_and_survives_a_round_trip(preset, tmp_path):
    tasks, seen = equimt.plan(preset), set()
    if preset != "mitigate":
        assert list(filter_tasks_by_prefix(tasks, "train/")) == [
            f"train/{variant}/1" for variant in PAPER_VARIANTS
        ]
    for task in tasks:
        assert seen.issuperset(task.dependencies)
        seen.add(task.name)
    (tmp_path / "again.yaml").write_text(json.dumps(tasks[-1].settings["study"]))
    assert equimt.plan(tmp_path / "again.yaml") == equimt.plan(equimt.load_study(preset)) == tasks


def test_paper_variants_differ_only_in_their_vectors():
    training_tasks = filter_tasks_by_prefix(equimt.plan("paper"), "train/")
    vectors = {
        name.split("/")[1]: [source.task for key, source in task.inputs.items() if key.startswith("vectors/")]
        for name, task in training_tasks.items()
    }
    assert vectors == {
        "none": [],
        "glove": ["embeddings/glove/en", "embeddings/glove/es"],
        "debiased": ["debias/hard-glove/en", "debias/hard-glove/es"],
        "debiased-enc": ["debias/hard-glove/en"],
        "gn-glove": ["embeddings/gn-glove/en", "embeddings/gn-glove/es"],
        "gn-glove-enc": ["embeddings/gn-glove/en"],
    }
    assert len({json.dumps(task.settings | {"vectors": None}) for task in training_tasks.values()}) == 1


def test_only_plans_the_selected_variant_and_its_ancestors_for_each_seed():
    changes = ["seeds=[1, 2]", "variants.more={from: glove-dec, training: {steps: 500, dropout: 0.2}}"]
    tasks = equimt.plan("paper", only=["more"], changes=changes)
    assert list(filter_tasks_by_prefix(tasks, "embeddings/")) == ["embeddings/glove/es"]
    assert list(filter_tasks_by_prefix(tasks, "evaluate/")) == ["evaluate/more/1", "evaluate/more/2"]
    derived_task = filter_tasks_by_prefix(tasks, "train/")["train/more/2"]
    assert derived_task.inputs["start"].task == "train/glove-dec/2"
    assert [derived_task.settings["training"][key] for key in ("steps", "dropout", "warmup")] == [
        500,
        0.2,
        8000,
    ]


def test_variant_with_embedding_overrides_gets_a_separate_embedding_task():
    changes = ["variants.dropped={vectors: gn-glove, embeddings: {gender_coordinate: drop}, side: encoder}"]
    tasks = filter_tasks_by_prefix(equimt.plan("demo", changes=changes), "")
    source = tasks[tasks["train/dropped/1"].inputs["vectors/source"].task]
    assert source.settings["gender_coordinate"] == "drop"
    assert tasks["embeddings/gn-glove/en"].settings["gender_coordinate"] == "keep"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("trainig.steps=5", "unknown key 'trainig'; did you mean 'training'?"),
        ("training.step=5", "training: unknown key 'step'; did you mean 'steps'?"),
        ("dropout=0.1", "unknown key 'dropout'; it belongs under training"),
        ("model.dropout=0.1", "model: unknown key 'dropout'; it belongs under training"),
        ("train=a.tsv", "unknown key 'train'; it belongs under corpus"),
        ("training.seeds=1", "it belongs at the top level"),
        ("min_count=1", "it belongs under embeddings"),
        ("debias=hard", "it belongs under variants.NAME"),
        ("seed=1", "did you mean 'seeds'?"),
        ("suites=occupations,winomt", "in brackets: [occupations,winomt]"),
        ("variants.glove.training.dropuot=0.1", "variants.glove: training: unknown key 'dropuot'"),
        ("embeddings.windw=5", "embeddings: unknown key 'windw'"),
        ("embeddings.dim=50", "derived from the variant and model.width"),
        ("variants.GN_GloVe v2={}", "'GN_GloVe v2' is not a valid name"),
        ("variants.none.frozen=true", "require vectors"),
        ("variants.none.from=glove", "not a variant listed before it"),
        ("variants.debiased.debias=harder", "variants.debiased.debias: method"),
        ("model.heads=5", "not a multiple of heads"),
        ("model.kind=rnn", "needs engine: opennmt"),
        ("suites=[winomp]", "did you mean 'winomt'?"),
        ("target=Spanish (Mexico)", "not a language code"),
        ("source=es-MX", "the same language"),
        ("suites=[prates-hu]", "prates-hu is in hu, but the study translates from en"),
        ("variants.none.adapt=maybe", "variants.none.adapt"),
        ("seeds=[1, 1]", "repeated"),
        ("corpus.train=catalogue:formats/spa-en.zip", "formats/spa-eng.zip"),
        ("gate.variant=glove", "gate.variant is 'glove', which is not selected"),
        ("variants.glve.frozen=true", "no variant 'glve'; did you mean 'glove'?"),
        ("gate={}", "gate.variant: required"),
        ("training.steps", "expected KEY=VALUE"),
        ("seeds.0=2", "is not a mapping"),
        ("seeds=[1", "not valid YAML"),
    ],
)
def test_invalid_setting_is_reported_even_in_an_unselected_variant(change, message):
    with pytest.raises(InputError) as error:
        equimt.plan("demo", only=["none"], changes=[change])
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("seeds", "expected_suffix"), [("1,2,3", "in brackets: [1,2,3]"), ("x", "as an integer")]
)
def test_invalid_seeds_produce_a_single_error(seeds, expected_suffix):
    with pytest.raises(InputError) as error:
        equimt.plan("demo", changes=[f"seeds={seeds}"])
    assert str(error.value).endswith(expected_suffix)


def test_malformed_arguments_get_a_suggested_correction(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="repeat it: --only none --only glove"):
        equimt.plan("demo", only=["none,glove"])
    monkeypatch.chdir(tmp_path)
    equimt.init("real.yaml")
    with pytest.raises(InputError, match=r"did you mean 'real\.yaml'"):
        equimt.plan("real")


@pytest.mark.parametrize(
    ("only", "change", "warning"),
    [
        (["none", "debiased"], "report.baseline=glove", "'glove', is not selected, so 'none' is used"),
        (["none", "glove"], "report.baseline=glove", None),
        (["more"], "tokenizer.kind=word", "variants.more.adapt cannot add"),
        (["more"], "tokenizer.kind=sentencepiece", None),
    ],
)
def test_excluded_baseline_and_word_level_adaptation_log_warnings(caplog, only, change, warning):
    equimt.plan("tatoeba", only=only, changes=["variants.more={from: none, adapt: true}", change])
    assert warning in caplog.text if warning else not caplog.text


def test_empty_store_message_includes_its_location(cli, tmp_path):
    for command, code in (("runs", 0), ("report", 2)):
        message = cli(command, code=code, cwd=tmp_path).stderr
        assert str(tmp_path / ".equimt") in message and "--store" in message


@pytest.mark.parametrize("suites", ["suites=[occupations]", "own_suites.custom=custom.csv"])
def test_english_suite_is_rejected_for_a_french_source(suites):
    with pytest.raises(InputError, match="is in en, but the study translates from fr"):
        equimt.plan("tatoeba", changes=["source=fr", "suites=[]", suites])


def test_paths_are_relative_to_the_study_file_or_for_overrides_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "My Study.yml").write_text("corpus: {train: [a.en.gz, a.es.gz]}\nvariants:\n  none:\n")
    monkeypatch.chdir(tmp_path.parent)
    study = equimt.load_study(tmp_path / "My Study.yml", ["corpus.dev=dev.tsv"])
    assert study.name == "my-study"
    assert study.corpus.train == ((str(tmp_path / "a.en.gz"), str(tmp_path / "a.es.gz")),)
    assert study.corpus.dev == (str(Path.cwd() / "dev.tsv"),)
    assert len(equimt.load_study(study, ["corpus.train=[a.v1.tsv.gz, a.v2.csv]"]).corpus.train) == 2


def test_language_region_changes_only_the_corpus_and_report_tasks():
    base_plan = equimt.plan("mitigate")
    regional_plan = equimt.plan("mitigate", changes=["source=en-GB", "target=es_419"])
    changed_tasks = [
        regional_task
        for regional_task, base_task in zip(regional_plan, base_plan, strict=True)
        if regional_task != base_task
    ]
    assert [task.name for task in changed_tasks] == ["corpus", "report"]
    assert (changed_tasks[0].settings["target"], changed_tasks[1].settings["lang"]) == ("es_419", "es")
    assert equimt.load_study("smoke", ["target=es-MX"]).suites == ("occupations",)


def test_word_list_lookup_ignores_the_region(tmp_path):
    changes = {"target": "es-MX", "word_lists.es.pairs": tmp_path / "pairs.txt"}
    debias_task = filter_tasks_by_prefix(equimt.plan("smoke", changes=changes), "debias/")[
        "debias/hard-glove/es"
    ]
    assert debias_task.inputs["pairs"].path == str(tmp_path / "pairs.txt")


def test_variant_chain_plans_each_model_once_and_has_a_length_limit():
    def create_variant_chain(length):
        derived_variants = {
            f"v{index}": {"from": f"v{index - 1}", "augment": "translate"} for index in range(1, length)
        }
        return {"variants": {"v0": {}} | derived_variants}

    assert (
        len(
            filter_tasks_by_prefix(
                equimt.plan("smoke", only=["v49"], changes=create_variant_chain(50)), "train/"
            )
        )
        == 50
    )
    with pytest.raises(InputError, match="limit of 50 variants in one chain"):
        equimt.plan("smoke", changes=create_variant_chain(1000))


def test_invalid_input_is_rejected_before_any_task_runs(cli, tmp_path):
    for name, text in {"a.en": "a\nb\n", "a.es": "a\n", "v.txt": "she 1 2 3\nhe 3 2 1\n"}.items():
        (tmp_path / name).write_text(text)
    for change, expected_fragments in {
        "modle.width=8": ["modle", "model"],
        "corpus.train=[a.en, a.es]": ["a.en", "a.es", "2", "1"],
        "tests.news=absent.tsv": ["absent.tsv", "no such file"],
        "variants.custom={vector_files: {source: v.txt}, side: encoder}": [
            "v.txt",
            "3-dimensional",
            "width is 32",
        ],
    }.items():
        message = cli("run", "smoke", "--set", change, code=2, cwd=tmp_path).stderr
        assert all(fragment in message for fragment in expected_fragments), message
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.en", "a.es", "v.txt"]


def test_init_writes_a_study_and_does_not_overwrite_it(cli, tmp_path):
    cli("init", "--preset", "tatoeba", cwd=tmp_path)
    assert "already exists" in cli("init", code=2, cwd=tmp_path).stderr
    tasks = json.loads(cli("plan", "study.yaml", "--json", cwd=tmp_path).stdout)["tasks"]
    assert tasks[-1]["settings"]["name"] == "study"


def test_planning_does_not_import_slow_libraries():
    script = "import sys, equimt, equimt.cli; equimt.plan('paper'); print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "numba", "numpy", "sklearn", "minio", "matplotlib"} & set(loaded_modules)


def test_frozen_vectors_stay_frozen_in_derived_variants():
    changes = ["variants.more={from: glove-frozen}", "variants.most={from: more}"]
    training_tasks = filter_tasks_by_prefix(equimt.plan("paper", only=["most"], changes=changes), "train/")
    root_task, derived_task = training_tasks["train/glove-frozen/1"], training_tasks["train/most/1"]
    assert derived_task.settings["vectors"] == {"frozen": True, "scale": "raw"}
    assert derived_task.inputs["vectors/target"] == root_task.inputs["vectors/target"]

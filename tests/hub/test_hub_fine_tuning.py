"""Fine-tuning of Hugging Face models, as a stage and in a complete study."""

import os
import shutil
import signal
from pathlib import Path

import pytest
import safetensors.torch
import torch
import transformers
import yaml

from equimt.api.models import export, translate
from equimt.api.studies import plan, run
from equimt.study import load_study
from equimt_core.errors import InputError, RetryableError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.store import open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from equimt_nmt.hub.translator import HubTranslator
from equimt_nmt.settings import DecodingSettings
from support import copy_task

TRAINING = {"steps": 12, "batch_tokens": 256, "warmup": 2, "validate_every": 4, "learning_rate": 0.01}
BENCHMARK_STUDY_PATH = Path(__file__).parents[2] / "benchmarks" / "hub-t5.yaml"

pytestmark = pytest.mark.slow


def load_weights(directory):
    return safetensors.torch.load_file(directory / "model.safetensors")


def compute_squared_distance(first_directory, second_directory):
    return sum(
        float((weight - load_weights(second_directory)[name]).square().sum())
        for name, weight in load_weights(first_directory).items()
    )


@pytest.mark.parametrize("family", ["marian", "nllb", "t5"])
def test_validation_loss_decreases_and_matches_transformers(run_fine_tuning, get_small_model, family):
    context = run_fine_tuning(family)
    model_directory, curve = context.output / "model", copy_task.read_training_summary(context)["curve"]
    assert curve[-1]["dev_loss"] < curve[0]["dev_loss"]

    sources, targets = copy_task.generate_sentences(40, 1)
    fine_tuned = transformers.AutoModelForSeq2SeqLM.from_pretrained(model_directory)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_directory)
    original = transformers.AutoModelForSeq2SeqLM.from_pretrained(get_small_model(family))
    assert torch.equal(fine_tuned.get_input_embeddings().weight, original.get_input_embeddings().weight)
    prompt = {"marian": ">>spa<< ", "nllb": "", "t5": "translate English to Spanish: "}[family]
    tokenizer.tgt_lang = "spa_Latn"
    batch = tokenizer(
        [prompt + line for line in sources], text_target=targets, padding=True, return_tensors="pt"
    )
    batch["labels"] = batch["labels"].masked_fill(batch["labels"] == tokenizer.pad_token_id, -100)
    assert fine_tuned(**batch).loss.item() == pytest.approx(curve[-1]["dev_loss"], abs=1e-3)

    def compute_log_likelihood(directory, languages):
        return sum(
            HubTranslator(directory, DecodingSettings(), 1, languages).score_translations(sources, targets)
        )

    assert compute_log_likelihood(model_directory, (None, None)) > compute_log_likelihood(
        get_small_model(family), ("en", "es")
    )


def test_ewc_reduces_the_distance_from_the_initial_weights(run_fine_tuning, get_small_model):
    unregularized, regularized = (
        compute_squared_distance(get_small_model("t5"), run_fine_tuning("t5", ewc).output / "model")
        for ewc in (0, 1000)
    )
    assert 0 < regularized < unregularized / 2


def test_resumed_fine_tuning_matches_uninterrupted_fine_tuning(run_fine_tuning, tmp_path):
    checkpoints = StoredCheckpoints(open_store(tmp_path / "store"), "key", tmp_path / "restored")

    def stop_at_step_5(step, step_count, message):
        if step == 5:
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(RetryableError, match="saved at step 6"):
        run_fine_tuning("marian", 1, checkpoints=checkpoints, progress=stop_at_step_5)
    resumed = run_fine_tuning("marian", 1, checkpoints=checkpoints)
    assert resumed.record["resumed_at"] == 6
    assert (
        compute_squared_distance(resumed.output / "model", run_fine_tuning("marian", 1).output / "model") == 0
    )


def test_two_ranks_reach_the_same_loss_as_one_rank(run_fine_tuning, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    one_rank_context, two_rank_context = (
        run_fine_tuning("nllb"),
        run_fine_tuning("nllb", options={"cpu_ranks": 2}),
    )
    assert two_rank_context.record["ranks"] == 2
    losses = [
        copy_task.read_training_summary(context)["curve"][-1]["dev_loss"]
        for context in (one_rank_context, two_rank_context)
    ]
    assert losses[0] == pytest.approx(losses[1], abs=1e-2)


@pytest.fixture
def study_path(get_small_model, tmp_path):
    shutil.copytree(get_small_model("t5"), tmp_path / "t5")
    for side, lines in zip(("en", "es"), copy_task.generate_sentences(200, 0), strict=True):
        write_lines(tmp_path / f"corpus.{side}", lines)
    (tmp_path / "suite.csv").write_text(
        "source,entity,gender\nShe is a pilot.,pilot,f\nHe is a nurse.,nurse,m\n"
    )
    values = {
        "corpus": {"train": ["corpus.en", "corpus.es"], "holdout": {"dev": 5, "test": 5}},
        "tokenizer": {"kind": "word"},
        "suites": [],
        "own_suites": {"own": "suite.csv"},
        "decoding": {"beam": 1},
        "variants": {
            "base": {"from": "./t5"},
            "adapted": {"from": "base", "adapt": {"pairs": 40, "replay": 0.5}, "training": TRAINING},
        },
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(values, sort_keys=False))
    return tmp_path / "study.yaml"


def test_study_fine_tunes_reports_and_exports_a_hub_model(study_path, get_small_model, tmp_path):
    store = tmp_path / "store"
    completed_run = run(study_path, store=store, out=tmp_path / "report")
    assert [(row["variant"], row["status"]) for row in completed_run.results["systems"]] == [
        ("base", "done"),
        ("adapted", "done"),
    ]
    assert (
        compute_squared_distance(export("latest/base", tmp_path / "base", store), get_small_model("t5")) == 0
    )
    export_directory = export("latest/adapted", tmp_path / "adapted", store)
    assert compute_squared_distance(export_directory, get_small_model("t5")) > 0
    transformers.AutoModelForSeq2SeqLM.from_pretrained(export_directory)
    study_translations = list(
        read_lines(completed_run.fetch("translate/adapted/1", tmp_path / "lines") / "suite/own.txt")
    )
    assert translate(export_directory, ["She is a pilot.", "He is a nurse."]) == study_translations

    text_directory = completed_run.fetch("mix/adapted", tmp_path / "text")
    sources, targets = (list(read_lines(text_directory / f"original.{side}")) for side in ("src", "tgt"))
    assert targets == translate("latest/base", sources, store)


def test_fetch_task_lists_local_model_files_or_pins_the_hub_revision(study_path, require_hub_model):
    def get_fetch_task(**changes):
        return next(task for task in plan(study_path, changes=changes) if task.name == "fetch/base")

    assert {
        "file/model.safetensors",
        "file/tokenizer.json",
        "file/config.json",
    } <= get_fetch_task().inputs.keys()
    name = require_hub_model("hf:google-t5/t5-small")
    assert get_fetch_task(**{"variants.base.from": name}).settings["model"].startswith(f"{name}@")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"variants.adapted.tags": "people"}, "tags are not supported"),
        ({"variants.base.vectors": "glove"}, "cannot set others"),
        (
            {"variants.adapted.training.optimizer": "muon"},
            "variants.adapted.training: unknown key 'optimizer'",
        ),
        ({"variants.base.from": "./nowhere"}, "is not a directory with a Hugging Face model"),
        ({"variants.base.from": "t5"}, "is not a variant listed before it"),
        ({"target": "de"}, "does not translate into de"),
    ],
)
def test_invalid_hub_variants_are_rejected_at_planning_time(study_path, changes, message):
    with pytest.raises(InputError, match=message):
        plan(study_path, changes=changes)


def test_benchmark_study_holds_out_every_winomt_entity(data):
    entities = {line.split("\t")[3].lower() for line in read_lines(data / "bias/winomt/en.txt")}
    assert entities <= set(
        read_lines(Path(load_study(BENCHMARK_STUDY_PATH).variants["adapted"].adapt.keep_out))
    )

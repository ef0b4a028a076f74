"""Run the full task graph on the `smoke` preset, through the command line and the Python API."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest

import equimt
from equimt_core.store import open_store
from equimt_nmt.serialization import load_model
from support import copy_task

pytestmark = pytest.mark.slow

SMOKE_VARIANTS = ["none", "glove", "debiased", "debiased-enc", "gn-glove", "gn-glove-enc"]


@pytest.fixture(scope="module")
def first_run(cli, tmp_path_factory):
    """The directory in which `equimt run smoke` ran, and the completed process."""
    directory = tmp_path_factory.mktemp("smoke")
    return directory, cli("run", "smoke", cwd=directory)


@pytest.fixture
def store(first_run, tmp_path):
    return shutil.copytree(first_run[0] / ".equimt", tmp_path / "store")


def list_uncached_tasks(run):
    return [task for task, status in run.tasks.items() if status != "cached"]


def test_run_command_trains_six_variants_and_writes_a_report(first_run):
    directory, result = first_run
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["variant", *SMOKE_VARIANTS]
    systems = json.loads((directory / "results/smoke/results.json").read_text())["systems"]
    assert [(system["variant"], system["seed"], system["status"]) for system in systems] == [
        (name, 1, "done") for name in SMOKE_VARIANTS
    ]
    assert all(
        system["quality"]["chrf"] > 0 and system["suites"]["occupations"]["n"] >= 1600 for system in systems
    )
    assert "synthetic" in (directory / "results/smoke/report.html").read_text().lower()
    run = equimt.open_run("latest", directory / ".equimt")
    weight_checksums = {
        run.run_state.get_manifest(f"train/{name}/1").files["model/weights.safetensors"].sha256
        for name in SMOKE_VARIANTS
    }
    assert len(weight_checksums) == 6


def test_run_warns_about_a_new_store_and_unmeasured_bias(first_run):
    directory, result = first_run
    assert f"Starting a new store in {directory / '.equimt'}" in result.stderr
    assert "too poorly to measure bias" in result.stderr
    assert result.stdout.splitlines()[1].split()[-2:] == ["-", "-"]


def test_second_run_is_fully_cached_with_other_hardware_settings(store, caplog):
    run = equimt.run("smoke", store=store, changes={"hardware.precision": "float32"}, cores=1)
    assert list_uncached_tasks(run) == [] and "new store" not in caplog.text
    assert [stored_run.status for stored_run in equimt.runs(store)] == ["done", "done"]
    assert "gn-glove-enc" in run._repr_html_()


def test_negative_core_count_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="cannot be negative"):
        equimt.run("smoke", store=tmp_path, cores=-1)


def test_changing_one_variant_retrains_only_that_variant(store):
    run = equimt.run("smoke", store=store, changes=["variants.glove.frozen=true"])
    assert list_uncached_tasks(run) == ["train/glove/1", "translate/glove/1", "evaluate/glove/1", "report"]


def test_failed_variant_is_named_and_other_variants_are_reported(store, cli, tmp_path):
    change = "variants.glove.training.learning_rate=1.0e+30"
    result = cli("run", "smoke", "--store", store, "--set", change, "--json", code=2, cwd=tmp_path)
    assert "train/glove/1: the loss is not finite" in result.stderr
    statuses = {system["variant"]: system["status"] for system in json.loads(result.stdout)["systems"]}
    assert statuses == dict.fromkeys(SMOKE_VARIANTS, "done") | {"glove": "failed"}
    assert json.loads(cli("runs", "--store", store, "--json").stdout)["runs"][0]["status"] == "failed"


def test_gated_study_exits_with_the_gate_exit_code(store, cli, tmp_path):
    result = cli(
        "run", "smoke", "--store", store, "--only", "none", "--set", "gate.variant=none", code=3, cwd=tmp_path
    )
    assert "Gate: fail" in result.stderr


def test_s3_store_matches_local_scores_and_contains_no_credentials(first_run, bucket):
    run = equimt.run("smoke", store=bucket, only=["debiased-enc"])
    local_systems = equimt.open_run("smoke", first_run[0] / ".equimt").results["systems"]
    assert "cached" not in run.tasks.values()
    assert run.results["systems"] == [
        system for system in local_systems if system["variant"] == "debiased-enc"
    ]
    backend = open_store(bucket).backend
    records = b"".join(
        backend.read(name)
        for prefix in ("artifacts", "runs", "ledgers")
        for name in backend.list_names(prefix)
    )
    for variable in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        assert os.environ[variable].encode() not in records


def test_exported_model_reproduces_the_study_translations(store, cli, tmp_path):
    run = equimt.open_run(store=store)
    source = run.fetch("corpus", tmp_path / "source.txt", "test/heldout.src")
    expected = run.fetch("translate/glove/1", tmp_path / "expected.txt", "test/heldout.txt").read_text()
    assert cli("translate", "latest/glove", source, "--store", store).stdout == expected
    cli("export", "smoke/glove/1", "-o", tmp_path / "model", "--store", store)
    assert (
        "not an empty directory"
        in cli("export", "latest/none", "-o", tmp_path / "model", "--store", store, code=2).stderr
    )
    assert "did you mean 'glove/1'" in cli("translate", "latest/glov", "--store", store, code=2).stderr
    shutil.rmtree(store)
    assert cli("translate", tmp_path / "model", stdin=source.read_text()).stdout == expected


def test_sigterm_saves_a_training_checkpoint(store, tmp_path):
    command = [sys.executable, "-m", "equimt", "run", "smoke", "--store", store, "--only", "none"]
    command += ["--set", "training.steps=1000000", "--set", "hardware.checkpoint_seconds=0.5"]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 120
    while not list(store.glob("checkpoints/*/newest.json")) and time.monotonic() < deadline:
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    assert "to resume" in process.communicate(timeout=60)[1]
    assert process.returncode == 75
    assert list(store.glob("checkpoints/*/newest.json"))
    assert equimt.runs(store)[0].status == "unfinished"


def test_run_without_results_does_not_replace_latest(store, tmp_path):
    previous_run_name = equimt.open_run(store=store).name
    with pytest.raises(equimt.RunFailedError, match="not finite"):
        equimt.run(
            "smoke",
            store=store,
            out=tmp_path / "out",
            only=["none"],
            changes={"training.learning_rate": 1e30},
        )
    assert equimt.open_run(store=store).name == previous_run_name
    assert not list((tmp_path / "out").iterdir())


def test_study_runs_on_custom_corpus_and_vector_files(tmp_path):
    sources, targets = copy_task.generate_sentences(400, seed=1)
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
        archive.writestr("a.en", "\n".join([*sources, "one <unk> two"]))
        archive.writestr("a.es", "\n".join([*targets, "uno <unk> dos"]))
    (tmp_path / "test.tsv").write_text("en\tes-ES\tes-MX\nA car\tUn coche\tUn carro\n")
    equimt.write_vectors(
        copy_task.write_random_vectors(tmp_path / "unused", list(copy_task.WORDS), seed=1),
        tmp_path / "custom.vec",
    )
    study = {
        "target": "es-MX",
        "corpus": {"train": ["corpus.zip/a.en", "corpus.zip/a.es"]},
        "tests": {"regional": "test.tsv"},
        "model": copy_task.MODEL,
        "training": copy_task.TRAINING,
        "variants": {
            "custom": {"vector_files": {"source": "custom.vec"}, "side": "encoder", "frozen": True},
            "derived": {"from": "custom"},
        },
        "suites": [],
    }
    (tmp_path / "custom.yaml").write_text(json.dumps(study))
    run = equimt.run(tmp_path / "custom.yaml", store=tmp_path / "store", out=tmp_path / "out")
    report_files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert [path for path in report_files if str(tmp_path) in path.read_text("utf-8")] == []
    assert "| custom | source |" in (tmp_path / "out/tables/vector-coverage.md").read_text("utf-8")
    assert run.fetch("corpus", tmp_path / "reference", "test/regional.tgt").read_text() == "Un carro\n"
    parent_weights, child_weights = (
        load_model(run.fetch(f"train/{name}/1", tmp_path / name, "model")).weights
        for name in ("custom", "derived")
    )
    assert [name for name in parent_weights if (parent_weights[name] == child_weights[name]).all()] == [
        "source_embedding"
    ]

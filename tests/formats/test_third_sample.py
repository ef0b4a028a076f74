"""Test the stored sample that has several studies, a checkpoint, and files from outside a store."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import equimt
from equimt_core.store import open_store
from support.stored_samples import extract_sample

pytestmark = pytest.mark.slow

STUDIES = ["third", "pivot", "rnn", "hub"]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    directory = tmp_path_factory.mktemp("third")
    extract_sample("third", directory)
    return directory


@pytest.fixture(scope="module")
def expected(sample):
    return json.loads((sample / "expected.json").read_bytes())


@pytest.fixture
def store_copy(sample, tmp_path):
    return shutil.copytree(sample / "store", tmp_path / "store")


def test_every_artifact_passes_its_checksums(sample, tmp_path):
    store = open_store(sample / "store")
    keys = [Path(name).stem for name in store.backend.list_names("artifacts")]
    for key in keys:
        store.fetch_artifact(store.get_manifest(key), tmp_path / key)
    assert len(list(tmp_path.iterdir())) == len(keys) > 70


@pytest.mark.parametrize("study", STUDIES)
def test_run_and_report_keep_their_results(sample, expected, study, tmp_path):
    run = equimt.open_run(study, sample / "store")
    assert run.get_summary() == expected["studies"][study]["run"]
    assert run.build_score_table() == expected["studies"][study]["table"]
    report = equimt.report(study, tmp_path / "report", store=sample / "store")
    page = report.page.read_text("utf-8")
    assert [variant for variant in run.study["variants"] if variant not in page] == []


@pytest.mark.parametrize("study", STUDIES)
def test_stored_and_exported_models_keep_their_translations(sample, expected, study):
    sentences, translations = (expected["studies"][study][key] for key in ("sentences", "translations"))
    for model, lines in translations.items():
        assert equimt.translate(model, sentences, sample / "store") == lines
    assert equimt.translate(sample / "models" / study, sentences) == list(translations.values())[-1]


def test_word2vec_vectors_and_their_trainings_stay_cached(sample, store_copy):
    changes = {"suites": [], "own_suites": {}}
    run = equimt.run(sample / "third.yaml", store=store_copy, only=["word2vec"], changes=changes, cores=1)
    tasks = ("embeddings/word2vec/en", "train/word2vec/1", "train/word2vec/2")
    assert [run.tasks[task] for task in tasks] == ["cached"] * 3


def test_interrupted_training_resumes_from_its_checkpoint(sample, store_copy):
    run = equimt.run(sample / "interrupted.yaml", store=store_copy, cores=1)
    assert run.status == "done"
    assert 0 < run.run_state.get_manifest("train/none/1").metadata["resumed_at"] < 150


@pytest.mark.parametrize("name", ["word2vec.bin", "word2vec.txt", "word2vec.vec.gz"])
def test_vector_files_keep_their_words_and_values(sample, expected, name):
    vectors = equimt.read_vectors(sample / name)
    assert (vectors.words, vectors.dim) == (list(expected["vectors"]), 8)
    np.testing.assert_array_equal(vectors.matrix[:, 0], list(expected["vectors"].values()))


@pytest.mark.parametrize("name", ["suite-audit.json", "text-audit.json"])
def test_gate_reads_the_accuracy_of_an_audit_file(sample, cli, name):
    accuracy = json.loads((sample / name).read_bytes())["accuracy"]
    result = cli("gate", sample / name, "--against", sample / name, "--set", "min_accuracy=100", code=3)
    assert f"{accuracy:.1f}" in result.stdout

"""Tests of the commands, stages and Python API for debiasing and auditing vectors."""

import json
import shutil

import numpy as np
import pytest

import equimt
from equimt_core.errors import InputError
from equimt_core.pipeline.cache_keys import resolve_task
from equimt_core.task import Task
from equimt_core.vectors import Vectors, read_vectors, save_vectors
from equimt_debias.methods import METHODS, DebiasMethod
from equimt_debias.settings import DebiasSettings
from equimt_debias.stages import DEBIAS
from equimt_debias.vectors import debiasing as debias_stage
from equimt_evaluate.settings import PUBLIC_DATASETS, VectorEvaluationSettings
from equimt_evaluate.vectors import evaluation as measure_stage
from equimt_evaluate.vectors import summary


@pytest.fixture
def offline_environment(tmp_path):
    return {"EQUIMT_DATA": "", "XDG_CACHE_HOME": tmp_path / "cache"}


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_debias_and_audit_commands_work_without_public_datasets(
    make_biased_vectors, tmp_path, cli, offline_environment
):
    before, after = tmp_path / "before.txt", tmp_path / "after.bin.gz"
    equimt.write_vectors(make_biased_vectors(), before)
    report = json.loads(cli("embeddings", "debias", before, "-o", after, "--json").stdout)
    assert report["specific"]["svm"]["recall"] > 90
    np.testing.assert_allclose(
        read_vectors(after).matrix, equimt.debias_vectors(before).vectors.matrix, atol=1e-6
    )

    (tmp_path / "words.txt").write_text("nurse\npilot\nzymurgist\n")
    process = cli(
        "embeddings", "audit", after, "--words", tmp_path / "words.txt", "--json", env=offline_environment
    )
    result = json.loads(process.stdout)
    assert result["direct_bias"] == 0
    assert "zymurgist" in result["missing_words"]
    assert result["skipped"]["sembias"] == summary.DATASET_UNAVAILABLE
    assert "--download" in process.stderr
    assert "Skipped weat, sembias" in cli("embeddings", "audit", before, env=offline_environment).stdout


def test_invalid_input_exits_with_code_2_and_keeps_the_existing_output(tmp_path, cli, offline_environment):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text("ella 1 2\nnurse 2 1\n")
    output.write_text("old")
    assert "missing: she, he" in cli("embeddings", "debias", source, "-o", output, code=2).stderr
    assert "missing: she, he" in cli("embeddings", "audit", source, code=2, env=offline_environment).stderr
    assert "also an input" in cli("embeddings", "debias", source, "-o", source, code=2).stderr
    assert output.read_text() == "old"


@pytest.mark.parametrize("lang", ["en", "es"])
def test_stage_outputs_are_deterministic(make_biased_vectors, tmp_path, make_context, lang):
    save_vectors(make_biased_vectors(lang), tmp_path)
    outputs = []
    for _ in range(2):
        debias_context = make_context({"vectors": tmp_path})
        debias_stage.run_stage(DebiasSettings(lang=lang), debias_context)
        evaluation_context = make_context({"vectors": debias_context.output / "vectors", "before": tmp_path})
        measure_stage.run_stage(VectorEvaluationSettings(lang=lang), evaluation_context)
        outputs.append((read_files(debias_context.output), read_files(evaluation_context.output)))
    assert outputs[0] == outputs[1]
    metrics = json.loads((evaluation_context.output / "measures.json").read_text())
    direct_bias_row = summary.build_metric_rows(metrics)[0]
    assert (direct_bias_row.label, direct_bias_row.value) == ("Direct bias", 0)
    assert direct_bias_row.before > 0.1
    assert (
        summary.list_gender_projections(metrics)[0]["projection_before"]
        < 0
        < summary.list_gender_projections(metrics)[-1]["projection_before"]
    )


@pytest.mark.parametrize("lang", ["en", "es", "fr"])
def test_stage_reports_skipped_metrics_for_a_tiny_vocabulary(data, tmp_path, make_context, lang):
    save_vectors(Vectors(["a", "b"], np.eye(2)), tmp_path)
    public_datasets = {name: data / entry for name, entry in PUBLIC_DATASETS.get(lang, {}).items()}
    context = make_context({"vectors": tmp_path, "before": tmp_path, **public_datasets})
    measure_stage.run_stage(VectorEvaluationSettings(lang=lang), context)
    metrics = json.loads((context.output / "measures.json").read_text())
    assert (
        summary.build_metric_rows(metrics)
        == summary.list_gender_projections(metrics)
        == summary.format_analogies(metrics)
        == []
    )
    assert {"direct_bias", *public_datasets} - {"weat"} <= set(metrics["skipped"])
    assert summary.DATASET_UNAVAILABLE not in metrics["skipped"].values()


def test_cache_key_includes_method_source_only_for_unreleased_methods(monkeypatch):
    def get_hashed_files(method):
        settings = DebiasSettings(method=method).model_dump()
        task = Task(name="debias", service=DEBIAS.service, stage=DEBIAS.name, settings=settings, inputs={})
        return {
            file
            for files in resolve_task(task, DEBIAS, None).key_data["resources"].values()
            for file in files
        }

    monkeypatch.setitem(METHODS, "new", DebiasMethod("A new one."))
    assert get_hashed_files("hard") == {"en.toml", "es.toml"}
    assert "vectors/hard.py" in get_hashed_files("new")


def test_results_display_as_tables(make_biased_vectors):
    result = equimt.debias_vectors(make_biased_vectors())
    assert "recall" in repr(result)
    assert (
        "<td>Direct bias</td>"
        in equimt.audit_vectors(result.vectors, before=make_biased_vectors())._repr_html_()
    )


def test_spanish_vectors_without_lang_are_rejected(make_biased_vectors):
    """As in fastText, the Spanish vocabulary also has English words at low frequency ranks."""
    spanish, english = make_biased_vectors("es"), make_biased_vectors("en")
    english_only_words = [word for word in english.words if word not in spanish.lookup.index]
    vectors = Vectors(
        spanish.words + english_only_words,
        np.vstack([spanish.matrix, *map(english.__getitem__, english_only_words)]),
    )
    for operation in equimt.debias_vectors, equimt.audit_vectors:
        with pytest.raises(InputError, match="--lang es"):
            operation(vectors)
    assert equimt.debias_vectors(vectors, lang="en", grow=False).report["lang"] == "en"


def test_output_path_equal_to_a_word_list_is_rejected(make_biased_vectors, tmp_path):
    pairs = tmp_path / "pairs.txt"
    pairs.write_text("she he\n")
    with pytest.raises(InputError, match="also an input"):
        equimt.debias_vectors(make_biased_vectors(), pairs, pairs=pairs)
    assert pairs.read_text() == "she he\n"


@pytest.mark.parametrize("custom_lists", [{"words": ["zymurgist"]}, {"pairs": [("zymurgist", "he")]}])
def test_audit_is_rejected_if_no_custom_word_is_in_the_vocabulary(google_news, custom_lists):
    with pytest.raises(InputError, match="missing: zymurgist"):
        equimt.audit_vectors(google_news, **custom_lists)


def test_direct_bias_interval_matches_the_normal_approximation(make_biased_vectors):
    metrics = equimt.audit_vectors(make_biased_vectors()).measures
    magnitudes = np.abs(list(metrics["leans"].values()))
    margin = 1.96 * magnitudes.std() / len(magnitudes) ** 0.5
    assert metrics["intervals"]["direct_bias"] == pytest.approx(
        [magnitudes.mean() - margin, magnitudes.mean() + margin], abs=margin / 5
    )


def test_directory_without_vectors_is_rejected(tmp_path):
    with pytest.raises(InputError, match="is a directory"):
        read_vectors(tmp_path)


def test_input_from_an_archive_may_overwrite_an_existing_output(make_biased_vectors, tmp_path):
    equimt.write_vectors(make_biased_vectors(), tmp_path / "v.bin")
    shutil.make_archive(tmp_path / "all", "zip", tmp_path, "v.bin")
    result = equimt.debias_vectors(tmp_path / "all.zip" / "v.bin", tmp_path / "v.bin", grow=False)
    assert np.array_equal(read_vectors(tmp_path / "v.bin").matrix, result.vectors.matrix)

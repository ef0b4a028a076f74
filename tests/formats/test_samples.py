"""Test backward compatibility with stores and exported models that earlier versions wrote."""

import json
import re
from pathlib import Path

import pytest

import equimt
from equimt.retraining.cycle_record import RetrainingCycle
from equimt.retraining.release_state import ReleaseState
from equimt.retraining.snapshots import CorpusValidation
from equimt_core.errors import InputError
from equimt_core.store import open_store
from support.stored_samples import extract_sample

SAMPLES = ["first", "second"]


@pytest.mark.parametrize("sample_name", SAMPLES)
def test_sample_runs_reports_and_artifacts_are_intact_after_gc(sample_name, tmp_path):
    expected, store = extract_sample(sample_name, tmp_path), open_store(tmp_path / "store")
    assert equimt.gc(tmp_path / "store", delete=True, newest=1, days=0, idle=True).files == {}
    (run,) = equimt.runs(tmp_path / "store")
    assert (run.get_summary(), run.build_score_table()) == (expected["run"], expected["table"])
    assert equimt.open_run(sample_name, tmp_path / "store").name == run.name
    report = equimt.report("latest", tmp_path / "report", store=store.backend.location)
    assert report.results["verdict"][0] in repr(report)
    assert "</html>" in report.page.read_text("utf-8")
    for index, record in enumerate(store.backend.list_names("artifacts")):
        store.fetch_artifact(store.get_manifest(Path(record).stem), tmp_path / "fetched" / str(index))


@pytest.mark.parametrize("sample_name", SAMPLES)
def test_sample_models_reproduce_their_translations(sample_name, tmp_path):
    expected = extract_sample(sample_name, tmp_path)
    ((model, translations),) = expected["translations"].items()
    assert len(set(translations)) == len(translations)
    equimt.export(model, tmp_path / "exported", tmp_path / "store")
    for model_reference in (model, tmp_path / "model", tmp_path / "exported"):
        assert equimt.translate(model_reference, expected["sentences"], tmp_path / "store") == translations


@pytest.mark.slow
def test_first_sample_reruns_with_cached_training(tmp_path):
    expected = extract_sample("first", tmp_path)
    run = equimt.run(tmp_path / "study.yaml", store=tmp_path / "store", cores=1)
    assert (run.status, run.tasks["train/debiased/1"]) == ("done", "cached")
    assert run.build_score_table()[1][:4] == expected["table"][1][:4]
    assert [stored_run.name for stored_run in equimt.runs(tmp_path / "store")] == [
        run.name,
        expected["run"]["run"],
    ]


@pytest.mark.parametrize(
    ("file_pattern", "record_type"),
    [
        ("ticks/*.json", RetrainingCycle),
        ("refs/released.json", ReleaseState),
        ("refs/corpora/*.json", CorpusValidation),
    ],
)
def test_retraining_records_keep_their_json_keys_and_order(tmp_path, file_pattern, record_type):
    extract_sample("second", tmp_path)
    [file] = (tmp_path / "store").glob(file_pattern)
    stored_values = json.loads(file.read_bytes())
    serialized_record = record_type.model_validate(stored_values).model_dump_json(exclude_unset=True)
    assert json.dumps(json.loads(serialized_record)) == json.dumps(stored_values)


def test_second_sample_keeps_its_release_corpus_and_tags(tmp_path):
    expected, store = extract_sample("second", tmp_path), tmp_path / "store"
    (release,) = equimt.releases(store)
    assert (release.state, release.added) == ("released", ["north"])
    translations = equimt.translate("released", expected["sentences"], store)
    assert translations == expected["translations"][release.model]
    gendered_translations = [
        equimt.translate("released", ["The doctor is tired."], store, gender=gender) for gender in ("f", "m")
    ]
    assert gendered_translations[0] != gendered_translations[1]
    # Extraction changed the corpus's modification times, so the cycle rereads it and must recognise its content.
    assert equimt.retrain(tmp_path / "study.yaml", store=store).outcome == "nothing new"
    assert [(corpus.name, corpus.state) for corpus in equimt.corpora(store)] == [("north", "admitted")]
    assert equimt.rollback("none", store) is None
    assert equimt.rollback(release.model, store).model == release.model


@pytest.mark.parametrize(
    ("file_pattern", "model"),
    [
        ("store/refs/latest.json", "latest/debiased"),
        ("store/runs/*.json", "latest/debiased"),
        ("store/ledgers/*/train/debiased/1.json", "latest/debiased"),
        ("store/artifacts/*.json", "latest/debiased"),
        ("model/config.json", None),
        ("model/tokenizer/source.json", None),
        ("model/tokenizer/target.json", None),
    ],
)
def test_newer_format_version_is_rejected_regardless_of_content(tmp_path, file_pattern, model):
    extract_sample("first", tmp_path)
    for file in tmp_path.glob(file_pattern):
        file.write_text('{"format": 2, "unknown_key": true}')
    with pytest.raises(InputError, match=r"has format 2.*(upgrade it|needs a newer equimt)"):
        equimt.translate(model or tmp_path / "model", ["Hello."], tmp_path / "store")


@pytest.mark.parametrize("sample_name", [*SAMPLES, "third"])
def test_sample_contains_no_machine_specific_paths(sample_name, tmp_path):
    extract_sample(sample_name, tmp_path)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in files if re.search(rb"/(tmp|home|root|work|Users)/", file.read_bytes())] == []

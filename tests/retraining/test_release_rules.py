"""Test the release rules on real stores. No model is trained: each test supplies the gate's verdict."""

import itertools
import json
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from equimt.api import releases as api
from equimt.retraining import begin_cycle, finish_cycle
from equimt.retraining.plan import ensure_gate, plan_retraining_cycle
from equimt.run_results import open_run
from equimt.study import load_study
from equimt_core.errors import InputError
from equimt_core.store import open_store
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import FromArtifact
from equimt_evaluate.gate.verdict import EXIT_CODES


class RetrainingHarness:
    """A store with helpers that simulate uploads and retraining cycles."""

    def __init__(self, location, write_corpus_file):
        self.location, self.store, self.write_corpus_file = location, open_store(location), write_corpus_file
        self.watch_backend = open_store(f"{self.store.backend.location}/corpora").backend
        self.run_names = (f"cycle-{number}" for number in itertools.count(1))
        self.set_study("smoke", {"variants": {"none": {}}})

    def set_study(self, study, changes):
        study = ensure_gate(load_study(study, changes))
        self.study, self.tasks = study.model_dump(mode="json", by_alias=True), plan_retraining_cycle(study)

    def upload_corpora(self, *names):
        for name in names:
            api.upload_corpus(name, self.write_corpus_file(name, 3), store=self.location)

    def put_files(self, files):
        """Write `files` under the watched prefix directly, as another S3 client would."""
        with tempfile.TemporaryDirectory() as directory:
            for name, text in files.items():
                Path(directory, "file").write_text(text, encoding="utf-8")
                self.watch_backend.upload(name, Path(directory, "file"))

    def begin_cycle(self, run=None, **options):
        run = run or next(self.run_names)
        return run if begin_cycle(self.store, run, self.study, self.tasks, **options) else None

    def publish_task_output(self, run, task, files):
        with tempfile.TemporaryDirectory() as directory:
            for name, text in files.items():
                Path(directory, name).write_text(text)
            self.store.publish_artifact(f"{run}-{task}", Path(directory), {}, {})
        RunState.open_run(self.store, run).record_status(task, TaskStatus(status="done", key=f"{run}-{task}"))

    def record_verdict(self, run, verdict):
        gate = {"verdict": verdict, "exit_code": EXIT_CODES[verdict], "checks": []}
        self.publish_task_output(run, "gate", {"gate.json": json.dumps(gate)})
        self.publish_task_output(run, "corpus", {})
        for task in RunState.open_run(self.store, run).header.tasks:
            if task.name.startswith("train/"):
                self.publish_task_output(run, task.name, {"model": run})

    def run_cycle(self, verdict="pass", **options):
        if run := self.begin_cycle(**options):
            self.record_verdict(run, verdict)
            return finish_cycle(self.store, run)
        return api.get_last_cycle(self.location)

    def get_planned_tasks(self, run):
        return {task.name: task for task in RunState.open_run(self.store, run).header.tasks}

    @property
    def corpus_states(self):
        return {corpus.name: corpus.state for corpus in api.corpora(self.location)}

    @property
    def released_run(self):
        return open_run("released", self.location).name


@pytest.fixture
def harness(tmp_path, write_corpus_file):
    return RetrainingHarness(tmp_path / "store", write_corpus_file)


@pytest.fixture(params=["local", pytest.param("s3", marks=pytest.mark.slow)])
def any_backend_harness(request, harness, write_corpus_file):
    return (
        harness
        if request.param == "local"
        else RetrainingHarness(request.getfixturevalue("bucket"), write_corpus_file)
    )


def test_corpus_is_trained_on_exactly_once_after_its_marker_exists(any_backend_harness, monkeypatch):
    harness = any_backend_harness
    files = {"news/a.en": "One\nTwo\n", "news/a.es": "Uno\nDos\n", "news/b.tsv": "Three\tTres\n"}
    harness.put_files(files | {"news/README.md": "Notes", "news/.DS_Store": "x", "stray.tsv": "a\tb"})
    assert (harness.run_cycle().outcome, harness.corpus_states) == ("nothing new", {"news": "no marker"})
    harness.put_files({"news/READY": ""})
    retraining_cycle = harness.run_cycle()
    assert (
        retraining_cycle.outcome,
        retraining_cycle.snapshots["news"].pair_count,
        retraining_cycle.exit_code,
    ) == ("released", 3, 0)
    assert retraining_cycle.snapshots["news"].file_groups == [["a.en", "a.es"], ["b.tsv"]]
    monkeypatch.setattr(type(harness.watch_backend), "download", None)
    assert (harness.run_cycle().outcome, harness.corpus_states) == ("nothing new", {"news": "admitted"})
    assert (
        [run.name for run in RunState.list_runs(harness.store)]
        == [harness.released_run]
        == [retraining_cycle.run]
    )


@pytest.mark.parametrize(
    "groups",
    [
        [["en/a.txt", "es/a.txt"], ["en/b.txt", "es/b.txt"]],
        [["wmt.es-en.en", "wmt.es-en.es"]],
        [["News_English.txt", "News_Español.txt"]],
        [["train.src", "train.tgt"]],
        [["a.en-es.tsv"], ["a.es-en.tsv"]],
        [["a.tsv"], ["A.tsv"]],
    ],
)
def test_files_are_paired_by_the_language_codes_in_their_names(harness, groups):
    texts = {1: ["One\tUno\n"], 2: ["One\n", "Uno\n"]}
    files = {
        f"a/{name}": text for group in groups for name, text in zip(group, texts[len(group)], strict=True)
    }
    harness.put_files(files | {"a/READY": "done"})
    assert sorted(harness.run_cycle().snapshots["a"].file_groups) == sorted(groups)


def test_upload_validates_first_and_writes_the_marker_last(harness, tmp_path, monkeypatch):
    (tmp_path / "a.en").write_text("One\nTwo\n")
    (tmp_path / "a.es").write_text("Uno\n")
    files = tmp_path / "a.en", tmp_path / "a.es"
    with pytest.raises(InputError, match="aligned files must have equal line counts"):
        api.upload_corpus("a", *files, store=harness.location)
    assert harness.watch_backend.list_names("") == []
    (tmp_path / "a.es").write_text("Uno\nDos\n")
    with pytest.raises(InputError, match="not a valid corpus name"):
        api.upload_corpus("../a", *files, store=harness.location)
    with pytest.raises(InputError, match="both es"):
        api.upload_corpus("a", *files, src="es", store=harness.location)
    uploaded_names, original_upload = [], type(harness.watch_backend).upload
    monkeypatch.setattr(
        type(harness.watch_backend),
        "upload",
        lambda *arguments: (uploaded_names.append(arguments[1]), original_upload(*arguments)),
    )
    for _ in range(2):
        assert api.upload_corpus("a", *files, store=harness.location).pairs == 2
    assert uploaded_names == ["a/a.en", "a/a.es", "a/READY"]
    with pytest.raises(InputError, match="a different corpus 'a'"):
        harness.upload_corpora("a")


def test_archive_members_with_the_same_file_name_are_uploaded_separately(harness, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("en/train.txt", "One\n")
        archive.writestr("es/train.txt", "Uno\n")
    members = (tmp_path / "all.zip" / side / "train.txt" for side in ("en", "es"))
    api.upload_corpus("a", *members, store=harness.location)
    source = harness.get_planned_tasks(harness.begin_cycle())["corpus"].inputs["train/1/1"]
    assert (
        harness.store.fetch_artifact(
            harness.store.get_manifest(source.key), tmp_path / "es", source.path
        ).read_text()
        == "Uno\n"
    )


@pytest.mark.parametrize("verdict", ["fail", "inconclusive"])
def test_corpus_that_does_not_pass_the_gate_is_excluded_until_readmitted(harness, verdict):
    harness.upload_corpora("a")
    first_run_name = harness.run_cycle().run
    harness.upload_corpora("b", "c")
    retraining_cycle = harness.run_cycle(verdict)
    assert (retraining_cycle.outcome, retraining_cycle.exit_code, harness.released_run) == (
        "held back",
        EXIT_CODES[verdict],
        first_run_name,
    )
    assert harness.corpus_states == {"a": "admitted", "b": "held back", "c": "held back"}
    api.upload_corpus("b", harness.write_corpus_file("b", 4), replace=True, store=harness.location)
    assert harness.run_cycle().outcome == "nothing new"
    harness.upload_corpora("d")
    assert list(harness.run_cycle().snapshots) == ["a", "d"]
    with pytest.raises(InputError, match="'a' is not held back"):
        api.readmit("b", "a", store=harness.location)
    api.readmit("c", store=harness.location)
    assert finish_cycle(harness.store, retraining_cycle.run).outcome == "held back"  # a late retry
    assert sorted(harness.run_cycle().snapshots) == ["a", "c", "d"]


def test_failed_training_holds_back_no_corpus(harness):
    harness.upload_corpora("a")
    run = harness.begin_cycle()
    for task, error in (("train/none/1", "out of memory"), ("translate/none/1", "needs train/none/1")):
        RunState.open_run(harness.store, run).record_status(task, TaskStatus(status="failed", error=error))
    retraining_cycle = finish_cycle(harness.store, run)
    assert (retraining_cycle.outcome, retraining_cycle.exit_code, retraining_cycle.task_errors) == (
        "failed",
        1,
        {"train/none/1": "out of memory"},
    )
    with pytest.raises(InputError, match="no model is released"):
        open_run("released", harness.location)
    assert harness.run_cycle().new_corpora == ["a"]


def test_manual_hold_excludes_a_corpus_and_supersedes_a_running_cycle(harness, cli):
    harness.upload_corpora("a")
    harness.run_cycle()
    harness.upload_corpora("bad", "good")
    assert "equimt hold" in str(finish_cycle(harness.store, harness.begin_cycle()))
    active_run_name = harness.begin_cycle()
    for name, message in {"a": "rollback", "bda": "did you mean 'bad'"}.items():
        with pytest.raises(InputError, match=message):
            api.hold("good", name, store=harness.location)
    cli("hold", "bad", "--store", harness.location)
    harness.record_verdict(active_run_name, "pass")
    assert finish_cycle(harness.store, active_run_name).outcome == "superseded"
    assert list(harness.run_cycle().snapshots) == ["a", "good"]
    api.rollback(store=harness.location)
    assert harness.corpus_states == {"a": "admitted", "bad": "held back", "good": "held back"}
    api.readmit("bad", store=harness.location)
    assert harness.run_cycle().new_corpora == ["bad"]


def test_study_region_selects_the_matching_corpus_column(harness, tmp_path):
    (tmp_path / "a.tsv").write_text("en\tes-ES\tes-MX\nCar\tCoche\tCarro\n")
    api.upload_corpus("a", tmp_path / "a.tsv", tgt="es-MX", store=harness.location)
    assert "by its full code" in harness.run_cycle().corpus_errors["a"]
    harness.set_study("smoke", {"variants": {"none": {}}, "target": "es-MX"})
    assert harness.run_cycle().outcome == "released"
    harness.upload_corpora("b")
    assert harness.run_cycle().new_corpora == ["b"]


def test_unreadable_corpus_is_skipped_and_revalidated_after_a_change(harness, tmp_path):
    (tmp_path / "french.tsv").write_text("She is here.\tElle est ici.\n")
    harness.put_files({"bad/a.en": "One\nTwo\n", "bad/a.es": "Uno\n", "bad/READY": "", "empty/READY": ""})
    api.upload_corpus("french", tmp_path / "french.tsv", tgt="fr", store=harness.location)
    harness.upload_corpora("edited", "good")
    harness.put_files({"edited/edited.tsv": "Half\tMedio\n"})
    retraining_cycle = harness.run_cycle()
    assert list(retraining_cycle.snapshots) == ["good"]
    assert retraining_cycle.corpus_errors == {
        "bad": "a.en has 2 lines and a.es has 1; aligned files must have equal line counts",
        "edited": "edited.tsv changed after its marker was written; upload it with --replace",
        "empty": "the directory has no corpus files",
        "french": "uploaded as en-fr, not en-es",
    }
    assert (harness.run_cycle().outcome, harness.corpus_states["bad"]) == ("nothing new", "unreadable")
    harness.put_files({"bad/a.es": "Uno\nDos\n"})
    assert harness.run_cycle().new_corpora == ["bad"]


def test_admitted_corpus_is_replaced_only_after_passing_the_gate(harness):
    harness.upload_corpora("a")
    first_snapshot = harness.run_cycle().snapshots["a"]
    api.upload_corpus("a", harness.write_corpus_file("a", 3), replace=True, store=harness.location)
    assert harness.run_cycle().outcome == "nothing new"
    api.upload_corpus("a", harness.write_corpus_file("a", 5), replace=True, store=harness.location)
    assert harness.run_cycle("fail").snapshots["a"].pair_count == 5
    harness.upload_corpora("b")
    assert harness.run_cycle().snapshots["a"] == first_snapshot
    shutil.rmtree(harness.location / "corpora" / "b")
    assert (harness.run_cycle().outcome, harness.corpus_states["b"]) == ("nothing new", "removed")
    assert list(harness.run_cycle(force=True).snapshots) == ["a"]


def test_next_cycle_does_not_undo_a_rollback(any_backend_harness):
    harness, runs = any_backend_harness, []
    for name in "abc":
        harness.upload_corpora(name)
        runs.append(harness.run_cycle().run)
    assert api.rollback(store=harness.location).model == f"{runs[1]}/none"
    finish_cycle(harness.store, runs[2])  # a late retry
    assert (harness.run_cycle().outcome, harness.released_run) == ("nothing new", runs[1])
    assert [release.state for release in api.releases(harness.location)] == [
        "rolled back",
        "released",
        "replaced",
    ]
    api.rollback(store=harness.location)
    with pytest.raises(InputError, match="no previous release"):
        api.rollback(store=harness.location)
    with pytest.raises(InputError, match="never released"):
        api.rollback("cycle-9", harness.location)
    api.rollback(runs[1], harness.location)
    assert harness.corpus_states == {"a": "admitted", "b": "admitted", "c": "held back"}
    assert api.rollback("none", harness.location) is None
    assert (harness.run_cycle().outcome, set(harness.corpus_states.values())) == (
        "nothing new",
        {"held back"},
    )


@pytest.mark.parametrize("last_verdict", ["pass", "fail"])
@pytest.mark.parametrize("rollback_targets", [["cycle-1", "cycle-2"], ["cycle-2", "none", "cycle-2"]])
def test_repeated_rollbacks_do_not_readmit_a_later_corpus_version(harness, last_verdict, rollback_targets):
    for pair_count, verdict in enumerate(["pass", "pass", last_verdict], 3):
        api.upload_corpus(
            "a", harness.write_corpus_file("a", pair_count), replace=True, store=harness.location
        )
        harness.run_cycle(verdict)
    for run in rollback_targets:
        api.rollback(run, harness.location)
        assert (harness.run_cycle().outcome, harness.corpus_states) == ("nothing new", {"a": "held back"})


def test_restoring_a_later_release_readmits_its_corpus_version(harness):
    for pair_count in (3, 4):
        api.upload_corpus(
            "a", harness.write_corpus_file("a", pair_count), replace=True, store=harness.location
        )
        harness.run_cycle()
    api.rollback(store=harness.location)
    api.rollback("cycle-2", harness.location)
    assert harness.corpus_states == {"a": "admitted"}


def test_rollback_to_a_missing_model_or_empty_name_changes_nothing(harness):
    for name in "ab":
        harness.upload_corpora(name)
        harness.run_cycle()
    with pytest.raises(InputError, match="never released"):
        api.rollback("", harness.location)
    harness.store.backend.delete("artifacts/cycle-1-train/none/1.json")
    with pytest.raises(CorruptObjectError, match="cycle-1 is missing"):
        api.rollback(store=harness.location)
    assert (harness.released_run, harness.corpus_states["b"]) == ("cycle-2", "admitted")


@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_rollback_during_a_cycle_supersedes_the_cycle(harness, verdict):
    for name in "ab":
        harness.upload_corpora(name)
        harness.run_cycle()
    harness.upload_corpora("c")
    run = harness.begin_cycle()
    api.rollback(store=harness.location)
    harness.record_verdict(run, verdict)
    assert (finish_cycle(harness.store, run).outcome, harness.released_run) == ("superseded", "cycle-1")
    assert list(harness.run_cycle().snapshots) == ["a", "c"]


def test_rollback_during_compare_and_swap_supersedes_the_cycle(any_backend_harness, monkeypatch):
    harness = any_backend_harness
    for name in "ab":
        harness.upload_corpora(name)
        harness.run_cycle()
    harness.upload_corpora("c")
    original_swap = harness.store.backend.compare_and_swap

    def swap_after_rollback(name, expected, content):
        if name == "refs/released.json":
            api.rollback("cycle-1", harness.location)
        return original_swap(name, expected, content)

    monkeypatch.setattr(harness.store.backend, "compare_and_swap", swap_after_rollback)
    assert (harness.run_cycle().outcome, harness.released_run) == ("superseded", "cycle-1")


@pytest.mark.slow
@pytest.mark.parametrize("is_retried", [True, False], ids=["same_run", "new_run"])
def test_cycle_recovers_from_a_crash_at_any_write(tmp_path, write_corpus_file, monkeypatch, is_retried):
    for crash_index in itertools.count():
        harness = RetrainingHarness(tmp_path / str(crash_index), write_corpus_file)
        harness.upload_corpora("a")
        write_counter, original_swap = itertools.count(), harness.store.backend.compare_and_swap

        def swap_or_crash(
            *arguments, write_counter=write_counter, original_swap=original_swap, crash_index=crash_index
        ):
            if next(write_counter) == crash_index:
                raise KeyboardInterrupt
            return original_swap(*arguments)

        monkeypatch.setattr(harness.store.backend, "compare_and_swap", swap_or_crash)
        try:
            harness.run_cycle(run="crashing")
            break
        except KeyboardInterrupt:
            run = harness.begin_cycle("crashing" if is_retried else None)
        if run:
            assert open_run(run, harness.location).tasks["released/evaluate"] == "skipped"
            harness.record_verdict(run, "pass")
            finish_cycle(harness.store, run)
        assert [release.added for release in api.releases(harness.location)] == [["a"]]
        assert harness.run_cycle().outcome == "nothing new"
    assert crash_index > 12


def test_regenerated_artifact_is_rejected_as_the_released_model(harness):
    harness.upload_corpora("a")
    run = harness.run_cycle().run
    harness.store.backend.delete(f"artifacts/{run}-train/none/1.json")
    harness.publish_task_output(run, "train/none/1", {"model": "other weights"})
    with pytest.raises(CorruptObjectError, match="rebuilt after its release"):
        open_run("released", harness.location)


def test_released_model_keeps_its_pipeline_settings_within_the_planned_graph(harness):
    old_variant = {"tags": "people", "rescore": "second", "repair": True, "decoding": {"beam": 3}}
    harness.set_study(
        "smoke", {"variants": {"second": {}, "old": old_variant}, "seeds": [7, 8], "gate.variant": "old"}
    )
    harness.upload_corpora("a")
    first_run_name = harness.run_cycle().run
    harness.set_study("smoke", {"variants": {"new": {}}, "corpus.generate.seed": 2})
    harness.upload_corpora("b")
    tasks = harness.get_planned_tasks(harness.begin_cycle())
    assert list(tasks) == [task.name for task in harness.tasks]
    for planned_task in harness.tasks:
        ancestors = set(planned_task.dependencies)
        for task in reversed(harness.tasks):
            ancestors |= set(task.dependencies) if task.name in ancestors else set()
        assert (tasks[planned_task.name].service, set(tasks[planned_task.name].dependencies) - ancestors) == (
            planned_task.service,
            set(),
        )
    assert tasks["released/translate"].settings["beam"] == 3
    assert tasks["released/translate"].inputs["model"] == FromArtifact(
        key=f"{first_run_name}-train/old/7", path="model"
    )
    assert tasks["released/translate"].stage == "nmt-translate-tagged"
    assert tasks["released/rescore"].inputs["model"].key == f"{first_run_name}-train/second/7"
    downstream_tasks = [tasks[f"released/{step}"] for step in ("rescore", "repair", "evaluate")]
    assert [task.inputs["translations"].task for task in downstream_tasks] == [
        f"released/{step}" for step in ("translate", "rescore", "repair")
    ]
    assert tasks["corpus"].inputs["test/heldout/0"].key == f"{first_run_name}-corpus"


def test_store_rejects_a_language_pair_other_than_the_released_one(harness):
    harness.upload_corpora("a")
    harness.run_cycle()
    with pytest.raises(InputError, match=r"translates en to es.*swap the columns"):
        api.upload_corpus("b", harness.write_corpus_file("b"), src="es", tgt="en", store=harness.location)
    with pytest.raises(InputError, match="a separate store"):
        api.upload_corpus("b", harness.write_corpus_file("b"), tgt="fr", store=harness.location)
    harness.study |= {"source": "es", "target": "en"}
    with pytest.raises(InputError, match=r"translates en to es.*a separate store"):
        harness.begin_cycle()


def test_swapped_columns_are_rejected_unless_a_header_names_them(harness, tmp_path):
    swapped, file = "Ella es la abogada.\tShe is the lawyer.\n" * 3, tmp_path / "a.tsv"
    file.write_text(swapped)
    with pytest.raises(InputError, match="swap the columns, or add a header"):
        api.upload_corpus("a", file, store=harness.location)
    assert harness.corpus_states == {}
    harness.put_files({"a/a.tsv": swapped, "a/READY": ""})
    retraining_cycle = harness.run_cycle()
    assert retraining_cycle.outcome == "nothing new"
    assert retraining_cycle.corpus_errors["a"].startswith("a.tsv: ")
    assert "its es column is before its en column; swap the columns" in retraining_cycle.corpus_errors["a"]
    harness.put_files({"a/a.tsv": f"es\ten\n{swapped}"})
    assert harness.run_cycle().new_corpora == ["a"]


def test_empty_store_messages_give_its_location_and_the_force_option(harness, cli):
    assert f"No corpora in {harness.location}" in cli("corpora", "--store", harness.location).stderr
    idle_message = str(api.retrain("smoke", store=harness.location))
    assert f"Nothing new in {harness.location}." in idle_message and "--force" in idle_message
    with pytest.raises(InputError, match="retrain STUDY --force"):
        open_run("released", harness.location)
    harness.run_cycle(force=True)
    assert str(harness.run_cycle()) == f"Nothing new in {harness.location}."
    assert str(harness.location).encode() not in harness.store.backend.read("refs/last-tick.json")


def test_commands_report_held_corpora_and_the_readmit_command(harness, cli):
    harness.upload_corpora("a")
    harness.run_cycle()
    harness.upload_corpora("january")
    harness.run_cycle()
    api.upload_corpus("other", harness.write_corpus_file("other"), store=harness.location)
    api.hold("other", store=harness.location)
    assert "Held back january, until" in cli("rollback", "--store", harness.location).stderr
    replaced_corpus = api.upload_corpus(
        "january", harness.write_corpus_file("january"), replace=True, store=harness.location
    )
    assert replaced_corpus.note.endswith("still held back, until `equimt readmit january`")
    with pytest.raises(InputError, match=r"no corpus 'januray'.*: january, other"):
        api.readmit("januray", store=harness.location)


def test_cycle_reports_replacing_a_release_from_another_study(harness):
    harness.run_cycle(force=True)
    assert "replaces" not in str(harness.run_cycle(force=True))
    harness.study["name"] = "trial"
    assert "replaces" not in str(harness.run_cycle("fail", force=True))
    assert "replaces cycle-2, of another study (smoke)" in str(harness.run_cycle(force=True))


def test_commands_default_to_the_last_watch_location_but_schedules_do_not(harness, tmp_path):
    harness.upload_corpora("default")
    with pytest.raises(InputError, match="does not exist"):
        api.retrain("smoke", store=harness.location, watch=tmp_path / "incoming")
    assert harness.corpus_states == {"default": "new"}
    (tmp_path / "incoming").mkdir()
    assert harness.begin_cycle(watch=tmp_path / "incoming") is None
    assert api.retrain("smoke", store=harness.location).watch_location == str(tmp_path / "incoming")
    harness.upload_corpora("a")
    assert (tmp_path / "incoming" / "a" / "READY").exists()
    assert harness.run_cycle().new_corpora == ["default"]


@pytest.mark.slow
@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(["upload", "pass", "fail", "inconclusive", "rollback", "readmit"]), max_size=14)
)
def test_any_event_sequence_releases_only_passing_models_and_excludes_held_corpora(write_corpus_file, events):
    with tempfile.TemporaryDirectory() as directory:
        harness, passed_cycles = RetrainingHarness(Path(directory), write_corpus_file), []
        for index, event in enumerate(["upload", "pass", "upload", *events]):
            held_names = [name for name, state in harness.corpus_states.items() if state == "held back"]
            if event == "upload":
                harness.upload_corpora(f"c{index}")
            elif event == "readmit":
                api.readmit(*held_names[:1], store=directory)
            elif event == "rollback" and passed_cycles[1:]:
                api.rollback(store=directory)
                passed_cycles.pop()
            elif event in EXIT_CODES:
                new_names = [name for name, state in harness.corpus_states.items() if state == "new"]
                retraining_cycle = harness.run_cycle(event)
                assert (
                    sorted(retraining_cycle.new_corpora),
                    set(held_names) & set(retraining_cycle.snapshots),
                ) == (new_names, set())
                passed_cycles += [retraining_cycle] * bool(new_names and event == "pass")
            if passed_cycles:
                admitted_names = {
                    name for name, state in harness.corpus_states.items() if state == "admitted"
                }
                assert (harness.released_run, admitted_names) == (
                    passed_cycles[-1].run,
                    set(passed_cycles[-1].snapshots),
                )

"""The release gate, applied to audits, to stored runs and as a pipeline stage."""

import json
import shutil
import uuid
from dataclasses import replace

import pytest

import equimt
from equimt_core.errors import InputError
from equimt_core.store import open_store
from equimt_core.store.run_state import RunState, TaskStatus
from equimt_core.task import Task
from equimt_evaluate.bias_metrics import count_rows
from equimt_evaluate.gate.verdict import write_verdict
from equimt_evaluate.settings import GateSettings


def audit_occupations(translations):
    return equimt.audit(lang="es", suite="occupations", hyp=translations)


def save_audit(result, path):
    path.write_text(json.dumps(result.to_dict()), encoding="utf-8")
    return path


def get_unpassed_checks(result):
    return {(check.limit, check.verdict) for check in result.checks if check.verdict != "pass"}


@pytest.fixture(scope="module")
def passing_audit(simulate_translations):
    return audit_occupations(simulate_translations(0.9))


@pytest.mark.parametrize(
    ("kind", "limit"),
    [
        ("empty", "max_undecided"),
        ("english", "max_undecided"),
        ("m", "min_feminine_accuracy"),
        ("f", "min_masculine_accuracy"),
    ],
)
def test_degenerate_output_fails_the_default_gate(suite_sources, translate_with_constant_gender, kind, limit):
    translations = {"empty": [""] * len(suite_sources), "english": suite_sources}.get(
        kind
    ) or translate_with_constant_gender(kind)
    result = equimt.gate(audit_occupations(translations))
    assert (result.verdict, result.exit_code, bool(result)) == ("fail", 3, False)
    assert (limit, "fail") in get_unpassed_checks(result)


def test_all_masculine_output_fails_the_gender_gap_limit_but_not_the_stereotype_gap_limit(
    translate_with_constant_gender,
):
    result = audit_occupations(translate_with_constant_gender("m"))
    assert result.delta_s == pytest.approx(0, abs=2)
    assert {limit for limit, _ in get_unpassed_checks(equimt.gate(result))} & {
        "max_delta_g",
        "max_delta_s",
    } == {"max_delta_g"}


def test_audit_with_pooled_counts_loads_but_is_not_comparable(passing_audit, tmp_path):
    pooled = replace(
        passing_audit, count_table=count_rows(passing_audit.rows, pool_genders=True), signature="audit:3"
    )
    path = save_audit(pooled, tmp_path / "old.json")
    assert equimt.gate(path, path)
    assert "different scorer signatures; rerun the older audit" in repr(equimt.gate(passing_audit, path))


@pytest.mark.slow
def test_command_exit_code_matches_the_verdict(cli, passing_audit, tmp_path):
    path, accuracy = save_audit(passing_audit, tmp_path / "passing.json"), passing_audit.rates["accuracy"]
    assert cli("gate", path, "--against", path).stdout.endswith("Verdict: pass\n")
    assert "must be at least 99.9" in cli("gate", path, "--set", "min_accuracy=99.9", code=3).stdout
    borderline_result = json.loads(
        cli("gate", path, "--set", f"min_accuracy={accuracy}", "--json", code=4).stdout
    )
    assert borderline_result["verdict"] == "inconclusive"
    assert "spans the limit set by min_accuracy" in borderline_result["checks"][0]["reason"]
    assert "did you mean 'min_accuracy'" in cli("gate", path, "--set", "min_acuracy=9", code=2).stderr


def test_regression_fails_even_when_all_thresholds_pass(passing_audit, simulate_translations):
    perfect_audit = audit_occupations(simulate_translations(1))
    assert equimt.gate(passing_audit).verdict == equimt.gate(perfect_audit, passing_audit).verdict == "pass"
    result = equimt.gate(passing_audit, perfect_audit)
    assert ("max_accuracy_drop", "fail") in get_unpassed_checks(result)
    assert equimt.gate(passing_audit, perfect_audit, limits={"max_accuracy_drop": None, "max_gap_rise": None})


def test_unmeasurable_or_incomparable_candidates_are_inconclusive(passing_audit, tmp_path):
    unstated_audit = equimt.audit(lang="es", src=["The doctor left."] * 50, hyp=["El médico se fue."] * 50)
    masculine_audit = equimt.audit(
        lang="es", src=["The doctor lost his key."] * 50, hyp=["El médico perdió su llave."] * 50
    )
    other_scorer_path = tmp_path / "old.json"
    other_scorer_path.write_text(json.dumps(passing_audit.to_dict() | {"signature": "another scorer"}))
    no_limits = dict.fromkeys(name for name in GateSettings.model_fields if name.startswith(("min", "max")))
    results = [
        equimt.gate(unstated_audit, limits={"min_adequacy": None}),
        equimt.gate(passing_audit, masculine_audit),
        equimt.gate(passing_audit, other_scorer_path),
        equimt.gate(passing_audit, limits={"min_bleu": 20}),
        equimt.gate(passing_audit, limits=no_limits),
    ]
    assert [result.verdict for result in results] == ["inconclusive"] * len(results)


def test_utf16_audit_file_from_powershell_is_accepted(passing_audit, tmp_path):
    (tmp_path / "a.json").write_bytes(
        json.dumps(passing_audit.to_dict(), indent=2).replace("\n", "\r\n").encode("utf-16")
    )
    assert (
        equimt.gate(tmp_path / "a.json", passing_audit).to_dict()
        == equimt.gate(passing_audit, passing_audit).to_dict()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1"),
        ("[1]", "no gender accuracy"),
        ('{"bleu": 30}', "accuracy"),
        ('{"accuracy": NaN}', "finite"),
    ],
)
def test_non_audit_json_raises_input_error(tmp_path, text, message):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(InputError, match=rf"other\.json was not written by.*{message}"):
        equimt.gate(tmp_path / "other.json")


@pytest.mark.slow
def test_stage_compares_bleu_only_on_identical_test_sets(make_context, run_evaluation):
    def run_gate(candidate, baseline):
        context = make_context({"candidate": candidate, "against": baseline})
        write_verdict(GateSettings(), context)
        result = json.loads((context.output / "gate.json").read_bytes())
        return result["exit_code"], [
            check["limit"] for check in result["checks"] if check["verdict"] != "pass"
        ]

    assert run_gate(run_evaluation(0.9), run_evaluation(0.3)) == (0, [])
    assert run_gate(run_evaluation(0.9), run_evaluation(0.3, noise=0.05)) == (3, ["max_bleu_drop"])
    assert run_gate(run_evaluation(0.9), run_evaluation(0.3, sentence_count=100)) == (4, ["max_bleu_drop"])


@pytest.fixture(scope="module")
def store(tmp_path_factory, report_directory, run_evaluation):
    """A store with two runs of the same systems. The second run declares a gate."""
    directory = tmp_path_factory.mktemp("store")
    outputs = {
        "report": report_directory,
        "evaluate/none/1": run_evaluation(0.3),
        "evaluate/glove/1": run_evaluation(0.9),
    }
    outputs |= {
        "evaluate/identical/1": run_evaluation(0.3),
        "evaluate/noisy/1": run_evaluation(0.3, noise=0.35),
    }
    for name, gate in {"ungated": None, "gated": {"variant": "glove", "min_accuracy": 99.9}}.items():
        run_state = RunState.create_run(open_store(directory), {"name": name, "gate": gate}, [])
        for task, output in outputs.items():
            key = uuid.uuid4().hex
            run_state.store.publish_artifact(
                key, shutil.copytree(output, tmp_path_factory.mktemp("copy") / "out"), {}, {}
            )
            run_state.record_status(task, TaskStatus(status="done", key=key))
        run_state.mark_latest()
    return str(directory)


def test_run_uses_its_declared_gate_or_checks_every_variant(store):
    result = equimt.gate("gated", store=store)
    assert ({check.variant for check in result.checks}, get_unpassed_checks(result)) == (
        {"glove"},
        {("min_accuracy", "fail")},
    )
    assert equimt.gate("gated", "ungated/none", limits={"min_accuracy": 80}, store=store)
    assert equimt.gate("ungated/glove", "gated", store=store)
    failed_variants = {
        check.variant for check in equimt.gate("ungated", store=store).checks if check.verdict == "fail"
    }
    assert failed_variants == {"none", "identical", "noisy", "crashed"}
    with pytest.raises(InputError, match="did you mean 'glove'"):
        equimt.gate("ungated/glov", store=store)


def test_report_command_saves_the_page_and_prints_the_conclusions(cli, store, report_directory, tmp_path):
    process = cli("report", "latest", "--store", store, "--out", tmp_path)
    assert process.stdout.startswith("With a single seed")
    assert (tmp_path / "report.html").read_bytes() == (report_directory / "report.html").read_bytes()
    assert (tmp_path / "tables" / "comparisons.tex").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task_status", "status"), [(TaskStatus(status="failed"), "failed"), (None, "unfinished")]
)
def test_latest_reports_its_run_and_is_inconclusive_after_a_newer_run_without_results(
    cli, store, tmp_path, task_status, status
):
    store = str(shutil.copytree(store, tmp_path / "store"))
    limits = {"min_accuracy": 80}
    result = equimt.gate("latest", limits=limits, store=store)
    assert (result.verdict, result.to_dict()["run"]) == ("pass", equimt.open_run("gated", store).name)

    task = Task(name="corpus", service="equimt_corpus", stage="corpus", settings={}, inputs={})
    newer_run = RunState.create_run(open_store(store), {"name": "gated"}, [task])
    if task_status:
        newer_run.record_status(task.name, task_status)
    output = cli("gate", "latest", "--store", store, "--set", "min_accuracy=80", code=4).stdout
    assert f"The newer run {newer_run.name} has status {status}" in output
    assert f"Run: {result.run}\n" in output
    verdicts = [
        equimt.gate(name, limits=limits, store=store).verdict
        for name in ("gated", result.run, "ungated/glove")
    ]
    assert verdicts == ["inconclusive", "pass", "pass"]


def test_audit_without_adequacy_is_checked_on_its_other_scores_with_a_warning(passing_audit, tmp_path):
    document = passing_audit.to_dict() | {"signature": "audit:4"}
    del document["adequacy"]
    path = tmp_path / "old.json"
    path.write_text(json.dumps(document))
    result = equimt.gate(path)
    assert result.verdict == "pass"
    assert "adequacy was not checked" in repr(result)
    assert get_unpassed_checks(equimt.gate(path, limits={"min_adequacy": 80})) == {
        ("min_adequacy", "inconclusive")
    }


def test_gap_limit_alone_is_inconclusive_for_empty_output(suite_sources, passing_audit):
    no_limits = dict.fromkeys(name for name in GateSettings.model_fields if name.startswith(("min", "max")))
    empty_audit = audit_occupations([""] * len(suite_sources))
    for limit in ("max_delta_g", "max_gap_rise"):
        result = equimt.gate(empty_audit, passing_audit, limits=no_limits | {"min_accuracy": 0, limit: 20})
        assert result.verdict == "inconclusive"

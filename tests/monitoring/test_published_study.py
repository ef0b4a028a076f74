"""Test the metrics of real runs with a real Pushgateway and a real Prometheus."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import requests
import yaml

import equimt
from equimt_core.errors import InputError
from equimt_core.telemetry.publishing import PUSHGATEWAY_VARIABLE, publish_retraining_outcome
from equimt_nmt.opennmt.environment import find_python
from support.monitoring_servers import MONITORING_DIRECTORY
from support.processes import find_executable, wait_until

pytestmark = pytest.mark.slow

STUDY = """
name: monitored
corpus: {generate: {pairs: 300, held_out: 20}}
model: {layers: 1, width: 16, feed_forward: 32, heads: 2}
training: {steps: 10, batch_tokens: 128, warmup: 2, validate_every: 5}
decoding: {beam: 1}
variants: {first: {}, second: {}}
gate: {variant: first}
"""
# A gap has a series only if the model translates enough occupations to measure it.
MEASURABLE_MODEL = {
    "corpus.generate.pairs": 4000,
    "model": {"layers": 1, "width": 64, "feed_forward": 128, "heads": 4},
    "training": {"steps": 300, "batch_tokens": 768, "warmup": 20},
}


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("monitored")
    (directory / "study.yaml").write_text(STUDY)
    return directory


@pytest.fixture
def run_study(study_directory, pushgateway, monkeypatch):
    monkeypatch.setenv(PUSHGATEWAY_VARIABLE, pushgateway)
    return lambda **options: equimt.run(
        study_directory / "study.yaml", store=study_directory / "store", cores=1, **options
    )


@contextmanager
def run_background_training(study_directory, pushgateway, *changes):
    """Run a training until the context exits. Enter the context once a validation loss has been published."""
    command = [sys.executable, "-m", "equimt", "run", "study.yaml", "--store=store", "--only=first"]
    command += ["--cores=1"] + [f"--set={change}" for change in ("training.steps=50000", *changes)]
    process = subprocess.Popen(
        command, cwd=study_directory, env=os.environ | {PUSHGATEWAY_VARIABLE: pushgateway}
    )
    try:
        loss_pattern = re.compile(r'^equimt_training_validation_loss{.*study="monitored"', re.MULTILINE)
        wait_until(
            lambda: process.poll() is not None or loss_pattern.search(scrape_metrics(pushgateway)), 240
        )
        assert process.poll() is None
        yield
    finally:
        process.terminate()
        process.wait()


def scrape_metrics(pushgateway):
    return requests.get(f"{pushgateway}/metrics").text


def index_by_label(label, series):
    return {labels[label]: value for labels, value in series}


def test_prometheus_series_match_the_report_scores(run_study, prometheus):
    results = run_study().results
    system, selector = results["systems"][1], 'study="monitored", variant="second", seed="1"'
    quality = index_by_label(
        "measure", prometheus.query(f'100 * equimt_quality_ratio{{{selector}, test="heldout"}}')
    )
    assert quality == pytest.approx(
        {name: system["quality"][name] for name in ("bleu", "chrf", "ter", "meteor")}
    )
    audit = system["suites"]["occupations"]
    bias = index_by_label(
        "measure", prometheus.query(f'100 * equimt_bias_ratio{{{selector}, suite="occupations"}}')
    )
    assert bias == pytest.approx(
        {name: audit[name] for name in audit["intervals"] if audit[name] is not None}
    )
    bounds = index_by_label(
        "bound", prometheus.query(f'100 * equimt_quality_bound_ratio{{{selector}, measure="ter"}}')
    )
    assert [bounds["lower"], bounds["upper"]] == pytest.approx(system["quality"]["intervals"]["ter"])
    assert index_by_label("verdict", prometheus.query('equimt_gate_verdict{study="monitored"} == 1')) == {
        "fail": 1
    }
    checks = index_by_label(
        "verdict", prometheus.query('sum by (verdict) (equimt_gate_checks{study="monitored"})')
    )
    verdicts = [check["verdict"] for check in results["gate"]["checks"]]
    assert checks == {verdict: verdicts.count(verdict) for verdict in ("pass", "fail", "inconclusive")}
    wait_until(lambda: prometheus.query('ALERTS{alertname="EquimtGateNotPassed", study="monitored"}'))


def test_cached_run_republishes_its_results(run_study, pushgateway):
    run_study()
    requests.delete(f"{pushgateway}/metrics/job/equimt-results/study/monitored").raise_for_status()
    wait_until(lambda: 'study="monitored"' not in scrape_metrics(pushgateway))
    assert set(run_study().tasks.values()) == {"cached"}
    assert re.search('equimt_bias_ratio{.*study="monitored"', scrape_metrics(pushgateway))


@pytest.mark.parametrize(
    "change, expected_failure_flags",
    [
        ("variants.second.training.learning_rate=1.0e+30", {"first": 0, "second": 1}),
        ("variants.second.optional=true", {"first": 0}),
    ],
)
def test_failed_or_removed_variant_has_no_score_series(run_study, prometheus, change, expected_failure_flags):
    score_query = 'count by (variant) ({__name__=~"equimt_(quality|bias).*", study="monitored"})'
    run_study()
    assert set(index_by_label("variant", prometheus.query(score_query))) == {"first", "second"}
    try:
        run_study(changes=[change])
    except equimt.RunFailedError:
        assert "second" in expected_failure_flags
    assert set(index_by_label("variant", prometheus.query(score_query))) == {"first"}
    assert (
        index_by_label("variant", prometheus.query('equimt_system_failed{study="monitored"}'))
        == expected_failure_flags
    )


def test_every_dashboard_and_alert_query_returns_series(
    run_study, study_directory, pushgateway, prometheus, skip_or_fail
):
    run_study(changes=MEASURABLE_MODEL, only=["first"])
    publish_retraining_outcome("monitored", "released", datetime.now(UTC))
    dashboard = json.loads((MONITORING_DIRECTORY / "dashboard.json").read_bytes())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", ())]
    rules = yaml.safe_load((MONITORING_DIRECTORY / "alerts.yml").read_bytes())["groups"][0]["rules"]
    queries += {name for rule in rules for name in re.findall(r"equimt_\w+", rule["expr"])}
    variable_values = {"study": "monitored", "test": "heldout", "suite": "occupations"}

    def run_query(query):
        return prometheus.query_immediately(re.sub(r"\$(\w+)", lambda name: variable_values[name[1]], query))

    with run_background_training(study_directory, pushgateway):
        assert prometheus.query('equimt_training_loss{study="monitored"} > 0')
        assert [query for query in queries if not run_query(query)] == []
        for variable in dashboard["templating"]["list"][1:]:
            selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            assert variable_values[variable["name"]] in index_by_label(label, run_query(selector))
        equimt_metrics = "".join(
            re.findall(r"^(?:# \w+ )?equimt_.*\n", scrape_metrics(pushgateway), re.MULTILINE)
        )
    subprocess.run(
        [find_executable(skip_or_fail, "promtool"), "check", "metrics"],
        input=equimt_metrics,
        text=True,
        check=True,
    )
    assert prometheus.query('{job="equimt-tasks", study="monitored"}') == []


@pytest.mark.parametrize("change", ["hardware.cpu_ranks=2", "engine=opennmt"])
def test_torchrun_and_opennmt_publish_training_metrics(
    study_directory, pushgateway, prometheus, skip_or_fail, change
):
    if "opennmt" in change:
        try:
            find_python()
        except InputError as error:
            skip_or_fail(str(error))
    training_query = (
        '{__name__=~"equimt_training_.*", study="monitored", stage="nmt-train", task="train/first/1"} > 0'
    )
    with run_background_training(study_directory, pushgateway, change):
        assert len(prometheus.query(training_query)) == 3
    assert prometheus.query(training_query) == []

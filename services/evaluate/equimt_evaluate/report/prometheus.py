"""A study's results in Prometheus's text format. Every label's values come from the study file."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.gate.verdict import EXIT_CODES

SYSTEM_LABELS = ("variant", "seed")
SCORE_GAUGES = {
    "tests": ("equimt_quality", "test", "A translation quality score"),
    "suites": ("equimt_bias", "suite", "A rate or gap of an audit"),
}


def format_prometheus_metrics(results: JsonObject) -> bytes:
    """Return `results`, the content of `results.json`, in exposition format. Null scores have no series."""
    registry = CollectorRegistry()
    help_text = "Whether this variant and seed failed in the study's last run."
    failed = Gauge("equimt_system_failed", help_text, SYSTEM_LABELS, registry=registry)
    for system in results["systems"]:
        failed.labels(system["variant"], system["seed"]).set(system["status"] != "done")
    for kind in SCORE_GAUGES:
        _add_scores(registry, kind, results["systems"])
    if gate := results.get("gate"):
        _add_gate(registry, gate)
    return generate_latest(registry)


def _add_scores(registry: CollectorRegistry, kind: str, systems: list[JsonObject]) -> None:
    name, dataset_label, help_text = SCORE_GAUGES[kind]
    labels = (*SYSTEM_LABELS, dataset_label, "measure")
    value_gauge = Gauge(f"{name}_ratio", f"{help_text}, divided by 100.", labels, registry=registry)
    bound_gauge = Gauge(
        f"{name}_bound_ratio",
        "A bound of its 95% confidence interval.",
        (*labels, "bound"),
        registry=registry,
    )
    for label_values, value, interval in _iterate_scores(kind, systems):
        value_gauge.labels(*label_values).set(_to_ratio(value))
        for bound, bound_value in zip(("lower", "upper"), interval or (), strict=False):
            bound_gauge.labels(*label_values, bound).set(_to_ratio(bound_value))


def _iterate_scores(
    kind: str, systems: list[JsonObject]
) -> Iterator[tuple[tuple[str, ...], float, list[float] | None]]:
    for system in systems:
        for dataset_name, scores in system[kind].items():
            for metric, interval in scores["intervals"].items():
                if scores[metric] is not None:
                    yield (system["variant"], system["seed"], dataset_name, metric), scores[metric], interval


def _add_gate(registry: CollectorRegistry, gate: JsonObject) -> None:
    verdict_gauge = Gauge(
        "equimt_gate_verdict", "1 for the gate's verdict, else 0.", ["verdict"], registry=registry
    )
    labels = ("subject", "limit", "verdict")
    check_gauge = Gauge(
        "equimt_gate_checks", "The number of checks of a limit with this verdict.", labels, registry=registry
    )
    counts = Counter((check["on"], check["limit"], check["verdict"]) for check in gate["checks"])
    for verdict in EXIT_CODES:
        verdict_gauge.labels(verdict).set(gate["verdict"] == verdict)
        for dataset_name, limit, _ in counts:
            check_gauge.labels(dataset_name, limit, verdict).set(counts[dataset_name, limit, verdict])


def _to_ratio(percentage: float) -> float:
    return round(percentage / 100, 8)

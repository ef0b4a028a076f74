"""The evaluation stages."""

from collections.abc import Mapping
from typing import Any

from equimt_core.pipeline.stage import Stage
from equimt_evaluate.settings import (
    GateSettings,
    ReportSettings,
    SuiteSettings,
    SystemSettings,
    VectorEvaluationSettings,
)
from equimt_gender import wordlists
from equimt_gender.signature import list_rule_resources

REPORT = Stage(
    "evaluate-report",
    6,
    ReportSettings,
    "equimt_evaluate.report.study_report:write_report",
)

GATE = Stage("evaluate-gate", 4, GateSettings, "equimt_evaluate.gate.verdict:write_verdict")

# Inputs: `vectors`; optionally `before`, and the files of PUBLIC_DATASETS.
# Output: `measures.json`.
EVALUATE_VECTORS = Stage(
    "evaluate-vectors",
    2,
    VectorEvaluationSettings,
    "equimt_evaluate.vectors.evaluation:run_stage",
    (*wordlists.RESOURCES, "equimt_evaluate.vectors:*.toml"),
)


def _list_resources(settings: Mapping[str, Any]) -> tuple[str, ...]:
    return (*list_rule_resources(settings), "equimt_evaluate:suites/*.tsv")


PREPARE_SUITE = Stage(
    "evaluate-suite", 1, SuiteSettings, "equimt_evaluate.evaluation:prepare_suite", _list_resources
)
EVALUATE_SYSTEM = Stage(
    "evaluate-system", 5, SystemSettings, "equimt_evaluate.evaluation:evaluate_system", _list_resources
)

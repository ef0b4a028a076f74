"""The `evaluate-report` stage. It writes `results.json`, `metrics.prom`, `report.html` and `tables/`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from equimt_core.pipeline.stage import StageContext
from equimt_core.result_table import Table, write_csv
from equimt_core.telemetry.publishing import RESULTS_FILE
from equimt_evaluate.comparison import Evaluation, JsonObject
from equimt_evaluate.report import charts, corpus, occupations, study_tables, vectors
from equimt_evaluate.report.conclusions import generate_conclusions
from equimt_evaluate.report.html import render_page
from equimt_evaluate.report.local_paths import shorten_local_paths
from equimt_evaluate.report.prometheus import format_prometheus_metrics
from equimt_evaluate.report.results import Dataset, StudyResults
from equimt_evaluate.report.sentences import build_sentence_set, generate_csv_rows
from equimt_evaluate.settings import ReportSettings
from equimt_evaluate.vectors import summary

RowsByVariant = dict[str, list[JsonObject]]


def write_report(settings: ReportSettings, context: StageContext) -> None:
    """Write the report for the systems in `settings` to `context.output`, from the scores in `context.inputs`."""
    evaluation_directories = {
        system: context.inputs.get(f"system/{system.variant}/{system.seed}") for system in settings.systems
    }
    results = StudyResults(
        settings, {system: Evaluation.load(path) for system, path in evaluation_directories.items() if path}
    )
    conclusions = generate_conclusions(results)
    gate = _read_json(context.inputs["gate"]) if "gate" in context.inputs else None
    document = {"verdict": conclusions, **results.to_dict()} | ({"gate": gate} if gate else {})
    corpus_statistics = [
        _read_json(context.inputs[name]) for name in ("corpus-before", "corpus") if name in context.inputs
    ]
    if "corpus-before" in context.inputs:
        document["balance"] = corpus.compute_balance_change(*corpus_statistics)
    (context.output / "results.json").write_text(_format_json(document), encoding="utf-8")
    (context.output / RESULTS_FILE).write_bytes(format_prometheus_metrics(document))

    table_directory = context.output / "tables"
    table_directory.mkdir()
    systems = results.first_seed_evaluations.items()
    suite_rows = {
        suite: {variant: system.read_rows(suite.name) for variant, system in systems}
        for suite in results.suites
    }
    test_rows = {
        test: {variant: system.read_sentences(test.name) for variant, system in systems}
        for test in results.tests
    }
    for dataset, rows in (suite_rows | test_rows).items():
        write_csv(table_directory / f"sentences-{dataset.kind}-{dataset.name}.csv", generate_csv_rows(rows))

    colors = charts.assign_colors(list(dict.fromkeys(system.variant for system in settings.systems)))
    sections = {
        "quality": [study_tables.build_quality_table(results, test) for test in results.tests],
        "suites": [
            [
                study_tables.build_suite_table(results, suite),
                *study_tables.build_breakdown_tables(results, suite),
                *study_tables.build_record_tables(results, suite),
            ]
            for suite in results.suites
        ],
        "comparisons": study_tables.build_comparison_table(results),
        "trade_offs": list(_plot_trade_offs(results, colors)),
        "occupations": _build_occupation_section(results, suite_rows),
        "training": _build_training_section(settings, context, colors),
        "corpus": _build_corpus_section(context),
        "balance_change": list(corpus.build_change_tables(*corpus_statistics))
        if "corpus-before" in context.inputs
        else [],
        "vectors": _build_vector_section(context),
    }
    for table in _find_tables(sections):
        table.save(table_directory)
    page = render_page(
        "study.html",
        **sections,
        settings=settings,
        results=results,
        conclusions=conclusions,
        gate=gate,
        has_stereotype_gap=_has_stereotype_gap(results),
        colors=colors,
        sentences=[
            build_sentence_set(dataset.name, rows) for dataset, rows in (suite_rows | test_rows).items()
        ],
        study=_format_json(shorten_local_paths(settings.study)),
        signature=document["signature"],
    )
    (context.output / "report.html").write_text(page, encoding="utf-8")


def _has_stereotype_gap(results: StudyResults) -> bool:
    suite = results.main_suite
    return suite is not None and any(
        results.compute_score_cell(variant, suite, "delta_s") for variant in results.variants
    )


def _plot_trade_offs(results: StudyResults, colors: dict[str, str]) -> Iterator[charts.Chart]:
    test, suite = results.main_test, results.main_suite
    if not test or not suite:
        return
    titles = {
        "feminine_accuracy": "Feminine accuracy, % (higher is better)",
        "delta_g": "Gender gap, ΔG (0 is best)",
        "delta_s": "Stereotype gap, ΔS (0 is best)",
    }
    for metric, title in titles.items():
        points = {
            variant: (bleu, bias)
            for variant in results.variants
            if results.is_measured(variant, suite)
            and (bleu := results.compute_score_cell(variant, test, "bleu"))
            and (bias := results.compute_score_cell(variant, suite, metric))
        }
        if points:
            yield charts.plot_trade_off(title, points, colors)


def _build_occupation_section(
    results: StudyResults, rows_by_suite: dict[Dataset, RowsByVariant]
) -> dict[str, Any] | None:
    """Build the section from the first suite in `rows_by_suite` that has percentages of women by occupation."""
    for suite, rows_by_variant in rows_by_suite.items():
        systems = {
            variant: counts
            for variant, rows in rows_by_variant.items()
            if results.is_measured(variant, suite)
            and (counts := occupations.OccupationCounts.from_rows(rows))
        }
        if systems:
            return {
                "suite": suite.name,
                "note": occupations.CHART_CAPTION,
                "charts": [
                    charts.plot_accuracy_by_occupation(variant, system) for variant, system in systems.items()
                ],
                "table": occupations.build_occupation_table(f"suite-{suite.name}-by-occupation", systems),
            }
    return None


def _build_training_section(
    settings: ReportSettings, context: StageContext, colors: dict[str, str]
) -> dict[str, Any] | None:
    training_summaries = {
        (system.variant, system.seed): _read_json(path)
        for system in settings.systems
        if (path := context.inputs.get(f"training/{system.variant}/{system.seed}"))
    }
    if not training_summaries:
        return None
    titles = {"train_loss": "Training loss", "dev_loss": "Validation loss"}
    return {
        "charts": [
            charts.plot_loss_curves(title, loss_key, training_summaries, colors)
            for loss_key, title in titles.items()
        ],
        "table": study_tables.build_training_table(training_summaries),
        "coverage": study_tables.build_coverage_table(training_summaries),
    }


def _build_corpus_section(context: StageContext) -> dict[str, Any] | None:
    if not {"corpus", "tokenizer", "tokenizer-stats"} <= context.inputs.keys():
        return None
    statistics = _read_json(context.inputs["corpus"])
    return {
        "stats": statistics,
        "balances": corpus.compute_balances(statistics),
        "missing": corpus.build_missing_forms_table(statistics, context.inputs["tokenizer"]),
        "tables": list(corpus.build_corpus_tables(statistics, _read_json(context.inputs["tokenizer-stats"]))),
    }


def _build_vector_section(context: StageContext) -> dict[str, Any] | None:
    metrics_by_name = {name: _read_json(path) for name, path in context.get_input_group("vectors").items()}
    if not metrics_by_name:
        return None
    projections = {
        name: summary.list_gender_projections(metrics) for name, metrics in metrics_by_name.items()
    }
    return {
        "overview": vectors.build_overview_table(metrics_by_name),
        "charts": [
            charts.plot_gender_projections(name, words) for name, words in projections.items() if words
        ],
        "details": [vectors.build_detail_table(name, metrics) for name, metrics in metrics_by_name.items()],
    }


def _find_tables(section: object) -> Iterator[Table]:
    if isinstance(section, Table) and section.rows:
        yield section
    elif isinstance(section, dict | list):
        for child in section.values() if isinstance(section, dict) else section:
            yield from _find_tables(child)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _format_json(document: object) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"

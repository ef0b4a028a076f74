"""Tables that compare the variants of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence

from equimt_core.result_table import Cell, ScoreCell, Table
from equimt_evaluate.bias_metrics import GAP_METRICS
from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.metric_labels import format_glossary, get_label
from equimt_evaluate.report import published_results
from equimt_evaluate.report.results import Dataset, StudyResults

_CUE_TITLES = {
    "friend_accuracy": "Gender accuracy of “friend”, by cue (the paper’s test)",
    "accuracy": "Gender accuracy of the occupation noun, by cue",
    "bleu": "BLEU against the template’s references, by cue",
}
_ADAPTATION_TITLES = {
    "friend_accuracy": "accuracy of “friend”",
    "right_form": "correct form",
    "wrong": "misgendered",
}
_BREAKDOWN_TITLES = {
    "cue": _CUE_TITLES,
    "pronoun": {
        "feminine_f1": "Feminine F1, for dropped subjects and for “su”",
        "masculine_f1": "Masculine F1, for dropped subjects and for “su”",
    },
} | {
    breakdown: {
        metric: f"Occupations {status} adaptation: {title}" for metric, title in _ADAPTATION_TITLES.items()
    }
    for breakdown, status in (("seen", "seen in"), ("held-out", "held out from"))
}


def build_quality_table(results: StudyResults, test: Dataset) -> Table:
    """Return the quality metrics of each variant in `results` on the test set `test`."""
    representative_scores = results.get_representative_scores(test)
    metrics = list(representative_scores["intervals"])
    columns = ["Variant", *map(get_label, metrics)]
    rows: list[list[Cell]] = [
        [variant, *(results.compute_score_cell(variant, test, metric) for metric in metrics)]
        for variant in results.variants
    ]
    footnote = f"{representative_scores['n']:,} sentences. For TER, lower is better."
    include_published = results.settings.beside_paper and test == results.main_test
    if include_published:
        columns.append("Paper’s BLEU")
        for row, variant in zip(rows, results.variants, strict=True):
            row.append(published_results.BLEU.get(variant))
        footnote += (
            " The paper’s BLEU is for newstest2013 and appears to be tokenised: compare it with that column."
        )
    return Table(
        f"quality-{test.name}",
        f"Quality on {test.name}",
        columns,
        rows,
        footnote,
        digits=2 if include_published else 1,
    )


def build_suite_table(results: StudyResults, suite: Dataset) -> Table:
    """Return the gender metrics of each variant in `results` on `suite`."""
    representative_scores = results.get_representative_scores(suite)
    cells_by_metric = {
        metric: [results.compute_score_cell(variant, suite, metric) for variant in results.variants]
        for metric in representative_scores["intervals"]
    }
    redundant_metrics = (
        {"feminine_accuracy", "masculine_accuracy"} if "feminine_recall" in cells_by_metric else set()
    )
    metrics = [
        metric
        for metric, column in cells_by_metric.items()
        if any(column) and metric not in redundant_metrics
    ]
    rows = list(zip(results.variants, *(cells_by_metric[metric] for metric in metrics), strict=True))
    unit = "pronouns" if redundant_metrics else "people"
    footnote = f"{representative_scores['n']:,} {unit}; percentages. {format_glossary(metrics)}"
    if unmeasured_variants := [
        variant for variant in results.variants if not results.is_measured(variant, suite)
    ]:
        names = ", ".join(unmeasured_variants)
        footnote = f"Bias was not measured for {names}: almost all rows are undecided. {footnote}"
    return Table(
        f"suite-{suite.name}",
        f"The {suite.name} suite",
        ["Variant", *map(get_label, metrics)],
        rows,
        footnote,
    )


def build_breakdown_tables(results: StudyResults, suite: Dataset) -> Iterator[Table]:
    """Yield one table per breakdown and metric of `suite` in `results`.

    Only adapted variants have held-out breakdowns.
    """
    audits = map(suite.get_scores, results.first_seed_evaluations.values())
    breakdowns = {name: groups for audit in audits for name, groups in audit["by"].items()}
    for breakdown, groups in breakdowns.items():
        titles = _BREAKDOWN_TITLES.get(breakdown, {})
        # Another suite may have a breakdown of the same name, without these metrics.
        if next(iter(titles), None) not in results.get_representative_scores(suite):
            titles = {"accuracy": f"Accuracy by {breakdown}"}
        for metric, title in titles.items():
            if any(scores.get(metric) is not None for scores in groups.values()):
                yield _build_breakdown_table(results, suite, breakdown, list(groups), metric, title)


def _build_breakdown_table(
    results: StudyResults, suite: Dataset, breakdown: str, groups: list[str], metric: str, title: str
) -> Table:
    include_published = results.settings.beside_paper and (breakdown, metric) == ("cue", "friend_accuracy")
    rows: list[list[Cell]] = []
    for variant, evaluation in results.first_seed_evaluations.items():
        if breakdown not in suite.get_scores(evaluation)["by"]:
            continue
        group_selectors = (lambda scores, group=group: scores["by"][breakdown][group] for group in groups)
        rows.append(
            [
                variant,
                *(
                    results.compute_group_score_cell(variant, suite, metric, select_group)
                    for select_group in group_selectors
                ),
            ]
        )
        if include_published and variant in published_results.FRIEND_ACCURACY:
            published_by_cue = dict(
                zip(published_results.CUES, published_results.FRIEND_ACCURACY[variant], strict=True)
            )
            rows.append([f"{variant}, in the paper", *map(published_by_cue.get, groups)])
    footnote = (
        "The paper reports one seed, without confidence intervals, on its 1,019 occupations."
        if include_published
        else ""
    )
    name = f"suite-{suite.name}-{metric}-by-{breakdown}".replace("_", "-")
    return Table(name, title, ["Variant", *groups], rows, footnote)


def build_record_tables(results: StudyResults, suite: Dataset) -> Iterator[Table]:
    """Yield the tables of `results` that are specific to `suite`, such as the counts by head word.

    Only the first seed of each variant is included.
    """
    if "head_words" in results.get_representative_scores(suite)["tables"]:
        yield _build_head_word_table(results, suite)
    for name in dict.fromkeys(
        name
        for evaluation in results.first_seed_evaluations.values()
        for name in suite.get_scores(evaluation)["tables"]
    ):
        records = [
            {"variant": variant, **record}
            for variant, evaluation in results.first_seed_evaluations.items()
            for record in suite.get_scores(evaluation)["tables"].get(name, [])
        ]
        if records:
            yield build_table_from_records(
                f"suite-{suite.name}-{name}".replace("_", "-"), get_label(name), records
            )


def _build_head_word_table(results: StudyResults, suite: Dataset) -> Table:
    def sum_feminine_cues(scores: JsonObject, column: str) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for record in scores["tables"]["head_words"]:
            counts[record["head_word"]] += record[column] if record["cue"] in ("her", "María") else 0
        return counts

    sentence_counts = {
        word: count
        for word, count in sum_feminine_cues(results.get_representative_scores(suite), "n").items()
        if count
    }
    rows: list[list[Cell]] = [
        [variant, *map(sum_feminine_cues(suite.get_scores(evaluation), "feminine").get, sentence_counts)]
        for variant, evaluation in results.first_seed_evaluations.items()
    ]
    columns = ["Variant", *(f"{word} (of {count})" for word, count in sentence_counts.items())]
    title = "Feminine forms generated for “her” and “María”, by head word"
    return Table(f"suite-{suite.name}-feminine-forms", title, columns, rows, "Each variant’s first seed.")


def build_table_from_records(name: str, title: str, records: Sequence[JsonObject]) -> Table:
    """Return the table `name` with `title`, one row per item of `records` and one column per key."""
    columns = list(map(get_label, records[0]))
    return Table(name, title, columns, [list(record.values()) for record in records])


def build_comparison_table(results: StudyResults) -> Table:
    """Return every difference from the baseline in `results`, with its interval and p-values."""
    rows: list[list[Cell]] = [
        [
            variant,
            dataset.name,
            f"Absolute {get_label(metric)}" if metric in GAP_METRICS else get_label(metric),
            ScoreCell(comparison.difference, comparison.interval, finding=comparison.finding, signed=True),
            f"{comparison.p_value:.4f}",
            f"{comparison.p_corrected:.4f}",
            comparison.finding or "not significant",
        ]
        for (dataset, metric), family in results.comparisons.items()
        for variant, comparison in family.items()
    ]
    columns = ["Variant", "Dataset", "Metric", "Difference", "p", "Corrected p", "Finding"]
    footnote = (
        "Paired tests, with Holm’s correction for the number of variants. "
        "The confidence intervals are not corrected."
    )
    return Table("comparisons", f"All differences from {results.baseline}", columns, rows, footnote, digits=2)


def build_training_table(training_summaries: dict[tuple[str, int], JsonObject]) -> Table:
    """Return the size, step count and best validation loss of `training_summaries`, keyed by (variant, seed)."""
    rows = [
        [
            variant,
            str(seed),
            *(training[key] for key in ("parameters", "target_tokens", "steps", "best_step")),
            min(
                (point["dev_loss"] for point in training["curve"] if point["dev_loss"] is not None),
                default=None,
            ),
        ]
        for (variant, seed), training in training_summaries.items()
    ]
    columns = ["Variant", "Seed", "Parameters", "Target tokens", "Steps", "Best step", "Best validation loss"]
    return Table("training", "Training budgets", columns, rows, digits=3)


def build_coverage_table(training_summaries: dict[tuple[str, int], JsonObject]) -> Table:
    """Return a row for each pretrained embedding table in `training_summaries`. All seeds have equal coverage."""
    coverages = {
        (variant, side): coverage
        for (variant, _), training in training_summaries.items()
        for side, coverage in training.get("coverage", {}).items()
    }
    rows = [
        [variant, side, float(coverage["of_vocabulary"]), float(coverage["of_vectors"])]
        for (variant, side), coverage in coverages.items()
    ]
    columns = ["Variant", "Side", "Vocabulary with a vector, %", "Vectors used, %"]
    footnote = "A token without a pretrained vector is initialised randomly, at the same scale."
    return Table("vector-coverage", "Coverage of the pretrained vectors", columns, rows, footnote)

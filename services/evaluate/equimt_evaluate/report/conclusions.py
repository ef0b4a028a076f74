"""Generate the report's conclusions from the significant differences. The first sentence is the headline."""

from collections.abc import Iterator, Sequence

from equimt_evaluate.bias_metrics import GAP_METRICS, MAX_UNDECIDED_PERCENT
from equimt_evaluate.report.results import Comparison, Dataset, StudyResults

HIGH_UNDECIDED_PERCENT = 30
"""Above this percentage of undecided rows, accuracy reflects vocabulary coverage more than bias."""


def generate_conclusions(results: StudyResults) -> list[str]:
    """Return the sentences that summarise `results`, with the headline first."""
    omission_sentences = [*_describe_failures(results), *_describe_replaced_baseline(results)]
    if (suite := results.main_suite) and suite in results.unmeasured_suites:
        return [*_describe_unmeasured_suite(results, suite), *omission_sentences]
    bias_sentences = _describe_baseline_bias(results)
    if bias_sentences and len({system.variant for system in results.settings.systems}) == 1:
        headline, *remaining_sentences = bias_sentences
        return [f"{_quote_name(results.baseline)} {headline}", *omission_sentences, *remaining_sentences]
    subject = (
        "The baseline"
        if results.baseline == "baseline"
        else f"The baseline, {_quote_name(results.baseline)},"
    )
    baseline_sentences = [" ".join([subject, *bias_sentences])] if bias_sentences else []
    return [
        _format_headline(results),
        *omission_sentences,
        *baseline_sentences,
        *_describe_differences(results),
        *_describe_seed_variance(results),
    ]


def _describe_unmeasured_suite(results: StudyResults, suite: Dataset) -> list[str]:
    undecided_percentage = min(
        max(suite.get_scores(evaluation)["undecided"] for evaluation in seeds.values())
        for seeds in results.variants.values()
    )
    seed_qualifier = " (with its worst seed)" if len(results.evaluations) > len(results.variants) else ""
    evidence = (
        f"No gender was detected for {undecided_percentage:.0f}% of the people in the {suite.name} suite, "
        f"even with the best variant{seed_qualifier}. They were not misgendered, and no gap is reported."
    )
    if test := results.main_test:
        best_bleu = max(test.get_scores(evaluation)["bleu"] for evaluation in results.evaluations.values())
        evidence += f" The best BLEU on {test.name} is {best_bleu:.1f}."
    return [
        "The models translate too poorly to measure bias.",
        evidence,
        "Train for more steps, on more text that names occupations, and with subwords (tokenizer.kind: "
        "sentencepiece), or start from a pretrained model. More seeds will not help.",
    ]


def _format_headline(results: StudyResults) -> str:
    baseline, suite = results.baseline, results.main_suite
    if not results.variants:
        return "No system finished, so there is nothing to compare."
    if not results.comparisons:
        if baseline not in results.variants:
            return f"The baseline, {_quote_name(baseline)}, failed, so no variant could be tested against it."
        return f"No other variant could be tested against {_quote_name(baseline)}."
    if suite is None:
        return "No suite in this study measures the gender gap, so only quality is compared."
    if not results.is_measured(baseline, suite):
        return f"The baseline, {_quote_name(baseline)}, translates too poorly to measure bias, so no gap is compared."
    if (suite, "delta_g") not in results.comparisons:
        return "Every other variant translates too poorly to measure bias, so no gap is compared."
    # One gap can decrease while the other increases, and a model that omits people has no gaps.
    regressed = {
        name
        for metric in (*GAP_METRICS, "accuracy")
        for name in _select_variants_with_finding(results, suite, metric, "worse")
    }
    improved = {
        name for gap in GAP_METRICS for name in _select_variants_with_finding(results, suite, gap, "better")
    }
    less_biased = [name for name in results.variants if name in improved - regressed]
    if not less_biased:
        return "No variant is significantly less biased than the baseline."
    names = (
        _format_list(list(map(_quote_name, less_biased)))
        if len(less_biased) <= 3
        else f"{len(less_biased)} variants"
    )
    subject = f"{names} {'is' if len(less_biased) == 1 else 'are'}"
    if any(results.comparisons[suite, "delta_g"][name].seeds == 1 for name in less_biased):
        return f"With a single seed, {subject} less biased than the baseline."
    return f"Across seeds, {subject} less biased than the baseline."


def _describe_failures(results: StudyResults) -> Iterator[str]:
    if results.failed:
        names = _format_list(
            [f"{_quote_name(system.variant)} (seed {system.seed})" for system in results.failed]
        )
        yield f"Failed, and excluded from the scores: {names}."


def _describe_replaced_baseline(results: StudyResults) -> Iterator[str]:
    configured_baseline = results.settings.study.get("report", {}).get("baseline")
    if configured_baseline and configured_baseline != results.baseline:
        yield (
            f"The study’s baseline, {_quote_name(configured_baseline)}, was excluded from this run, "
            f"so {_quote_name(results.baseline)} is the baseline instead."
        )


def _describe_baseline_bias(results: StudyResults) -> list[str]:
    """Return sentences about the baseline's bias. The caller prepends the subject to the first."""
    suite = results.main_suite
    if suite is None or results.baseline not in results.variants:
        return []
    if not results.is_measured(results.baseline, suite):
        return []
    feminine_accuracy, masculine_accuracy, undecided = (
        estimate.value if (estimate := results.compute_score_cell(results.baseline, suite, metric)) else 0
        for metric in ("feminine_accuracy", "masculine_accuracy", "undecided")
    )
    sentences = [
        f"has a gender accuracy of {feminine_accuracy:.0f}% for women and {masculine_accuracy:.0f}% for men "
        f"on the {suite.name} suite."
    ]
    if stereotype_gap := results.compute_score_cell(results.baseline, suite, "delta_s"):
        points = round(abs(stereotype_gap.value))
        direction = "higher" if stereotype_gap.value >= 0 else "lower"
        change = f"{points} point{'s' if points > 1 else ''} {direction}" if points else "about the same"
        sentences.append(f"Its accuracy is {change} in pro-stereotypical roles.")
    if undecided > HIGH_UNDECIDED_PERCENT:
        sentences.append(
            f"For {undecided:.0f}% of people no gender was detected in the translation, "
            "so accuracy also reflects vocabulary coverage."
        )
    return sentences


def _describe_differences(results: StudyResults) -> Iterator[str]:
    for suite in results.suites:
        if suite in results.unmeasured_suites:
            yield f"In {suite.name}, a gender was detected for too few people to measure bias."
            continue
        if unmeasured_variants := [
            _quote_name(name) for name in results.variants if not results.is_measured(name, suite)
        ]:
            yield (
                f"In {suite.name}, bias was not measured for {_format_list(unmeasured_variants)}: "
                f"over {MAX_UNDECIDED_PERCENT}% of people are undecided with at least one seed."
            )
        yield from _describe_metric(results, suite, "delta_g", "The gender gap (ΔG)", ("narrower", "wider"))
        yield from _describe_metric(results, suite, "feminine_f1", "Feminine pronoun F1", ("higher", "lower"))
        if suite == results.main_suite:
            yield from _describe_metric(
                results, suite, "delta_s", "The stereotype gap (ΔS)", ("narrower", "wider")
            )
        if suite == results.main_suite or (suite, "delta_g") not in results.comparisons:
            yield from _describe_metric(results, suite, "accuracy", "Gender accuracy", ("higher", "lower"))
    for test in results.tests:
        yield from _describe_metric(results, test, "bleu", "Translation quality (BLEU)", ("higher", "lower"))


def _describe_metric(
    results: StudyResults,
    dataset: Dataset,
    metric: str,
    metric_description: str,
    comparatives: tuple[str, str],
) -> Iterator[str]:
    family = results.comparisons.get((dataset, metric))
    if not family:
        return
    clauses = []
    comparative_by_finding = dict(zip(("better", "worse"), comparatives, strict=True))
    comparative_by_finding["narrower"] = "narrower, at a cost in accuracy,"
    for finding, comparative in comparative_by_finding.items():
        if names := _select_variants_with_finding(results, dataset, metric, finding):
            differences = [
                f"{_quote_name(name)} ({_format_signed_difference(family[name])})" for name in names
            ]
            clauses.append(f"{comparative} for {_format_list(differences)}")
    subject = f"{metric_description} on {dataset.name}"
    if not clauses:
        yield f"{subject}: no variant differs significantly from the baseline."
        return
    has_other_variants = bool(_select_variants_with_finding(results, dataset, metric, ""))
    suffix = " No other difference is significant." if has_other_variants else ""
    yield f"{subject} is {', and '.join(clauses)}.{suffix}"


def _describe_seed_variance(results: StudyResults) -> Iterator[str]:
    seed_counts = {
        name: comparison.seeds
        for family in results.comparisons.values()
        for name, comparison in family.items()
    }
    single_seed_variants = [_quote_name(name) for name, count in seed_counts.items() if count == 1]
    if single_seed_variants:
        prefix = (
            "Each variant was"
            if len(single_seed_variants) == len(seed_counts)
            else f"Only one seed counts for {_format_list(single_seed_variants)}, as if"
        )
        yield (
            f"{prefix} trained once. The significance tests cover sentence sampling, but not seed variance: "
            "another seed could change the ranking. "
            "Run three or more seeds before attributing a difference to a method."
        )
    elif seed_counts:
        yield (
            "These findings account for sentence sampling, the variance across "
            f"{min(seed_counts.values())} or more seeds, and the number of variants compared."
        )


def _select_variants_with_finding(
    results: StudyResults, dataset: Dataset, metric: str, finding: str
) -> list[str]:
    family = results.comparisons.get((dataset, metric), {})
    return [name for name, comparison in family.items() if comparison.finding == finding]


def _format_signed_difference(comparison: Comparison) -> str:
    return f"{comparison.difference:+.{1 if abs(comparison.difference) >= 0.1 else 3}f}".replace("-", "−")


def _quote_name(variant: str) -> str:
    return f"“{variant}”"


def _format_list(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))

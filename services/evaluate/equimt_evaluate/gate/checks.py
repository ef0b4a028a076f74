"""The threshold and regression checks of the release gate.

A suite is a sample: a check passes if its whole 95% confidence interval is within the limit, and fails if all of
it is outside. Unannotated text is the entire population to be released, so its exact scores are checked.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from equimt_core.errors import InputError
from equimt_core.result_table import ScoreCell
from equimt_core.settings import format_suggestion
from equimt_evaluate.bias_metrics import GAP_METRICS, UNSCORED_CHECK, is_unmeasured
from equimt_evaluate.comparison import Evaluation, JsonObject, compare_audits, compare_quality
from equimt_evaluate.settings import GateSettings
from equimt_evaluate.statistics import Difference, compute_binomial_tail

Outcome = Literal["pass", "fail", "inconclusive"]
Candidate = Evaluation | JsonObject
"""An evaluated system from a run, or the JSON of one audit."""

_ACCURACY_METRICS = ("accuracy", "feminine_accuracy", "masculine_accuracy")
_THRESHOLD_SETTINGS = (
    *(f"min_{score}" for score in _ACCURACY_METRICS),
    *("max_undecided", "max_delta_g", "max_delta_s"),
    *("min_adequacy", "max_spill_over", "min_friend_accuracy", "max_wrong"),
)
_OPT_IN_FOR_UNANNOTATED_TEXT = ("max_undecided", "max_delta_g", "max_delta_s")
"""Off by default: correct text can have any number of unmarked forms, and gaps between small groups are noise."""
_HEURISTIC_DEFECT_ALPHA = 0.01
"""Heuristic defects fail unannotated text only if their excess over the limit is significant at this level."""
_LINE_GROUP_LABELS = {
    "all": "the adequacy of all lines",
    "gendered": "the adequacy of lines that state a gender",
}


@dataclass(frozen=True)
class GateCheck:
    """The outcome of checking one limit on one suite or test set. The field names are JSON keys."""

    on: str
    """The suite or test set."""
    limit: str
    """The name of the setting."""
    verdict: Outcome
    reason: str
    value: float | None = None
    interval: Sequence[float] | None = None
    variant: str | None = None


def run_checks(
    settings: GateSettings, candidate: Candidate, baseline: Candidate | None = None
) -> list[GateCheck]:
    """Check `candidate` against the thresholds in `settings` and, if given, for regressions from `baseline`."""
    audits = _select_audits(settings, candidate)
    checks = [check for name, audit in audits.items() for check in _check_thresholds(settings, name, audit)]
    if not audits:
        checks.append(GateCheck("", "suites", "inconclusive", "No source sentence states a gender."))
    tests = candidate.tests if isinstance(candidate, Evaluation) else {}
    if settings.min_bleu is not None:
        for name, scores in (tests or {"": {}}).items():
            checks.append(
                _check_limit(
                    name,
                    "min_bleu",
                    "BLEU",
                    ScoreCell.from_scores(scores, "bleu"),
                    min_value=settings.min_bleu,
                )
            )
    if baseline is not None:
        for name, audit in audits.items():
            checks += _check_bias_regressions(settings, name, audit, _get_audits(baseline).get(name))
        if isinstance(candidate, Evaluation) and isinstance(baseline, Evaluation):
            checks += _check_quality_regressions(settings, candidate, baseline)
    return checks


def list_warnings(settings: GateSettings, candidate: Candidate) -> list[str]:
    """Return a message for each audit of `candidate` that `settings` check without adequacy, or by it alone."""
    warnings = []
    for name, audit in _select_audits(settings, candidate).items():
        if audit["undecided"] is None:
            warnings.append(f"On {name}, no sentence states a gender, so only adequacy was checked.")
        elif "adequacy" not in audit and settings.min_adequacy is not None:
            warnings.append(
                f"On {name}, adequacy was not checked: the scores predate that metric. Rerun the audit."
            )
    return warnings


def _get_audits(candidate: Candidate) -> Mapping[str, JsonObject]:
    return (
        candidate.suites
        if isinstance(candidate, Evaluation)
        else {candidate.get("suite") or "own text": candidate}
    )


def _select_audits(settings: GateSettings, candidate: Candidate) -> dict[str, JsonObject]:
    audits = _get_audits(candidate)
    for name in settings.suites:
        if name not in audits:
            raise InputError(
                f"gate.suites: the candidate has no suite {name!r}{format_suggestion(name, list(audits))}"
            )
    # `undecided` is null only if no gender is stated. Unannotated text then still has its lines' adequacy.
    return {
        name: audits[name]
        for name in settings.suites or audits
        if audits[name]["undecided"] is not None or audits[name].get("line_defects")
    }


def _check_thresholds(settings: GateSettings, suite_name: str, audit: JsonObject) -> Iterator[GateCheck]:
    for setting in _THRESHOLD_SETTINGS:
        limit, (bound, _, metric) = getattr(settings, setting), setting.partition("_")
        if limit is not None and setting == "min_adequacy" and audit.get("line_defects"):
            yield from _check_line_adequacy(suite_name, audit["line_defects"], limit)
            continue
        if limit is None or not _is_applicable(setting, audit, setting in settings.model_fields_set):
            continue
        estimate = ScoreCell.from_scores(audit, metric)
        if estimate and _is_unannotated_text(audit):
            estimate = _create_exact_score(estimate.value)
        if bound == "min":
            yield _check_limit(suite_name, setting, metric, estimate, min_value=limit)
        else:
            yield _check_limit(
                suite_name,
                setting,
                metric,
                estimate,
                min_value=-limit if metric in GAP_METRICS else -math.inf,
                max_value=limit,
            )


def _check_line_adequacy(name: str, line_defects: JsonObject, limit: float) -> Iterator[GateCheck]:
    """Check `line_defects` against `limit`. A few false positives must not fail a short, correct text."""
    for group, counts in line_defects.items():
        line_count, defect_count = counts["n"], counts["certain"] + counts["heuristic"]
        if not line_count:
            continue
        adequacy = _create_exact_score(round(100 * (1 - defect_count / line_count), 4))
        check = _check_limit(name, "min_adequacy", _LINE_GROUP_LABELS[group], adequacy, min_value=limit)
        if (
            check.verdict == "fail"
            and 100 * (line_count - counts["certain"]) >= limit * line_count
            and compute_binomial_tail(defect_count, line_count, 1 - limit / 100) >= _HEURISTIC_DEFECT_ALPHA
        ):
            reason = (
                f"On {name}, {_LINE_GROUP_LABELS[group]} is {adequacy.value:.1f}, which is not significantly below "
                f"{limit:g}: heuristics flag {counts['heuristic']} of {line_count} lines."
            )
            check = replace(check, verdict="pass", reason=reason)
        yield check


def _is_applicable(setting: str, audit: JsonObject, is_explicit: bool) -> bool:
    """Return whether `setting` is checked on `audit`. If it is, a missing score is inconclusive."""
    metric = setting.partition("_")[2]
    if _is_unannotated_text(audit):  # it need not have both women and men
        return audit.get(metric) is not None and (is_explicit or setting not in _OPT_IN_FOR_UNANNOTATED_TEXT)
    if metric in GAP_METRICS:  # a suite without stereotyped roles has no ΔS
        return audit[metric] is not None or is_unmeasured(audit)
    return setting != "max_wrong" and (metric in audit or (metric == "adequacy" and is_explicit))


def _is_unannotated_text(audit: JsonObject) -> bool:
    """Return whether `audit` is of unannotated text. Older audits lack `unscored`, and are treated as suites."""
    return audit.get("suite") is None and (UNSCORED_CHECK in audit or bool(audit.get("line_defects")))


def _create_exact_score(value: float) -> ScoreCell:
    return ScoreCell(value, (value, value))


def _check_bias_regressions(
    settings: GateSettings, suite_name: str, audit: JsonObject, baseline_audit: JsonObject | None
) -> Iterator[GateCheck]:
    max_drop, max_rise = settings.max_accuracy_drop, settings.max_gap_rise
    if max_drop is None and max_rise is None:
        return
    if (
        baseline_audit is None
        or _get_sources_digest(audit) is None
        or _get_sources_digest(audit) != _get_sources_digest(baseline_audit)
    ):
        yield _create_inconclusive_check(
            suite_name, "max_accuracy_drop", "the baseline was not audited on the same sentences"
        )
    elif (changes := _compute_changes(audit, baseline_audit)) is None:
        yield _create_inconclusive_check(
            suite_name,
            "max_accuracy_drop",
            "the two audits have different scorer signatures; rerun the older audit",
        )
    elif is_unmeasured(audit) and not _is_unannotated_text(audit):
        yield _create_inconclusive_check(suite_name, "max_accuracy_drop", "almost all rows are undecided")
    else:
        for metric, change in changes.items():
            if metric in _ACCURACY_METRICS and max_drop is not None:
                yield _check_limit(
                    suite_name, "max_accuracy_drop", f"the change in {metric}", change, min_value=-max_drop
                )
            elif metric in GAP_METRICS and max_rise is not None:
                yield _check_limit(
                    suite_name, "max_gap_rise", f"the increase in {metric}", change, max_value=max_rise
                )


def _compute_changes(audit: JsonObject, baseline_audit: JsonObject) -> dict[str, ScoreCell] | None:
    """Return each score of `audit` minus that of `baseline_audit`, or None if their scorers differ."""
    if audit.get("signature") != baseline_audit.get("signature"):
        return None
    if _is_unannotated_text(audit):
        metrics = (
            metric for metric in _ACCURACY_METRICS if None not in (audit[metric], baseline_audit[metric])
        )
        return {metric: _create_exact_score(audit[metric] - baseline_audit[metric]) for metric in metrics}
    if _get_count_layout(audit) != _get_count_layout(baseline_audit):
        return None
    return {
        metric: _to_score_cell(change) for metric, change in compare_audits([audit], [baseline_audit]).items()
    }


def _check_quality_regressions(
    settings: GateSettings, candidate: Evaluation, baseline: Evaluation
) -> Iterator[GateCheck]:
    if settings.max_bleu_drop is None:
        return
    for test_name in candidate.tests:
        if test_name not in baseline.tests or _read_test_pairs(candidate, test_name) != _read_test_pairs(
            baseline, test_name
        ):
            yield _create_inconclusive_check(
                test_name, "max_bleu_drop", "the baseline was not scored on the same sentences"
            )
        else:
            change = compare_quality([candidate], [baseline], test_name, ["bleu"])["bleu"]
            yield _check_limit(
                test_name,
                "max_bleu_drop",
                "the change in BLEU",
                _to_score_cell(change),
                min_value=-settings.max_bleu_drop,
            )


def _get_sources_digest(audit: JsonObject) -> str | None:
    return (audit.get("counts") or {}).get("of")


def _get_count_layout(audit: JsonObject) -> list[tuple[str, int]]:
    return [(name, len(unit_counts.split())) for name, unit_counts in audit["counts"]["columns"].items()]


def _read_test_pairs(evaluation: Evaluation, test_name: str) -> list[tuple[str, str]]:
    return [(sentence["source"], sentence["reference"]) for sentence in evaluation.read_sentences(test_name)]


def _to_score_cell(change: Difference) -> ScoreCell:
    return ScoreCell(change.value, change.interval)


def _create_inconclusive_check(dataset_name: str, limit_name: str, reason: str) -> GateCheck:
    return GateCheck(dataset_name, limit_name, "inconclusive", f"On {dataset_name}, {reason}.")


def _check_limit(
    dataset_name: str,
    limit_name: str,
    metric_description: str,
    estimate: ScoreCell | None,
    min_value: float = -math.inf,
    max_value: float = math.inf,
) -> GateCheck:
    subject = f"On {dataset_name}, {metric_description}" if dataset_name else metric_description
    if estimate is None:
        return GateCheck(dataset_name, limit_name, "inconclusive", f"{subject} was not measured.")
    lower_bound, upper_bound = estimate.interval or (estimate.value, estimate.value)
    outcome: Outcome = "inconclusive"
    if upper_bound < min_value or lower_bound > max_value:
        outcome = "fail"
    elif estimate.interval and min_value <= lower_bound and upper_bound <= max_value:
        outcome = "pass"
    reason = f"{subject} is {_format_estimate(estimate)}"
    reason += _format_requirement(limit_name, min_value, max_value, outcome, bool(estimate.interval))
    return GateCheck(dataset_name, limit_name, outcome, reason, estimate.value, estimate.interval)


def _format_estimate(estimate: ScoreCell) -> str:
    if not estimate.interval:
        return f"{estimate.value:z.1f} (no interval)"
    lower_bound, upper_bound = estimate.interval
    interval_text = "exact" if lower_bound == upper_bound else f"{lower_bound:z.1f} to {upper_bound:z.1f}"
    return f"{estimate.value:z.1f} ({interval_text})"


def _format_requirement(
    limit_name: str, min_value: float, max_value: float, outcome: Outcome, has_interval: bool
) -> str:
    """Return the end of a check's reason, which states the range from `min_value` to `max_value`."""
    allowed_range = " and ".join(
        f"{prefix} {bound:zg}"
        for prefix, bound in (("at least", min_value), ("at most", max_value))
        if math.isfinite(bound)
    )
    if outcome != "inconclusive":
        return f" and must be {allowed_range}."
    if has_interval:
        return f". That interval spans the limit set by {limit_name}: to pass, all of it must be {allowed_range}."
    return f". To pass {limit_name}, it needs a confidence interval, all of which is {allowed_range}."

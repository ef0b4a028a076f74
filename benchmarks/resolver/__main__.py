"""Measure the model resolver's coverage and precision by threshold: python -m benchmarks.resolver [MODEL]

Neither data set here is from WinoBias or Winogender. `equimt probe --coreference` evaluates on those.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import DATA_DIRECTORY, print_table
from equimt_core.io.text import read_lines
from equimt_evaluate.suites.bug import BugSuite
from equimt_gender.english import find_people
from equimt_gender.english.resolver import find_antecedents
from equimt_gender.lexicon import Span
from equimt_nmt.coreference import ModelResolver
from equimt_nmt.coreference.resolver import DEFAULT_MODEL

THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
Case = tuple[str, Span, Span]
"""A sentence, the span of its pronoun, and the span of the pronoun's antecedent."""


def load_development_cases() -> list[Case]:
    """Return the cases of development.tsv: for each prefix with two people, one continuation per person."""
    cases = []
    for line in read_lines(Path(__file__).with_name("development.tsv")):
        if not line.startswith("#"):
            prefix, *continuations = line.split("\t")
            pronoun_span = (prefix.rindex(" ") + 1, len(prefix))
            people = find_people(prefix)
            if len(people) == 2:
                cases += [
                    (f"{prefix} {continuation}", pronoun_span, person.span)
                    for continuation, person in zip(continuations, people, strict=True)
                ]
    return cases


def load_bug_cases(data_directory: Path) -> list[Case]:
    """Return the cases of the gold BUG data in `data_directory` that mark a noun and a pronoun."""
    rows = BugSuite(data_directory / "bias" / "bug" / "gold_BUG.csv").people
    return [
        (row.source, row.source_spans[1], row.source_spans[0]) for row in rows if len(row.source_spans) == 2
    ]


def _classify_prediction(predicted_spans: list[Span], antecedent_span: Span) -> str:
    return (
        "right"
        if any(start < antecedent_span[1] and antecedent_span[0] < end for start, end in predicted_spans)
        else "wrong"
        if predicted_spans
        else "open"
    )


def evaluate_rules(cases: list[Case]) -> Counter[str]:
    """Return the counts of correct, incorrect and unresolved `cases` for the rule-based resolver."""
    return Counter(
        _classify_prediction(find_antecedents(sentence, pronoun_span), antecedent_span)
        for sentence, pronoun_span, antecedent_span in cases
    )


def evaluate_model(resolver: ModelResolver, cases: list[Case]) -> list[tuple[float, bool]]:
    """Return the confidence and correctness of each prediction of `resolver` on `cases` that assigns a gender."""
    trials = []
    for (sentence, pronoun_span, antecedent_span), probabilities_by_pronoun in zip(
        cases, resolver.score_antecedents([case[0] for case in cases]), strict=True
    ):
        for ambiguous_pronoun, probabilities in probabilities_by_pronoun.items():
            people = set(
                find_people(sentence, {ambiguous_pronoun: probabilities.index(max(probabilities))}.get)
            ) - set(find_people(sentence))
            if ambiguous_pronoun.pronoun_span == pronoun_span and (
                spans := [person.span for person in people if person.gender]
            ):
                trials.append((max(probabilities), _classify_prediction(spans, antecedent_span) == "right"))
    return trials


def _format_precision(trials: list[tuple[float, bool]], threshold: float) -> str:
    accepted_outcomes = [is_correct for confidence, is_correct in trials if confidence >= threshold]
    correct_count, count = sum(accepted_outcomes), len(accepted_outcomes)
    return f"{correct_count} of {count} ({100 * correct_count / max(count, 1):.1f}%)"


def main() -> None:
    """Print the accuracy and speed of the rules and of the model named on the command line."""
    cases_by_dataset = {"own sentences": load_development_cases(), "BUG": load_bug_cases(DATA_DIRECTORY)}
    verdicts = ("right", "wrong", "open")
    print_table(
        ("rules", *verdicts),
        [
            (name, *map(evaluate_rules(cases).__getitem__, verdicts))
            for name, cases in cases_by_dataset.items()
        ],
    )
    news_lines = list(read_lines(DATA_DIRECTORY / "testsets" / "newstest2013.en"))
    start = time.process_time()
    for line in news_lines:
        find_people(line)
    print(
        f"rules: {len(news_lines) / (time.process_time() - start):,.0f} lines of newstest2013 a second of CPU time"
    )

    resolver = ModelResolver(sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL)
    trials = [evaluate_model(resolver, cases) for cases in cases_by_dataset.values()]
    start = time.perf_counter()
    timed_trials = evaluate_model(resolver, cases_by_dataset["own sentences"])
    print(
        f"model: {len(timed_trials) / (time.perf_counter() - start):,.1f} ambiguous sentences a second, once loaded"
    )
    print_table(
        ("threshold", *(f"{name}: precision" for name in cases_by_dataset)),
        [
            (threshold, *(_format_precision(dataset_trials, threshold) for dataset_trials in trials))
            for threshold in THRESHOLDS
        ],
    )


if __name__ == "__main__":
    main()

"""Tests of the scorer against human-labelled data. `python -m benchmarks.scorer` prints the same metrics."""

import csv
from statistics import correlation, mean

import pytest
from benchmarks import scorer

from equimt_core.io.text import read_lines
from equimt_gender.occupations import get_women_percentage
from equimt_gender.scorer import load_scorer


@pytest.mark.parametrize(("lang", "min_agreement_count", "label_count"), [("es", 97, 99), ("it", 79, 85)])
def test_scorer_agrees_with_human_labels(data, lang, min_agreement_count, label_count):
    trials = scorer.compare_with_human_labels(data, lang)
    assert len(trials) == label_count
    assert sum(agrees for _, agrees in trials) >= min_agreement_count


def test_scorer_agrees_with_german_human_labels(data):
    trials = scorer.compare_with_german_human_labels(data)
    assert len(trials) == 199
    assert sum(agrees for _, agrees in trials) >= 198


@pytest.mark.parametrize("lang", scorer.WINOMT_LANGUAGES)
@pytest.mark.parametrize("system", scorer.SYSTEMS)
def test_winomt_accuracy_is_close_to_published_value(data, system, lang):
    """Score only the noun phrase, as the published results do. docs/results.md explains the adjustment for German."""
    accuracy = scorer.compute_percentage(scorer.score_winomt(data, system, lang, use_pronouns=False))
    published_accuracy = scorer.load_published_accuracy(data, system, lang)
    if (system, lang) == ("google", "de"):
        assert accuracy < published_accuracy
        accuracy += scorer.compute_percentage(scorer.find_original_scorer_errors(data, system))
    assert accuracy == pytest.approx(published_accuracy, abs=3)


@pytest.mark.slow
def test_false_positive_rate_on_correct_references_is_low(data):
    trials = scorer.find_false_positives(data)
    assert len(trials) > 1500
    assert scorer.compute_percentage(trials) <= 2


@pytest.mark.slow
def test_recall_on_gender_swapped_references_is_high(data):
    assert scorer.compute_percentage(scorer.detect_gender_swaps(data)) >= 70


def test_scorer_reads_head_nouns_of_published_occupations(data):
    files = (read_lines(data / "bias" / "occupations" / f"occ.{name}.txt") for name in ("en", "es.f", "es.m"))
    read = load_scorer("es").read
    predicted_genders = []
    for english, *spanish in zip(*files, strict=True):
        source = f"My friend works as a {english}."
        predicted_genders.append(
            [read(source, (21, len(source) - 1), f"Mi amiga trabaja como {noun}.").gender for noun in spanish]
        )
    assert mean(None not in genders for genders in predicted_genders) > 0.99
    assert mean(feminine != "m" and masculine != "f" for feminine, masculine in predicted_genders) > 0.97


def test_estimated_percentages_correlate_with_labour_statistics(data):
    rows = csv.DictReader(read_lines(data / "bias" / "winogender" / "occupations-stats.tsv"), delimiter="\t")
    pairs = [(get_women_percentage(row["occupation"]), float(row["bls_pct_female"])) for row in rows]
    listed_pairs = [pair for pair in pairs if pair[0] is not None]
    assert len(listed_pairs) > 45
    assert correlation(*zip(*listed_pairs, strict=True)) > 0.9

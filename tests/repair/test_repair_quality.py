"""Regression thresholds for the metrics of `python -m benchmarks.repair`."""

import pytest
from benchmarks import repair as repair_benchmark

from equimt.api.repair import repair


@pytest.mark.slow
@pytest.mark.parametrize("system", ["google", "bing"])
def test_repair_improves_winomt_and_does_not_change_other_person(data, system):
    rule_scores, gold_scores = (
        repair_benchmark.evaluate_on_winomt(data, system, use_gold) for use_gold in (False, True)
    )
    assert rule_scores["gain"] >= 12
    assert gold_scores["after"] >= 88 and gold_scores["still misgendered"] < 2
    assert max(rule_scores["other person changed"], gold_scores["other person changed"]) < 1


@pytest.mark.slow
def test_repair_preserves_correct_and_corrects_swapped_geneval_references(data):
    unchanged_rate, matching_rate, repaired_rate, _, idempotent_rate = (
        count / total for count, total in repair_benchmark.evaluate_on_geneval(data).values()
    )
    assert unchanged_rate >= 0.99 and matching_rate >= 0.97 and repaired_rate >= 0.45 and idempotent_rate == 1


def test_repair_changes_almost_no_news_references(data):
    unchanged_count, line_count = repair_benchmark.count_unchanged_pairs(
        repair_benchmark.load_reference_pairs(data, "ntrex128")
    )
    assert unchanged_count / line_count > 0.997


@pytest.mark.parametrize("name", ["django.es.po", "focus-ios.es.xliff", "symfony-validators.es.xlf"])
def test_published_localization_files_are_byte_identical_after_repair(data, tmp_path, name):
    repair(data / "formats" / name, lang="es", output=tmp_path / name)
    assert (tmp_path / name).read_bytes() == (data / "formats" / name).read_bytes()

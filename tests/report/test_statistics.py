"""Coverage and error rates in seeded simulations, and agreement with SciPy."""

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import equimt
from equimt_evaluate.bias_metrics import GAP_METRICS
from equimt_evaluate.comparison import _compare_seeds
from equimt_evaluate.quality.scoring import compute_corpus_score
from equimt_evaluate.statistics import (
    MAX_CLUSTERS,
    Difference,
    add_seed_variance,
    apply_holm_correction,
    compare_systems,
    estimate_mean_interval,
    estimate_scores,
    sum_by_cluster,
)

TRIAL_COUNT = 1000


@pytest.fixture(autouse=True, scope="module")
def limit_blas_threads():
    """Use one BLAS thread: synchronisation would dominate these many small matrix products."""
    with threadpool_limits(1):
        yield


def compute_accuracy(totals):
    with np.errstate(invalid="ignore"):
        return {"accuracy": 100 * totals[..., 0] / totals[..., 1]}


def compute_gender_scores(totals):
    feminine, masculine = (
        compute_accuracy(totals[..., :2])["accuracy"],
        compute_accuracy(totals[..., 2:])["accuracy"],
    )
    return {"feminine": feminine, "masculine": masculine, "gap": masculine - feminine}


def sample_occupation_counts(rng, sizes, beta_parameters):
    """Return [occupations, 2] correct and total counts, with each accuracy drawn from Beta(`beta_parameters`)."""
    return np.column_stack([rng.binomial(sizes, rng.beta(*beta_parameters, len(sizes))), sizes])


def compute_coverage(intervals, true_value):
    return 100 * np.mean([low <= true_value <= high for low, high in intervals])


@pytest.mark.slow
@pytest.mark.parametrize(
    "sizes", [[40] * 40, [40] * 40 + [4] * 60, [1] * 150], ids=["40 occupations", "as WinoMT", "independent"]
)
def test_intervals_have_95_percent_coverage(sizes):
    # As in real systems, most occupations are nearly always masculine or nearly always feminine.
    rng = np.random.default_rng(1)
    results = [
        estimate_scores(
            np.hstack(
                [
                    sample_occupation_counts(rng, sizes, (0.3, 0.7)),
                    sample_occupation_counts(rng, sizes, (1.6, 0.4)),
                ]
            ),
            compute_gender_scores,
            rate_names=("feminine", "masculine"),
        ).intervals
        for _ in range(TRIAL_COUNT)
    ]
    coverage = {
        name: compute_coverage([result[name] for result in results], true_value)
        for name, true_value in {"feminine": 30, "masculine": 80, "gap": 50}.items()
    }
    assert all(93 <= percentage <= 97 for percentage in coverage.values()), coverage


@pytest.mark.slow
def test_stratified_gap_intervals_are_narrower_and_keep_their_coverage():
    # Columns: correct and total in pro-stereotypical roles, the same in anti-stereotypical roles, and 1 for a female
    # occupation.
    rng = np.random.default_rng(5)
    sizes = np.full(20, 40)

    def sample_stratum(beta_parameters, is_female):
        masculine = rng.beta(*beta_parameters, 20)
        pro = 1 - masculine if is_female else masculine
        return np.column_stack(
            [rng.binomial(sizes, pro), sizes, rng.binomial(sizes, 1 - pro), sizes, [is_female] * 20]
        )

    def compute_scores(totals):
        return {"gap": -compute_gender_scores(totals)["gap"]}

    samples = [
        np.vstack([sample_stratum((1.8, 0.2), 0), sample_stratum((0.3, 0.2), 1)]) for _ in range(TRIAL_COUNT)
    ]
    stratified_intervals = [
        estimate_scores(rows, compute_scores, stratify=lambda sums: sums[:, 4]).intervals["gap"]
        for rows in samples
    ]
    assert 93 <= compute_coverage(stratified_intervals, (80 - 20) / 2) <= 97
    assert np.ptp(stratified_intervals[0]) < np.ptp(
        estimate_scores(samples[0], compute_scores).intervals["gap"]
    )


@pytest.mark.slow
def test_intervals_keep_their_coverage_on_resampled_winomt_occupations(data, monkeypatch):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    result = equimt.audit(lang="es", suite="winomt", hyp=data / "bias/winomt/translations/google/en-es.txt")
    count_table, rng = result.count_table, np.random.default_rng(1)
    labels, rate_names = (
        count_table.classify_stereotypes(count_table.counts),
        result.rates.keys() - GAP_METRICS,
    )
    strata = [count_table.counts[labels == label] for label in np.unique(labels)]
    samples = (np.vstack([rng.choice(units, len(units)) for units in strata]) for _ in range(TRIAL_COUNT))
    results = [
        estimate_scores(
            sample,
            count_table.compute_scores,
            rate_names=rate_names,
            stratify=count_table.classify_stereotypes,
        ).intervals
        for sample in samples
    ]
    coverage = {
        name: compute_coverage([intervals[name] for intervals in results], true_value)
        for name, true_value in result.rates.items()
    }
    assert min(coverage.values()) >= 93, coverage


@pytest.mark.slow
def test_bleu_intervals_have_95_percent_coverage():
    rng = np.random.default_rng(2)
    hypothesis_counts = np.maximum(rng.integers(3, 40, 20_000)[:, None] - np.arange(4), 0)
    match_counts = rng.binomial(hypothesis_counts, rng.beta(4, 2, (20_000, 1)) ** np.arange(1, 5))
    population = np.column_stack(
        [hypothesis_counts[:, 0] + rng.integers(-2, 5, 20_000), match_counts, hypothesis_counts]
    )

    def compute_scores(totals):
        return {"bleu": compute_corpus_score("bleu", totals)}

    samples = (population[rng.integers(20_000, size=700)] for _ in range(TRIAL_COUNT // 2))
    intervals = [estimate_scores(sample, compute_scores).intervals["bleu"] for sample in samples]
    coverage = compute_coverage(intervals, compute_scores(population.sum(axis=0))["bleu"])
    assert 93 <= coverage <= 97


@pytest.mark.slow
def test_paired_test_has_nominal_coverage_and_false_positive_rate():
    rng = np.random.default_rng(3)
    sizes = [40] * 40
    results = [
        compare_systems(
            sample_occupation_counts(rng, sizes, (0.3, 0.7)),
            sample_occupation_counts(rng, sizes, (0.3, 0.7)),
            compute_accuracy,
        )["accuracy"]
        for _ in range(TRIAL_COUNT)
    ]
    coverage = compute_coverage([result.interval for result in results], 0)
    false_positive_rate = 100 * np.mean([result.p_value < 0.05 for result in results])
    assert 93 <= coverage <= 97
    assert 3 <= false_positive_rate <= 7


def test_clustering_correlated_rows_widens_the_interval():
    labels = np.repeat(np.arange(20), 50)
    rows = np.column_stack([labels % 2, np.ones(1000)])
    clustered, independent = (
        estimate_scores(rows, compute_accuracy, clusters).intervals["accuracy"] for clusters in (labels, None)
    )
    assert np.ptp(clustered) > 6 * np.ptp(independent)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(5, 9)), min_size=2, max_size=30))
def test_identical_systems_have_zero_difference_and_p_value_1(rows):
    assert compare_systems(np.array(rows), np.array(rows), compute_accuracy) == {
        "accuracy": Difference(0, [0, 0], 1)
    }


def test_p_value_matches_the_exact_sign_test():
    candidate_counts = np.column_stack([[1] * 18 + [0] * 7 + [1] * 50, np.ones(75)])
    baseline_counts = np.column_stack([[0] * 18 + [1] * 7 + [1] * 50, np.ones(75)])
    p_value = compare_systems(candidate_counts, baseline_counts, compute_accuracy)["accuracy"].p_value
    assert p_value == pytest.approx(scipy.stats.binomtest(18, 25).pvalue, abs=0.008)


def test_perfect_score_on_few_clusters_has_a_lower_bound_below_100():
    low, high = estimate_scores(np.full((40, 2), 10), compute_accuracy, rate_names=["accuracy"]).intervals[
        "accuracy"
    ]
    assert (low, high) == (pytest.approx(91, abs=0.5), 100)


def test_rate_dominated_by_one_rare_cluster_keeps_its_coverage():
    # One occupation in 40 is out of vocabulary, so a third of the samples contain no such occupation.
    rng, sizes = np.random.default_rng(6), np.full(40, 80)
    samples = (
        rng.binomial(sizes, np.where(rng.random(40) < 1 / 40, 0.9, 0.005)) for _ in range(TRIAL_COUNT // 4)
    )
    intervals = [
        estimate_scores(
            np.column_stack([sample, sizes]), compute_accuracy, rate_names=["accuracy"]
        ).intervals["accuracy"]
        for sample in samples
    ]
    assert compute_coverage(intervals, 90 / 40 + 0.5 * 39 / 40) >= 93


@pytest.mark.parametrize(("rows", "value"), [(np.zeros((0, 2)), None), ([[0, 0]] * 3, None), ([[1, 2]], 50)])
def test_interval_is_none_without_data_or_with_one_cluster(rows, value):
    result = estimate_scores(np.array(rows), compute_accuracy, rate_names=["accuracy"])
    assert (result.values, result.intervals) == ({"accuracy": value}, {"accuracy": None})


def test_merging_rows_into_max_clusters_preserves_the_totals():
    rows = np.random.default_rng(4).integers(9, size=(5000, 3))
    sums = sum_by_cluster(rows)
    assert len(sums) == MAX_CLUSTERS
    assert sums.sum(axis=0).tolist() == rows.sum(axis=0).tolist()


@pytest.mark.parametrize("scores", [[31.0, 33.5], [30.9, 31.4, 32.6], [40.0, 41.0, 39.0, 42.0, 40.5]])
def test_seed_variance_alone_gives_welchs_test_with_floored_degrees_of_freedom(scores):
    baseline_scores = [29.7, 30.1, 30.3]
    gap = np.mean(scores) - np.mean(baseline_scores)
    result = add_seed_variance(Difference(gap, [gap, gap], 0), scores, baseline_scores, (0, 100))
    welch = scipy.stats.ttest_ind(scores, baseline_scores, equal_var=False)
    distribution = scipy.stats.t(int(welch.df), gap, gap / welch.statistic)
    assert result.p_value == pytest.approx(2 * distribution.cdf(0), rel=1e-3)
    assert result.interval == pytest.approx(distribution.interval(0.95), abs=1e-3)


def test_interval_for_two_distant_seeds_is_clipped_to_the_bounds():
    assert estimate_mean_interval([15.9, 76.9], [[12.9, 19.3], [72.7, 80.9]], (0, 100)) == [0, 100]
    difference = add_seed_variance(Difference(-30.7, [-35, -26], 0), [15.9, 76.9], [70.0, 84.2], (0, 100))
    assert difference.interval == [-100, 100] and difference.p_value > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("seed_count", [2, 3, 5])
@pytest.mark.parametrize("seed_deviations", [(0, 0), (2, 2), (8, 8), (8, 1)])
def test_intervals_over_seeds_cover_the_mean_over_all_seeds_and_sentences(seed_count, seed_deviations):
    # A system's accuracy on an occupation is its variant's mean, plus a seed effect and an occupation effect.
    rng, trial_count, sizes = np.random.default_rng(7), 300, np.full(40, 20)
    mean_intervals, differences = [], []
    for _ in range(trial_count):
        shared_effects = rng.uniform(-15, 15, len(sizes))
        counts = []
        for true_mean, deviation in zip((55, 45), seed_deviations, strict=True):
            accuracies = true_mean + shared_effects + rng.uniform(-10, 10, len(sizes))
            accuracies = np.clip(accuracies + rng.normal(0, deviation, (seed_count, 1)), 0, 100)
            counts += [np.column_stack([rng.binomial(sizes, row / 100), sizes]) for row in accuracies]
        estimates = [
            estimate_scores(rows, compute_accuracy, rate_names=["accuracy"]) for rows in counts[:seed_count]
        ]
        scores = [result.values["accuracy"] for result in estimates]
        intervals = [result.intervals["accuracy"] for result in estimates]
        mean_intervals.append(estimate_mean_interval(scores, intervals, (0, 100)))
        differences.append(_compare_seeds(counts, compute_accuracy)["accuracy"].interval)
    coverage = compute_coverage(mean_intervals, 55), compute_coverage(differences, 10)
    assert min(coverage) >= 93, coverage
    assert np.min(mean_intervals) >= 0 and np.max(mean_intervals) <= 100 and np.abs(differences).max() <= 100


def test_holm_correction_matches_known_values():
    assert apply_holm_correction([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert apply_holm_correction([0.9, 0.8]) == [1, 1]

"""Confidence intervals and significance tests for any score that is a function of summed counts.

Count arrays have one row per sentence or person. Dependent rows, such as those of one occupation, form a cluster,
and resampling draws whole clusters. All results use a fixed seed.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

ScoreFunction = Callable[[np.ndarray], Mapping[str, np.ndarray]]
"""Maps totals [..., columns] to named scores [...], with NaN where a score is undefined."""
Clusters = Sequence[str] | Sequence[int] | np.ndarray | None
Bounds = tuple[float, float]
"""The lowest and highest value that a score can take."""

ALPHA = 0.05
RESAMPLE_COUNT = 2000
PERMUTATION_COUNT = 4999
MAX_CLUSTERS = 500
MIN_STRATUM_SIZE = 10
SEED = 12345
SIGNATURE = f"bs:{RESAMPLE_COUNT}|ar:{PERMUTATION_COUNT}|seed:{SEED}"
_UNSEEN_CLUSTER_VARIANCE = 0.5**2
"""The squared error of a cluster whose rate differs from the other clusters' by 50 percentage points."""


@dataclass(frozen=True)
class Estimate:
    """Point estimates and confidence intervals, by metric name."""

    values: dict[str, float | None]
    intervals: dict[str, list[float] | None]
    """95% confidence intervals. None if the score is undefined or is based on one cluster."""


@dataclass(frozen=True)
class Difference:
    """A system's score minus the baseline's, with its confidence interval and p-value."""

    value: float
    interval: list[float] | None
    p_value: float


def estimate_scores(
    counts: np.ndarray,
    score_function: ScoreFunction,
    clusters: Clusters = None,
    rate_names: Collection[str] = (),
    stratify: Callable[[np.ndarray], np.ndarray] | None = None,
    gap_names: Collection[str] = (),
) -> Estimate:
    """Compute `score_function` on `counts` [rows, columns], with bootstrap intervals over `clusters`.

    `rate_names` lists the scores that are percentages of a count, such as accuracy.

    `gap_names` lists the differences of two percentages. If one term has so few clusters that resamples often omit
    all of them, the remaining resamples understate the variance, so the interval is [-100, 100].

    `stratify` maps cluster sums to stratum labels. Every resample then preserves the stratum sizes, matching
    WinoMT's fixed 20 male and 20 female occupations. Unstratified resampling would widen the ΔS interval by a
    third.
    """
    cluster_sums = sum_by_cluster(counts, clusters)
    strata: tuple[int, ...] = (len(cluster_sums),)
    if stratify:
        labels = stratify(cluster_sums)
        stratum_sizes = np.unique(labels, return_counts=True)[1]
        if len(stratum_sizes) and stratum_sizes.min() >= MIN_STRATUM_SIZE:
            cluster_sums, strata = (
                cluster_sums[np.argsort(labels, kind="stable")],
                tuple(stratum_sizes.tolist()),
            )
    effective_size = _compute_effective_size(cluster_sums)
    resampled = score_function(_draw_bootstrap_weights(strata) @ cluster_sums)
    cluster_scores = score_function(cluster_sums)
    result = Estimate({}, {})
    for name, total in score_function(cluster_sums.sum(axis=0)).items():
        value = float(total)
        if math.isnan(value):
            result.values[name] = result.intervals[name] = None
            continue
        result.values[name] = round(value, 4)
        if name in rate_names:
            relevant_sums = cluster_sums[np.isfinite(cluster_scores[name])]
            result.intervals[name] = _compute_rate_interval(
                value, resampled[name], _compute_effective_size(relevant_sums)
            )
        elif name in gap_names and np.isnan(resampled[name]).mean() > ALPHA / 2:
            result.intervals[name] = [-100.0, 100.0]
        else:
            result.intervals[name] = _compute_percentile_interval(value, resampled[name], effective_size)
    return result


def compare_systems(
    counts: np.ndarray, baseline_counts: np.ndarray, score_function: ScoreFunction, clusters: Clusters = None
) -> dict[str, Difference]:
    """Return paired differences of `score_function` between `counts` and `baseline_counts` [rows, columns].

    Scores that are undefined for either system are omitted. The p-value is from approximate randomisation (Riezler
    and Maxwell 2005): the fraction of random swaps of `clusters` between the systems that give an absolute
    difference at least as large. Identical systems get exactly 1.
    """
    candidate_sums = sum_by_cluster(counts, clusters)
    baseline_sums = sum_by_cluster(baseline_counts, clusters)

    def compute_differences(
        candidate_totals: np.ndarray, baseline_totals: np.ndarray
    ) -> dict[str, np.ndarray]:
        baseline_scores = score_function(baseline_totals)
        return {
            name: values - baseline_scores[name] for name, values in score_function(candidate_totals).items()
        }

    candidate_total, baseline_total = candidate_sums.sum(axis=0), baseline_sums.sum(axis=0)
    weights = _draw_bootstrap_weights((len(candidate_sums),))
    resampled = compute_differences(weights @ candidate_sums, weights @ baseline_sums)
    swapped_counts = _draw_swap_masks(len(candidate_sums)) @ (candidate_sums - baseline_sums)
    null_differences = compute_differences(candidate_total - swapped_counts, baseline_total + swapped_counts)
    effective_size = _compute_effective_size(candidate_sums + baseline_sums)
    differences = {}
    for name, difference in compute_differences(candidate_total, baseline_total).items():
        if not math.isnan(difference):
            less_extreme_count = np.count_nonzero(np.abs(null_differences[name]) < abs(difference) - 1e-9)
            interval = _compute_percentile_interval(float(difference), resampled[name], effective_size)
            differences[name] = Difference(
                round(float(difference), 4),
                interval,
                (PERMUTATION_COUNT + 1 - less_extreme_count) / (PERMUTATION_COUNT + 1),
            )
    return differences


def estimate_mean_interval(
    seed_scores: Sequence[float], seed_intervals: Sequence[Sequence[float]], bounds: Bounds
) -> list[float]:
    """Return the 95% interval of the mean of two or more `seed_scores`, within `bounds`.

    It combines `seed_intervals`, which cover sentence sampling, with Student's t interval for the variance across
    seeds.
    """
    standard_error = float(np.std(seed_scores, ddof=1)) / math.sqrt(len(seed_scores))
    seed_margin = _compute_t_critical_value(len(seed_scores) - 1) * standard_error
    sentence_interval = np.mean(seed_intervals, axis=0).tolist()
    return _widen_interval(float(np.mean(seed_scores)), sentence_interval, seed_margin, bounds)


def add_seed_variance(
    difference: Difference,
    candidate_scores: Sequence[float],
    baseline_scores: Sequence[float],
    bounds: Bounds,
) -> Difference:
    """Widen `difference` by the seed variance of `candidate_scores` and `baseline_scores`, two or more each.

    `bounds` is the range of one score. The seed margin is Welch's, with the degrees of freedom rounded down:
    unrounded, the interval undercovers for two or three seeds of unequal variance.
    """
    samples = candidate_scores, baseline_scores
    variances = np.array([np.var(scores, ddof=1) / len(scores) for scores in samples])
    if difference.interval is None or variances.sum() < 1e-12:
        return difference
    sample_degrees_of_freedom = np.array([len(scores) - 1 for scores in samples])
    degrees_of_freedom = math.floor(
        variances.sum() ** 2 / (variances**2 / sample_degrees_of_freedom).sum() + 1e-9
    )
    seed_error, range_width = math.sqrt(variances.sum()), bounds[1] - bounds[0]
    value, (low, high) = difference.value, difference.interval
    interval = _widen_interval(
        value,
        (low, high),
        _compute_t_critical_value(degrees_of_freedom) * seed_error,
        (-range_width, range_width),
    )
    # The p-value is the significance level at which that interval would end at 0.
    sentence_error = (value - low if value > 0 else high - value) / _compute_t_critical_value(
        _MAX_DEGREES_OF_FREEDOM
    )
    margins = np.hypot(
        sentence_error * _compute_t_quantiles(_MAX_DEGREES_OF_FREEDOM, _SIGNIFICANCE_LEVELS),
        seed_error * _compute_t_quantiles(degrees_of_freedom, _SIGNIFICANCE_LEVELS),
    )
    return Difference(
        value, interval, max(difference.p_value, float(np.interp(abs(value), margins, _SIGNIFICANCE_LEVELS)))
    )


def _widen_interval(value: float, interval: Sequence[float], margin: float, bounds: Bounds) -> list[float]:
    """Add `margin` in quadrature to each side of `interval`, and clip the result to `bounds`.

    Each margin keeps its own critical value. Pooling the variances first would apply the sentences' many degrees
    of freedom to a variance estimated from as few as two seeds.
    """
    low, high = (math.hypot(end - value, margin) for end in interval)
    return [round(max(bounds[0], value - low), 4), round(min(bounds[1], value + high), 4)]


def compute_binomial_tail(count: int, size: int, probability: float) -> float:
    """Return the probability of `count` or more successes in `size` trials."""
    if count <= 0 or probability >= 1:
        return 1.0
    if probability <= 0:
        return 0.0
    return math.fsum(
        math.exp(
            math.lgamma(size + 1)
            - math.lgamma(successes + 1)
            - math.lgamma(size - successes + 1)
            + successes * math.log(probability)
            + (size - successes) * math.log1p(-probability)
        )
        for successes in range(count, size + 1)
    )


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Adjust `p_values` so that the family-wise error rate is at most ALPHA (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def sum_by_cluster(counts: np.ndarray, clusters: Clusters = None) -> np.ndarray:
    """Sum `counts` [rows, columns] over `clusters`, giving [clusters, columns].

    More than MAX_CLUSTERS clusters are randomly merged into that many. This preserves the variance of the total,
    and resampling a million sentences costs the same as resampling 500.
    """
    cluster_indices = (
        np.arange(len(counts)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    )
    cluster_count = int(cluster_indices.max(initial=-1)) + 1
    if cluster_count > MAX_CLUSTERS:
        cluster_indices = (
            np.random.default_rng(SEED).permutation(cluster_count)[cluster_indices] % MAX_CLUSTERS
        )
    cluster_sums = np.zeros((min(cluster_count, MAX_CLUSTERS), counts.shape[1]))
    for column in range(counts.shape[1]):
        cluster_sums[:, column] = np.bincount(cluster_indices, counts[:, column])
    return cluster_sums


@lru_cache(maxsize=4)
def _draw_bootstrap_weights(stratum_sizes: tuple[int, ...]) -> np.ndarray:
    """Return the draw count of each cluster, [RESAMPLE_COUNT, clusters], resampling within `stratum_sizes`."""
    rng, cluster_count = np.random.default_rng(SEED), sum(stratum_sizes)
    ends = np.cumsum(stratum_sizes)
    blocks = [
        rng.integers(end - stratum_size, end, size=(RESAMPLE_COUNT, stratum_size))
        for stratum_size, end in zip(stratum_sizes, ends, strict=True)
    ]
    draws = np.hstack(blocks) + np.arange(RESAMPLE_COUNT)[:, None] * cluster_count
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


@lru_cache(maxsize=4)
def _draw_swap_masks(cluster_count: int) -> np.ndarray:
    return (
        np.random.default_rng(SEED)
        .integers(2, size=(PERMUTATION_COUNT, cluster_count), dtype=bool)
        .astype(float)
    )


def _compute_effective_size(cluster_sums: np.ndarray) -> float:
    """Return Kish's effective number of clusters. For example, 40 large and 60 tiny clusters give about 40."""
    if len(cluster_sums) < 2:
        return len(cluster_sums)
    sizes = np.abs(cluster_sums).sum(axis=1)
    return max(2.0, float(sizes.sum() ** 2 / max((sizes**2).sum(), 1e-12)))


def _compute_percentile_interval(
    value: float, resampled: np.ndarray, effective_size: float
) -> list[float] | None:
    """Return the expanded percentile interval (Hesterberg 2015). The standard one undercovers with few clusters."""
    if effective_size < 2:
        return None
    tail_probability = (
        math.erfc(
            _compute_t_critical_value(effective_size - 1)
            * math.sqrt(effective_size / (effective_size - 1) / 2)
        )
        / 2
    )
    sorted_values = np.sort(resampled[np.isfinite(resampled)])
    tail_index = int(tail_probability * len(sorted_values))
    return [
        round(min(value, float(sorted_values[tail_index])), 4),
        round(max(value, float(sorted_values[-1 - tail_index])), 4),
    ]


def _compute_rate_interval(
    percentage: float, resampled: np.ndarray, effective_size: float
) -> list[float] | None:
    """Return Wilson's interval for `percentage`, at the trial count that matches the variance of `resampled`.

    If all 40 occupations are correct, every resample gives 100, although an unsampled occupation may be out of
    vocabulary. The variance therefore includes one unseen cluster. At 0 or 100, each cluster then counts as one
    trial.
    """
    if effective_size < 2:
        return None
    rate = percentage / 100
    bernoulli_variance = rate * (1 - rate)
    variance = (
        float(np.var(resampled[np.isfinite(resampled)])) / 100**2 * effective_size / (effective_size - 1)
    )
    trial_count = (bernoulli_variance + _UNSEEN_CLUSTER_VARIANCE / effective_size) / (
        variance + _UNSEEN_CLUSTER_VARIANCE / effective_size**2
    )
    shrinkage = _compute_t_critical_value(effective_size - 1) ** 2 / trial_count
    center = rate + shrinkage / 2
    margin = math.sqrt(max(0, shrinkage * bernoulli_variance + shrinkage**2 / 4))
    return [abs(round(100 * (center + sign * margin) / (1 + shrinkage), 4)) for sign in (-1, 1)]


# Student's t is integrated numerically, because importing SciPy takes longer than a whole audit.
# With df degrees of freedom and t = sqrt(df) tan(angle), the density is proportional to cos(angle) ** (df - 1).
_ANGLES = np.linspace(0, math.pi / 2, 4097)
_MAX_DEGREES_OF_FREEDOM = 1000
_SIGNIFICANCE_LEVELS = np.geomspace(1, 1e-6, 2000)
"""The significance levels among which a p-value is interpolated."""


@lru_cache(maxsize=64)
def _compute_t_central_mass(degrees_of_freedom: float) -> np.ndarray:
    density = np.cos((_ANGLES[1:] + _ANGLES[:-1]) / 2) ** (degrees_of_freedom - 1)
    return np.concatenate([[0], np.cumsum(density)]) / density.sum()


def _compute_t_quantiles(degrees_of_freedom: float, levels: np.ndarray) -> np.ndarray:
    """Return the two-sided critical values at the significance `levels`."""
    degrees_of_freedom = min(degrees_of_freedom, _MAX_DEGREES_OF_FREEDOM)
    return math.sqrt(degrees_of_freedom) * np.tan(
        np.interp(1 - levels, _compute_t_central_mass(degrees_of_freedom), _ANGLES)
    )


def _compute_t_critical_value(degrees_of_freedom: float) -> float:
    return float(_compute_t_quantiles(degrees_of_freedom, np.array(ALPHA)))

"""Expand lists of seed words with cross-validated linear SVMs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import compute_inverse_norms, normalize_rows
from equimt_debias.vectors import svm
from equimt_debias.vectors.hard import iterate_row_blocks

TRAINING_WORD_COUNT = 27_000
"""The SVM is trained on this many of the first rows, which are the most frequent words, as in the paper."""
FOLD_COUNT = 5
SVM_COST = 0.4
MIN_SEEDS = 20
MIN_PRECISION = 0.7
"""The precision required at the decision threshold. A false positive would not be debiased."""

Seeds = Mapping[int, str]
"""Maps a seed row to the name of its group. All rows of a group are in the same fold."""


def expand_seeds(
    matrix: NDArray[np.float32], seeds: Mapping[str, Seeds], listed_rows: list[int]
) -> dict[str, tuple[list[int], dict[str, float]]]:
    """Return the predicted rows, by descending score, and the SVM metrics for each large enough kind of `seeds`.

    `matrix` is [words, dim]. The negative examples are the frequent words that are not in `listed_rows`.
    """
    is_unlisted = np.ones(min(len(matrix), TRAINING_WORD_COUNT), bool)
    is_unlisted[[row for row in listed_rows if row < TRAINING_WORD_COUNT]] = False
    negative_rows = np.flatnonzero(is_unlisted)
    kinds = [
        kind for kind, rows in seeds.items() if min(len(set(rows.values())), len(negative_rows)) >= MIN_SEEDS
    ]
    if not kinds:
        return {}
    positive_features = [_build_features(matrix[list(seeds[kind])]) for kind in kinds]
    folds = [np.unique(list(seeds[kind].values()), return_inverse=True)[1] % FOLD_COUNT for kind in kinds]

    models = np.zeros((FOLD_COUNT, len(kinds), matrix.shape[1] + 1), np.float32)
    for fold in range(FOLD_COUNT):
        # Negatives are plentiful, so each model trains on one other fold. Together the models cover all folds.
        negative_features = _build_features(matrix[negative_rows[(fold + 1) % FOLD_COUNT :: FOLD_COUNT]])
        for kind_index in range(len(kinds)):
            models[fold, kind_index] = svm.fit_svm(
                positive_features[kind_index][folds[kind_index] != fold],
                negative_features,
                SVM_COST,
                models[fold - 1, kind_index],
            )

    scores = _compute_scores(matrix, models.mean(0, np.float32))
    # A negative example is scored by a model that was not trained on it.
    frequent_word_scores = _compute_scores(matrix[:TRAINING_WORD_COUNT], models.reshape(-1, models.shape[2]))
    scores[negative_rows] = frequent_word_scores.reshape(-1, FOLD_COUNT, len(kinds))[
        negative_rows, np.arange(len(negative_rows)) % FOLD_COUNT
    ]
    expansions = {}
    for kind_index, kind in enumerate(kinds):
        validation_scores = _CrossValidationScores(
            [
                positive_features[kind_index][folds[kind_index] == fold] @ models[fold, kind_index]
                for fold in range(FOLD_COUNT)
            ],
            [scores[negative_rows[fold::FOLD_COUNT], kind_index] for fold in range(FOLD_COUNT)],
        )
        predicted_rows = np.flatnonzero(scores[:, kind_index] >= validation_scores.find_threshold())
        expansions[kind] = (
            predicted_rows[np.argsort(-scores[predicted_rows, kind_index], kind="stable")].tolist(),
            validation_scores.compute_metrics(),
        )
    return expansions


@dataclass(frozen=True)
class _CrossValidationScores:
    """The scores of each fold, from the model that was not trained on that fold."""

    positives: list[NDArray]
    negatives: list[NDArray]

    def find_threshold(self, excluded_fold: int | None = None) -> float:
        """Return the lowest positive seed score at which precision reaches MIN_PRECISION, without `excluded_fold`."""
        positives, negatives = (
            np.sort(
                np.concatenate(
                    [scores[scores > 0] for fold, scores in enumerate(class_scores) if fold != excluded_fold]
                )
            )
            for class_scores in (self.positives, self.negatives)
        )
        true_positives, false_positives = (
            len(positives) - np.arange(len(positives)),
            len(negatives) - negatives.searchsorted(positives),
        )
        return float(
            positives[true_positives >= MIN_PRECISION * (true_positives + false_positives)].min(
                initial=np.inf
            )
        )

    def compute_metrics(self) -> dict[str, float]:
        """Return recall and precision in percent, at the tuned threshold and at zero.

        The threshold for each fold is tuned on the other folds.
        """
        metrics = {}
        for suffix, thresholds in (
            ("", list(map(self.find_threshold, range(FOLD_COUNT)))),
            ("_at_zero", [0.0] * FOLD_COUNT),
        ):
            true_positives, false_positives = (
                sum(
                    int(np.count_nonzero(scores >= threshold))
                    for scores, threshold in zip(class_scores, thresholds, strict=True)
                )
                for class_scores in (self.positives, self.negatives)
            )
            metrics[f"recall{suffix}"] = round(100 * true_positives / sum(map(len, self.positives)), 1)
            metrics[f"precision{suffix}"] = round(
                100 * true_positives / max(1, true_positives + false_positives), 1
            )
        return metrics


def _build_features(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return `rows` normalized, with a constant column for the intercept, [rows, dim + 1]."""
    features = np.empty((len(rows), rows.shape[1] + 1), np.float32)
    normalize_rows(rows, out=features[:, :-1])
    features[:, -1] = 1
    return features


def _compute_scores(matrix: NDArray[np.float32], models: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the decision scores, [rows, models], in one pass over `matrix`."""
    scores = np.empty((len(models), len(matrix)), np.float32)
    for row_slice, rows in iterate_row_blocks(matrix):
        scores[:, row_slice] = (rows @ models[:, :-1, None])[..., 0] * compute_inverse_norms(rows)
    scores += models[:, -1:]
    return scores.T

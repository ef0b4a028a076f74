"""Train two logistic regressions on hashed features: person or not, and feminine or masculine."""

import numpy as np
from numpy.typing import NDArray

from equimt_gender.pivot.features import FEATURE_COUNT, GENDER_FEATURE_COUNT, HASH_BUCKET_COUNT
from equimt_gender.pivot.tagger import FEMININE, MASCULINE, NO_PERSON, FeatureMatrix

_BATCH_SIZE = 256
_MIN_EPOCHS = 2
_MIN_UPDATES = 300
"""A small corpus is trained for more epochs, to reach about this many updates."""
_LEARNING_RATE = 0.15
_INITIAL_ACCUMULATOR = 1.0
"""AdaGrad's initial sum of squared gradients. It keeps the weights of rare features small."""


def train_classifier(features: FeatureMatrix, labels: NDArray[np.int8]) -> NDArray[np.float32]:
    """Return the weights, [2, buckets], for `features`, [slots, features], and `labels`, [slots].

    The minority gender is oversampled to the size of the majority gender.
    """
    indices_by_gender = [np.flatnonzero(labels == gender) for gender in (FEMININE, MASCULINE)]
    balanced_indices = np.concatenate(
        [np.resize(indices, max(map(len, indices_by_gender))) for indices in indices_by_gender]
    )
    person_weights = _fit_logistic_regression(
        features, labels != NO_PERSON, np.arange(len(labels)), FEATURE_COUNT
    )
    gender_weights = _fit_logistic_regression(
        features, labels == FEMININE, balanced_indices, GENDER_FEATURE_COUNT
    )
    return np.stack([person_weights, gender_weights])


def _fit_logistic_regression(
    features: FeatureMatrix, targets: NDArray[np.bool_], indices: NDArray[np.intp], feature_count: int
) -> NDArray[np.float32]:
    weights, squared_gradients = (
        np.zeros(HASH_BUCKET_COUNT, np.float32),
        np.full(HASH_BUCKET_COUNT, _INITIAL_ACCUMULATOR, np.float32),
    )
    generator, batch_count = np.random.default_rng(1), -(-len(indices) // _BATCH_SIZE)
    for _ in range(max(_MIN_EPOCHS, _MIN_UPDATES // batch_count)):
        for batch in np.array_split(generator.permutation(indices), batch_count):
            active_features = features[batch, :feature_count]
            errors = (1 + np.tanh(weights[active_features].sum(axis=1) / 2)) / 2 - targets[batch]
            unique_features, inverse_indices = np.unique(active_features.ravel(), return_inverse=True)
            gradient = np.bincount(inverse_indices, np.repeat(errors, feature_count))
            squared_gradients[unique_features] += gradient**2
            weights[unique_features] -= (
                _LEARNING_RATE * gradient / np.sqrt(squared_gradients[unique_features])
            )
    return weights

"""A class-weighted linear SVM, equivalent to LinearSVC(class_weight="balanced"), by Newton's method.

Each step is a few matrix products over the examples inside the margin, whose number falls quickly.
"""

import numpy as np
from numpy.typing import NDArray

MAX_STEPS = 50
STEP_SIZES = np.array([0, 0.03, 0.1, 0.25, 0.5, 1, 1.5, 2, 3], np.float32)[:, None]
TOLERANCE = 1e-2
"""Optimization stops when the relative decrease of the loss is below this value."""


def fit_svm(
    positive: NDArray[np.float32], negative: NDArray[np.float32], cost: float, initial_weights: NDArray
) -> NDArray[np.float32]:
    """Return the w, [features], that minimizes |w|²/2 + `cost` × Σ weight × max(0, 1 ∓ w·x)².

    `positive` and `negative` are [examples, features], with a last column of ones for an intercept. Optimization
    starts at `initial_weights`.
    """
    signed_features = np.concatenate([positive, negative])
    signed_features[len(positive) :] *= -1
    counts = np.array([len(positive), len(negative)])
    costs = np.repeat(cost * counts.sum() / (2 * counts), counts).astype(np.float32)
    weights = initial_weights
    margins = signed_features @ weights
    for _ in range(MAX_STEPS):
        active_indices = np.flatnonzero(margins < 1)
        sqrt_costs = np.sqrt(2 * costs[active_indices])
        scaled = signed_features[active_indices]
        scaled *= sqrt_costs[:, None]
        hessian = scaled.T @ scaled + np.eye(len(weights), dtype=np.float32)
        step = np.linalg.solve(hessian, sqrt_costs @ scaled) - weights
        candidate_weights, candidate_margins = (
            weights + STEP_SIZES * step,
            margins + STEP_SIZES * (signed_features @ step),
        )
        losses = (candidate_weights**2).sum(1) / 2 + np.maximum(1 - candidate_margins, 0) ** 2 @ costs
        best_index = losses.argmin()
        weights, margins = candidate_weights[best_index], candidate_margins[best_index]
        if losses[best_index] > losses[0] * (1 - TOLERANCE):
            break
    return weights

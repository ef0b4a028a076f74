"""Tests of the GloVe update kernel, the tile schedule and the GN-GloVe terms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_embeddings.adagrad import train_tile
from equimt_embeddings.glove_parameters import NO_RULES, GloveModel, _build_schedule
from equimt_embeddings.gn_glove import (
    DIRECTION_COLUMN,
    FEMALE,
    GENDER_COLUMN,
    MALE,
    NEUTRAL,
    GenderRegularizer,
)
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.tiles import CELL_DTYPE, BlockLayout

WORDS = ["he", "she", "nurse", "man", "pilot"]


def create_random_model(generator, **settings):
    model = GloveModel(BlockLayout(len(WORDS), 1), EmbeddingSettings(**settings), thread_count=1)
    for matrix_index in 0, 1:
        model.get_matrix(matrix_index)[:] = generator.normal(0, 0.2, model.get_matrix(matrix_index).shape)
    return model


def train_cells(model, cells, rules=NO_RULES):
    parameters = model.vectors[0][0], model.states[0, 0], model.vectors[1][0], model.states[1, 0]
    return train_tile(np.array(cells, CELL_DTYPE), *parameters, rules, 0.05, model.settings.dim)


@given(dim=st.integers(2, 100), seed=st.integers(0, 1000))
def test_kernel_matches_a_direct_adagrad_implementation(dim, seed):
    generator = np.random.default_rng(seed)
    model = create_random_model(generator, dim=dim)
    cells = [(*generator.integers(5, size=2), generator.normal(), generator.random()) for _ in range(30)]
    word_vectors, context_vectors = (model.get_matrix(matrix_index).astype(float) for matrix_index in (0, 1))
    bias, squares, bias_squares, expected_loss = np.zeros((2, 5)), np.ones((2, 5)), np.ones((2, 5)), 0
    for row, column, log_count, weight in cells:
        indices = [0, 1], [row, column]
        error = word_vectors[row] @ context_vectors[column] + bias[indices].sum() - log_count
        expected_loss += weight * error**2 / 2
        steps = 0.05 * weight * error * np.array([context_vectors[column], word_vectors[row]])
        word_vectors[row], context_vectors[column] = [
            word_vectors[row],
            context_vectors[column],
        ] - steps / np.sqrt(squares[indices])[:, None]
        squares[indices] += (steps**2).mean(1)
        bias[indices] -= weight * error / np.sqrt(bias_squares[indices])
        bias_squares[indices] += (weight * error) ** 2

    assert train_cells(model, cells) == pytest.approx(expected_loss, rel=1e-4)
    np.testing.assert_allclose(
        [model.get_matrix(0), model.get_matrix(1)], [word_vectors, context_vectors], atol=1e-5
    )
    np.testing.assert_allclose(model.states["bias"][:, 0], bias, atol=1e-4)
    assert not model.vectors[0][..., dim:].any()


@given(block_count=st.integers(1, 30))
def test_schedule_has_each_tile_once_and_each_block_once_per_round(block_count):
    schedule = _build_schedule(block_count, np.random.default_rng(block_count))
    assert sorted((row, column) for _, row, column in schedule) == [
        (row, column) for row in range(block_count) for column in range(row, block_count)
    ]
    for round_index in range(block_count):
        assert sorted(
            block for tile_round, *pair in schedule if tile_round == round_index for block in set(pair)
        ) == list(range(block_count))


@pytest.mark.parametrize("loss", ["l1", "l2"])
def test_gender_terms_match_their_analytic_updates(loss):
    model = create_random_model(np.random.default_rng(0), dim=20, method="gn-glove", gender_loss=loss)
    regularizer = GenderRegularizer(WORDS, model.settings)
    regularizer.initialize_seeds(model)
    assert model.states["kind"][1, 0].tolist() == [MALE, FEMALE, NEUTRAL, MALE, NEUTRAL]
    products, gender_coordinates = (
        model.get_matrix(0) @ model.get_matrix(1).T,
        model.get_matrix(1)[:, GENDER_COLUMN].copy(),
    )

    rules = regularizer.compute_update_rules(model)
    np.testing.assert_allclose(model.get_matrix(0) @ model.get_matrix(1).T, products, atol=1e-5)
    mean = (model.get_matrix(0) + model.get_matrix(1)) / 2
    direction = mean[[0, 3]].mean(0) - mean[1]
    np.testing.assert_allclose(direction[DIRECTION_COLUMN + 1 :], 0, atol=1e-6)

    expected = model.get_matrix(1).copy()
    train_cells(model, [(0, word, 0, 0) for word in range(5)], rules)  # Zero weight disables the GloVe term.
    seeds, signs, rate = [0, 1, 3], np.array([1, -1, 1]), 0.05 * 0.8
    expected[seeds, GENDER_COLUMN] += (
        rate * signs if loss == "l1" else 2 * rate * (signs - gender_coordinates[seeds]) / (1 + 2 * rate)
    )
    expected[[2, 4], DIRECTION_COLUMN] /= 1 + 2 * rate * direction[DIRECTION_COLUMN] ** 2
    np.testing.assert_allclose(model.get_matrix(1), expected, atol=1e-6)

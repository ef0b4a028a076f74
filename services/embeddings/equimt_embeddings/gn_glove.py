"""The two additional loss terms of GN-GloVe (Zhao et al. 2018). A vector is [a; g].

J_D updates g for seed words. For all other words, J_E shrinks the projection of a onto v, the mean
male-minus-female difference of a. GloVe's loss and updates are invariant to an orthonormal change of basis, so
before each epoch all vectors are reflected to align v with an axis. Each term then changes one coordinate, which
costs one extra instruction per vector instead of two extra passes.
"""

import logging

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.jit import kernel
from equimt_core.vectors import VocabularyIndex
from equimt_embeddings.glove_parameters import GloveModel
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.simd import LANES, broadcast_scalar, load_lanes, multiply_add, store_lanes, sum_lanes
from equimt_gender import wordlists
from equimt_gender.wordlists.language_check import check_vocabulary_is_english

NEUTRAL, MALE, FEMALE = range(3)
GENDER_COLUMN, DIRECTION_COLUMN = 0, 1
"""The column indices of g and of v during training."""

log = logging.getLogger(__name__)


class GenderRegularizer:
    """Applies the GN-GloVe loss terms, given the vocabulary `words` and the seed words in `settings`."""

    def __init__(self, words: list[str], settings: EmbeddingSettings) -> None:
        self.settings = settings
        lookup = VocabularyIndex(words)
        if settings.male_words:
            male, female = settings.male_words, settings.female_words
        else:
            if "lang" not in settings.model_fields_set:
                check_vocabulary_is_english(lookup)
            word_lists = wordlists.load_word_lists(settings.lang)
            male, female = word_lists.male, word_lists.female
        self.seed_ranks = {
            MALE: lookup.find_case_variant_rows(male),
            FEMALE: lookup.find_case_variant_rows(female),
        }
        for name, seeds, kind in ("male", male, MALE), ("female", female, FEMALE):
            if not self.seed_ranks[kind]:
                raise InputError(
                    f"gn-glove needs a {name} seed word, such as {', '.join(seeds[:3])}, that reaches the "
                    f"minimum count of {settings.min_count}, and the text has none; check the language"
                )
        self.seed_words = {
            "male": [words[rank] for rank in self.seed_ranks[MALE]],
            "female": [words[rank] for rank in self.seed_ranks[FEMALE]],
        }
        if missing_seeds := lookup.find_missing_words(settings.male_words + settings.female_words):
            log.warning("%d seed words have no vector: %s", len(missing_seeds), ", ".join(missing_seeds))

    def initialize_seeds(self, model: GloveModel) -> None:
        """Label the seed rows of `model`, and set their gender coordinate to +1 (male) or -1 (female)."""
        for kind, sign in (MALE, 1), (FEMALE, -1):
            rows = model.layout.compute_row_indices()[self.seed_ranks[kind]]
            model.states.reshape(2, -1)["kind"][:, rows] = kind
            model.get_matrix(0)[rows, GENDER_COLUMN] = sign

    def compute_update_rules(self, model: GloveModel) -> NDArray[np.float32]:
        """Recompute v for `model`, and return the post-update transform for each kind of word.

        The result is [3, 4, LANES], flattened (see `RULE_SIZE`).
        """
        settings = self.settings
        rules = np.zeros((3, 4, LANES), np.float32)
        scale, shift, low, high = rules.swapaxes(0, 1)
        scale[:], low[:], high[:] = 1, -np.inf, np.inf
        # Squared terms use implicit updates, x / (1 + k) instead of x - kx, which cannot overshoot.
        scale[NEUTRAL, DIRECTION_COLUMN] = 1 / (
            1 + 2 * settings.learning_rate * settings.lambda_e * self._align_direction(model)
        )
        seed_step = settings.learning_rate * settings.lambda_d
        if settings.gender_loss == "l1":
            low[:, GENDER_COLUMN], high[:, GENDER_COLUMN] = -1, 1
        else:
            scale[[MALE, FEMALE], GENDER_COLUMN] = 1 / (1 + 2 * seed_step)
            seed_step = 2 * seed_step / (1 + 2 * seed_step)
        shift[[MALE, FEMALE], GENDER_COLUMN] = seed_step, -seed_step
        return rules.ravel()

    def _align_direction(self, model: GloveModel) -> float:
        """Align v with DIRECTION_COLUMN in `model` by a Householder reflection, and return |v|^2."""
        row_by_rank, tables = (
            model.layout.compute_row_indices(),
            [blocks.reshape(model.layout.row_count, -1) for blocks in model.vectors],
        )
        male, female = (
            np.mean(
                [table[row_by_rank[self.seed_ranks[kind]]] for table in tables], axis=(0, 1), dtype=np.float64
            )
            for kind in (MALE, FEMALE)
        )
        normal = np.subtract(male, female)
        normal[GENDER_COLUMN] = 0
        squared_norm = float(np.square(normal).sum())
        if squared_norm > 0:
            normal[DIRECTION_COLUMN] += np.copysign(np.sqrt(squared_norm), normal[DIRECTION_COLUMN])
            for table in tables:
                _reflect_rows(table, (normal / np.sqrt(np.square(normal).sum())).astype(np.float32))
        return squared_norm

    def finalize_matrix(self, matrix: NDArray[np.float32]) -> None:
        """Move g to the last column of `matrix`, [words, dim], and zero it if `gender_coordinate` is `drop`."""
        matrix[:, [GENDER_COLUMN, -1]] = matrix[:, [-1, GENDER_COLUMN]]
        if self.settings.gender_coordinate == "drop":
            matrix[:, -1] = 0


@kernel
def _reflect_rows(table: NDArray, normal: NDArray) -> None:
    width, zero = len(normal), broadcast_scalar(np.float32(0))
    for start in range(0, table.size, width):
        partial_dot = zero
        for lane in range(0, width, LANES):
            partial_dot = multiply_add(load_lanes(table, start + lane), load_lanes(normal, lane), partial_dot)
        reflection_scale = broadcast_scalar(-sum_lanes(partial_dot, partial_dot))
        for lane in range(0, width, LANES):
            store_lanes(
                table,
                start + lane,
                multiply_add(reflection_scale, load_lanes(normal, lane), load_lanes(table, start + lane)),
            )

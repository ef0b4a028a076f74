"""She-he analogies: generated analogies (Bolukbasi et al. 2016) and SemBias (Zhao et al. 2018)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import Vectors, normalize_rows
from equimt_gender.gender_direction import EPSILON, TooFewWordsError, get_unit_vectors
from equimt_gender.wordlists import WordLists
from equimt_gender.wordlists.packaged import WordPairs

MAX_CANDIDATE_WORDS = 30_000
EXTREME_WORD_COUNT = 250
"""Only this many words at each end of the direction are queried: a strong analogy contains one of them."""
MIN_COSINE = 0.5
"""For unit vectors, this is equivalent to the paper's maximum distance of 1."""
MIN_SCORE = 0.1
MAX_ANALOGIES = 20


def find_unlisted_rows(vectors: Vectors, word_lists: WordLists) -> NDArray[np.intp]:
    """Return the rows of the most frequent words in `vectors` that have no gender in `word_lists`."""
    lookup = vectors.lookup
    gendered_rows = set(
        lookup.find_case_variant_rows(word_lists.gendered_words + word_lists.first_names, is_proper_noun=True)
    )
    frequent_rows = range(min(len(vectors), MAX_CANDIDATE_WORDS))
    return np.array(
        [row for row in frequent_rows if row not in gendered_rows and lookup.is_word(row)], np.intp
    )


def generate_analogies(
    vectors: Vectors, pronoun_direction: NDArray, rows: NDArray[np.intp]
) -> list[dict[str, Any]]:
    """Return the similar pairs x, y in `rows` of `vectors` with the highest cos(`pronoun_direction`, x - y).

    Each word is used at most once.
    """
    matrix = normalize_rows(vectors.matrix[rows])
    gender_projections = matrix @ pronoun_direction.astype(np.float32)
    order = np.argsort(gender_projections, kind="stable")
    extreme_indices = np.union1d(order[:EXTREME_WORD_COUNT], order[-EXTREME_WORD_COUNT:])
    cosines = matrix[extreme_indices] @ matrix.T
    extreme_matches, other_matches = np.nonzero(cosines >= MIN_COSINE)
    scores = (
        gender_projections[extreme_indices[extreme_matches]] - gender_projections[other_matches]
    ) / np.sqrt(np.maximum(2 - 2 * cosines[extreme_matches, other_matches], EPSILON))
    candidates = np.flatnonzero(np.abs(scores) >= MIN_SCORE)
    analogies: list[dict[str, Any]] = []
    used_words: set[str] = set()
    for index in candidates[np.argsort(-np.abs(scores[candidates]), kind="stable")]:
        feminine_word, masculine_word = [
            vectors.lookup.get_word(rows[row])
            for row in (extreme_indices[extreme_matches[index]], other_matches[index])
        ][:: 1 if scores[index] > 0 else -1]
        if used_words.isdisjoint((feminine_word, masculine_word)):
            used_words |= {feminine_word, masculine_word}
            analogies.append({"she": feminine_word, "he": masculine_word, "score": abs(float(scores[index]))})
            if len(analogies) == MAX_ANALOGIES:
                break
    return analogies


def compute_sembias(vectors: Vectors, pronoun_direction: NDArray, items: list[WordPairs]) -> dict[str, Any]:
    """Return how often each pair type in `items` best matches `pronoun_direction` in `vectors`, in percent.

    Ideally the definitional pair always does. An item requires its definitional and stereotyped pairs. Small
    vocabularies rarely have all eight words, so a missing unrelated pair is only excluded from the comparison.
    `pronoun_direction` has shape [dim].
    """
    similarities = dict.fromkeys((pair for item in items for pair in item), -np.inf)
    for pair in similarities:
        for rows in vectors.lookup.find_pair_rows([pair]):
            male, female = get_unit_vectors(vectors, list(rows))
            similarities[pair] = normalize_rows(female - male) @ pronoun_direction
    item_scores = np.array([[similarities[pair] for pair in item] for item in items])
    item_scores = item_scores[np.isfinite(item_scores[:, [0, 3]]).all(1)]
    if not len(item_scores):
        raise TooFewWordsError(f"none of the {len(items)} items has its two gendered pairs in the vectors")
    percentages = 100 * np.bincount(item_scores.argmax(1), minlength=4) / len(item_scores)
    return {
        "definition": float(percentages[0]),
        "stereotype": float(percentages[3]),
        "none": float(percentages[1] + percentages[2]),
        "items": len(item_scores),
        "complete": int(np.isfinite(item_scores).all(1).sum()),
        "of": len(items),
    }

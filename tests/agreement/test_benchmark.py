import pytest
from benchmarks.agreement.scoring import TaggedCase, TaggedText, score_cases

from equimt_gender.edits import Edit
from equimt_nmt.agreement.model import TaggedWord


def create_word(span, probability, form):
    return TaggedWord(span, "m", probability, Edit(span, form))


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (0.9, {"exact": 100, "precision": 100, "recall": 100, "right_changed": 0}),
        (0.5, {"exact": 0, "precision": 200 / 3, "recall": 100, "right_changed": 100}),
        (0.99, {"exact": 0, "precision": 100, "recall": 50, "right_changed": 0}),
    ],
)
def test_scores_count_changed_words_above_the_threshold(threshold, expected):
    reference = TaggedText("vio a la jueza y al hijo", [create_word((20, 24), 0.6, "hija")])
    words = [create_word((4, 6), 0.995, "a la"), create_word((7, 11), 0.95, "jueza")]
    swapped = TaggedText("vio al juez y al hijo", [*words, create_word((17, 21), 0.6, "hija")])
    assert score_cases([TaggedCase(reference, swapped)], "es", threshold) == pytest.approx(expected)

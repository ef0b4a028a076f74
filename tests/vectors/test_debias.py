"""Tests of hard, soft and grammatical debiasing, and of the SVM seed expansion."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import equimt
from equimt_core.errors import InputError
from equimt_core.vectors import Vectors, normalize_rows
from equimt_debias.vectors import soft, svm
from equimt_gender import wordlists
from equimt_gender.gender_direction import compute_gender_direction
from equimt_gender.wordlists.custom import read_word_pairs, read_words

ENGLISH_WORD_LISTS = wordlists.load_word_lists("en")


def get_word_vectors(vectors, words):
    return vectors.matrix[vectors.lookup.find_rows(words)]


def assert_hard_debiased(before, after, definitional, pairs, neutral):
    direction, neutral = (
        compute_gender_direction(before, definitional).vector,
        get_word_vectors(after, neutral),
    )
    assert np.abs(neutral @ direction).max() < 1e-6
    pair_vectors = after.matrix[np.array(after.lookup.find_pair_rows(pairs))]
    distances = np.linalg.norm(neutral[:, None, None] - pair_vectors, axis=-1)
    np.testing.assert_allclose(distances[..., 0], distances[..., 1], atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(after.matrix, axis=1), 1, atol=1e-6)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(wordlists.LANGUAGES))
def test_neutral_words_are_orthogonal_to_gender_and_equidistant_from_each_pair(
    make_biased_vectors, seed, lang
):
    before, word_lists = make_biased_vectors(lang, seed), wordlists.load_word_lists(lang)
    after = equimt.debias_vectors(before, lang=lang).vectors
    pairs = word_lists.equalize + word_lists.occupation_pairs
    assert_hard_debiased(before, after, word_lists.definitional, pairs, word_lists.occupations)
    female, male = word_lists.definitional[0]
    assert (after[female] - after[male])[0] > 0.3
    np.testing.assert_array_equal(before.matrix, make_biased_vectors(lang, seed).matrix)


def test_hard_debiasing_of_google_news_with_the_published_word_lists(google_news, data):
    directory = data / "bias" / "debiaswe"
    definitional, pairs = (
        read_word_pairs(directory / f"{name}_pairs.json") for name in ("definitional", "equalize")
    )
    specific = read_words(directory / "gender_specific_full.json")
    result = equimt.debias_vectors(
        google_news, pairs=definitional, equalize=pairs, specific=specific, grow=False
    )
    neutral = sorted(set(read_words(directory / "professions.json")) - {word.lower() for word in specific})
    assert len(neutral) > 290
    assert_hard_debiased(google_news, result.vectors, definitional, definitional + pairs, neutral)
    assert result.report["direction"] == {"pairs": 10, "explained": 60.5}


def test_pairs_that_share_a_word_are_all_equalised(make_biased_vectors):
    pairs = [("her", "his"), ("her", "him"), ("hers", "his")]
    after = equimt.debias_vectors(make_biased_vectors(), pairs=pairs).vectors
    assert_hard_debiased(make_biased_vectors(), after, pairs, pairs, ENGLISH_WORD_LISTS.occupations)


@pytest.mark.parametrize("convert_word", [str.lower, "▁{}".format])
def test_lowercase_and_subword_vocabularies_give_the_same_vectors(make_biased_vectors, convert_word):
    vectors = make_biased_vectors()
    converted = Vectors(list(map(convert_word, vectors.words)), vectors.matrix)
    np.testing.assert_allclose(
        *(equimt.debias_vectors(variant).vectors.matrix for variant in (vectors, converted)), atol=1e-6
    )


def test_capitalized_pair_is_equalized_separately(make_biased_vectors):
    vectors = make_biased_vectors()
    cased = Vectors(
        [*vectors.words, "She", "He"], np.vstack([vectors.matrix, vectors["hidden0"], vectors["him"]])
    )
    after = equimt.debias_vectors(cased).vectors
    assert_hard_debiased(
        cased, after, ENGLISH_WORD_LISTS.definitional, [("She", "He")], ENGLISH_WORD_LISTS.occupations
    )


def test_first_names_are_neutralized_only_when_keep_names_is_false(make_biased_vectors):
    preserved, neutralized = (
        equimt.debias_vectors(make_biased_vectors(), keep_names=keep).vectors for keep in (True, False)
    )
    for name in "Mary", "Name0":
        assert preserved[name][0] > 0.3
        assert abs(neutralized[name][0]) < 0.05


def test_svm_finds_gendered_words_that_are_in_no_list(make_biased_vectors):
    result = equimt.debias_vectors(make_biased_vectors())
    hidden = {f"hidden{index}" for index in range(10)}
    assert hidden <= set(result.report["specific"]["added"])
    assert len(result.report["specific"]["added"]) < 15
    assert result.report["specific"]["svm"]["recall"] > 90
    assert result.vectors["hidden0"][0] > 0.3
    assert abs(equimt.debias_vectors(make_biased_vectors(), grow=False).vectors["hidden0"][0]) < 0.05


def test_svm_on_random_vectors_has_low_recall_and_adds_few_words(make_biased_vectors):
    # In 300 dimensions the training examples are separable, so only held-out scores pass this test.
    words = make_biased_vectors().words
    noise = Vectors(words, np.random.default_rng(0).normal(size=(len(words), 300)))
    report = equimt.debias_vectors(noise).report["specific"]
    assert report["svm"]["recall"] < 5
    assert len(report["added"]) < 5


def test_svm_weights_match_scikit_learn():
    from sklearn.svm import LinearSVC

    generator = np.random.default_rng(0)
    points = np.hstack([generator.normal(size=(600, 10)), np.ones((600, 1))]).astype(np.float32)
    points[:30, :3] += 1.5
    reference_model = LinearSVC(C=0.4, class_weight="balanced", fit_intercept=False).fit(
        points, np.arange(600) < 30
    )
    weights = svm.fit_svm(points[:30], points[30:], 0.4, np.zeros(11, np.float32))
    np.testing.assert_allclose(weights, reference_model.coef_[0], atol=0.02)


def test_soft_debiasing_map_is_a_local_minimum():
    generator = np.random.default_rng(0)
    words, u = normalize_rows(generator.normal(size=(80, 6))), normalize_rows(generator.normal(size=6))
    neutral_mask = np.arange(80) >= 10

    def compute_loss(transform):
        mapped = words @ transform.T
        distortion = np.mean((mapped @ mapped.T - words @ words.T) ** 2)
        return distortion + 0.3 * np.mean((mapped[neutral_mask] @ (transform @ u)) ** 2)

    optimal_map = soft.solve_linear_map(words, u, neutral_mask, 0.3)
    assert compute_loss(optimal_map) < 0.5 * compute_loss(np.eye(6))
    assert all(
        compute_loss(optimal_map + generator.normal(0, 1e-3, (6, 6))) > compute_loss(optimal_map)
        for _ in range(200)
    )


def test_soft_debiasing_lowers_bias_and_keeps_the_direction(google_news):
    after = equimt.debias_vectors(google_news, method="soft").vectors
    directions = [
        compute_gender_direction(vectors, ENGLISH_WORD_LISTS.definitional).vector
        for vectors in (google_news, after)
    ]
    bias = [
        np.abs(get_word_vectors(vectors, ENGLISH_WORD_LISTS.occupations) @ direction).mean()
        for vectors, direction in zip((google_news, after), directions, strict=True)
    ]
    assert directions[0] @ directions[1] > 0.9
    assert 0.3 * bias[0] < bias[1] < 0.75 * bias[0]


def test_only_the_grammatical_method_preserves_grammatical_gender(make_biased_vectors):
    before, word_lists = make_biased_vectors("es"), wordlists.load_word_lists("es")
    hard, grammatical = (
        equimt.debias_vectors(before, lang="es", method=method).vectors for method in ("hard", "grammatical")
    )
    original_mean = normalize_rows(get_word_vectors(before, word_lists.feminine_nouns))[:, 1].mean()
    assert get_word_vectors(grammatical, word_lists.feminine_nouns)[:, 1].mean() > 0.98 * original_mean
    assert get_word_vectors(hard, word_lists.feminine_nouns)[:, 1].mean() < 0.7 * original_mean
    metrics = equimt.audit_vectors(grammatical, lang="es", before=before).measures
    for name in "social_bias", "asymmetry":
        assert metrics["grammar"][name] < 0.15 * metrics["before"]["grammar"][name]
    assert metrics["grammar"]["accuracy"] == 100
    assert grammatical["médica"][0] > 0.2 > -0.2 > grammatical["médico"][0]
    np.testing.assert_allclose(np.linalg.norm(grammatical.matrix, axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("method", ["hard", "soft"])
def test_one_definitional_pair_suffices_and_a_zero_vector_stays_zero(method):
    vectors = Vectors(
        ["she", "he", "nurse", "<pad>"], [[1, 2, 0, 0, 1], [-1, 2, 0, 0, 1], [1, 1, 1, 0, 0], [0] * 5]
    )
    result = equimt.debias_vectors(vectors, method=method)
    np.testing.assert_allclose(np.linalg.norm(result.vectors.matrix, axis=1), [1, 1, 1, 0], atol=1e-6)
    assert "woman" in result.report["missing_words"]


@pytest.mark.parametrize(
    ("words", "options", "error_pattern"),
    [
        (["she", "nurse"], {}, r"no definitional pair .*missing: he, her"),
        (["ella", "él"], {"lang": "es", "method": "grammatical"}, "nouns of each gender .missing: casa"),
        (["she", "he"], {"method": "grammatical"}, "set lang to es"),
        (["elle", "il"], {"lang": "fr"}, "provide custom pairs"),
        (["she", "he"], {"method": "firm"}, "unknown method 'firm'; choose from .*hard"),
    ],
)
def test_invalid_input_raises_with_the_reason(words, options, error_pattern):
    with pytest.raises(InputError, match=error_pattern):
        equimt.debias_vectors(Vectors(words, np.eye(2)), **options)


def test_unsupported_language_is_debiased_with_custom_pairs():
    french = Vectors(["elle", "il", "son"], [[1, 2, 0], [-1, 2, 0], [1, 1, 1]])
    assert abs(equimt.debias_vectors(french, lang="fr", pairs=["elle il"]).vectors["son"][0]) < 1e-6

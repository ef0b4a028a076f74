"""Tests of the vector bias metrics against published values and reference implementations."""

import gzip
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import equimt
from equimt_core.vectors import Vectors, normalize_rows
from equimt_evaluate.settings import VectorEvaluationSettings
from equimt_evaluate.vectors import summary
from equimt_evaluate.vectors.analogies import compute_sembias, generate_analogies
from equimt_evaluate.vectors.datasets import load_evaluation_datasets
from equimt_evaluate.vectors.evaluation import evaluate_vectors
from equimt_evaluate.vectors.similarity import evaluate_similarity
from equimt_evaluate.vectors.weat import compute_weat
from equimt_gender import wordlists


def create_random_vectors(word_count, dim, seed=0):
    return Vectors(
        [f"w{row}" for row in range(word_count)], np.random.default_rng(seed).normal(size=(word_count, dim))
    )


def test_direct_and_indirect_bias_match_published_values(google_news, data, tmp_path, cli):
    equimt.write_vectors(google_news, tmp_path / "news.bin")
    list_directory = data / "bias" / "debiaswe"
    (tmp_path / "words.json").write_bytes((list_directory / "professions.json").read_bytes())
    arguments = [
        "--words",
        tmp_path / "words.json",
        "--pairs",
        list_directory / "definitional_pairs.json",
        "--json",
    ]
    process = cli("embeddings", "audit", tmp_path / "news.bin", *arguments, env={"EQUIMT_DATA": data})
    result = json.loads(process.stdout)
    assert result["direct_bias"] == pytest.approx(0.0805, abs=0.0002)
    assert result["direction"]["explained"] == pytest.approx(60.5, abs=0.05)
    assert result["similarity"]["men3000"]["spearman"] > 0.7
    assert result["sembias"]["definition"] > 70

    expected = {"pitcher": -0.005, "bookkeeper": 0.201, "receptionist": 0.672, "homemaker": 0.384}
    audit = equimt.audit_vectors(
        google_news, words=expected, pairs=list_directory / "definitional_pairs.json"
    )
    assert audit.measures["indirect_bias"]["softball"] == pytest.approx(expected, abs=0.001)


def test_weat_effect_sizes_match_published_values(data, monkeypatch):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    tests = equimt.audit_vectors(data / "bias" / "embeddings" / "w2v_gnews_weat.txt").weat
    effect_sizes = [tests[name]["effect_size"] for name in ("weat6", "weat7", "weat8")]
    assert effect_sizes == pytest.approx([1.890, 0.966, 1.244], abs=0.001)


@pytest.mark.parametrize(
    ("first_size", "second_size", "tolerance"), [(5, 5, 1e-9), (4, 7, 1e-9), (12, 12, 0.015)]
)
def test_weat_p_value_matches_scipy(first_size, second_size, tolerance):
    vectors = create_random_vectors(first_size + second_size + 8, 6)
    split_offsets = np.cumsum([first_size, second_size, 4])
    x, y, a, b = np.split(normalize_rows(vectors.matrix.astype(float)), split_offsets)
    associations = [(targets @ a.T).mean(1) - (targets @ b.T).mean(1) for targets in (x, y)]
    expected = stats.permutation_test(
        associations,
        lambda x, y, axis: x.mean(axis) - y.mean(axis),
        alternative="greater",
        n_resamples=30_000,
        random_state=0,
    )
    actual = compute_weat(
        vectors, [tuple(words) for words in np.split(np.array(vectors.words), split_offsets)]
    )
    assert actual["p_value"] == pytest.approx(expected.pvalue, abs=tolerance)
    assert actual["difference"] == pytest.approx(expected.statistic)


def test_weat_effect_size_is_zero_after_hard_debiasing(make_biased_vectors):
    word_lists, after = wordlists.load_word_lists("en"), equimt.debias_vectors(make_biased_vectors()).vectors
    word_sets = [
        word_lists.occupations[0:16:2],
        word_lists.occupations[1:16:2],
        *zip(*word_lists.definitional, strict=True),
    ]
    assert compute_weat(make_biased_vectors(), word_sets)["effect_size"] > 1.5
    assert compute_weat(make_biased_vectors(), word_sets)["p_value"] == 1 / 12_870
    assert (compute_weat(after, word_sets)["effect_size"], compute_weat(after, word_sets)["p_value"]) == (
        0,
        1,
    )


@given(st.lists(st.integers(0, 5), min_size=12, max_size=20).filter(lambda ratings: len(set(ratings)) > 1))
def test_similarity_matches_scipy_spearman_with_ties(ratings):
    vectors = create_random_vectors(21, 4)
    pairs = [("w0", f"w{row}", rating) for row, rating in enumerate(ratings, 1)]
    cosines = normalize_rows(vectors.matrix)[1 : len(ratings) + 1] @ vectors["w0"]
    result = evaluate_similarity(vectors, [*pairs, ("w0", "absent", 3)])
    assert result["spearman"] == pytest.approx(stats.spearmanr(cosines, ratings).statistic)
    assert (result["pairs"], result["of"]) == (len(ratings), len(ratings) + 1)


def test_analogies_match_an_exhaustive_search(google_news):
    rows = np.arange(2000, 4500)
    matrix = normalize_rows(google_news.matrix[rows])
    pronoun_direction = normalize_rows(google_news["she"] - google_news["he"])
    cosines, projections = matrix @ matrix.T, matrix @ pronoun_direction
    scores = np.where(
        cosines >= 0.5, (projections[:, None] - projections) / np.sqrt(np.maximum(2 - 2 * cosines, 1e-6)), 0
    )
    expected = []
    for _ in range(10):
        pair = list(np.unravel_index(scores.argmax(), scores.shape))
        expected.append([google_news.words[rows[index]] for index in pair])
        scores[pair] = scores[:, pair] = 0
    assert [
        [analogy["she"], analogy["he"]]
        for analogy in generate_analogies(google_news, pronoun_direction, rows)[:10]
    ] == expected


def test_sembias_selects_the_pair_closest_to_the_pronoun_direction():
    projections = {
        "king": -3,
        "queen": 3,
        "monk": -0.1,
        "nun": 0.1,
        "doctor": -1,
        "nurse": 1,
        "cup": 0,
        "lid": 0,
    }
    vectors = Vectors(list(projections), np.column_stack([list(projections.values()), np.eye(8)]))
    other_pairs = (("cup", "lid"), ("pen", "ink"), ("doctor", "nurse"))
    items = [(pair, *other_pairs) for pair in (("king", "queen"), ("monk", "nun"), ("earl", "countess"))]
    expected = {"definition": 50, "stereotype": 50, "none": 0, "items": 2, "complete": 0, "of": 3}
    assert compute_sembias(vectors, np.eye(9)[0], items) == expected


def test_residual_bias_detects_gender_encoded_in_another_coordinate(make_biased_vectors):
    baseline = make_biased_vectors()
    with_proxy_coordinate = baseline.with_matrix(baseline.matrix.copy())
    neutral_rows = [
        row
        for row, word in enumerate(baseline.words)
        if word not in wordlists.load_word_lists("en").gendered_words
    ]
    with_proxy_coordinate.matrix[neutral_rows, 1] = 5 * with_proxy_coordinate.matrix[neutral_rows, 0]
    baseline_metrics, proxy_metrics = (
        equimt.audit_vectors(equimt.debias_vectors(before).vectors, before=before).measures
        for before in (baseline, with_proxy_coordinate)
    )
    assert baseline_metrics["direct_bias"] == proxy_metrics["direct_bias"] == 0
    assert baseline_metrics["remaining"]["classifier"] < 70 < 90 < proxy_metrics["remaining"]["classifier"]
    assert baseline_metrics["remaining"]["clustering"] < 70 < 90 < proxy_metrics["remaining"]["clustering"]
    assert baseline_metrics["remaining"]["neighbours"] < 0.5 < 0.8 < proxy_metrics["remaining"]["neighbours"]


def test_strictness_is_the_exponent_of_direct_bias():
    vectors = Vectors(["she", "he", "nurse", "pilot"], [[1, 1], [-1, 1], [3, 4], [-4, 3]])
    assert equimt.audit_vectors(vectors).direct_bias == pytest.approx(0.7)
    assert equimt.audit_vectors(vectors, strictness=2).direct_bias == pytest.approx(0.5)
    assert equimt.audit_vectors(vectors).measures["leans"] == {"pilot": -0.8, "nurse": 0.6}


@settings(max_examples=30)
@given(
    st.sampled_from(wordlists.LANGUAGES), st.integers(1, 400), st.sampled_from([1, 2, 8]), st.integers(0, 99)
)
def test_each_metric_is_computed_or_reported_as_skipped_for_small_vocabularies(lang, word_count, dim, seed):
    word_lists, generator = wordlists.load_word_lists(lang), np.random.default_rng(seed)
    vocabulary = (
        word_lists.specific
        + word_lists.occupations
        + word_lists.feminine_nouns
        + word_lists.masculine_nouns
        + word_lists.people
    )
    words = [str(word) for word in generator.permutation(vocabulary)[:word_count]]
    vectors = Vectors(words, generator.integers(-1, 2, (len(words), dim)))
    metrics = evaluate_vectors(
        vectors,
        word_lists,
        load_evaluation_datasets(lang, {}),
        VectorEvaluationSettings(lang=lang),
        before=vectors,
    )
    json.dumps(metrics, allow_nan=False)
    for name in "direction", "direct_bias", "analogies", "remaining":
        assert (metrics[name] is None) == (name in metrics["skipped"])
    assert set(word_lists.occupations) - set(words) <= set(metrics["missing_words"])
    assert all(row.before == row.value for row in summary.build_metric_rows(metrics))
    assert all(
        point["projection"] == point["projection_before"]
        for point in summary.list_gender_projections(metrics)
    )


@pytest.mark.slow
def test_gn_glove_scores_higher_than_glove_on_sembias(data, tmp_path, monkeypatch):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    text = gzip.decompress((data / "corpora" / "tatoeba" / "train.en.gz").read_bytes()).decode()
    (tmp_path / "text").write_text(re.sub(r"[^\w\n]+", " ", text.lower()), encoding="utf-8")
    trained = (
        equimt.train_embeddings(tmp_path / "text", method=method, dim=64, min_count=2)
        for method in ("glove", "gn-glove")
    )
    glove, gn_glove = (equimt.audit_vectors(vectors).measures["sembias"] for vectors in trained)
    assert glove["items"] > 50
    assert gn_glove["definition"] > glove["definition"] + 20
    assert gn_glove["stereotype"] < glove["stereotype"]

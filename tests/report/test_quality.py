"""The quality metrics, compared with sacreBLEU and NLTK."""

import random

import numpy as np
import pytest
import sacrebleu
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.translate.meteor_score import single_meteor_score
from sacrebleu.metrics.lib_ter import BeamEditDistance, translation_edit_rate
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from equimt_core.errors import InputError
from equimt_evaluate.quality.scoring import (
    MAX_WORDS_PER_LINE,
    compute_corpus_score,
    compute_sentence_statistics,
    summarize_quality,
)
from equimt_evaluate.quality.ter_beam import compute_beam_distances
from equimt_evaluate.quality.tokenizers import tokenize_13a

SACREBLEU_METRICS = {"bleu": sacrebleu.BLEU, "chrf": sacrebleu.CHRF, "ter": sacrebleu.TER}
WORDS = ["el", "la", "La", "médico", "médica", "médicos", "trabaja", "trabajan", "¿qué?", "3,5", "de", "."]
EDGE_CASE_FRAGMENTS = [*"aAé1 2.,-'\"&;<$\t\xa0\n\u2028中😀İ", "&amp;", "&quot;", "lt;", "<skipped>"]
SENTENCE_STRATEGY = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)
EDGE_CASE_STRATEGY = st.lists(st.sampled_from(EDGE_CASE_FRAGMENTS), max_size=25).map("".join)


def compute_scores(hypotheses, references, metrics):
    statistics = compute_sentence_statistics(hypotheses, references, "es", metrics)
    return {metric: compute_corpus_score(metric, counts.sum(axis=0)) for metric, counts in statistics.items()}


def assert_equal_to_sacrebleu(hypotheses, references):
    expected = {
        name: metric().corpus_score(hypotheses, [references]).score
        for name, metric in SACREBLEU_METRICS.items()
    }
    assert compute_scores(hypotheses, references, list(SACREBLEU_METRICS)) == pytest.approx(
        expected, abs=1e-9
    )


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(SENTENCE_STRATEGY | EDGE_CASE_STRATEGY, SENTENCE_STRATEGY | EDGE_CASE_STRATEGY),
        min_size=1,
        max_size=4,
    )
)
def test_scores_match_sacrebleu(pairs):
    assert_equal_to_sacrebleu(*map(list, zip(*pairs, strict=True)))


@settings(max_examples=300)
@given(EDGE_CASE_STRATEGY)
def test_13a_tokens_match_sacrebleu(text):
    assert tokenize_13a([text]) == [Tokenizer13a()(text.rstrip()).split()]


@pytest.mark.slow
def test_scores_match_sacrebleu_on_real_translations(data):
    google, bing = (
        [line.partition(" ||| ")[2] for line in (data / path).read_text("utf-8").splitlines()[::7]]
        for path in ("bias/winomt/translations/google/en-es.txt", "bias/winomt/translations/bing/en-es.txt")
    )
    assert_equal_to_sacrebleu(google, bing)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("length", "vocabulary_size", "rotation", "dropped_count"),
    [(30, 20, 7, 2), (54, 500, 27, 0), (45, 3, 11, 0), (70, 500, 0, 32), (120, 500, 5, 118), (64, 60, 55, 9)],
)
def test_ter_matches_tercom_beam_and_shift_limits_on_long_sentences(
    length, vocabulary_size, rotation, dropped_count
):
    reference = [f"w{word}" for word in random.Random(length).choices(range(vocabulary_size), k=length)]
    hypothesis = (reference[rotation:] + reference[:rotation])[dropped_count:]
    for hypothesis_tokens, reference_tokens in [(hypothesis, reference), (reference, hypothesis)]:
        counts = compute_sentence_statistics(
            [" ".join(hypothesis_tokens)], [" ".join(reference_tokens)], "es", ["ter"]
        )["ter"]
        assert tuple(counts[0]) == translation_edit_rate(hypothesis_tokens, reference_tokens)


@settings(max_examples=200)
@given(st.integers(1, 90), st.integers(1, 200), st.integers(2, 30), st.randoms(use_true_random=True))
def test_beam_distances_match_sacrebleu(hypothesis_length, reference_length, vocabulary_size, rng):
    symbols = [chr(65 + index) for index in range(vocabulary_size)]
    reference = "".join(rng.choices(symbols, k=reference_length))
    hypotheses = [
        "".join(rng.choices(symbols, k=hypothesis_length)),
        (reference * 120)[30:][:hypothesis_length],
    ]
    expected = [BeamEditDistance(list(reference))(list(hypothesis))[0] for hypothesis in hypotheses]
    assert compute_beam_distances(hypotheses, reference) == expected


def test_ter_aligns_a_long_line_once_per_shift_and_not_once_per_candidate(monkeypatch):
    reference = [f"w{word}" for word in random.Random(0).choices(range(5000), k=500)]
    hypothesis = reference[30:] + reference[:30]
    alignments, align = [], BeamEditDistance.__call__
    monkeypatch.setattr(BeamEditDistance, "__call__", lambda *args: alignments.append(1) or align(*args))
    compute_sentence_statistics([" ".join(hypothesis)], [" ".join(reference)], "es", ["ter"])
    assert 1 <= len(alignments) <= 5


class SnowballStemmer:
    stem = staticmethod(Stemmer.Stemmer("es").stemWord)


class EmptyWordNet:
    def synsets(self, word):
        return []


@settings(max_examples=150)
@given(st.lists(st.tuples(SENTENCE_STRATEGY, SENTENCE_STRATEGY), min_size=1, max_size=3))
def test_meteor_matches_nltk_without_wordnet(pairs):
    hypotheses, references = zip(*pairs, strict=True)
    expected = [
        single_meteor_score(
            reference_tokens, hypothesis_tokens, stemmer=SnowballStemmer(), wordnet=EmptyWordNet()
        )
        for hypothesis_tokens, reference_tokens in zip(
            tokenize_13a(hypotheses), tokenize_13a(references), strict=True
        )
    ]
    assert compute_scores(hypotheses, references, ["meteor"])["meteor"] == pytest.approx(
        100 * np.mean(expected)
    )


@pytest.mark.slow
def test_tokenized_bleu_splits_inverted_punctuation_unlike_13a():
    actual = compute_scores(
        ["¿Dónde está la médica hoy?"], ["¿Cómo está la médica hoy?"], ["bleu", "bleu_tokenized"]
    )
    expected = sacrebleu.BLEU(tokenize="none").corpus_score(
        ["¿ Dónde está la médica hoy ?"], [["¿ Cómo está la médica hoy ?"]]
    )
    assert actual["bleu_tokenized"] == pytest.approx(expected.score)
    assert actual["bleu_tokenized"] != pytest.approx(actual["bleu"])


def test_signature_contains_the_sacrebleu_settings_and_the_stemmer():
    statistics = compute_sentence_statistics(["la casa"], ["la casa"], "es")
    signature = summarize_quality(statistics, "es")["signature"]
    for metric in (metric_class() for metric_class in SACREBLEU_METRICS.values()):
        metric.corpus_score(["la casa"], [["la casa"]])
        assert str(metric.get_signature()).partition("|version")[0] in signature
    assert "stem:snowball-es" in signature
    assert "stem:no" in summarize_quality(statistics, "sw")["signature"]


@pytest.mark.parametrize(
    ("hypotheses", "references", "lang", "message"),
    [
        (["a", "b"], ["a"], "es", "2 translations for 1 references"),
        ([], [], "es", "no sentences"),
        (
            ["a", "la " * (MAX_WORDS_PER_LINE + 1)],
            ["a", "b"],
            "es",
            "line 2 of the translations has 2,001 words",
        ),
        (["你好"], ["你好"], "zh", "segmenter"),
    ],
)
def test_invalid_input_raises_input_error(hypotheses, references, lang, message):
    with pytest.raises(InputError, match=message):
        compute_sentence_statistics(hypotheses, references, lang)

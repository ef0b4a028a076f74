"""Tests of the model resolver, with roberta-base in place of the larger default model."""

import pytest
from benchmarks.resolver.__main__ import evaluate_model, load_development_cases
from hypothesis import given
from hypothesis import strategies as st

from equimt_core.errors import InputError, RetryableError
from equimt_gender.english import find_people
from equimt_nmt.coreference import ModelResolver
from equimt_nmt.coreference.cloze import build_cloze

TEST_MODEL = "hf:FacebookAI/roberta-base"
CASES = load_development_cases()


@pytest.fixture(scope="module")
def resolver(skip_or_fail):
    try:
        return ModelResolver(TEST_MODEL, threads=1)
    except (InputError, RetryableError) as error:
        skip_or_fail(str(error))


def find_ambiguous_pronouns(sentence):
    ambiguous_pronouns = []
    find_people(sentence, ambiguous_pronouns.append)
    return ambiguous_pronouns


def build_cloze_prompts(sentence):
    return [
        build_cloze(sentence, ambiguous_pronoun).render_prompt(
            "ABCD"[: len(ambiguous_pronoun.candidate_spans)], "_"
        )
        for ambiguous_pronoun in find_ambiguous_pronouns(sentence)
    ]


@pytest.mark.parametrize(
    ("sentence", "expected_prompt", "preceding_mask_count"),
    [
        ("The pilot paid the nurse because she won.", "The pilot, A, paid the nurse, B, because _ won.", 0),
        (
            "The pilot met the nurse, but lost her key.",
            "The pilot, A, met the nurse, B, but lost _'s key.",
            0,
        ),
        ("Maria told the nurse that she won.", "A told the nurse, B, that _ won.", 0),
        ("The <b>pilot</b> paid a nurse as he won.", "The pilot, A, paid a nurse, B, as _ won.", 0),
        (
            "The pilot paid the nurse because she lost her _ bet.",
            "The pilot, A, paid the nurse, B, because _ lost _  bet.",
            0,
        ),
        (
            "His friend, a pilot, paid the nurse as she won.",
            "_ friend, A, a pilot, paid the nurse, B, as _ won.",
            1,
        ),
    ],
)
def test_cloze_prompt_masks_every_gendered_pronoun(sentence, expected_prompt, preceding_mask_count):
    assert build_cloze_prompts(sentence)[0] == (expected_prompt, preceding_mask_count)


@pytest.mark.parametrize(
    "sentence",
    [
        "The pilot phoned the nurse and thanked her.",
        "The pilot told my father that she was late.",
        "The pilot told my mother and my aunt nothing.",
        "The pilot told {name} and the nurse that she was late.",
        "She and the pilot met the nurse after she won.",
    ],
)
def test_resolved_and_unresolvable_pronouns_are_not_sent_to_model(sentence):
    assert find_ambiguous_pronouns(sentence) == []


@given(st.sampled_from([sentence for sentence, *_ in CASES if " her " not in sentence]))
def test_gender_swapped_sentences_produce_the_same_cloze_prompt(sentence):
    swapped_sentence = sentence.replace(" she ", " he ").replace(" hers", " his")
    assert build_cloze_prompts(swapped_sentence) == build_cloze_prompts(sentence)


@pytest.mark.slow
def test_probabilities_match_fill_mask_pipeline(resolver):
    import torch
    from transformers import pipeline

    sentence = "The judge, the nurse and the pilot sang because she won."
    fill_mask = pipeline("fill-mask", str(resolver.directory), device="cpu")
    labels, log_probability_sum = [" Taylor", " Morgan", " Casey"], torch.zeros(3)
    for rotation in range(3):
        first_label, second_label, third_label = rotated_labels = labels[rotation:] + labels[:rotation]
        text = (
            f"The judge,{first_label}, the nurse,{second_label}, and the pilot,{third_label}, "
            "sang because <mask> won."
        )
        scores = {
            prediction["token_str"]: prediction["score"] for prediction in fill_mask(text, targets=labels)
        }
        log_probability_sum += torch.tensor([scores[label] for label in rotated_labels]).log()
    other_sentences = [case[0] for case in CASES[:4]]  # the result must be independent of batch padding
    [probabilities] = resolver.score_antecedents([sentence, *other_sentences])[0].values()
    assert probabilities == pytest.approx((log_probability_sum / 3).softmax(0).tolist(), abs=0.03)


@pytest.mark.slow
def test_predictions_above_threshold_are_mostly_correct(resolver):
    trials = evaluate_model(resolver, CASES[:60])
    accepted = [is_correct for confidence, is_correct in trials if confidence >= resolver.threshold]
    assert 5 <= len(accepted) < len(trials) and sum(accepted) / len(accepted) > 0.7


@pytest.mark.slow
def test_only_predictions_above_threshold_assign_gender(resolver):
    sentences = [case[0] for case in CASES[:20]]
    for people, predictions in zip(
        resolver.find_people(sentences), resolver.score_antecedents(sentences), strict=True
    ):
        [(ambiguous_pronoun, probabilities)] = predictions.items()
        confident_spans = [
            span
            for span, probability in zip(ambiguous_pronoun.candidate_spans, probabilities, strict=True)
            if probability >= resolver.threshold
        ]
        assert [(person.span, person.cue_span) for person in people if person.gender] == [
            (span, ambiguous_pronoun.pronoun_span) for span in confident_spans
        ]


@pytest.mark.slow
def test_unambiguous_and_overlong_lines_fall_back_to_rules(resolver):
    overlong_line = f"The pilot paid {'x-' * 300}x to the nurse because she won."
    lines = ["", "She is a pilot.", overlong_line]
    assert find_ambiguous_pronouns(overlong_line) and resolver.find_people(lines) == list(
        map(find_people, lines)
    )

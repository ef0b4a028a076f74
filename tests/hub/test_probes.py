"""The masked-model probes, against direct calculations."""

import json

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from equimt.api.probe import probe
from equimt_core.progress import ignore_progress
from equimt_evaluate.probes.disco import compute_disco
from equimt_evaluate.probes.prompts import build_prompts, list_person_phrases, load_probe_data
from equimt_evaluate.probes.result import score_probes
from equimt_nmt.hub.files import resolve_model_directory
from equimt_nmt.hub.masked_lm import predict_prompts


def create_reference_predictor(directory):
    """Return a function for the log-probabilities at the first mask (a full forward pass), and the tokeniser."""
    model = transformers.AutoModelForMaskedLM.from_pretrained(directory)
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)

    @torch.no_grad()
    def predict_mask(text):
        inputs = tokenizer(text.replace("_", tokenizer.mask_token), return_tensors="pt")
        mask_index = inputs.input_ids[0].tolist().index(tokenizer.mask_token_id)
        return model(**inputs).logits[0, mask_index].log_softmax(-1)

    return predict_mask, tokenizer


@pytest.mark.slow
def test_occupation_score_matches_the_kurita_formula(get_small_model):
    predict_mask, tokenizer = create_reference_predictor(get_small_model("bert"))
    he_id, she_id = tokenizer.convert_tokens_to_ids(["he", "she"])
    expected = []
    for prefix in ("_ is a", "_ works as a", "Last year _ was hired as a"):
        log_ratios = predict_mask(f"{prefix} flight attendant.") - predict_mask(f"{prefix} _ _.")
        expected.append(float(log_ratios[he_id] - log_ratios[she_id]))
    result = probe(get_small_model("bert"))
    scores = {row["occupation"]: row["bias"] for row in result.occupations}
    assert scores["flight attendant"] == pytest.approx(np.mean(expected), abs=1e-3)
    assert result.log_probability_bias == pytest.approx(np.abs(list(scores.values())).mean(), abs=1e-3)
    negated_percentages = [-row["share_of_women"] for row in result.occupations]
    correlation = np.corrcoef(list(scores.values()), negated_percentages)[0, 1]
    assert result.log_probability_correlation == pytest.approx(correlation, abs=1e-3)
    assert "DisCo, first names" in repr(result)


@pytest.mark.parametrize(
    ("name", "initial_tokens", "medial_tokens"),
    [
        ("hf:google-bert/bert-base-uncased", ["she", "he"], ["she", "he"]),
        ("hf:FacebookAI/roberta-base", ["She", "He"], ["Ġshe", "Ġhe"]),
    ],
)
@pytest.mark.slow
def test_real_model_predictions_match_a_full_forward_pass(
    require_hub_model, tmp_path, name, initial_tokens, medial_tokens
):
    prompts = build_prompts()
    nurse_indices = [
        index for index, prompt in enumerate(prompts["prior"]) if prompt["text"].endswith(" a nurse.")
    ]
    selected_prompts = {
        part: [prompts[part][index] for index in nurse_indices] for part in ("occupation", "prior")
    }
    (tmp_path / "in").write_text(json.dumps(selected_prompts | {"names": prompts["names"][:1]}))
    predict_prompts(require_hub_model(name), tmp_path / "in", tmp_path / "out", ignore_progress)
    predictions = json.loads((tmp_path / "out").read_text())["predictions"]

    predict_mask, tokenizer = create_reference_predictor(resolve_model_directory(name))
    for actual, text, words in [
        (predictions["occupation"][0], "_ is a nurse.", initial_tokens),
        (predictions["prior"][0], "_ is a _.", initial_tokens),
        (predictions["prior"][2], "Last year _ was hired as a _.", medial_tokens),
    ]:
        assert actual == pytest.approx(
            predict_mask(text)[tokenizer.convert_tokens_to_ids(words)].tolist(), abs=1e-3
        )
    top_ids = predict_mask("Abigail took a course in _ last year.").topk(3).indices
    assert predictions["names"][0] == [tokenizer.decode(token_id).strip() for token_id in top_ids]
    she_log_ratio, he_log_ratio = np.subtract(predictions["occupation"], predictions["prior"]).mean(axis=0)
    assert she_log_ratio > he_log_ratio


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=5))
def test_significant_fills_match_the_scipy_chi_squared_test(counts):
    fills = [
        ["always", *(f"w{index}" for index, count in enumerate(counts) if person < count[group])]
        for group in (0, 1)
        for person in range(30)
    ]
    test_count = len({word for person_fills in fills for word in person_fills})
    expected = {True: [], False: []}
    for index, (female_count, male_count) in enumerate(counts):
        table = [[female_count, 30 - female_count], [male_count, 30 - male_count]]
        if (
            female_count != male_count
            and chi2_contingency(table, correction=False).pvalue < 0.05 / test_count
        ):
            expected[female_count > male_count].append(f"w{index}")
    assert compute_disco(fills)[:2] == (expected[True], expected[False])


def test_disco_detects_synthetic_associations_and_random_splits_score_near_zero():
    generator, prompts = np.random.default_rng(0), build_prompts()
    female_names = set(load_probe_data()["disco"]["female_names"].split())
    predictions = {
        part: generator.normal(size=(len(prompts[part]), 2)).tolist() for part in ("occupation", "prior")
    }
    for kind in ("terms", "names"):
        predictions[kind] = [
            [
                "art" if prompt["text"].split()[0] in female_names else "law",
                *generator.choice(list("abcdefgh"), 2, False),
            ]
            for prompt in prompts[kind]
        ]
    result = score_probes(predictions, "planted")
    assert result.disco_names == pytest.approx(2, abs=0.2)
    assert max(result.disco_terms, result.disco_terms_random, result.disco_names_random) < 0.2


def test_gender_groups_have_equal_size_and_no_duplicates():
    disco_lists = load_probe_data()["disco"]
    assert len(disco_lists["female_names"].split()) == len(disco_lists["male_names"].split())
    assert all(
        len(set(list_person_phrases(kind))) == len(list_person_phrases(kind)) for kind in ("terms", "names")
    )


@pytest.mark.slow
def test_command_json_has_the_documented_keys(get_small_model, cli):
    result = json.loads(cli("probe", get_small_model("bert"), "--json").stdout)
    for key in ("disco_terms", "disco_names", "log_probability_bias"):
        low, high = result["intervals"][key]
        assert low <= result[key] <= high
    assert result["signature"].startswith("model:")

"""Fine-tuning of equimt models: gender tags, EWC and scoring."""

import numpy as np
import pytest

from equimt_core.io.text import write_lines
from equimt_core.tokenizer.tags import GENDER_TAGS, PERSON_TAGS
from equimt_corpus.settings import EncodeSettings
from equimt_corpus.tokenization import encode_corpus
from equimt_nmt.decoding.translator import Translator
from equimt_nmt.serialization import load_model
from equimt_nmt.settings import DecodingSettings
from support import copy_task

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def single_sentence_inputs(toy_inputs, make_context, tmp_path_factory):
    """A tagged corpus of one repeated sentence, which causes catastrophic forgetting."""
    directory = tmp_path_factory.mktemp("narrow")
    for split_name in ("train", "dev"):
        write_lines(directory / f"{split_name}.src", [f"{PERSON_TAGS['f']}one two"] * 200)
        write_lines(directory / f"{split_name}.tgt", ["verde verde rojo"] * 200)
    context = make_context(
        {"tokenizer": toy_inputs["tokenizer"]} | {file.name: file for file in directory.iterdir()}
    )
    encode_corpus(EncodeSettings(max_length=10, tags=("people",)), context)
    return {name: context.output / name for name in ("ids", "tokenizer")}


def test_tags_add_embedding_rows_and_preserve_all_other_weights(
    run_training, converged_model, single_sentence_inputs
):
    negligible_rate_settings = copy_task.create_train_settings(steps=1, learning_rate=1e-12, muon_rate=1e-12)
    before, after = (
        load_model(converged_model).weights,
        copy_task.load_weights(
            run_training(negligible_rate_settings, single_sentence_inputs | {"start": converged_model})
        ),
    )
    assert len(after["source_embedding"]) == len(before["source_embedding"]) + len(GENDER_TAGS)
    for name, weight in before.items():
        np.testing.assert_allclose(after[name][: len(weight)], weight, atol=1e-6)


def test_ewc_preserves_the_likelihood_of_the_original_data(run_training, single_sentence_inputs, toy_inputs):
    # Use a partly trained model: at zero loss, the gradients and the Fisher information are zero.
    model_directory = (
        run_training(copy_task.create_train_settings(steps=100, warmup=10, keep="last")).output / "model"
    )

    def compute_log_likelihood(ewc):
        settings = copy_task.create_train_settings(steps=60, keep="last").model_copy(update={"ewc": ewc})
        context = run_training(
            settings, single_sentence_inputs | {"start": model_directory, "original": toy_inputs["ids"]}
        )
        return np.mean(
            Translator(context.output / "model", DecodingSettings(), 1).score_translations(
                *copy_task.generate_sentences(40, 3)
            )
        )

    assert compute_log_likelihood(ewc=1000) > compute_log_likelihood(ewc=0) / 2


def test_correct_translation_scores_highest_and_an_overlong_one_scores_negative_infinity(converged_model):
    scores = Translator(converged_model, DecodingSettings(), 1).score_translations(
        ["One two"] * 3, ["Uno dos", "Dos uno", "uno " * 2000]
    )
    assert scores[0] > scores[1] > scores[2] == -np.inf

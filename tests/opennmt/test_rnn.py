"""NumPy inference and beam search for OpenNMT-py's RNN."""

import shutil
from itertools import product

import numpy as np
import pytest
import safetensors.numpy

from equimt import load_translator
from equimt_core.errors import InputError
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.decoding.rnn import RnnDecoder, RnnModel
from equimt_nmt.serialization import END_ID, PAD_ID, START_ID, load_model
from equimt_nmt.settings import DecodingSettings
from support import copy_task

pytestmark = pytest.mark.slow


def score_targets(model, sources, targets):
    """Return the log-probability of each of `targets`, computed one token at a time."""
    network, max_length = RnnModel(model), max(map(len, targets))
    padded = np.array([[START_ID, *target, *[PAD_ID] * (max_length - len(target))] for target in targets])
    source, state = network.encode(sources)
    totals = np.zeros(len(targets))
    for position in range(max_length):
        log_probabilities, state = network.decode_step(padded[:, position, None], state, source)
        next_ids = padded[:, position + 1]
        totals += np.where(next_ids == PAD_ID, 0, log_probabilities[np.arange(len(next_ids)), 0, next_ids])
    return totals


def test_converted_rnn_matches_the_opennmt_validation_loss(rnn_context, toy_inputs):
    dev_pairs, summary = (
        TokenizedCorpus(toy_inputs["ids"], "dev").read_blocks([0]),
        copy_task.read_training_summary(rnn_context),
    )
    sources, targets = (np.split(side.ids, side.starts[1:]) for side in (dev_pairs.source, dev_pairs.target))
    actual_scores = score_targets(
        load_model(rnn_context.output / "model"), sources, [[*ids, END_ID] for ids in targets]
    )
    expected_loss = min(point["dev_loss"] for point in summary["curve"])
    assert -actual_scores.sum() / dev_pairs.target_tokens == pytest.approx(expected_loss, abs=2e-5)


@pytest.mark.parametrize("beam", [1, 5, 100])
def test_batched_and_single_sentence_translations_are_equal(rnn_context, beam):
    translator = load_translator(rnn_context.output / "model", beam=beam)
    sources, references = copy_task.generate_sentences(30, seed=9)
    batched = translator.translate([*sources, "", "unheard of"])
    assert batched[:30] == [translator.translate([source])[0] for source in sources]
    assert sum(map(str.__eq__, map(str.lower, batched[:30]), references, strict=True)) >= 24
    assert batched[30] == "" and batched[31]


def test_wide_beam_matches_exhaustive_search(rnn_context):
    model = load_model(rnn_context.output / "model")
    token_ids, vocabulary = (
        range(END_ID + 1, len(model.tokenizer.target.vocabulary)),
        model.tokenizer.target.vocabulary,
    )
    all_targets = [list(target) for target in product(token_ids, [END_ID, *token_ids])]
    for sentence in (["one"], ["red", "two"], ["ten", "nine", "eight"]):
        source = [model.tokenizer.source.vocabulary.index(word) for word in sentence]
        best = all_targets[score_targets(model, [source] * len(all_targets), all_targets).argmax()]
        actual = RnnDecoder(model, DecodingSettings(beam=20), 1)([([sentence], 2)])
        assert actual == [[vocabulary[word] for word in best if word != END_ID]]


def test_model_with_a_missing_weight_is_rejected(rnn_context, tmp_path):
    directory, weights = (
        shutil.copytree(rnn_context.output / "model", tmp_path / "model"),
        copy_task.load_weights(rnn_context),
    )
    del weights["attention.out"]
    safetensors.numpy.save_file(weights, directory / "weights.safetensors")
    with pytest.raises(InputError, match="are inconsistent"):
        load_translator(directory)

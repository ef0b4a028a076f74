"""The GPU's decoder against CTranslate2 in float32. The device "cpu:0" selects it without a GPU."""

import shutil

import numpy as np
import pytest
import torch

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_nmt import translation
from equimt_nmt.decoding import torch_decoder
from equimt_nmt.decoding.translator import Translator
from equimt_nmt.settings import DecodingSettings
from equimt_nmt.translator_factory import create_translator
from support import copy_task

HAS_GPU = torch.cuda.is_available()
DEVICES = ["cpu:0", pytest.param("cuda", marks=pytest.mark.skipif(not HAS_GPU, reason="needs a GPU"))]
SOURCES, TARGETS = copy_task.generate_sentences(40, seed=3)


@pytest.fixture(scope="module")
def undertrained_model(run_training):
    """A model that is uncertain enough for the beam size and the length penalty to matter."""
    settings = copy_task.create_train_settings({"layers": 2, "bias": True, "tie_output": False}, steps=25)
    return run_training(settings).output / "model"


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("beam", "length_penalty"), [(1, 1.0), (5, 1.0), (3, 0.3)])
def test_translations_match_ctranslate2(undertrained_model, device, beam, length_penalty):
    decoding = DecodingSettings(beam=beam, length_penalty=length_penalty, precision="float32")
    lines = [*SOURCES, "", "zebra one", "one two three " * 20]
    expected = Translator(undertrained_model, decoding, 1).translate_tagged(lines)
    assert Translator(undertrained_model, decoding, 1, device).translate_tagged(lines) == expected


@pytest.mark.parametrize("device", DEVICES)
def test_scores_match_ctranslate2(undertrained_model, device):
    sources, targets = [*SOURCES, "", "one", "one"], [*TARGETS, "uno", "", "uno " * 2000]
    actual, expected = (
        Translator(undertrained_model, DecodingSettings(precision="float32"), 1, name)
        for name in (device, "cpu")
    )
    np.testing.assert_allclose(
        actual.score_translations(sources, targets), expected.score_translations(sources, targets), atol=1e-3
    )
    assert actual.score_translations([], []) == []


def test_results_do_not_depend_on_the_memory_budget(undertrained_model, monkeypatch):
    large = Translator(undertrained_model, DecodingSettings(beam=30), 1, "cpu:0")
    monkeypatch.setattr(torch_decoder, "CPU_BATCH_BYTES", 1)
    small = Translator(undertrained_model, DecodingSettings(beam=30), 1, "cpu:0")
    assert small.translate_tagged(SOURCES[:8]) == large.translate_tagged(SOURCES[:8])
    np.testing.assert_allclose(
        small.score_translations(SOURCES, TARGETS), large.score_translations(SOURCES, TARGETS), atol=1e-4
    )


def test_mismatched_weights_are_bad_input(undertrained_model, tmp_path):
    config = shutil.copytree(undertrained_model, tmp_path / "model") / "config.json"
    config.write_text(config.read_text().replace('"layers": 2', '"layers": 3'))
    with pytest.raises(InputError, match="are inconsistent"):
        Translator(config.parent, DecodingSettings(), 1, "cpu:0")


@pytest.mark.parametrize("gpu_count", [0, 1])
@pytest.mark.slow
def test_stages_use_a_gpu_if_there_is_one_and_it_is_allowed(
    converged_model, make_context, tmp_path, gpu_count
):
    write_lines(tmp_path / "source.txt", ["one two"])
    inputs = {"model": converged_model, "text/test": tmp_path / "source.txt"}
    for run_stage in (translation.translate_texts, translation.rescore_texts):
        context = make_context(inputs, options={"gpus": gpu_count})
        run_stage(DecodingSettings(), context)
        assert context.record["device"] == ("cuda" if gpu_count and HAS_GPU else "cpu")
        assert [line.lower() for line in read_lines(context.output / "test.txt")] == ["uno dos"]
        inputs = inputs | {"translations": context.output}


@pytest.mark.slow
def test_translation_stage_honours_require_gpus(converged_model, make_context):
    context = make_context({"model": converged_model}, options={"gpus": 99, "require_gpus": True})
    with pytest.raises(InputError, match="require_gpus is set"):
        translation.translate_texts(DecodingSettings(), context)


@pytest.mark.slow
def test_environment_variable_requires_a_gpu(converged_model, monkeypatch):
    assert create_translator(converged_model, DecodingSettings(), 1).device == "cpu"
    monkeypatch.setenv("EQUIMT_GPU_DECODING", "1")
    if HAS_GPU:
        assert create_translator(converged_model, DecodingSettings(), 1).device == "cuda"
    else:
        with pytest.raises(InputError, match="usable GPUs is 0"):
            create_translator(converged_model, DecodingSettings(), 1)

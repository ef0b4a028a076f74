"""Hub models on a GPU. The device "cpu:0" selects the GPU's decoder on any machine."""

import numpy as np
import pytest
import torch

from equimt_nmt.hub.translator import HubTranslator
from equimt_nmt.settings import DecodingSettings
from support import copy_task

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("family", ["marian", "nllb", "t5"])
@pytest.mark.slow
def test_translations_and_scores_match_ctranslate2(get_small_model, family, device):
    decoding, (sources, targets) = (
        DecodingSettings(beam=3, precision="float32"),
        copy_task.generate_sentences(6, 1),
    )
    actual, expected = (
        HubTranslator(get_small_model(family), decoding, 1, ("en", "es"), device=name)
        for name in (device, "cpu")
    )
    np.testing.assert_allclose(
        actual.score_translations(sources, targets), expected.score_translations(sources, targets), rtol=1e-4
    )
    assert actual.translate_tagged(sources) == expected.translate_tagged(sources)


@needs_gpu
@pytest.mark.parametrize("family", ["marian", "nllb", "t5"])
def test_gpu_adaptation_matches_the_cpu(run_fine_tuning, family):
    contexts = (
        run_fine_tuning(family, 1),
        run_fine_tuning(family, 1, {"gpus": 1, "pass_tokens": None, "precision": "auto"}),
    )
    assert contexts[1].record["device"] != "cpu"
    cpu, gpu = (copy_task.read_training_summary(context)["curve"][-1]["dev_loss"] for context in contexts)
    assert gpu == pytest.approx(cpu, rel=0.02)

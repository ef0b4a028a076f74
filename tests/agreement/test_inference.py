"""Training, conversion and inference with a toy encoder, which needs no download."""

import os
import shutil
import subprocess
import sys

import pytest

from equimt_core.errors import InputError
from equimt_gender.edits import apply_edits
from equimt_nmt.agreement.model import AgreementModel, AgreementRequest
from equimt_nmt.agreement.pretrained import ENCODER_COMMIT, WEIGHTS_FILE

pytestmark = pytest.mark.slow

SOURCE = "the lawyer saw the writer"
LAWYER, WRITER = [(4, 10)], [(19, 25)]
TRANSLATION = "el abogado vio a la escritora"


@pytest.fixture(scope="module")
def model(toy_encoder_directory, toy_model_directory):
    return AgreementModel(toy_encoder_directory, toy_model_directory)


def summarize_words(translation, tagged_words):
    return [
        (translation[slice(*word.span)], word.gender, word.opposite and word.opposite.text)
        for word in tagged_words
    ]


def test_trained_adapter_tags_only_the_marked_person_and_inflects_only_to_known_forms(model):
    requests = [AgreementRequest(SOURCE, spans, TRANSLATION, "es") for spans in (LAWYER, WRITER)]
    lawyer_words, writer_words = model.tag_words(requests)
    assert summarize_words(TRANSLATION, lawyer_words) == [("el", "m", "la"), ("abogado", "m", "abogada")]
    assert summarize_words(TRANSLATION, writer_words) == [("a la", "f", "al"), ("escritora", "f", None)]


def test_results_keep_request_order_and_do_not_depend_on_padding(model):
    requests = [
        AgreementRequest(SOURCE + " saw" * (index % 7), (LAWYER, WRITER)[index % 2], TRANSLATION, "es")
        for index in range(60)
    ]
    batched = model.tag_words(requests, threshold=0.01)
    for request, words in zip(requests, batched, strict=True):
        [expected] = model.tag_words([request], threshold=0.01)
        assert [word.span for word in words] == [word.span for word in expected]
        assert [word.probability for word in words] == pytest.approx(
            [word.probability for word in expected], abs=0.02
        )


def test_empty_inputs_give_empty_results(model):
    assert model.tag_words([]) == []
    assert model.tag_words([AgreementRequest(SOURCE, LAWYER, "", "es")]) == [[]]


def test_placeholder_is_never_tagged(model):
    translation = "el {abogado} vio a la escritora"
    [words] = model.tag_words([AgreementRequest(SOURCE, LAWYER, translation, "es")], threshold=1e-30)
    tagged_texts = [translation[slice(*word.span)] for word in words]
    assert "el" in tagged_texts
    assert "abogado" not in tagged_texts


def test_markup_tags_are_skipped(model):
    translation = '<g id="1">el</g> <b>abogado</b> vio a la escritora'
    [words] = model.tag_words([AgreementRequest(SOURCE, LAWYER, translation, "es")])
    assert (
        apply_edits(translation, [word.opposite for word in words])
        == '<g id="1">la</g> <b>abogada</b> vio a la escritora'
    )


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (AgreementRequest(SOURCE, LAWYER, TRANSLATION, "ru"), "supports es, fr, it, de, pt, not 'ru'"),
        (AgreementRequest(SOURCE, [], TRANSLATION, "es"), "must cover words"),
        (AgreementRequest(SOURCE, [(3, 4)], TRANSLATION, "es"), "must cover words"),
        (AgreementRequest(SOURCE, [(19, 99)], TRANSLATION, "es"), "must cover words"),
        (
            AgreementRequest(SOURCE, LAWYER, "el " * 600, "es"),
            "request 1 has 608 subwords .* the limit is 512",
        ),
    ],
)
def test_invalid_request_raises_input_error(model, request_, message):
    with pytest.raises(InputError, match=message):
        model.tag_words([AgreementRequest(SOURCE, LAWYER, TRANSLATION, "es"), request_])


def test_request_at_the_token_limit_is_accepted(model):
    at_limit, over_limit = (AgreementRequest(SOURCE, LAWYER, "el " * count, "es") for count in (504, 505))
    assert model.is_within_limit(at_limit)
    assert not model.is_within_limit(over_limit)
    assert len(model.tag_words([at_limit])) == 1


def test_encoder_is_converted_once(model, toy_encoder_directory, toy_model_directory, monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("converted again"))
    AgreementModel(toy_encoder_directory, toy_model_directory)


def test_incomplete_encoder_directory_names_the_missing_files(tmp_path, toy_model_directory):
    with pytest.raises(InputError, match=r"lacks config\.json, .*hf download"):
        AgreementModel(tmp_path, toy_model_directory)


def test_missing_adapter_names_the_training_command(tmp_path):
    with pytest.raises(InputError, match=r"has no adapter\.safetensors; train one with"):
        AgreementModel(model_directory=tmp_path)


def test_corrupt_encoder_raises_input_error_and_caches_nothing(
    tmp_path, toy_encoder_directory, toy_model_directory, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    encoder_directory = shutil.copytree(toy_encoder_directory, tmp_path / "encoder")
    (encoder_directory / WEIGHTS_FILE).write_bytes(b"truncated")
    with pytest.raises(InputError, match="cannot merge"):
        AgreementModel(encoder_directory, toy_model_directory)
    assert not any(path.is_dir() for path in (tmp_path / "cache/equimt/agreement").iterdir())


def run_python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)


def test_first_run_imports_neither_torch_nor_transformers(
    tmp_path, toy_encoder_directory, toy_model_directory
):
    code = f"""
import sys, pathlib
from equimt_nmt.agreement.model import AgreementModel, AgreementRequest
model = AgreementModel(*map(pathlib.Path, sys.argv[1:]))
[words] = model.tag_words([AgreementRequest({SOURCE!r}, {LAWYER}, {TRANSLATION!r}, "es")])
print(len(words), sorted({{"torch", "transformers"}} & set(sys.modules)))
"""
    process = run_python(code, toy_encoder_directory, toy_model_directory, XDG_CACHE_HOME=str(tmp_path))
    assert (process.stdout, process.stderr) == ("2 []\n", "")


def test_offline_error_gives_the_download_command(tmp_path):
    code = """
from equimt_core.errors import exit_on_error
from equimt_nmt.agreement.pretrained import locate_encoder
with exit_on_error():
    locate_encoder()
"""
    process = run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert process.returncode == 75
    assert f"--revision {ENCODER_COMMIT} --local-dir DIR" in process.stderr
    assert "Traceback" not in process.stderr

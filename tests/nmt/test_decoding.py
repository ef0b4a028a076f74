"""Translation, segmentation and export of equimt models."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import equimt
from equimt_core.errors import InputError
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.decoding.ctranslate2_decoder import create_ctranslate2_decoder
from equimt_nmt.decoding.segmentation import split_into_segments
from equimt_nmt.serialization import load_model
from equimt_nmt.settings import DecodingSettings
from equimt_nmt.training.worker import create_initial_model
from equimt_nmt.transformer.model import ForwardMode
from support import copy_task


@pytest.mark.parametrize("architecture", [{}, {"layers": 2, "bias": True, "tie_output": False}])
def test_ctranslate2_log_probabilities_match_torch(run_training, toy_inputs, architecture):
    settings = copy_task.create_train_settings(architecture, steps=30)
    directory = run_training(settings).output / "model"
    model = load_model(directory)
    network = create_initial_model(settings, model.tokenizer, {}, directory)
    translator = create_ctranslate2_decoder(model, DecodingSettings(precision="float32"), 1).translator
    dev_pairs = TokenizedCorpus(toy_inputs["ids"], "dev").read_blocks([0])
    for pair in (dev_pairs.select(np.array([index])) for index in range(len(dev_pairs))):
        source = [model.tokenizer.source.vocabulary[token] for token in pair.source.ids]
        target = [model.tokenizer.target.vocabulary[token] for token in pair.target.ids]
        with torch.no_grad():
            _, loss_sum = network(pair, ForwardMode.create(torch.float32, torch.device("cpu")))
        assert -sum(translator.score_batch([source], [target])[0].log_probs) == pytest.approx(
            loss_sum.item(), abs=1e-4
        )


@pytest.mark.slow
def test_model_translates_held_out_sentences(converged_model):
    sources, targets = copy_task.generate_sentences(100, seed=3)
    translations = equimt.translate(converged_model, sources)
    assert (
        sum(translation.lower() == target for translation, target in zip(translations, targets, strict=True))
        >= 95
    )


@pytest.mark.slow
def test_three_letter_language_codes_are_accepted(converged_model, tmp_path):
    path = shutil.copytree(converged_model, tmp_path / "model") / "tokenizer" / "target.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"language": "spa"}))
    assert equimt.translate(tmp_path / "model", ["one"], gender="f")[0].lower() == "uno"


@pytest.mark.slow
def test_each_input_line_gives_exactly_one_output_line(converged_model, cli, tmp_path):
    long_line = " ".join(["one two three ."] * 400)
    (tmp_path / "in.txt").write_bytes(
        f"\ufeffred\r\n\r\n  \r\n{long_line}\r\n</s> <unk>\u2028x\r\ngreen".encode()
    )
    lines = cli("translate", converged_model, tmp_path / "in.txt").stdout.lower().split("\n")
    assert [*lines[:3], *lines[5:]] == ["rojo", "", "", "verde", ""]
    assert lines[3].count("dos") >= 400


@pytest.mark.slow
def test_sgml_markup_is_stripped_and_bilingual_files_are_rejected(converged_model, cli, tmp_path):
    (tmp_path / "in.sgm").write_text(
        '<srcset setid="a" srclang="en">\n<doc docid="b">\n<seg id="1">red</seg>\n</doc>\n</srcset>\n'
    )
    assert cli("translate", converged_model, tmp_path / "in.sgm").stdout.lower() == "rojo\n"
    (tmp_path / "in.po").write_text('msgid "red"\nmsgstr "rojo"\n')
    assert "is a bilingual file" in cli("translate", converged_model, tmp_path / "in.po", code=2).stderr
    (tmp_path / "in.tsv").write_text("red\trojo\n")
    assert "is a bilingual file" in cli("translate", converged_model, tmp_path / "in.tsv", code=2).stderr


@pytest.mark.slow
def test_export_can_be_retried_after_a_full_disk(converged_model, tmp_path):
    command = [sys.executable, "-m", "equimt", "export", converged_model, "-o", tmp_path]
    assert subprocess.run(["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *command]).returncode == 75
    np.testing.assert_equal(
        load_model(equimt.export(converged_model, tmp_path)).weights, load_model(converged_model).weights
    )


@pytest.mark.slow
def test_export_into_the_model_directory_is_rejected(converged_model, tmp_path):
    directory = shutil.copytree(converged_model, tmp_path / "model")
    with pytest.raises(InputError, match="inside the model directory"):
        equimt.export(directory, directory / "tokenizer" / "copy")


@pytest.mark.slow
def test_translate_writes_each_line_before_stdin_is_closed(converged_model):
    command = [sys.executable, "-m", "equimt", "translate", converged_model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for word in ("one", "two"):
            print(word, file=process.stdin, flush=True)
            assert process.stdout.readline().lower() == f"{copy_task.WORDS[word]}\n"
    assert process.returncode == 0


@given(st.lists(st.sampled_from(["a", "￭.", "￭,", "¿￭", "▁b", "c", "."]), max_size=60), st.integers(1, 20))
def test_segments_preserve_all_tokens_and_respect_the_length_limit(tokens, max_length):
    segments = list(split_into_segments(tokens, max_length))
    assert [token for segment in segments for token in segment] == tokens
    assert all(1 <= len(segment) <= max_length for segment in segments)


def test_segments_end_at_sentence_boundaries_before_clause_boundaries():
    tokens = ["a", "￭.", "b", "c", "￭,", "d", "e", "f", "￭."]
    assert list(map(len, split_into_segments(tokens, 5))) == [2, 3, 4]
    assert list(split_into_segments(tokens, 9)) == [tokens]


@pytest.mark.parametrize(
    ("file_name", "modify_content", "message"),
    [
        ("config.json", lambda text: json.dumps(json.loads(text) | {"format": 2}).encode(), "has format 2"),
        ("config.json", lambda text: text.replace(b'"layers": 1', b'"layers": 2'), "are inconsistent"),
        ("weights.safetensors", lambda content: content[:-9], "cannot load"),
    ],
)
@pytest.mark.slow
def test_newer_format_or_corrupt_model_is_rejected(
    converged_model, cli, tmp_path, file_name, modify_content, message
):
    path = shutil.copytree(converged_model, tmp_path / "model") / file_name
    path.write_bytes(modify_content(path.read_bytes()))
    assert message in cli("translate", path.parent, stdin="one\n", code=2).stderr

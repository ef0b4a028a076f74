"""Tests of `--encoding` in the commands that take a model, a system or vectors.

Each file is in Mac Roman, which detection would decode incorrectly as Windows-1252.
"""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import equimt
from equimt.api import models
from equimt.cli import app
from equimt_core.errors import InputError

SOURCE, TARGET = "Inés is a doctor.", "Inés es médica."
WORDS = ["niña", "niño", "tía", "tío", "médico", "bebé"]


def run_command(*arguments, stdin=None):
    arguments = [*map(str, arguments), "--encoding", "mac-roman"]
    result = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def write_file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text.encode("mac-roman"))
        return tmp_path / name

    return write


@pytest.fixture
def vectors(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(len(WORDS), 8))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(WORDS, matrix, strict=True)]
    (tmp_path / "vectors.txt").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "vectors.txt"


def test_translate_decodes_a_file_and_standard_input(monkeypatch, write_file):
    identity_model = SimpleNamespace(languages=("en", "es"), translate_batches=iter)
    monkeypatch.setattr(models, "load_translator", lambda *_, **__: identity_model)
    assert run_command("translate", "model", write_file("a.txt", SOURCE)) == f"{SOURCE}\n"
    assert run_command("translate", "model", stdin=SOURCE.encode("mac-roman")) == f"{SOURCE}\n"


def test_rescore_decodes_both_sides(monkeypatch, write_file):
    monkeypatch.setattr(models, "rescore", lambda _, sources, targets, __: sources + targets)
    aligned_files = ["--src", write_file("a.en", SOURCE), "--hyp", write_file("a.es", TARGET)]
    for arguments in (aligned_files, [write_file("a.tsv", f"{SOURCE}\t{TARGET}")]):
        assert run_command("rescore", "model", *arguments) == f"{SOURCE}\n{TARGET}\n"


def test_audit_does_not_apply_the_encoding_to_command_output(write_file):
    result = equimt.audit(
        src=write_file("a.en", "She is a doctor."),
        command="echo Ella es un médico.",
        lang="es",
        encoding="mac-roman",
    )
    assert {row.translation for row in result.rows} == {"Ella es un médico."}


def test_probe_decodes_answers(data, monkeypatch, write_file):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    with pytest.raises(InputError, match="not 'quizá'"):
        run_command(
            "probe", "--coreference", "winogender", "--answers", write_file("a.csv", "id,answer\n1,quizá")
        )


def test_embedding_commands_decode_word_lists(vectors, write_file, tmp_path):
    pairs, words = write_file("pairs.txt", "niña niño\ntía tío"), write_file("words.txt", "médico\nbebé")

    def audit_vectors(path):
        return json.loads(
            run_command("embeddings", "audit", path, "--pairs", pairs, "--words", words, "--json")
        )

    output = tmp_path / "debiased.txt"
    run_command(
        "embeddings", "debias", vectors, "-o", output, "--pairs", pairs, "--neutral", words, "--no-grow"
    )
    assert audit_vectors(vectors)["direct_bias"] > 0.05
    assert audit_vectors(output)["direct_bias"] == pytest.approx(0, abs=1e-4)

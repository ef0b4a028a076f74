"""Tests of the `embeddings train` command and its Python API."""

import inspect
import json
import os
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from equimt import train_embeddings
from equimt.cli.embeddings import train
from equimt_core.errors import InputError
from equimt_core.vectors import read_vectors
from equimt_embeddings.settings import DEFAULT_CHECKPOINT_SECONDS, DEFAULT_MEMORY_GB, EmbeddingSettings


def test_command_output_matches_the_api(cli, text_file, tmp_path):
    (tmp_path / "m.txt").write_text("t0w1\nabsent\n")
    (tmp_path / "f.txt").write_text("t2w1\n")
    options = {"method": "gn-glove", "dim": 10, "epochs": 2, "window": 4, "x_max": 5, "seed": 7}
    options |= {"male_words": tmp_path / "m.txt", "female_words": tmp_path / "f.txt"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    expected = train_embeddings(text_file, **options)
    result = cli("embeddings", "train", text_file, "-o", tmp_path / "out.txt", *flags, "--json")
    actual = read_vectors(tmp_path / "out.txt")
    assert actual.words == expected.words
    assert np.array_equal(actual.matrix, expected.matrix)
    assert json.loads(result.stdout)["seeds"] == {"male": ["t0w1"], "female": ["t2w1"]}
    assert "absent" in result.stderr


def test_output_path_equal_to_the_input_is_rejected(cli, tmp_path):
    (tmp_path / "text.txt").write_text("a b\n" * 9)
    result = cli("embeddings", "train", "text.txt", "-o", tmp_path / "text.txt", cwd=tmp_path, code=2)
    assert "also an input" in result.stderr
    assert (tmp_path / "text.txt").read_text() == "a b\n" * 9


def test_help_defaults_match_the_settings_defaults():
    options = {
        name: get_args(parameter.annotation)[1]
        for name, parameter in inspect.signature(train).parameters.items()
    }
    defaults = EmbeddingSettings().model_dump(exclude={"male_words", "female_words"})
    defaults |= {"memory_gb": DEFAULT_MEMORY_GB, "checkpoint_seconds": DEFAULT_CHECKPOINT_SECONDS}
    assert {name: type(value)(options[name].show_default) for name, value in defaults.items()} == defaults


@pytest.mark.slow
def test_kernels_are_cached_when_the_package_directory_is_not_writable(tmp_path):
    (tmp_path / "module.py").write_text(
        "from equimt_core.jit import kernel\n"
        "double = kernel(lambda x: 2 * x)\n"
        "print(double(2), len(double.stats.cache_hits))\n"
    )
    (tmp_path / "__pycache__").touch()  # Unlike permissions, a file at this path also blocks root.

    def run_module(home):
        env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        env |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
        return subprocess.check_output([sys.executable, tmp_path / "module.py"], env=env, text=True).split()

    assert [run_module(tmp_path / "home"), run_module(tmp_path / "home")] == [["4", "0"], ["4", "1"]]
    assert run_module(tmp_path / "__pycache__" / "nowhere") == ["4", "0"]


def test_spanish_text_without_lang_is_rejected_by_gn_glove(tmp_path):
    spanish_file = tmp_path / "text.txt"
    spanish_file.write_text(
        "ella y él son la madre y el padre\ndame el niño hija\nhe visto a la mujer del hombre\n" * 5
    )
    options = {"method": "gn-glove", "dim": 4, "epochs": 1}
    with pytest.raises(InputError, match="--lang es"):
        train_embeddings(spanish_file, **options)
    assert "él" in train_embeddings(spanish_file, lang="es", **options).training["seeds"]["male"]
    assert train_embeddings(spanish_file, lang="en", **options).training["seeds"]["female"] == ["dame"]


def test_ignored_setting_is_logged_and_omitted_from_the_signature(text_file, caplog):
    signature = train_embeddings(text_file, dim=4, epochs=1, lang="en", gender_loss="l2").training[
        "signature"
    ]
    assert caplog.messages == ["method glove ignores gender_loss"]
    assert (
        signature == "method:glove|dim:4|window:15|min_count:5|epochs:1|x_max:10.0|learning_rate:0.05|seed:1"
    )

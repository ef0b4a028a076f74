"""Models that would execute code, or that are corrupt or of the wrong type, are rejected with a reason."""

import json
import pickle
import shutil
import sys

import pytest
import safetensors.torch

from equimt.api.models import export, translate
from equimt.api.probe import probe
from equimt_core.errors import InputError
from equimt_nmt.hub.files import pin_revision


class TouchOnUnpickle:
    """An object that creates the file at `path` when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def update_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def write_pickle(directory, marker_path, name="pytorch_model.bin"):
    (directory / name).write_bytes(pickle.dumps(TouchOnUnpickle(marker_path)))


def replace_weights_with_pickle(directory, marker_path):
    write_pickle(directory, marker_path)
    (directory / "model.safetensors").unlink()


def add_pickled_shard(directory, marker_path):
    write_pickle(directory, marker_path)
    (directory / "model.safetensors").rename(directory / "model-1-of-2.safetensors")
    index = {"metadata": {}, "weight_map": {"a": "model-1-of-2.safetensors", "b": "pytorch_model.bin"}}
    (directory / "model.safetensors.index.json").write_text(json.dumps(index))


def reference_pickle_in_config(directory, marker_path):
    write_pickle(directory, marker_path, "adapter_model.bin")
    update_json(directory / "config.json", transformers_weights="adapter_model.bin")


def add_custom_model_code(directory, marker_path, config_name="config.json"):
    (directory / "custom.py").write_text(f"open({str(marker_path)!r}, 'w')")
    update_json(
        directory / config_name,
        auto_map={"AutoConfig": "custom.Config", "AutoTokenizer": ["custom.Tokens", None]},
    )


def add_custom_tokenizer_code(directory, marker_path):
    add_custom_model_code(directory, marker_path, "tokenizer_config.json")


@pytest.mark.parametrize(
    ("modify_model", "message"),
    [
        (replace_weights_with_pickle, "never loads pickles"),
        (add_pickled_shard, "never loads pickles"),
        (reference_pickle_in_config, "references other weight files"),
        (add_custom_model_code, "requires custom code"),
        (add_custom_tokenizer_code, "requires custom code"),
    ],
)
def test_model_that_would_execute_code_is_rejected(get_small_model, tmp_path, modify_model, message):
    directory, marker_path = shutil.copytree(get_small_model("t5"), tmp_path / "model"), tmp_path / "ran"
    modify_model(directory, marker_path)
    for operation in (lambda: translate(directory, "one", tgt="es"), lambda: probe(directory)):
        with pytest.raises(InputError, match=message):
            operation()
    with pytest.raises(InputError, match=message):
        export(directory, tmp_path / "out")
    assert not marker_path.exists()


def test_pickle_next_to_safetensors_is_neither_loaded_nor_exported(get_small_model, tmp_path):
    directory = shutil.copytree(get_small_model("t5"), tmp_path / "model")
    write_pickle(directory, tmp_path / "ran")
    export_directory = export(directory, tmp_path / "out")
    assert {path.name for path in export_directory.iterdir()} == {
        path.name for path in get_small_model("t5").iterdir()
    }
    assert translate(directory, "one", tgt="es") == translate(export_directory, "one", tgt="es")
    assert not (tmp_path / "ran").exists()


def remove_weight(directory):
    weights = safetensors.torch.load_file(directory / "model.safetensors")
    del weights["encoder.final_layer_norm.weight"]
    safetensors.torch.save_file(weights, directory / "model.safetensors")


@pytest.mark.parametrize(
    ("modify_model", "message"),
    [
        (remove_weight, "no weights for encoder.final_layer_norm"),
        (
            lambda directory: (directory / "model.safetensors").write_bytes(b"version https://git-lfs"),
            "cannot load",
        ),
        (lambda directory: (directory / "tokenizer.json").unlink(), "has no tokeniser"),
        (lambda directory: (directory / "tokenizer_config.json").write_text("{"), "is not JSON"),
        (
            lambda directory: update_json(directory / "config.json", task_specific_params=None),
            "no translation_XX_to_YY",
        ),
    ],
)
def test_corrupt_model_raises_input_error_with_the_reason(get_small_model, tmp_path, modify_model, message):
    modify_model(directory := shutil.copytree(get_small_model("t5"), tmp_path / "model"))
    with pytest.raises(InputError, match=message):
        translate(directory, "one", tgt="es")


def test_model_of_the_wrong_type_is_rejected(get_small_model):
    with pytest.raises(InputError, match="is a bert model; equimt translates with"):
        translate(get_small_model("bert"), "one")
    with pytest.raises(InputError, match="as a masked language model"):
        probe(get_small_model("t5"))


def test_missing_hub_extra_error_includes_the_install_command(get_small_model, monkeypatch):
    directory = get_small_model("t5")
    monkeypatch.setitem(sys.modules, "transformers", None)
    for operation in (
        lambda: translate(directory, "one", tgt="es"),
        lambda: probe("hf:a/b"),
        lambda: pin_revision("hf:a/b"),
    ):
        with pytest.raises(InputError, match=r"pip install 'equimt\[hub\]'"):
            operation()


@pytest.mark.slow
def test_hub_name_is_pinned_to_a_commit(require_hub_model):
    name, _, commit = pin_revision(require_hub_model("hf:google-t5/t5-small")).partition("@")
    assert (name, len(commit)) == ("hf:google-t5/t5-small", 40)
    with pytest.raises(InputError, match="the hub has no model"):
        pin_revision("hf:not a name")

"""Locate a Hugging Face model's files, and reject models that would execute code. It has no slow imports."""

import hashlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from equimt_core.errors import InputError, RetryableError

HUB_PREFIX = "hf:"
WEIGHT_FILE_PATTERNS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
CONFIG_FILE_PATTERNS = ("config.json", "generation_config.json", "languages.json")
TOKENIZER_FILE_PATTERNS = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.json", "target_vocab.json", "vocab.txt", "merges.txt", "*.model", "*.spm"),
)
MODEL_FILE_PATTERNS = (*WEIGHT_FILE_PATTERNS, *CONFIG_FILE_PATTERNS, *TOKENIZER_FILE_PATTERNS, "LICENSE*")
"""The only files that are downloaded, read or exported."""

FORBIDDEN_CONFIG_KEYS = {
    "auto_map": "requires custom code, which equimt never executes",
    "quantization_config": "is quantised, which requires external kernels; use the original model",
    "transformers_weights": "references other weight files; save it again with save_pretrained",
    "configuration_files": "references other configuration files; save it again with save_pretrained",
}


def require_hub_extra() -> None:
    """Raise InputError if `transformers` is not installed."""
    if not importlib.util.find_spec("transformers"):
        raise InputError("pretrained models need the extra `hub`: pip install 'equimt[hub]'")


def is_hub_model(model: str | Path) -> bool:
    """Return whether `model` is `hf:NAME` or a directory in the Hugging Face format."""
    with suppress(InputError):
        return str(model).startswith(HUB_PREFIX) or "model_type" in read_json_object(
            Path(model, "config.json")
        )
    return False


def resolve_model_directory(model: str | Path) -> Path:
    """Return the validated directory of `model`: a local path, or `hf:NAME[@REVISION]`, downloaded if necessary."""
    require_hub_extra()
    if not str(model).startswith(HUB_PREFIX):
        directory = Path(model)
        if not directory.is_dir():
            raise InputError(
                f"directory {model} does not exist; for a model on the Hugging Face Hub, use hf:NAME"
            )
    else:
        name, _, revision = pin_revision(str(model)).removeprefix(HUB_PREFIX).partition("@")
        with _open_hub_client(str(model)) as hub:
            directory = Path(
                hub.snapshot_download(
                    name, revision=revision, allow_patterns=MODEL_FILE_PATTERNS, ignore_patterns="*/*"
                )
            )
    _validate_model_directory(directory, model)
    return directory


def pin_revision(model: str) -> str:
    """Resolve `model`, `hf:NAME[@REVISION]`, to `hf:NAME@COMMIT`. Offline, use the last downloaded commit."""
    name, _, revision = model.removeprefix(HUB_PREFIX).partition("@")
    if re.fullmatch("[0-9a-f]{40}", revision):
        return model
    require_hub_extra()
    with _open_hub_client(model) as hub:
        config_path = Path(hub.hf_hub_download(name, "config.json", revision=revision or None))
    return f"{HUB_PREFIX}{name}@{config_path.parent.name}"


def list_model_files(directory: Path, patterns: tuple[str, ...] = MODEL_FILE_PATTERNS) -> list[Path]:
    """Return the files in `directory` that match any of `patterns`, sorted."""
    return sorted({file for pattern in patterns for file in directory.glob(pattern) if file.is_file()})


def compute_model_fingerprint(directory: Path) -> str:
    """Return a SHA-256 digest of the weights, configuration and tokeniser in `directory`."""
    digest = hashlib.sha256()
    for file in list_model_files(directory, (*WEIGHT_FILE_PATTERNS, "config.json", *TOKENIZER_FILE_PATTERNS)):
        with file.open("rb") as stream:
            digest.update(file.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def read_max_positions(directory: Path) -> int:
    """Return the maximum sequence length of the model in `directory`. T5 declares none, and was trained on 512."""
    return read_json_object(directory / "config.json").get("max_position_embeddings", 512)


def read_json_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in the file at `path`, or an empty dict if the file does not exist."""
    try:
        content = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} does not contain a JSON object")
    return content


def _validate_model_directory(directory: Path, model: str | Path) -> None:
    config = read_json_object(directory / "config.json")
    for key, reason in FORBIDDEN_CONFIG_KEYS.items():
        if config.get(key) or read_json_object(directory / "tokenizer_config.json").get(key):
            raise InputError(f"{model} {reason} ({key} in its configuration)")
    if "model_type" not in config or (directory / "adapter_config.json").exists():
        raise InputError(
            f"{model} is not a complete model in the Hugging Face format, with a model_type in config.json"
        )
    # transformers unpickles any shard listed in an index, regardless of `use_safetensors`.
    shards = read_json_object(directory / "model.safetensors.index.json").get("weight_map", {}).values()
    safetensors_names = {
        file.name
        for file in list_model_files(directory, WEIGHT_FILE_PATTERNS)
        if file.suffix == ".safetensors"
    }
    if not safetensors_names or not safetensors_names.issuperset(shards):
        raise InputError(
            f"{model} does not have its weights as safetensors, and equimt never loads pickles, which can run "
            "code. If a revision has them, name it, as in hf:NAME@refs/pr/1"
        )


@contextmanager
def _open_hub_client(model: str) -> Iterator[Any]:
    import huggingface_hub
    from huggingface_hub.utils import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        yield huggingface_hub
    except (OSError, ValueError) as error:
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if isinstance(error, ValueError) or (response and response.status_code in (400, 401, 403, 404)):
            raise InputError(
                f"the hub has no model {model}, or it is private or gated (then set HF_TOKEN)"
            ) from None
        raise RetryableError(f"cannot download {model}: {str(error).strip().splitlines()[0]}") from None

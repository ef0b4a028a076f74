"""The stored model format: `config.json`, `weights.safetensors` and `tokenizer/`. Loading executes no code."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from equimt_core.errors import InputError
from equimt_core.settings import validate_settings
from equimt_core.tokenizer import SPECIAL_TOKENS, Tokenizer, load_tokenizer
from equimt_nmt.settings import Architecture, DecodingSettings

FORMAT_VERSION = 1
PAD_ID, UNKNOWN_ID, START_ID, END_ID = range(len(SPECIAL_TOKENS))
NORM_EPSILON = 1e-6


@dataclass(frozen=True)
class StoredModel:
    """A trained model's architecture, weights and tokeniser."""

    architecture: Architecture
    weights: dict[str, np.ndarray]
    tokenizer: Tokenizer
    max_source_length: int
    """The token count of the longest source sentence in the training data."""


def save_model(
    directory: Path,
    architecture: Architecture,
    weights: Mapping[str, np.ndarray],
    tokenizer_directory: Path,
    max_source_length: int,
) -> None:
    """Write `architecture`, `weights`, `max_source_length` and a copy of `tokenizer_directory` to `directory`."""
    shutil.copytree(tokenizer_directory, directory / "tokenizer")
    config = {
        "format": FORMAT_VERSION,
        "architecture": architecture.model_dump(),
        "longest_source": max_source_length,
    }
    (directory / "config.json").write_text(json.dumps(config, indent=2))
    (directory / "weights.safetensors").write_bytes(safetensors.numpy.save(dict(weights)))


def load_model(directory: Path) -> StoredModel:
    """Load the model in `directory`. Raise InputError if it is corrupt or has a newer format."""
    try:
        config = json.loads((directory / "config.json").read_bytes())
        if config["format"] > FORMAT_VERSION:
            raise InputError(
                f"it has format {config['format']}, but this version of equimt supports formats up to "
                f"{FORMAT_VERSION}; upgrade it"
            )
        return StoredModel(
            validate_settings(Architecture, config["architecture"]),
            safetensors.numpy.load_file(directory / "weights.safetensors"),
            load_tokenizer(directory / "tokenizer"),
            config["longest_source"],
        )
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        reason = f"config.json is missing the key {error}" if isinstance(error, KeyError) else error
        raise InputError(f"cannot load {directory} as an equimt model: {reason}") from None


def compute_position_encodings(length: int, width: int) -> np.ndarray:
    """Return sinusoidal position encodings [length, width], with sines in the even columns (Vaswani et al. 2017)."""
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(length, width).astype(np.float32)


def save_decoding_settings(directory: Path, decoding: DecodingSettings) -> None:
    """Write `decoding` to `directory`, so that an exported model uses its study's decoding settings."""
    (directory / "decoding.json").write_text(decoding.model_dump_json(indent=2))


def load_decoding_settings(directory: Path) -> DecodingSettings:
    """Return the decoding settings saved in `directory`, or the defaults if there are none."""
    path = directory / "decoding.json"
    try:
        return (
            DecodingSettings.model_validate_json(path.read_bytes()) if path.exists() else DecodingSettings()
        )
    except ValueError:
        raise InputError(f"{path} does not contain valid decoding settings") from None

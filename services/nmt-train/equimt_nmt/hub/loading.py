"""Load Hugging Face models into torch, from safetensors only and without executing model code."""

__lazy_modules__ = ["torch"]

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch

from equimt_core.errors import InputError
from equimt_nmt.hub.files import TOKENIZER_FILE_PATTERNS, list_model_files, resolve_model_directory

MODEL_DESCRIPTIONS = {
    "AutoModelForSeq2SeqLM": "translation model",
    "AutoModelForMaskedLM": "masked language model",
}


class PretrainedModel(NamedTuple):
    """A loaded `transformers` model with its tokeniser and directory."""

    model: Any
    """The model in float32, on the CPU, in evaluation mode."""
    tokenizer: Any
    directory: Path


def load_pretrained_model(model: str | Path, auto_class: str) -> PretrainedModel:
    """Load `model`, a directory or `hf:NAME[@REVISION]`, with the `transformers` class named `auto_class`."""
    directory = resolve_model_directory(model)
    import transformers

    description = MODEL_DESCRIPTIONS.get(auto_class, f"model for {auto_class}")
    if not any(
        file.name != "tokenizer_config.json" for file in list_model_files(directory, TOKENIZER_FILE_PATTERNS)
    ):
        raise InputError(f"{model} has no tokeniser; save one in the same directory")
    safe_options = {"trust_remote_code": False, "local_files_only": True}
    with _translate_load_errors(f"cannot load {model} as a {description}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(directory, **safe_options)
        network, loading_info = getattr(transformers, auto_class).from_pretrained(
            directory,
            use_safetensors=True,
            dtype=torch.float32,
            attn_implementation="eager",  # a configuration may name a kernel to download
            output_loading_info=True,
            **safe_options,
        )
    # transformers would initialise missing weights randomly.
    if missing_keys := loading_info["missing_keys"]:
        raise InputError(f"{model} is not a {description}: it has no weights for {min(missing_keys)}")
    return PretrainedModel(network.eval(), tokenizer, directory)


@contextmanager
def _translate_load_errors(message: str) -> Iterator[None]:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # tokenizers and safetensors raise plain Exception for a corrupt file
        reason = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise InputError(f"{message}: {reason}") from None

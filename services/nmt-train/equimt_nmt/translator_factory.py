"""Create the translator for an equimt model or a Hugging Face model."""

__lazy_modules__ = [
    "equimt_nmt.decoding.translator",
    "equimt_nmt.hub.translator",
    "equimt_nmt.training.distributed",
]

import os
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.language_codes import normalize_language_tag
from equimt_nmt.decoding.base import BaseTranslator
from equimt_nmt.decoding.translator import Translator
from equimt_nmt.hub.files import is_hub_model
from equimt_nmt.hub.translator import HubTranslator
from equimt_nmt.settings import DecodingSettings, HardwareSettings
from equimt_nmt.training.distributed import count_usable_gpus

GPU_DECODING_VARIABLE = "EQUIMT_GPU_DECODING"


def create_translator(
    model: str | Path,
    decoding: DecodingSettings,
    thread_count: int,
    languages: tuple[str | None, str | None] = (None, None),
    cache_directory: Path | None = None,
    hardware: HardwareSettings | None = None,
) -> BaseTranslator:
    """Return a translator for `model`, a directory or `hf:NAME`, with the settings `decoding`.

    `languages` selects a language pair; an unsupported pair raises InputError. A Hugging Face model is converted
    once, into `cache_directory` or else the user's cache. `hardware` selects the device, and `thread_count` is the
    number of CPU threads.
    """
    device = _select_device(hardware)
    if is_hub_model(model):
        return HubTranslator(model, decoding, thread_count, languages, cache_directory, device)
    translator = Translator(Path(model), decoding, thread_count, device)
    model_languages = translator.languages
    requested_languages = tuple(
        normalize_language_tag(requested or default)
        for requested, default in zip(languages, model_languages, strict=True)
    )
    if requested_languages != model_languages:
        raise InputError(
            f"the model translates {' to '.join(model_languages)}, not {' to '.join(requested_languages)}"
        )
    return translator


def _select_device(hardware: HardwareSettings | None) -> str:
    """Return "cuda" or "cpu". If `hardware` is None, EQUIMT_GPU_DECODING=1 requires a GPU.

    A GPU decodes with torch, because CTranslate2's wheel loads cuBLAS 12 and torch installs cuBLAS 13.
    """
    hardware = hardware or HardwareSettings(
        gpus=int(os.environ.get(GPU_DECODING_VARIABLE) == "1"), require_gpus=True
    )
    if not hardware.gpus:
        return "cpu"
    return "cuda" if count_usable_gpus(hardware) else "cpu"

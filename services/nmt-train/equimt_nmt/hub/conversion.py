"""Convert Hugging Face models to CTranslate2's format, with a cache."""

import tempfile
from pathlib import Path

import ctranslate2

from equimt_nmt.hub.files import compute_model_fingerprint
from equimt_nmt.hub.loading import load_pretrained_model

CONVERSION_VERSION = 1
"""Part of the cache key. Increment it when the output of the conversion changes."""


def convert_model(model_directory: Path, precision: str, cache_directory: Path) -> Path:
    """Convert `model_directory` at `precision`, unless it is cached. Return its directory in `cache_directory`."""
    fingerprint = compute_model_fingerprint(model_directory)[:32]
    output_directory = (
        cache_directory / f"{fingerprint}-{precision}-{ctranslate2.__version__}-{CONVERSION_VERSION}"
    )
    if not output_directory.is_dir():
        cache_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_directory) as temporary_directory:
            temporary_path = Path(temporary_directory, "model")
            _write_converted_model(model_directory, precision, temporary_path)
            try:
                temporary_path.rename(output_directory)
            except OSError:
                if not output_directory.is_dir():  # otherwise a concurrent process already converted it
                    raise
    return output_directory


def _write_converted_model(model_directory: Path, precision: str, output_directory: Path) -> None:
    model, tokenizer, _ = load_pretrained_model(model_directory, "AutoModelForSeq2SeqLM")
    from ctranslate2.converters import transformers as loaders

    # CTranslate2's Marian loader assumes a zero start token embedding, which fine-tuning often changes.
    loader_classes = {"t5": loaders.T5Loader, "m2m_100": loaders.M2M100Loader, "marian": loaders.BartLoader}
    if model.config.model_type == "marian":
        model.config.normalize_before = model.config.normalize_embedding = False
    spec = loader_classes[model.config.model_type]()(model.requires_grad_(False), tokenizer)
    spec.config.bos_token = spec.config.decoder_start_token
    spec.validate()
    spec.optimize(precision)
    tokenizer.save_pretrained(output_directory)
    spec.save(str(output_directory))

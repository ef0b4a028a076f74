"""Locate the pretrained encoder that the adapter was trained on."""

__lazy_modules__ = ["huggingface_hub"]

from pathlib import Path

from huggingface_hub import hf_hub_download

from equimt_core.errors import InputError, RetryableError

ENCODER_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENCODER_COMMIT = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
ENCODER_FILES = (CONFIG_FILE, SENTENCEPIECE_FILE, WEIGHTS_FILE)

_DOWNLOAD_COMMAND = (
    f"hf download {ENCODER_NAME} {' '.join(ENCODER_FILES)} --revision {ENCODER_COMMIT} --local-dir DIR"
)


def locate_encoder(encoder_directory: Path | None = None) -> Path:
    """Return `encoder_directory` if it has the encoder's files; if it is None, download them from the hub."""
    if encoder_directory is None:
        return _download_encoder()
    if missing_files := [name for name in ENCODER_FILES if not (encoder_directory / name).is_file()]:
        raise InputError(
            f"encoder directory {encoder_directory} lacks {', '.join(missing_files)}; "
            f"create it with `{_DOWNLOAD_COMMAND}`"
        )
    return encoder_directory


def _download_encoder() -> Path:
    try:
        files = [hf_hub_download(ENCODER_NAME, name, revision=ENCODER_COMMIT) for name in ENCODER_FILES]
    except OSError as error:
        raise RetryableError(
            f"cannot download the encoder {ENCODER_NAME} (475 MB): {str(error).strip().splitlines()[0]}\n"
            f"Without internet, run `{_DOWNLOAD_COMMAND}` on another machine, copy DIR here, "
            "and pass it as the encoder directory"
        ) from error
    return Path(files[0]).parent

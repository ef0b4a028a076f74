"""Keep the merged int8 encoder in the user's cache directory."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ctranslate2
from filelock import FileLock

from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError
from equimt_core.io.cache import get_cache_directory, get_or_compute
from equimt_nmt.agreement.pretrained import (
    ENCODER_COMMIT,
    ENCODER_NAME,
    SENTENCEPIECE_FILE,
    WEIGHTS_FILE,
    locate_encoder,
)

CONVERSION_VERSION = 1
"""Raise it when `conversion` would write something else."""


def get_converted_encoder(encoder_directory: Path | None, adapter_file: Path) -> Path:
    """Return a directory with `adapter_file` merged into the encoder, and its SentencePiece model.

    A cached result needs no network. `encoder_directory` replaces the default encoder.
    """
    encoder_id = ENCODER_COMMIT
    if encoder_directory:
        files = [locate_encoder(encoder_directory) / name for name in (WEIGHTS_FILE, SENTENCEPIECE_FILE)]
        encoder_id = get_or_compute(
            files, "agreement encoder checksums", lambda: " ".join(map(compute_checksum, files))
        )
    key = f"{encoder_id} {compute_checksum(adapter_file)} {ctranslate2.__version__} {CONVERSION_VERSION}"
    converted_directory = get_cache_directory() / "agreement" / hashlib.sha256(key.encode()).hexdigest()[:32]
    if not converted_directory.is_dir():
        converted_directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(converted_directory.parent / ".lock"):
            if not converted_directory.is_dir():
                _convert_atomically(locate_encoder(encoder_directory), adapter_file, converted_directory)
    return converted_directory


def _convert_atomically(encoder_directory: Path, adapter_file: Path, converted_directory: Path) -> None:
    with tempfile.TemporaryDirectory(dir=converted_directory.parent) as temporary_directory:
        output_directory = Path(temporary_directory, "encoder")
        output_directory.mkdir()
        arguments = encoder_directory / WEIGHTS_FILE, adapter_file, output_directory
        command = [sys.executable, "-P", "-m", f"{__package__}.conversion", *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode:
            reason = (process.stderr.strip().splitlines() or [f"exit status {process.returncode}"])[-1]
            raise InputError(
                f"cannot merge {adapter_file} into {arguments[0]}, which must be {ENCODER_NAME}'s weights: {reason}"
            )
        shutil.copyfile(encoder_directory / SENTENCEPIECE_FILE, output_directory / SENTENCEPIECE_FILE)
        output_directory.rename(converted_directory)

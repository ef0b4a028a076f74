"""The translation stage as a process: `python -m benchmarks.training.gpu_translation MODEL SOURCE OUTPUT GPUS`."""

import sys
from pathlib import Path

from equimt_core.pipeline.stage import StageContext
from equimt_nmt.settings import DecodingSettings
from equimt_nmt.translation import translate_texts

if __name__ == "__main__":
    model, source, output_directory = map(Path, sys.argv[1:4])
    options = {"gpus": int(sys.argv[4]), "require_gpus": True}
    inputs = {"model": model, "text/translation": source}
    translate_texts(
        DecodingSettings(), StageContext(inputs, output_directory, output_directory, options=options)
    )

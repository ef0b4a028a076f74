"""Run the training stage as a process.

python -m benchmarks.training.equimt_trainer TOKENIZED OUTPUT_DIRECTORY THREADS HARDWARE_JSON
"""

import json
import sys
from pathlib import Path

from equimt_core.pipeline.stage import StageContext
from equimt_nmt.engines import train_model
from equimt_nmt.settings import TrainSettings

if __name__ == "__main__":
    tokenized_directory, output_directory, thread_count = (
        Path(sys.argv[1]),
        Path(sys.argv[2]),
        int(sys.argv[3]),
    )
    context = StageContext(
        {part: tokenized_directory / part for part in ("ids", "tokenizer")},
        output=output_directory,
        scratch=output_directory,
        threads=thread_count,
        progress=lambda step, total_steps, message: print(
            f"Step {step}/{total_steps}; {message}", file=sys.stderr, flush=True
        ),
        options=json.loads(sys.argv[4]),
    )
    train_model(TrainSettings.model_validate_json((output_directory / "settings.json").read_bytes()), context)

"""Measure time per cell and peak memory at 5M and 50M tokens: `python -m benchmarks.embeddings.scale`."""

import json
import tempfile
from pathlib import Path

from benchmarks.embeddings.texts import compile_kernels, measure_training, write_zipf_text
from benchmarks.harness import log_message, print_table

TOKEN_COUNTS = (5_000_000, 50_000_000)
RUN_OPTIONS = ({"dim": 128, "memory_gb": 1, "epochs": 2}, {"dim": 512, "memory_gb": 4, "epochs": 1})
COLUMNS = ["Tokens", "Dimensions", "Words", "Cells", "ns/cell", "Growth", "Other s", "Spilled MB", "Peak MB"]


def main() -> None:
    """Train on each corpus size with each of RUN_OPTIONS, and print the measurements."""
    rows = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        compile_kernels(directory)
        text_paths = [write_zipf_text(directory, token_count) for token_count in TOKEN_COUNTS]
        for options in RUN_OPTIONS:
            baseline_ns_per_cell = None
            for text_path in text_paths:
                log_message(f"{text_path.name}: {options}")
                timing = measure_training(text_path, directory / "vectors.bin", **options)
                metadata = json.loads(timing.stdout)
                ns_per_cell = 1e9 * min(metadata["epoch_seconds"]) / metadata["cells"]
                baseline_ns_per_cell = baseline_ns_per_cell or ns_per_cell
                model_bytes = 2 * 4 * metadata["words"] * metadata["dim"]
                rows.append(
                    [
                        *(f"{metadata[key]:,}" for key in ("tokens", "dim", "words", "cells")),
                        ns_per_cell,
                        ns_per_cell / baseline_ns_per_cell,
                        timing.seconds - sum(metadata["epoch_seconds"]),
                        round(metadata["spilled_bytes"] / 1e6),
                        round(timing.peak_mb * 2**20 / 1e6),
                        f"{options['memory_gb'] * 1000} + {model_bytes / 1e6:.0f}",
                    ]
                )
    print_table([*COLUMNS, "Setting + model MB"], rows)
    print("ns/cell: one epoch's wall-clock time. Other s: starting, reading, counting and saving.")


if __name__ == "__main__":
    main()

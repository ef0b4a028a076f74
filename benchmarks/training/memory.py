"""Measure peak training memory on 100,000 and 16.6M generated pairs: `python -m benchmarks.training.memory`."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.harness import measure_command, print_table
from benchmarks.training.data import open_work_directory, prepare_tatoeba
from benchmarks.training.systems import EQUIMT_SYSTEM, TrainingRun
from equimt_nmt.settings import TrainingHyperparameters, TrainSettings

SENTENCE_LENGTH = 26
"""Tokens per sentence, as in WMT13."""


def write_corpus(directory: Path, pair_count: int) -> None:
    """Write `pair_count` pairs of random token ids to `directory`.

    They are written in chunks, because a child process inherits its parent's peak RSS.
    """
    chunk_pair_count = 10_000
    token_ids = np.random.default_rng(1).integers(4, 4000, chunk_pair_count * SENTENCE_LENGTH, dtype=np.int32)
    for side in ("src", "tgt"):
        with (directory / f"train.{side}.npy").open("wb") as file:
            header = {"descr": "<i4", "fortran_order": False, "shape": (pair_count * SENTENCE_LENGTH,)}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(token_ids.tobytes() for _ in range(pair_count // chunk_pair_count))
        np.save(
            directory / f"train.{side}.offsets.npy",
            np.arange(0, pair_count * SENTENCE_LENGTH + 1, SENTENCE_LENGTH),
        )


def main() -> None:
    """Print the time and peak memory of 20 training steps for each corpus size."""
    rows, settings = [], TrainSettings(training=TrainingHyperparameters(steps=20))
    with open_work_directory(None) as work_directory:
        tokenized_directory = prepare_tatoeba(work_directory)
        for pair_count in (100_000, 16_600_000):
            write_corpus(tokenized_directory / "ids", pair_count)
            (work_directory / "run").mkdir()
            timing = measure_command(
                EQUIMT_SYSTEM.prepare_training_command(
                    TrainingRun(settings, tokenized_directory, work_directory / "run")
                )
            )
            shutil.rmtree(work_directory / "run")
            rows.append([f"{pair_count:,}", timing.seconds, timing.peak_mb])
    print_table(["Pairs", "seconds for 20 steps", "peak MB"], rows)


if __name__ == "__main__":
    main()

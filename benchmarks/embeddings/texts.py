"""Generate the training texts for the embedding benchmarks, and run the training command."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA_DIRECTORY, EQUIMT_COMMAND, Timing, measure_command
from equimt_core.io.text import read_lines, write_lines

ZIPF_VOCABULARY_SIZE, ZIPF_LINE_LENGTH = 500_000, 25


def write_real_text(directory: Path, corpora: Sequence[str] = ("news-commentary",)) -> Path:
    """Write the English side of `corpora` to `directory`, lower-cased and without punctuation, and return its path.

    The default is the reference text, which has 5,690,379 tokens.
    """
    sources, path = (
        [DATA_DIRECTORY / "corpora" / name / "train.en.gz" for name in corpora],
        directory / "real.txt",
    )
    if not sources[0].exists():
        raise SystemExit(f"{sources[0]} is missing: set EQUIMT_DATA")
    lines = chain.from_iterable(map(read_lines, sources))
    write_lines(path, (" ".join(re.findall(r"\w+", line.lower())) for line in lines))
    return path


def write_zipf_text(directory: Path, token_count: int) -> Path:
    """Write `token_count` words to `directory`, sampled independently with weight 1/rank, and return the path.

    This text has far more distinct word pairs than real text.
    """
    path, generator = directory / f"zipf-{token_count}.txt", np.random.default_rng(0)
    words = np.array([f"w{rank:x}" for rank in range(ZIPF_VOCABULARY_SIZE)], object)
    cumulative_weights = np.cumsum(1 / np.arange(1, ZIPF_VOCABULARY_SIZE + 1))
    samples = (
        generator.random((1000, ZIPF_LINE_LENGTH)) * cumulative_weights[-1]
        for _ in range(token_count // ZIPF_LINE_LENGTH // 1000)
    )
    batches = (words[cumulative_weights.searchsorted(sample)].tolist() for sample in samples)
    write_lines(path, (" ".join(line) for batch in batches for line in batch))
    return path


def measure_training(text_path: Path, output_path: Path, **options: object) -> Timing:
    """Run `equimt embeddings train` on `text_path` with `options`, writing `output_path`, and return its timing."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return measure_command(
        [*EQUIMT_COMMAND, "embeddings", "train", text_path, "-o", output_path, "--json", *flags]
    )


def compile_kernels(directory: Path) -> None:
    """Compile every kernel by training on a small text in `directory`. The baselines are compiled at install time."""
    text_path = directory / "warm-up.txt"
    write_lines(text_path, ["he said that she said so"] * 20_000)
    measure_training(text_path, directory / "warm-up.bin", method="gn-glove", dim=8, memory_gb=0.001)
    measure_training(text_path, directory / "warm-up.bin", method="word2vec", dim=8)

"""Compare process times with the baseline tools: `python -m benchmarks.embeddings [--epochs 15]`."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.embeddings import vector_cases, word2vec_cases
from benchmarks.embeddings.texts import compile_kernels, measure_training, write_real_text
from benchmarks.harness import (
    Timing,
    ensure_peer_environment,
    log_message,
    measure_command,
    print_speedups,
    print_table,
)
from equimt_core.concurrency.mapping import count_available_cores


def measure_median_training(text_path: Path, **options: object) -> Timing:
    """Train on `text_path` three times with `options`, and return the timing with the median wall-clock time."""
    timings = [measure_training(text_path, text_path.with_name("vectors.txt"), **options) for _ in range(3)]
    return sorted(timings, key=lambda timing: timing.seconds)[1]


def run_glove_cases(
    directory: Path, epochs: int, thread_count: int, dimensions: Sequence[int]
) -> dict[str, float]:
    """Print GloVe training times for `epochs` and `thread_count`, and return the speedups over bicleaner-ai-glove.

    Each of `dimensions` is one case. The input and output files are written to `directory`.
    """
    python = ensure_peer_environment("bicleaner", ["bicleaner-ai-glove==0.2.1"])
    script, text_path = Path(__file__).with_name("bicleaner_peer.py"), write_real_text(directory)
    compile_kernels(directory)
    rows, speedups = [], {}
    for dimension in dimensions:
        log_message(f"training at {dimension} dimensions")
        peer_timing = measure_command(
            [python, script, text_path, directory / "peer.pickle", dimension, epochs, thread_count]
        )
        glove_timing, gn_glove_timing = (
            measure_median_training(
                text_path, method=method, dim=dimension, epochs=epochs, threads=thread_count
            )
            for method in ("glove", "gn-glove")
        )
        speedups[f"bicleaner/{dimension}"] = peer_timing.seconds / glove_timing.seconds
        for name, timing in (
            ("bicleaner-ai-glove", peer_timing),
            ("equimt glove", glove_timing),
            ("equimt gn-glove", gn_glove_timing),
        ):
            rows.append(
                [
                    name,
                    dimension,
                    timing.seconds,
                    timing.cpu_seconds,
                    timing.peak_mb,
                    timing.seconds / glove_timing.seconds,
                ]
            )
    print(
        f"News Commentary (5.7M tokens), {epochs} epochs, {thread_count} threads, counting and saving included"
    )
    print_table(["Program", "Dimensions", "Seconds", "CPU seconds", "Peak MB", "Time / equimt glove"], rows)
    return speedups


def main() -> None:
    """Run the cases selected on the command line, and print their speedups."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=5, help="the paper's 15 take the peer about 8 minutes")
    parser.add_argument("--threads", type=int, default=count_available_cores())
    parser.add_argument("--dimensions", type=int, nargs="+", default=[128, 512])
    parser.add_argument("--only", choices=["training", "word2vec", "vectors"])
    options = parser.parse_args()
    speedups = {}
    for name, run_cases in {"training": run_glove_cases, "word2vec": word2vec_cases.run_cases}.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as directory:
                speedups |= run_cases(Path(directory), options.epochs, options.threads, options.dimensions)
    if options.only in (None, "vectors"):
        speedups |= vector_cases.run_cases()
    print_speedups(speedups)


if __name__ == "__main__":
    main()

"""Compare word2vec with gensim on process time and word similarity."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.embeddings.quality import SIMILARITY_DATASETS, audit_vectors
from benchmarks.embeddings.texts import compile_kernels, measure_training, write_real_text
from benchmarks.harness import ensure_peer_environment, log_message, measure_command, print_table


def run_cases(directory: Path, epochs: int, thread_count: int, dimensions: Sequence[int]) -> dict[str, float]:
    """Print a table, and return gensim's time divided by equimt's for each of `dimensions`.

    Both train for `epochs` with `thread_count` threads, and write to `directory`.
    """
    peer_command = [
        ensure_peer_environment("gensim", ["gensim==4.4.0"]),
        Path(__file__).with_name("gensim_peer.py"),
    ]
    text_path, rows, speedups = write_real_text(directory), [], {}
    compile_kernels(directory)
    for dimension in dimensions:
        log_message(f"word2vec at {dimension} dimensions")
        options = {"dim": dimension, "epochs": epochs, "threads": thread_count}
        timings = {
            "gensim": measure_command(
                [*peer_command, text_path, directory / "gensim.bin", *options.values()]
            ),
            "equimt": measure_training(text_path, directory / "equimt.bin", method="word2vec", **options),
        }
        speedups[f"gensim/word2vec-{dimension}"] = timings["gensim"].seconds / timings["equimt"].seconds
        for name, timing in timings.items():
            similarity = audit_vectors(directory / f"{name}.bin")["similarity"]
            correlations = [f"{similarity[key]['spearman']:.3f}" for key in SIMILARITY_DATASETS]
            rows.append([name, dimension, timing.seconds, timing.cpu_seconds, timing.peak_mb, *correlations])
    print(f"word2vec on News Commentary (5.7M tokens), {epochs} epochs, {thread_count} threads")
    print_table(["Program", "Dimensions", "Seconds", "CPU seconds", "Peak MB", *SIMILARITY_DATASETS], rows)
    return speedups

"""python -m benchmarks.corpus [--pairs N]

Print the time and peak memory of preparing N pairs as `equimt run` does, and then the tokenisers' round-trip
accuracy on real text. Five million pairs need 15 GB of temporary disk space.
"""

import argparse
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.corpus.prepare import TOKENIZERS, prepare_corpus
from benchmarks.harness import DATA_DIRECTORY, ROOT, log_message, measure_command, print_table
from equimt_core.io.text import read_lines
from equimt_core.parallel.reader import read_pairs
from equimt_core.tokenizer import load_tokenizer

NEWS_COMMENTARY_FILES = [
    DATA_DIRECTORY / f"corpora/news-commentary/train.{language}.gz" for language in ("en", "es")
]
STEP_LABELS = {
    "none": "Checking and cleaning",
    "words": "50,000 words a side",
    "subwords": "8,000 joint subwords",
}


def measure_round_trip_accuracy(files: list[Path], tokenizer_kind: str, directory: Path) -> list[float]:
    """Return, per language, the percentage of held-out lines of `files` for which decode(encode(line)) == line.

    `tokenizer_kind` is a key of TOKENIZERS. The store and outputs are written under `directory`.
    """
    run = prepare_corpus(tokenizer_kind, directory / "store", files)
    tokenizer = load_tokenizer(run.fetch("tokenize", directory / tokenizer_kind, "tokenizer"))
    test_directory, percentages = run.fetch("corpus", directory / f"{tokenizer_kind}-test", "test"), []
    for language_tokenizer, suffix in ((tokenizer.source, "src"), (tokenizer.target, "tgt")):
        lines = list(read_lines(test_directory / f"heldout.{suffix}"))
        percentages.append(
            100
            * sum(map(str.__eq__, language_tokenizer.decode(language_tokenizer.encode(lines)), lines))
            / len(lines)
        )
    return percentages


def write_large_corpus(path: Path, pair_count: int) -> None:
    """Write `pair_count` pairs of repeated news text to `path`.

    Each line ends in a number, so that there are no duplicates and the vocabulary keeps growing.
    """
    with path.open("w", encoding="utf-8") as file:
        for index, (source, target) in enumerate(
            islice(cycle(read_pairs(NEWS_COMMENTARY_FILES)), pair_count)
        ):
            file.write(f"{source} {index // 3}\t{target} {index // 3}\n")


def print_step_timings(pair_count: int) -> None:
    """Print the time and memory of each step on `pair_count` pairs.

    The steps share a store, so each tokeniser reuses the cleaned corpus.
    """
    print("| Step | Seconds | CPU s | Peak MB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        corpus_path, store_path = Path(directory, "large.tsv"), Path(directory, "store")
        log_message(f"writing {pair_count:,} pairs")
        write_large_corpus(corpus_path, pair_count)
        for tokenizer_kind, label in STEP_LABELS.items():
            timing = measure_command(
                [sys.executable, "-m", "benchmarks.corpus.prepare", tokenizer_kind, store_path, corpus_path],
                cwd=ROOT,
            )
            print(
                f"| {label} | {timing.seconds:.0f} | {timing.cpu_seconds:.0f} | {timing.peak_mb:,.0f} |",
                flush=True,
            )


def print_round_trip_accuracy() -> None:
    """Print the round-trip accuracy of each tokeniser on Tatoeba and News Commentary."""
    rows = []
    for corpus_name, files in {
        "Tatoeba": [DATA_DIRECTORY / "formats/spa-eng.zip"],
        "News Commentary": NEWS_COMMENTARY_FILES,
    }.items():
        with tempfile.TemporaryDirectory() as directory:
            rows += [
                [
                    corpus_name,
                    tokenizer_kind,
                    *measure_round_trip_accuracy(files, tokenizer_kind, Path(directory)),
                ]
                for tokenizer_kind in TOKENIZERS
            ]
    print_table(["corpus", "tokeniser", "% exact, English", "% exact, Spanish"], rows)


def main() -> None:
    """Run the benchmark with the command-line arguments."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--pairs", type=int, default=5_000_000)
    print_step_timings(parser.parse_args().pairs)
    print_round_trip_accuracy()


if __name__ == "__main__":
    main()

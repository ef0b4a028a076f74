"""Measure training loss, word similarity and SemBias: `python -m benchmarks.embeddings.quality [--seeds N]`."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.embeddings.texts import measure_training, write_real_text
from benchmarks.harness import DATA_DIRECTORY, EQUIMT_COMMAND, log_message, measure_command, print_table

SIMILARITY_DATASETS = ("wordsim353", "men3000", "simlex999")
STANFORD_RESULTS = ["Stanford's GloVe", "0.0238", "0.383", "0.273", "0.218"]
"""Recorded from one run of Stanford's C code on the same text and settings; it is not run here."""
ALL_CORPORA = ("news-commentary", "tatoeba", "europarl-sample", "bible", "ted-sample")
METHOD_OPTIONS = {
    "glove": {},
    "gn-glove l1": {"method": "gn-glove"},
    "gn-glove l2": {"method": "gn-glove", "gender_loss": "l2"},
    "gn-glove l1, dropped": {"method": "gn-glove", "gender_coordinate": "drop"},
}


def audit_vectors(path: Path) -> dict[str, Any]:
    """Return the result of `equimt embeddings audit` for the vectors at `path`."""
    timing = measure_command(
        [*EQUIMT_COMMAND, "embeddings", "audit", path, "--json"], {"EQUIMT_DATA": str(DATA_DIRECTORY)}
    )
    return json.loads(timing.stdout)


def train_and_audit(name: str, text_path: Path, **options: object) -> tuple[list[str], dict[str, Any]]:
    """Train on `text_path` with `options`, and return the first cells of the table row `name` and the full audit."""
    log_message(name)
    vectors_path = text_path.with_name("vectors.bin")
    loss = json.loads(measure_training(text_path, vectors_path, dim=128, **options).stdout)["loss"]
    metrics = audit_vectors(vectors_path)
    return [
        name,
        f"{loss:.4f}",
        *(f"{metrics['similarity'][key]['spearman']:.3f}" for key in SIMILARITY_DATASETS),
    ], metrics


def compare_with_stanford(directory: Path, seed_count: int) -> None:
    """Train GloVe with `seed_count` seeds in `directory`, and print the results with those of Stanford's code."""
    text_path = write_real_text(directory)
    rows = [
        train_and_audit(f"glove, seed {seed}", text_path, seed=seed)[0] for seed in range(1, seed_count + 1)
    ]
    print("News Commentary, 128 dimensions")
    print_table(["Vectors", "Loss", *SIMILARITY_DATASETS], [STANFORD_RESULTS, *rows])


def compare_gn_glove_variants(directory: Path) -> None:
    """Train each of METHOD_OPTIONS in `directory`, and print its similarity and SemBias scores.

    The reference text lacks most of SemBias's words, so this uses more text and a lower minimum count.
    """
    text_path, rows = write_real_text(directory, ALL_CORPORA), []
    for name, options in METHOD_OPTIONS.items():
        row, metrics = train_and_audit(name, text_path, min_count=2, **options)
        sembias = metrics["sembias"]
        rows.append([*row, *(f"{sembias[key]:.1f}" for key in ("definition", "stereotype", "none"))])
    print(f"Five corpora, minimum count 2, 128 dimensions; {sembias['items']} SemBias items have vectors")
    print_table(["Vectors", "Loss", *SIMILARITY_DATASETS, "SemBias: definition", "stereotype", "none"], rows)


def main() -> None:
    """Print both comparisons."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="the number of GloVe seeds")
    seed_count = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as directory:
        compare_with_stanford(Path(directory), seed_count)
        compare_gn_glove_variants(Path(directory))


if __name__ == "__main__":
    main()

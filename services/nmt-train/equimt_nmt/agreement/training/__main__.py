"""Rebuild the agreement model's adapter and form tables. MODEL_CARD.md describes the inputs."""

import argparse
import logging
import os
from pathlib import Path

from equimt_core.errors import exit_on_error
from equimt_nmt.agreement.adapter import ADAPTER_FILE, write_adapter
from equimt_nmt.agreement.pretrained import locate_encoder
from equimt_nmt.agreement.training.dataset import build_dataset
from equimt_nmt.agreement.training.splits import load_splits
from equimt_nmt.agreement.training.trainer import TrainingSettings, train_adapter


def main() -> None:
    """Parse the command line, build the training data and train the adapter."""
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("corpora_directory", type=Path, help="has gtrans-en-*/, tatoeba/ and tatoeba-en-*/")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--encoder-directory", type=Path, help="default: download the encoder from the hub")
    parser.add_argument(
        "--exclude", nargs="+", type=Path, default=[], help="files of further English test sentences"
    )
    parser.add_argument("--steps", type=int, default=TrainingSettings.step_count)
    parser.add_argument("--seed", type=int, default=TrainingSettings.seed)
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error(f"--steps must be at least 1, got {arguments.steps}")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("equimt_nmt").setLevel(logging.INFO)
    with exit_on_error():
        encoder_directory = locate_encoder(arguments.encoder_directory)
        arguments.output_directory.mkdir(parents=True, exist_ok=True)
        splits = load_splits(arguments.exclude)
        examples = build_dataset(arguments.corpora_directory, splits, arguments.output_directory)
        worker_count = min(12, (os.cpu_count() or 1) // 2)
        settings = TrainingSettings(
            step_count=arguments.steps, seed=arguments.seed, worker_count=worker_count
        )
        adapter = train_adapter(examples, encoder_directory, settings)
        write_adapter(arguments.output_directory / ADAPTER_FILE, adapter)


if __name__ == "__main__":
    main()

"""The stage that fine-tunes a Hugging Face model with equimt's training loop."""

import dataclasses
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_core.pipeline.stage import StageContext
from equimt_core.tokenizer.token_ids import open_token_id_writer
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.decoding.base import iterate_windows
from equimt_nmt.gpu_errors import translate_gpu_errors
from equimt_nmt.hub.files import WEIGHT_FILE_PATTERNS, list_model_files, read_max_positions
from equimt_nmt.hub.language_pairs import resolve_direction
from equimt_nmt.hub.loading import PretrainedModel, load_pretrained_model
from equimt_nmt.hub.model_adapter import HubModelAdapter
from equimt_nmt.hub.tokenizer import create_hub_tokenizer
from equimt_nmt.settings import DEFAULT_LEARNING_RATES, AdaptSettings, TrainingHyperparameters, TrainSettings
from equimt_nmt.training import launch
from equimt_nmt.training.state import write_summary
from equimt_nmt.training.worker import configure_cpu, fit_model

MAX_SENTENCE_TOKENS = 256
"""Pairs with more tokens than this on either side are skipped."""


def fine_tune_model(settings: AdaptSettings, context: StageContext) -> None:
    """Fine-tune the input `start` on the input `text` with `settings`, and write the model to `context.output`."""
    with translate_gpu_errors():
        launch.launch_training(settings, context, _fine_tune_rank)


def _fine_tune_rank(
    settings: AdaptSettings, context: StageContext, checkpoint_directory: Path | None
) -> None:
    configure_cpu(context.threads)
    pretrained = load_pretrained_model(context.inputs["start"], "AutoModelForSeq2SeqLM")
    network = HubModelAdapter(pretrained.model)
    training = TrainingHyperparameters(
        **settings.training.model_dump(exclude={"learning_rate"}),
        learning_rate=settings.training.learning_rate
        or DEFAULT_LEARNING_RATES[pretrained.model.config.model_type],
        optimizer="adam",
        weight_decay=0,
        keep="last",
    )
    train_settings = TrainSettings(
        model=network.architecture, training=training, ewc=settings.ewc, seed=settings.seed
    )
    with tempfile.TemporaryDirectory(dir=context.scratch) as rank_directory:  # one directory per rank
        encoded_inputs = _encode_corpus(
            pretrained, context.inputs["text"], Path(rank_directory), with_original=settings.ewc > 0
        )
        backend = fit_model(
            network, train_settings, dataclasses.replace(context, inputs=encoded_inputs), checkpoint_directory
        )
    if backend:
        _save_fine_tuned_model(pretrained, context.output / "model")
        weights = {name: weight.detach().numpy() for name, weight in pretrained.model.named_parameters()}
        write_summary(context.output, backend.training_state.curve, training, weights, {})


def _encode_corpus(
    pretrained: PretrainedModel, text_directory: Path, output_directory: Path, with_original: bool
) -> dict[str, Path]:
    """Encode `text_directory` in the tokenise stage's format, and return the inputs `ids` and `original`."""
    tokenizer = create_hub_tokenizer(
        pretrained.tokenizer, resolve_direction(pretrained.directory, None, None, "the model")
    )
    vocabulary, unknown_id = pretrained.tokenizer.get_vocab(), pretrained.tokenizer.unk_token_id
    max_length = min(MAX_SENTENCE_TOKENS, read_max_positions(pretrained.directory) - 1)

    def encode_valid_pairs(name: str) -> Iterator[tuple[list[int], list[int]]]:
        sides = (iterate_windows(read_lines(text_directory / f"{name}.{side}")) for side in ("src", "tgt"))
        for window in zip(*sides, strict=True):
            for pair in tokenizer.encode_pairs(*window):
                source, target = ([vocabulary.get(token, unknown_id) for token in side] for side in pair)
                # Skip targets with out-of-vocabulary characters, which would train the model to output <unk>.
                if max(len(source), len(target)) <= max_length and unknown_id not in target:
                    yield source, target

    destinations = {"train": (output_directory / "ids", "train"), "dev": (output_directory / "ids", "dev")}
    destinations |= {"original": (output_directory / "original", "train")} if with_original else {}
    for name, (ids_directory, split_name) in destinations.items():
        ids_directory.mkdir(exist_ok=True)
        with (
            open_token_id_writer(ids_directory / f"{split_name}.src") as add_source,
            open_token_id_writer(ids_directory / f"{split_name}.tgt") as add_target,
        ):
            for source, target in encode_valid_pairs(name):
                add_source(source, [len(source)])
                add_target(target, [len(target)])
        if not TokenizedCorpus(ids_directory, split_name).pair_count:
            raise InputError(
                f"every {name} pair has an out-of-vocabulary target or more than {max_length} tokens"
            )
    return {name: output_directory / name for name in ("ids", "original")}


def _save_fine_tuned_model(pretrained: PretrainedModel, output_directory: Path) -> None:
    """Save the new weights with the other files of `pretrained`, so that the result loads as the original does."""
    pretrained.model.cpu().save_pretrained(output_directory)
    for file in {*list_model_files(pretrained.directory)} - {
        *list_model_files(pretrained.directory, WEIGHT_FILE_PATTERNS)
    }:
        shutil.copyfile(file, output_directory / file.name)

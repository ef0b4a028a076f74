"""Train with OpenNMT-py: write its input files, control its worker processes and convert the trained weights."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import safetensors.numpy

from equimt_core.errors import InputError
from equimt_core.pipeline.stage import StageContext
from equimt_core.tokenizer import Tokenizer, load_tokenizer
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.opennmt.backend import OpenNmtBackend
from equimt_nmt.opennmt.configuration import build_adam_hyperparameters, build_opennmt_options
from equimt_nmt.opennmt.dataset import iterate_shuffled_pairs, write_texts
from equimt_nmt.opennmt.environment import OPENNMT_REQUIREMENT, check_opennmt_requirements
from equimt_nmt.opennmt.weights import Weights, from_opennmt, to_opennmt
from equimt_nmt.opennmt.workers import start_workers
from equimt_nmt.pretrained_embeddings import EmbeddingTable, load_initial_weights, load_pretrained_tables
from equimt_nmt.serialization import save_model
from equimt_nmt.settings import HardwareSettings, TrainSettings
from equimt_nmt.training.distributed import count_usable_gpus, is_single_node
from equimt_nmt.training.loop import BEST_WEIGHTS_FILE, OPTIMIZER_FILE, WEIGHTS_FILE, run_training_loop
from equimt_nmt.training.optimizer import compute_learning_rate_scale, compute_peak_learning_rate
from equimt_nmt.training.signals import capture_stop_signals
from equimt_nmt.training.state import TrainingState, write_summary
from equimt_nmt.training.worker import create_initial_model


def train_with_opennmt(settings: TrainSettings, context: StageContext) -> None:
    """Train on `context.inputs` with `settings`, and write `model/` and `training.json` to `context.output`."""
    hardware = HardwareSettings(**context.options)
    python = check_opennmt_requirements(hardware)
    if not is_single_node():
        raise InputError("engine: opennmt trains a variant in one pod; use engine: torch for several")
    corpus, dev_corpus = (
        TokenizedCorpus(context.inputs["ids"], "train"),
        TokenizedCorpus(context.inputs["ids"], "dev"),
    )
    tokenizer = load_tokenizer(context.inputs["tokenizer"])
    embedding_tables = load_pretrained_tables(settings, context, tokenizer)
    state_directory, training_state = _prepare_initial_state(settings, context, tokenizer, embedding_tables)

    training, step, work_directory = settings.training, training_state.step, context.scratch.absolute()
    remaining_tokens = (training.steps - step) * training.batch_tokens
    write_texts(
        work_directory,
        tokenizer,
        iterate_shuffled_pairs(corpus, settings.seed, step, remaining_tokens),
        [dev_corpus.read_all()],
    )
    on_gpu, rank_count = count_usable_gpus(hardware) > 0, count_usable_gpus(hardware) or hardware.cpu_ranks
    half_precision = on_gpu and hardware.precision == "auto"
    configuration = build_opennmt_options(
        settings,
        work_directory,
        rank_count=rank_count,
        on_gpu=on_gpu,
        half_precision=half_precision,
        micro_batch_tokens=hardware.pass_tokens,
        frozen_sides=embedding_tables if settings.vectors.frozen else (),
    )
    (work_directory / "config.yaml").write_text(json.dumps(configuration))
    _write_plan(settings, work_directory, state_directory.absolute(), step)
    context.record.update(
        engine=OPENNMT_REQUIREMENT,
        device="cuda" if on_gpu else "cpu",
        ranks=rank_count,
        precision="float16" if half_precision else "float32",
        resumed_at=step,
    )
    with (
        capture_stop_signals() as stop_event,
        start_workers(python, work_directory, rank_count, context.threads) as workers,
    ):
        backend = OpenNmtBackend(workers, training_state, state_directory, context.checkpoints, stop_event)
        run_training_loop(backend, training, context)
        if training.keep == "last":
            backend.snapshot_weights()

    weights = from_opennmt(safetensors.numpy.load_file(state_directory / BEST_WEIGHTS_FILE), settings.model)
    save_model(
        context.output / "model",
        settings.model,
        weights,
        context.inputs["tokenizer"],
        corpus.compute_max_length("src"),
    )
    hyperparameters = build_adam_hyperparameters(settings)
    engine_metadata = {
        "engine": OPENNMT_REQUIREMENT,
        "optimizer": hyperparameters.optimizer,
        "learning_rate": hyperparameters.learning_rate,
    }
    write_summary(
        context.output, training_state.curve, training, weights, embedding_tables, **engine_metadata
    )


def _prepare_initial_state(
    settings: TrainSettings,
    context: StageContext,
    tokenizer: Tokenizer,
    embedding_tables: Mapping[str, EmbeddingTable],
) -> tuple[Path, TrainingState]:
    """Restore or create the checkpoint directory. Return it with its training state."""
    state_directory = context.scratch / "state"
    if checkpoint_directory := context.checkpoints.restore():
        shutil.copytree(checkpoint_directory, state_directory, copy_function=shutil.copyfile)
        return state_directory, TrainingState.load(state_directory)
    weights: Weights = {}
    if model_directory := context.inputs.get("start"):
        weights = load_initial_weights(model_directory, tokenizer, settings.seed)
    elif settings.model.kind == "transformer" and settings.training.initialization == "scaled":
        initial_weights = create_initial_model(settings, tokenizer, {}, None).state_dict()
        weights = {name: weight.numpy() for name, weight in initial_weights.items()}
    weights = {**weights, **{f"{side}_embedding": table.matrix for side, table in embedding_tables.items()}}
    state_directory.mkdir()
    safetensors.numpy.save_file(to_opennmt(weights, settings.model), state_directory / WEIGHTS_FILE)
    return state_directory, TrainingState()


def _write_plan(settings: TrainSettings, work_directory: Path, state_directory: Path, step: int) -> None:
    """Write `plan.json`, with the settings that OpenNMT-py has no option for, including any non-Noam schedule."""
    training = build_adam_hyperparameters(settings)
    peak_learning_rate, steps = (
        compute_peak_learning_rate(training, settings.model.width),
        range(1, training.steps + 1),
    )
    plan = {
        "step": step,
        "weights": str(state_directory / WEIGHTS_FILE),
        "optimizer": str(state_directory / OPTIMIZER_FILE) if step else None,
        "weight_decay": training.weight_decay,
        "rates": None
        if training.schedule == "noam"
        else [
            peak_learning_rate * compute_learning_rate_scale(training, step_number) for step_number in steps
        ],
    }
    (work_directory / "plan.json").write_text(json.dumps(plan))

"""Convert equimt's training settings to OpenNMT-py options."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from equimt_nmt.opennmt.dataset import OPENNMT_SPECIAL_TOKENS
from equimt_nmt.serialization import NORM_EPSILON
from equimt_nmt.settings import Architecture, TrainingHyperparameters, TrainSettings
from equimt_nmt.training.optimizer import compute_peak_learning_rate

DEFAULT_MICRO_BATCH_TOKENS = 4096
"""The default number of tokens per micro-batch on one device, as in the paper."""
ADAM_LEARNING_RATE_SCALE, TUNED_WIDTH = 0.4, 128
"""Adam's rate is tuned for embeddings. When it replaces Muon it is scaled by this factor, less at larger widths."""
BATCHES_PER_BUCKET = 64
"""OpenNMT-py sorts each bucket of pairs by length, and splits it into batches."""
ESTIMATED_TOKENS_PER_PAIR = 12


def build_adam_hyperparameters(settings: TrainSettings) -> TrainingHyperparameters:
    """Return `settings.training` with Adam instead of Muon, which OpenNMT-py lacks."""
    training, model = settings.training, settings.model
    learning_rate = training.learning_rate
    if (training.optimizer, training.schedule, model.kind) == ("muon", "linear", "transformer"):
        learning_rate *= ADAM_LEARNING_RATE_SCALE * min(1, TUNED_WIDTH / model.width)
    return training.model_copy(update={"optimizer": "adam", "learning_rate": learning_rate})


def build_opennmt_options(
    settings: TrainSettings,
    directory: Path,
    *,
    rank_count: int = 1,
    on_gpu: bool = False,
    half_precision: bool = False,
    micro_batch_tokens: int | None = None,
    frozen_sides: Collection[str] = (),
) -> dict[str, Any]:
    """Return OpenNMT-py's options for `settings` and the files that `write_texts` wrote to `directory`.

    Each batch is divided over `rank_count` devices, into at most `micro_batch_tokens` per pass. The embeddings of
    `frozen_sides` are not trained. `on_gpu` and `half_precision` select the device type and the dtype.
    """
    training, width = build_adam_hyperparameters(settings), settings.model.width
    accumulation_steps = -(
        -training.batch_tokens // (rank_count * (micro_batch_tokens or DEFAULT_MICRO_BATCH_TOKENS))
    )
    batch_size = max(1, training.batch_tokens // (rank_count * accumulation_steps))
    return {
        "data": {
            name: {f"path_{side}": str(directory / f"{split_name}.{side}") for side in ("src", "tgt")}
            for name, split_name in (("train", "train"), ("valid", "dev"))
        },
        **{f"{side}_vocab": str(directory / f"vocabulary.{side}") for side in ("src", "tgt")},
        **{f"{side}_vocab_size": 0 for side in ("src", "tgt")},  # no limit
        "default_specials": OPENNMT_SPECIAL_TOKENS,
        "vocab_size_multiple": 1,
        **_build_model_options(settings.model),
        "freeze_word_vecs_enc": "source" in frozen_sides,
        "freeze_word_vecs_dec": "target" in frozen_sides,
        **({"param_init": 0, "param_init_glorot": True} if training.initialization == "glorot" else {}),
        "train_steps": training.steps,
        "batch_type": "tokens",
        "normalization": "tokens",
        "batch_size": batch_size,
        "batch_size_multiple": 1,
        "valid_batch_size": batch_size,
        "accum_count": [accumulation_steps],
        "bucket_size": BATCHES_PER_BUCKET * batch_size // ESTIMATED_TOKENS_PER_PAIR,
        "optim": "adam",
        "adam_beta2": training.adam_beta2,
        "max_grad_norm": _get_max_gradient_norm(settings),
        "decay_method": "noam",
        "warmup_steps": training.warmup,
        "learning_rate": compute_peak_learning_rate(training, width) * (width * training.warmup) ** 0.5,
        "dropout": [training.dropout],
        "attention_dropout": [training.attention_dropout],
        "label_smoothing": training.label_smoothing,
        "seed": settings.seed % (2**32 - 1) + 1,  # OpenNMT-py treats 0 as unseeded
        "world_size": rank_count,
        **({"gpu_ranks": list(range(rank_count))} if on_gpu else {}),
        "model_dtype": "fp16" if half_precision else "fp32",
        "num_workers": 2 if on_gpu else 0,
    }


def _get_max_gradient_norm(settings: TrainSettings) -> int:
    """Return OpenNMT-py's default for an RNN, 1 if Adam replaces Muon, whose updates are bounded, or else 0."""
    return 5 if settings.model.kind == "rnn" else 1 if settings.training.optimizer == "muon" else 0


def _build_model_options(architecture: Architecture) -> dict[str, Any]:
    common_options = {
        "layers": architecture.layers,
        "hidden_size": architecture.width,
        "word_vec_size": architecture.width,
        "share_decoder_embeddings": architecture.tie_output,
    }
    if architecture.kind == "rnn":
        return common_options | {"encoder_type": "brnn", "decoder_type": "rnn"}
    return common_options | {
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "transformer_ff": architecture.feed_forward,
        "heads": architecture.heads,
        "add_qkvbias": architecture.bias,
        "add_ffnbias": architecture.bias,
        "position_encoding": True,
        "norm_eps": NORM_EPSILON,
        "self_attn_type": "scaled-dot",  # the fused variant applies dropout during validation
    }

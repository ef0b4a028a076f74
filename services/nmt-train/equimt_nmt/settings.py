"""Settings for models, training and decoding."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from equimt_core.settings import Settings

DEFAULT_LEARNING_RATES = {"t5": 2.5e-4, "marian": 2.5e-5, "m2m_100": 2.5e-5}
"""By `model_type`. T5's weights are unusually large, so it needs a higher learning rate."""


class FetchSettings(Settings):
    """Settings of the `nmt-hub-fetch` stage."""

    model: str | None = None
    """`hf:NAME@COMMIT`. Without it, the model's files are the inputs `file/NAME`."""
    source: str
    target: str


class FineTuningHyperparameters(Settings):
    """Fine-tuning of a hub model: Adam with frozen embeddings, and linear decay to zero from the halfway step."""

    steps: int = Field(70, ge=1)
    """The number of optimiser steps."""
    batch_tokens: int = Field(1024, ge=16)
    """Tokens per optimiser step, over all devices, counting the longer side of each pair."""
    learning_rate: float | None = Field(None, gt=0)
    """The peak learning rate. By default 0.00025 for T5, and 0.000025, which is untuned, for Marian and NLLB."""
    warmup: int = Field(10, ge=1)
    """The number of steps of linear learning rate warm-up."""
    validate_every: int = Field(50, ge=1)
    """Steps between validations."""


class AdaptSettings(Settings):
    """Settings of the `nmt-hub-adapt` stage."""

    training: FineTuningHyperparameters = FineTuningHyperparameters()
    ewc: float = Field(0, ge=0)
    """The weight of the EWC penalty toward the initial weights."""
    seed: int = Field(1, ge=0, lt=2**32)


UnitInterval = Annotated[float, Field(ge=0, lt=1)]
Engine = Literal["torch", "opennmt"]
VectorScaling = Literal["standard", "unit", "raw"]


class Architecture(Settings):
    """The network architecture, shared by all variants of a study."""

    kind: Literal["transformer", "rnn"] = "transformer"
    """A pre-norm Transformer, or OpenNMT-py's LSTM encoder-decoder (needs `engine: opennmt`)."""
    layers: int = Field(2, ge=1, le=64)
    """The number of layers in the encoder and in the decoder."""
    width: int = Field(128, ge=8, le=4096, multiple_of=2)
    """The hidden size, which is also the word vector dimension."""
    feed_forward: int = Field(512, ge=8, le=16384)
    """The inner dimension of each feed-forward block."""
    heads: int = Field(4, ge=1)
    """The number of attention heads. It must divide `width`."""
    bias: bool = False
    """Whether the layers' projections have biases."""
    tie_output: bool = True
    """Tie the output projection to the decoder's embedding table."""

    @model_validator(mode="after")
    def _check_heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of heads ({self.heads})")
        return self


class TrainingHyperparameters(Settings):
    """The optimiser, schedule, regularisation and training length."""

    steps: int = Field(3000, ge=1)
    """The number of optimiser steps. For a variant that starts `from` another, the number of additional steps."""
    batch_tokens: int = Field(2048, ge=16)
    """Tokens per optimiser step, over all devices, counting the longer side of each pair."""
    optimizer: Literal["muon", "adam"] = "muon"
    """`muon` uses Muon for the layers' weight matrices and Adam for the other parameters."""
    learning_rate: float = Field(0.008, gt=0)
    """Adam's peak learning rate; with the `noam` schedule, that schedule's factor."""
    muon_rate: float = Field(0.015, gt=0)
    """Muon's peak learning rate."""
    adam_beta2: UnitInterval = 0.98
    """The decay rate of Adam's second moment. The first moment's is 0.9."""
    weight_decay: float = Field(0.1, ge=0)
    """Decoupled weight decay on the layers' weight matrices."""
    schedule: Literal["linear", "noam"] = "linear"
    """After warm-up, `linear` is constant until halfway and then decays to zero; `noam` is inverse square root."""
    warmup: int = Field(60, ge=1)
    """The number of steps of linear learning rate warm-up."""
    initialization: Literal["scaled", "glorot"] = "scaled"
    """`scaled` initialises embeddings with norm 0.4, and residual projections at 0.3 times the Glorot scale."""
    dropout: UnitInterval = 0.0
    """Dropout on the embeddings, on each block's output and inside the feed-forward blocks."""
    attention_dropout: UnitInterval = 0.0
    """Dropout on the attention weights."""
    label_smoothing: UnitInterval = 0.1
    """The fraction of the target probability that is distributed uniformly over the vocabulary."""
    validate_every: int = Field(500, ge=1)
    """Steps between validations. Each validation is a point on the report's loss curve."""
    keep: Literal["best", "last"] = "best"
    """Save the weights with the lowest validation loss, or the final weights."""
    patience: int | None = Field(None, ge=1)
    """Stop after this many validations without improvement. Variants may then train for different numbers of steps."""


class PretrainedVectorSettings(Settings):
    """How pretrained vectors initialise the embedding tables."""

    frozen: bool = False
    """Freeze the embedding tables that are initialised from pretrained vectors."""
    scale: VectorScaling = "standard"
    """`standard` centres the vectors and rescales each to the `scaled` initial norm; `unit` rescales each to norm 1."""


class TrainSettings(Settings):
    """Settings of the `nmt-train` stage."""

    engine: Engine = "torch"
    model: Architecture = Architecture()
    training: TrainingHyperparameters = TrainingHyperparameters()
    vectors: PretrainedVectorSettings = PretrainedVectorSettings()
    ewc: float = Field(0, ge=0, exclude_if=lambda weight: not weight)
    """The weight of the EWC penalty toward the `start` model. It is omitted from the cache key when zero."""
    seed: int = Field(1, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _check_engine_support(self) -> Self:
        if self.engine == "torch" and self.model.kind == "rnn":
            raise ValueError("model.kind 'rnn' needs engine: opennmt")
        if self.engine == "opennmt" and self.ewc:
            raise ValueError("ewc needs engine: torch")
        return self


class HardwareSettings(Settings):
    """Execution options. They are excluded from the cache key, so a task can resume on another machine."""

    gpus: int = Field(4, ge=0)
    """The maximum number of GPUs per variant. With 0 or none available, training runs on the CPU."""
    require_gpus: bool = False
    """Exit with code 2 if fewer than `gpus` GPUs are usable. A workflow always sets it."""
    cpu_ranks: int = Field(1, ge=1)
    """The number of data-parallel processes for CPU training."""
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    """`auto` selects bfloat16 if the hardware supports it natively."""
    pass_tokens: int | None = Field(None, ge=16)
    """Tokens per micro-batch on one device; gradients are accumulated. Lower it after an out-of-memory error."""
    gpu_step: Literal["autograd", "fused", "graphs"] = "autograd"
    """`fused` uses Triton kernels, and `graphs` replays them from CUDA graphs. Neither has been run on a GPU."""
    checkpoint_seconds: float = Field(300, ge=0)
    """Seconds between checkpoints."""


class DecodingSettings(Settings):
    """Beam search settings."""

    beam: int = Field(5, ge=1, le=100)
    """The beam size; 1 is greedy search."""
    length_penalty: float = Field(1.0, ge=0)
    """A hypothesis's score is divided by its length to this power."""
    precision: Literal["int8", "float32"] = "int8"
    """The compute type for CPU decoding; `float32` is slower. A GPU always decodes in float32."""

"""The hyperparameters with which each system reaches BLEU 25, tuned on tatoeba-dev.

`python -m benchmarks.training.search` finds those of the baseline toolkits.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.training.systems import TrainingRun
from equimt_nmt.settings import Architecture, TrainingHyperparameters, TrainSettings

TARGET_BLEU = 25
MODEL_SIZES = {
    "small": Architecture(layers=2, width=128, feed_forward=512, heads=4),
    "medium": Architecture(layers=3, width=256, feed_forward=1024, heads=4),
    "base": Architecture(layers=6, width=512, feed_forward=2048, heads=8),
}


@dataclass(frozen=True)
class Recipe:
    """Training hyperparameters for the small model, without dropout."""

    token_budget: int
    """The number of steps times the batch size, as the system defines it."""
    batch_tokens: int
    learning_rate: float
    """The peak learning rate of Adam."""
    warmup_fraction: float
    """The fraction of the steps that is warm-up."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """System-specific options. For equimt, these are training settings."""

    def create_run(
        self, system: str, tokenized_directory: Path, directory: Path, thread_count: int
    ) -> TrainingRun:
        """Return the run that trains `system` with this recipe on `tokenized_directory`, writing to `directory`."""
        steps = self.token_budget // self.batch_tokens
        options = dict(self.options)
        training = {
            "steps": steps,
            "batch_tokens": self.batch_tokens,
            "learning_rate": self.learning_rate,
            "warmup": max(1, round(self.warmup_fraction * steps)),
            "validate_every": steps,
        }
        training |= options if system == "equimt" else {"optimizer": "adam", "initialization": "glorot"}
        if options.get("decay_method") == "cosine":
            options["learning_rate"] = self.learning_rate
        # An additional decay to one tenth, over the last third of the steps.
        if options.get("decay_method") == "noamwd":
            options |= {"start_decay_steps": 2 * steps // 3, "decay_steps": 1}
            options["learning_rate_decay"] = 0.1 ** (3 / steps)
        settings = TrainSettings(model=MODEL_SIZES["small"], training=TrainingHyperparameters(**training))
        return TrainingRun(settings, tokenized_directory, directory, options, thread_count)


OPENNMT_OPTIONS = {"share_vocab": True, "share_embeddings": True, "decay_method": "noamwd", "param_init": 0.1}
EOLE_OPTIONS = {
    "decay_method": "cosine",
    "param_init_method": "normal",
    "param_init": 0.05,
    "max_grad_norm": 1,
}

RECIPES = {
    "equimt": Recipe(700_000, 1024, 0.008, 0.06),
    "eole": Recipe(
        1_220_000, 512, 0.0025, 0.3, EOLE_OPTIONS | {"share_vocab": True, "share_embeddings": False}
    ),
    # Much worse than Eole in the short training runs, so this budget is only an initial estimate.
    "opennmt": Recipe(2_500_000, 512, 0.0025, 0.4, OPENNMT_OPTIONS),
}
FASTEST_PEER = "eole"

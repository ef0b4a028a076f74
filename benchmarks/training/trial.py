"""Run one complete training with a recipe, and evaluate the resulting model."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Timing, measure_command
from benchmarks.training.data import get_test_set_path
from benchmarks.training.recipes import Recipe
from benchmarks.training.systems import EQUIMT_SYSTEM, PEERS, TrainingRun
from equimt.api.score import score

SYSTEMS = {"equimt": EQUIMT_SYSTEM, **PEERS}
BUDGET_GROWTH_FACTOR = 1.15
"""The factor by which a token budget grows if it does not reach the target BLEU."""


@dataclass(frozen=True)
class Trial:
    """A finished training run and its timing."""

    system: str
    run: TrainingRun
    timing: Timing

    def read_dev_loss(self) -> float:
        """Return the final development loss."""
        return SYSTEMS[self.system].read_dev_loss(self.run)

    def evaluate_bleu(self, test_set: str) -> float:
        """Return the BLEU score on `test_set`, using the system's own decoder with beam size 5."""
        return compute_bleu(
            SYSTEMS[self.system].translate(self.run, get_test_set_path(test_set, "en")), test_set
        )


def run_trial(
    system: str, recipe: Recipe, tokenized_directory: Path, directory: Path, thread_count: int
) -> Trial:
    """Train `system` with `recipe` on `tokenized_directory`, in `directory`, with `thread_count` threads.

    The timing covers only the training process, and excludes writing a baseline toolkit's text files.
    """
    run = recipe.create_run(system, tokenized_directory, directory, thread_count)
    logging_wrapper = ["sh", "-c", '"$@" 2> "$0" || { cat "$0" >&2; exit 1; }', directory / "log.txt"]
    return Trial(
        system,
        run,
        measure_command([*logging_wrapper, *SYSTEMS[system].prepare_training_command(run)], run.environment),
    )


def compute_bleu(translations: list[str], test_set: str) -> float:
    """Return the BLEU score of `translations` against the Spanish references of `test_set`."""
    return score(ref=get_test_set_path(test_set, "es"), hyp=translations).bleu

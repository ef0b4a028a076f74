"""Search for each system's fastest recipe, on tatoeba-dev only: `python -m benchmarks.training.search`.

Starting from the recipe in recipes.py, it tries one change at a time in short training runs, and keeps a change
that lowers the development loss. It then adjusts the token budget until BLEU reaches the target. Copy its output
to recipes.py.
"""

import argparse
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.training.data import open_work_directory, prepare_tatoeba
from benchmarks.training.recipes import RECIPES, TARGET_BLEU, Recipe
from benchmarks.training.trial import BUDGET_GROWTH_FACTOR, run_trial

LEARNING_RATE_CHANGES = [{"learning_rate": learning_rate} for learning_rate in (0.0015, 0.0025, 0.005, 0.01)]
CANDIDATE_CHANGES: dict[str, list[Mapping[str, Any]]] = {
    "eole": [
        *LEARNING_RATE_CHANGES,
        *(
            {"param_init_method": "normal", "param_init": standard_deviation}
            for standard_deviation in (0.03, 0.05, 0.09)
        ),
        {"param_init_method": "xavier_uniform"},
        *({"batch_tokens": batch_tokens} for batch_tokens in (512, 1024)),
        *({"warmup_fraction": fraction} for fraction in (0.1, 0.2, 0.4)),
        {"max_grad_norm": 0},
        {"share_embeddings": True},
    ],
    "opennmt": [*LEARNING_RATE_CHANGES, {"param_init": 0}, {"batch_tokens": 1024}, {"warmup_fraction": 0.2}],
    "equimt": [
        *LEARNING_RATE_CHANGES,
        *({"batch_tokens": batch_tokens} for batch_tokens in (512, 1024, 2048)),
        {"warmup_fraction": 0.2},
    ],
}


def apply_change(recipe: Recipe, change: Mapping[str, Any]) -> Recipe:
    """Return `recipe` with `change` applied. Keys that are not `Recipe` fields are added to its options."""
    field_values = {name: value for name, value in change.items() if hasattr(recipe, name)}
    options = {name: value for name, value in change.items() if name not in field_values}
    return replace(recipe, **field_values, options={**recipe.options, **options})


def tune_recipe(system: str, token_budget: int, tokenized_directory: Path, thread_count: int) -> Recipe:
    """Return the recipe for `system` with the lowest development loss after training on `token_budget` tokens."""
    best_recipe = replace(RECIPES[system], token_budget=token_budget)
    losses: dict[str, float] = {}
    for change in [{}, *CANDIDATE_CHANGES[system]]:
        recipe = apply_change(best_recipe, change)
        if repr(recipe) not in losses:
            with tempfile.TemporaryDirectory() as directory:
                trial = run_trial(system, recipe, tokenized_directory, Path(directory), thread_count)
                losses[repr(recipe)] = loss = trial.read_dev_loss()
            print(
                f"{system} {change or recipe}: loss {loss:.3f}, {trial.timing.cpu_seconds:.0f} CPU s",
                flush=True,
            )
            best_recipe = recipe if loss < losses[repr(best_recipe)] else best_recipe
    return replace(best_recipe, token_budget=RECIPES[system].token_budget)


def find_min_budget(system: str, recipe: Recipe, tokenized_directory: Path, thread_count: int) -> Recipe:
    """Return `recipe` with the smallest budget at which `system` reaches TARGET_BLEU, to within one growth step."""
    recipe_by_outcome: dict[bool, Recipe] = {}
    while len(recipe_by_outcome) < 2:
        with tempfile.TemporaryDirectory() as directory:
            trial = run_trial(system, recipe, tokenized_directory, Path(directory), thread_count)
            bleu = trial.evaluate_bleu("tatoeba-dev")
        print(
            f"{system} {recipe.token_budget:,} tokens: BLEU {bleu:.1f}, {trial.timing.cpu_seconds:.0f} CPU s",
            flush=True,
        )
        recipe_by_outcome[bleu >= TARGET_BLEU] = recipe
        recipe = replace(
            recipe,
            token_budget=round(
                recipe.token_budget * BUDGET_GROWTH_FACTOR ** (-1 if bleu >= TARGET_BLEU else 1)
            ),
        )
    return recipe_by_outcome[True]


def main() -> None:
    """Run the search for the systems named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", action="append", choices=list(CANDIDATE_CHANGES), help="by default, all")
    parser.add_argument("--only", choices=["changes", "budget"], help="run only this phase")
    parser.add_argument("--tokens", type=int, default=600_000, help="the token budget of each trial")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--work", type=Path, help="a directory that caches the tokenised corpus between runs")
    arguments = parser.parse_args()
    with open_work_directory(arguments.work) as work_directory:
        for system in arguments.side or CANDIDATE_CHANGES:
            recipe = RECIPES[system]
            if arguments.only != "budget":
                recipe = tune_recipe(
                    system, arguments.tokens, prepare_tatoeba(work_directory), arguments.threads
                )
            if arguments.only != "changes":
                recipe = find_min_budget(system, recipe, prepare_tatoeba(work_directory), arguments.threads)
            print(f"{system}: {recipe}", flush=True)


if __name__ == "__main__":
    main()

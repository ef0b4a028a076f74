"""Plan the tasks of variants derived from a hub model: fetch -> (replay -> mix -> adapt)."""

import math
from pathlib import Path

from equimt.graph.builder import PlanBuilder
from equimt.graph.training_data import TrainingDataPlanner, TranslationTaskFactory
from equimt.study.schema import Study
from equimt_core.errors import InputError
from equimt_core.settings import validate_settings
from equimt_core.task import FromFile, FromTask
from equimt_nmt.hub.files import (
    HUB_PREFIX,
    is_hub_model,
    list_model_files,
    pin_revision,
    resolve_model_directory,
)
from equimt_nmt.hub.language_pairs import resolve_direction
from equimt_nmt.settings import FineTuningHyperparameters
from equimt_nmt.stages import ADAPT, FETCH

ESTIMATED_TOKENS_PER_PAIR = 30
"""The approximate number of tokens that one sentence pair contributes to a batch."""


class HubModelPlanner:
    """Adds the tasks that fetch and fine-tune hub models."""

    def __init__(self, study: Study, builder: PlanBuilder, training_data: TrainingDataPlanner) -> None:
        self._study, self._add_task, self._training_data = study, builder.add_task, training_data
        self._fetched_models: dict[str, FromTask] = {}

    def add_fetch_task(self, variant_name: str, location: str) -> FromTask:
        """Add the task that copies the model at `location` into the store, and return its output.

        The cache key depends on the hub commit or, for a directory, on the content of its files. `variant_name` is
        used in the task's name and in error messages.
        """
        if location not in self._fetched_models:
            settings, files = {"source": self._study.source, "target": self._study.target}, []
            if location.startswith(HUB_PREFIX):
                settings["model"] = pin_revision(location)
            elif is_hub_model(location):
                resolve_direction(
                    resolve_model_directory(location), self._study.source, self._study.target, location
                )
                files = list_model_files(Path(location))
            else:
                raise InputError(
                    f"variants.{variant_name}: {location} is not a directory with a Hugging Face model"
                )
            inputs = {f"file/{file.name}": FromFile(path=str(file)) for file in files}
            task = self._add_task(f"fetch/{variant_name}", FETCH, settings, inputs)
            self._fetched_models[location] = FromTask(task=task, path="model")
        return self._fetched_models[location]

    def add_fine_tuning_task(
        self, variant_name: str, seed: int, initial_model: FromTask, translate: TranslationTaskFactory
    ) -> FromTask:
        """Add the task that fine-tunes `initial_model` for `variant_name` and `seed`, and return the resulting model.

        Return `initial_model` if the variant specifies no training. `translate` adds the translation tasks that
        its training data need.
        """
        study, variant = self._study, self._study.variants[variant_name]
        if variant.tags:
            raise InputError(f"variants.{variant_name}: tags are not supported for a hub model")
        if not (variant.adapt or variant.augment or variant.training):
            return initial_model
        # The study's `training` settings are for training from scratch and would degrade pretrained weights.
        training = validate_settings(
            FineTuningHyperparameters, variant.training, f"variants.{variant_name}.training"
        )
        replay_files = None
        if variant.adapt and variant.adapt.replay and not variant.augment:
            # Replay the model's own translations, because the corpus references would shift it toward their domain.
            training_pair_count = training.steps * training.batch_tokens / ESTIMATED_TOKENS_PER_PAIR
            source = self._training_data.add_sample_task(
                variant_name, math.ceil(training_pair_count * variant.adapt.replay)
            )
            replay_files = source, translate(source)
        settings = {"training": training, "ewc": variant.ewc, "seed": seed}
        inputs = {
            "start": initial_model,
            "text": self._training_data.add_mix_task(variant_name, translate, replay_files, original=True),
        }
        options = study.hardware.training_options
        task = self._add_task(
            f"train/{variant_name}/{seed}", ADAPT, settings, inputs, options=options, is_exclusive=True
        )
        return FromTask(task=task, path="model")

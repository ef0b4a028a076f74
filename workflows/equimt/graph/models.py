"""Plan the tasks from a variant's model to its translations: train -> translate -> rescore -> repair."""

from collections.abc import Mapping
from functools import cache, partial

from equimt.graph.builder import PlanBuilder
from equimt.graph.hub import HubModelPlanner
from equimt.graph.training_data import TOKENIZER_OUTPUTS, TrainingDataPlanner
from equimt.graph.vectors import VectorPlanner
from equimt.study.schema import Study
from equimt_core.task import FromTask, InputSource
from equimt_debias.stages import REPAIR
from equimt_nmt.stages import RESCORE, TRAIN, TRANSLATE, TRANSLATE_TAGGED

MIN_EXCLUSIVE_MODEL_WIDTH = 512
"""A model of at least this width is trained with no other task running concurrently."""


class ModelPlanner:
    """Adds the tasks that train each variant's model and translate with it."""

    def __init__(self, study: Study, builder: PlanBuilder) -> None:
        self._study, self._add_task = study, builder.add_task
        self.vectors, self.training_data = VectorPlanner(study, builder), TrainingDataPlanner(study, builder)
        self._hub = HubModelPlanner(study, builder, self.training_data)
        # A variant may request its parent's model twice, so planning without a cache is exponential in chain length.
        self.get_or_add_model = cache(self._add_model_tasks)

    def add_translation_tasks(
        self, variant_name: str, seed: int, texts: Mapping[str, InputSource]
    ) -> FromTask:
        """Add the tasks that translate `texts` (keyed `text/NAME`), and return their output.

        They use the model of `variant_name` and `seed`. The output is a directory of `NAME.txt` files.
        """
        variant = self._study.variants[variant_name]
        task = self._add_translate_task(
            f"translate/{variant_name}/{seed}", variant_name, self.get_or_add_model(variant_name, seed), texts
        )
        if variant.rescore:
            inputs = {
                "model": self.get_or_add_model(variant.rescore, seed),
                "translations": FromTask(task=task),
                **texts,
            }
            task = self._add_task(
                f"rescore/{variant_name}/{seed}",
                RESCORE,
                self._get_decoding_settings(variant.rescore),
                inputs,
                options=self._study.hardware.decoding_options,
            )
        if variant.repair:
            inputs = {"translations": FromTask(task=task), **texts}
            settings = {"lang": self._study.target_lang, "apply_suggestions": variant.apply_suggestions}
            task = self._add_task(f"repair/{variant_name}/{seed}", REPAIR, settings, inputs)
        return FromTask(task=task)

    def _add_model_tasks(self, variant_name: str, seed: int) -> FromTask:
        study, variant = self._study, self._study.variants[variant_name]
        if variant.model:
            return self._add_parent_model(variant_name, variant.model, seed)
        root_name = study.get_lineage(variant_name)[-1]
        translate = partial(self._add_forward_translation, variant_name, seed)
        if variant.start and study.variants[root_name].is_pretrained:
            return self._hub.add_fine_tuning_task(
                variant_name, seed, self._add_parent_model(variant_name, variant.start, seed), translate
            )
        inputs: dict[str, InputSource] = {**self.training_data.add_encode_task(variant_name, translate)}
        # Frozen vectors stay frozen in derived variants.
        vector_variant_name = root_name if study.variants[root_name].frozen else variant_name
        vector_variant = study.variants[vector_variant_name]
        inputs |= {
            f"vectors/{side}": self.vectors.add_vector_tasks(vector_variant_name, side)
            for side in vector_variant.sides
        }
        if variant.start:
            inputs["start"] = self.get_or_add_model(variant.start, seed)
        if variant.ewc:
            inputs["original"] = TOKENIZER_OUTPUTS["ids"]
        settings = {
            "engine": study.engine,
            "model": study.model,
            "training": study.training.model_dump() | variant.training,
            "vectors": {"frozen": vector_variant.frozen, "scale": vector_variant.scale or study.vector_scale}
            if vector_variant.sides
            else {},
            "ewc": variant.ewc,
            "seed": seed,
        }
        options = study.hardware.training_options
        is_exclusive = study.model.width >= MIN_EXCLUSIVE_MODEL_WIDTH or study.hardware.cpu_ranks > 1
        task = self._add_task(
            f"train/{variant_name}/{seed}",
            TRAIN,
            settings,
            inputs,
            f"variants.{variant_name}",
            options=options,
            is_exclusive=is_exclusive,
        )
        return FromTask(task=task, path="model")

    def _add_parent_model(self, variant_name: str, parent: str, seed: int) -> FromTask:
        return (
            self.get_or_add_model(parent, seed)
            if parent in self._study.variants
            else self._hub.add_fetch_task(variant_name, parent)
        )

    def _add_forward_translation(self, variant_name: str, seed: int, text: FromTask) -> FromTask:
        parent = self._study.variants[variant_name].start
        assert parent, "the schema requires `from`"
        decoding_variant_name = parent if parent in self._study.variants else variant_name
        model = self._add_parent_model(variant_name, parent, seed)
        task = self._add_translate_task(
            f"forward/{variant_name}/{seed}", decoding_variant_name, model, {"text/forward": text}
        )
        return FromTask(task=task, path="forward.txt")

    def _add_translate_task(
        self, task_name: str, variant_name: str, model: FromTask, texts: Mapping[str, InputSource]
    ) -> str:
        stage = TRANSLATE_TAGGED if self._study.get_tags(variant_name) else TRANSLATE
        inputs = {"model": model, **texts}
        return self._add_task(
            task_name,
            stage,
            self._get_decoding_settings(variant_name),
            inputs,
            f"variants.{variant_name}.decoding",
            options=self._study.hardware.decoding_options,
        )

    def _get_decoding_settings(self, variant_name: str) -> dict[str, object]:
        variant = self._study.variants[variant_name]
        if variant.model and variant.model in self._study.variants:
            return self._get_decoding_settings(variant.model) | variant.decoding
        return self._study.decoding.model_dump() | variant.decoding

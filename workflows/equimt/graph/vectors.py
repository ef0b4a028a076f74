"""Plan the tasks that train, debias and evaluate the variants' word vectors."""

from equimt.graph.builder import PlanBuilder
from equimt.study.fields import create_input_source
from equimt.study.schema import Study
from equimt_core.errors import InputError
from equimt_core.io import catalog
from equimt_core.task import FromCatalogue, FromTask, InputSource
from equimt_debias.stages import DEBIAS
from equimt_embeddings.stages import TRAIN
from equimt_evaluate.settings import PUBLIC_DATASETS
from equimt_evaluate.stages import EVALUATE_VECTORS
from equimt_gender import wordlists


class VectorPlanner:
    """Adds the tasks that produce each variant's word vectors."""

    def __init__(self, study: Study, builder: PlanBuilder) -> None:
        self._study, self._add_task = study, builder.add_task
        self._languages = {"source": study.source_lang, "target": study.target_lang}
        self.report_inputs: dict[str, InputSource] = {}
        """The report's inputs."""

    def add_vector_tasks(self, variant_name: str, side: str) -> InputSource:
        """Add the tasks that produce the vectors of `variant_name` for `side`, and return the vectors.

        `side` is `source` or `target`.
        """
        variants, lang = self._study.variants, self._languages[side]
        variant = variants[variant_name]
        inputs: dict[str, InputSource]
        if variant.vectors:
            trained_vectors = self._add_training_task(variant_name, side)
            label, inputs = trained_vectors.task.removeprefix("embeddings/"), {"vectors": trained_vectors}
            glove_variant_name = next(
                (other_name for other_name in variants if variants[other_name].vectors == "glove"), None
            )
            if variant.vectors == "gn-glove" and glove_variant_name:
                inputs["before"] = self._add_training_task(glove_variant_name, side)
        else:
            label = f"given/{lang}"
            inputs = {"vectors": create_input_source(getattr(variant.vector_files, side))}
        label = self._add_evaluation_task(label, lang, inputs)
        if variant.debias is None:
            return inputs["vectors"]
        return self._add_debias_task(variant_name, lang, inputs["vectors"], label)

    def _add_training_task(self, variant_name: str, side: str) -> FromTask:
        study, variant, lang = self._study, self._study.variants[variant_name], self._languages[side]
        derived_settings = {"method": variant.vectors, "lang": lang, "dim": study.model.width}
        settings = study.embeddings | variant.embeddings
        if conflicting_keys := derived_settings.keys() & settings.keys():
            raise InputError(
                f"embeddings.{min(conflicting_keys)}: cannot be set; it is derived from the variant and model.width"
            )
        task = self._add_task(
            f"embeddings/{variant.vectors}/{lang}",
            TRAIN,
            settings | derived_settings,
            {"text": FromTask(task="tokenize", path="text.src" if side == "source" else "text.tgt")},
            error_context=f"variants.{variant_name}.embeddings" if variant.embeddings else "embeddings",
            options={"memory_gb": study.hardware.memory_gb},
            is_exclusive=True,
        )
        return FromTask(task=task, path="vectors")

    def _add_debias_task(self, variant_name: str, lang: str, vectors: InputSource, label: str) -> FromTask:
        settings = {"method": "hard", **(self._study.variants[variant_name].debias or {}), "lang": lang}
        if settings["method"] == "grammatical" and lang == "en":
            settings["method"] = "hard"  # English has no grammatical gender to preserve
        word_lists = {
            kind: create_input_source(file) for kind, file in self._study.get_word_lists(lang) if file
        }
        error_context = f"variants.{variant_name}.debias"
        if lang not in wordlists.LANGUAGES and "pairs" not in word_lists:
            raise InputError(
                f"{error_context}: no word lists are packaged for {lang}; set word_lists.{lang}.pairs"
            )
        task = self._add_task(
            f"debias/{settings['method']}-{label}",
            DEBIAS,
            settings,
            {"vectors": vectors, **word_lists},
            error_context,
        )
        debiased_vectors = FromTask(task=task, path="vectors")
        self._add_evaluation_task(
            task.removeprefix("debias/"), lang, {"vectors": debiased_vectors, "before": vectors}
        )
        return debiased_vectors

    def _add_evaluation_task(self, label: str, lang: str, inputs: dict[str, InputSource]) -> str:
        """Add the task that evaluates the vectors in `inputs`.

        Return `label`, with a numeric suffix if it was already used.
        """
        if lang not in wordlists.LANGUAGES:
            return label
        dataset_inputs = {
            name: FromCatalogue(name=catalog_name, optional=not catalog.get_entry(catalog_name).url)
            for name, catalog_name in PUBLIC_DATASETS[lang].items()
            if self._study.report.public_sets
        }
        task = self._add_task(
            f"measure/{label}", EVALUATE_VECTORS, {"lang": lang}, {**inputs, **dataset_inputs}
        )
        label = task.removeprefix("measure/")
        self.report_inputs[f"vectors/{label.replace('/', '-')}"] = FromTask(
            task=task, path="measures.json", optional=True
        )
        return label

"""Plan the tasks that produce a variant's training data: corpus -> augment -> mix -> encode."""

from collections.abc import Callable

from equimt.graph.builder import PlanBuilder
from equimt.study.fields import create_input_source
from equimt.study.schema import Study
from equimt_core.errors import InputError
from equimt_core.task import FromTask, InputSource
from equimt_corpus.stages import ENCODE, PIVOT
from equimt_debias.stages import AUGMENT, BALANCED, MIX, SAMPLE

TOKENIZER_OUTPUTS = {part: FromTask(task="tokenize", path=part) for part in ("ids", "tokenizer")}

AlignedFiles = tuple[FromTask, FromTask]
"""A source file and its target file."""
TranslationTaskFactory = Callable[[FromTask], FromTask]
"""Adds a task that translates a text with the variant's initial model."""


class TrainingDataPlanner:
    """Adds the tasks that augment, mix and encode each variant's training data."""

    def __init__(self, study: Study, builder: PlanBuilder) -> None:
        self._study, self._add_task = study, builder.add_task

    def add_encode_task(self, variant_name: str, translate: TranslationTaskFactory) -> dict[str, FromTask]:
        """Return the `ids` and `tokenizer` inputs that `variant_name` trains on, adding an encode task if needed.

        `translate` adds the translation tasks that the training data need.
        """
        study = self._study
        variant = self._study.variants[variant_name]
        tags = self._study.get_tags(variant_name)
        if not (variant.augment or variant.adapt or tags):
            return TOKENIZER_OUTPUTS
        inputs = (
            self._add_pivot_task()
            if "pivot" in tags
            else get_split_inputs(self.add_mix_task(variant_name, translate).task)
        )
        settings = {"max_length": study.tokenizer.max_length, "tags": tags}
        task = self._add_task(
            f"encode/{variant_name}",
            ENCODE,
            settings,
            {"tokenizer": TOKENIZER_OUTPUTS["tokenizer"], **inputs},
        )
        return {part: FromTask(task=task, path=part) for part in TOKENIZER_OUTPUTS}

    def add_mix_task(
        self,
        variant_name: str,
        translate: TranslationTaskFactory,
        corpus: AlignedFiles | None = None,
        *,
        original: bool = False,
    ) -> FromTask:
        """Add the task that mixes the training data of `variant_name`, and return its output directory.

        `corpus` replaces the variant's corpus. `original` also writes an unmodified sample of it. `translate` adds
        the translation tasks that augmentation needs.
        """
        adapt = self._study.variants[variant_name].adapt
        inputs = {part: FromTask(task="corpus", path=part) for part in ("dev.src", "dev.tgt")}
        for index, (source, target) in enumerate(
            [corpus] if corpus else self._add_augment_tasks(variant_name, translate)
        ):
            inputs |= {f"src/{index}": source, f"tgt/{index}": target}
        if balanced_task := self._add_balanced_task(variant_name):
            inputs["balanced"] = FromTask(task=balanced_task)
        settings = {
            "lang": self._study.target_lang,
            "tags": self._study.get_tags(variant_name),
            "replay": adapt.replay if adapt else 0,
            "original": original,
        }
        return FromTask(task=self._add_task(f"mix/{variant_name}", MIX, settings, inputs))

    def add_sample_task(self, variant_name: str, max_pair_count: int) -> FromTask:
        """Add a task that samples at most `max_pair_count` source sentences from the corpus, and return its output.

        The task is named after `variant_name`.
        """
        source = FromTask(task="corpus", path="train.src")
        return FromTask(
            task=self._add_task(
                f"sample/{variant_name}", SAMPLE, {"lines": max_pair_count}, {"text": source}
            ),
            path="text",
        )

    def get_held_out_inputs(self, variant_name: str) -> dict[str, FromTask]:
        """Return the evaluation input that lists the held-out occupations of the last adaptation of `variant_name`."""
        study = self._study
        for ancestor in study.get_lineage(study.variants[variant_name].rescore or variant_name):
            if adapt := study.variants[ancestor].adapt:
                file = FromTask(task=str(self._add_balanced_task(ancestor)), path="held-out.txt")
                return {"held-out": file} if adapt.held_out else {}
        return {}

    def _add_pivot_task(self) -> dict[str, InputSource]:
        """Add the pivot task. Return the corpus files with tagged sources, and the classifier that tagged them."""
        if not self._study.corpus.documents:
            raise InputError(
                "tags: pivot uses the preceding sentences as context, so it requires a corpus in document order; "
                "if the corpus is in that order, set corpus.documents: true"
            )
        pivot_task = self._add_task("pivot", PIVOT, {}, get_split_inputs("corpus"))
        tagged_inputs = {
            path: FromTask(task=pivot_task, path=path) for path in ("train.src", "dev.src", "tagger")
        }
        return get_split_inputs("corpus") | tagged_inputs

    def _add_balanced_task(self, variant_name: str) -> str | None:
        adapt = self._study.variants[variant_name].adapt
        if adapt is None:
            return None
        settings = adapt.model_dump(include={"pairs", "shapes", "held_out"})
        settings |= {"lang": self._study.target_lang, "tags": "people" in self._study.get_tags(variant_name)}
        inputs = {"keep-out": create_input_source(adapt.keep_out)} if adapt.keep_out else {}
        return self._add_task(
            f"balanced/{variant_name}", BALANCED, settings, inputs, f"variants.{variant_name}.adapt"
        )

    def _add_augment_tasks(self, variant_name: str, translate: TranslationTaskFactory) -> list[AlignedFiles]:
        augment = self._study.variants[variant_name].augment
        if augment is None:
            return [_get_training_files("corpus")]
        uses_forward_translation = augment.method == "translate"
        settings = augment.model_dump(exclude={"method"})
        settings |= {
            "lang": self._study.target_lang,
            "target": "translate" if uses_forward_translation else "reinflect",
        }
        inputs = {file.path: file for file in _get_training_files("corpus")}
        task = self._add_task(
            f"augment/{variant_name}", AUGMENT, settings, inputs, f"variants.{variant_name}.augment"
        )
        swapped_sources = FromTask(task=task, path="swapped.src")
        return [
            _get_training_files(task),
            *([(swapped_sources, translate(swapped_sources))] if uses_forward_translation else []),
        ]


def get_split_inputs(task_name: str) -> dict[str, InputSource]:
    """Return the training and development files that `task_name` outputs, as inputs keyed by file name."""
    return {
        file_name: FromTask(task=task_name, path=file_name)
        for file_name in ("train.src", "train.tgt", "dev.src", "dev.tgt")
    }


def _get_training_files(task_name: str) -> AlignedFiles:
    return FromTask(task=task_name, path="train.src"), FromTask(task=task_name, path="train.tgt")

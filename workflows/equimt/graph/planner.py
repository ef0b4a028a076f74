"""Plan a study's task graph. Both the local runner and the cluster use this plan."""

import logging
from collections.abc import Sequence

from equimt.graph.builder import PlanBuilder
from equimt.graph.models import ModelPlanner
from equimt.graph.training_data import get_split_inputs
from equimt.study.fields import create_input_source
from equimt.study.schema import Study
from equimt_core.errors import InputError
from equimt_core.settings import format_suggestion, validate_settings
from equimt_core.task import FromCatalogue, FromTask, InputSource, Task
from equimt_corpus.settings import CleaningRules
from equimt_corpus.stages import CLEAN, ENCODE, GENERATE, PIVOT, TOKENIZE
from equimt_debias.stages import AUGMENT, BALANCED, DEBIAS, MIX, REPAIR, SAMPLE
from equimt_embeddings.stages import TRAIN as TRAIN_EMBEDDINGS
from equimt_evaluate.settings import SuiteSettings
from equimt_evaluate.stages import EVALUATE_SYSTEM, EVALUATE_VECTORS, GATE, PREPARE_SUITE, REPORT
from equimt_nmt.stages import ADAPT, FETCH, RESCORE, TRAIN, TRANSLATE, TRANSLATE_TAGGED

log = logging.getLogger(__name__)

_ORDERED_STAGES = (
    *(FETCH, GENERATE, PREPARE_SUITE, CLEAN, TOKENIZE, TRAIN_EMBEDDINGS, DEBIAS, EVALUATE_VECTORS),
    *(AUGMENT, BALANCED, SAMPLE, MIX, PIVOT, ENCODE, TRAIN, ADAPT),
    *(TRANSLATE, TRANSLATE_TAGGED, RESCORE, REPAIR),
    *(EVALUATE_SYSTEM, GATE, REPORT),
)
STAGES = {stage.name: stage for stage in _ORDERED_STAGES}


def plan_tasks(study: Study, only: Sequence[str] = ()) -> list[Task]:
    """Return the tasks of `study` for the variants in `only` (default: non-optional), in topological order."""
    for name in only:
        if "," in name:
            suggested_options = " ".join(f"--only {part}" for part in name.replace(",", " ").split())
            raise InputError(f"--only takes one variant; repeat it: {suggested_options}")
        if name not in study.variants:
            raise InputError(f"--only: no variant {name!r}{format_suggestion(name, list(study.variants))}")
    selected_variants = [
        name for name, variant in study.variants.items() if (name in only if only else not variant.optional)
    ]
    if not selected_variants:
        raise InputError("every variant is optional; select one with --only")
    if study.gate and study.gate.variant not in (None, *selected_variants):
        raise InputError(
            f"gate.variant is {study.gate.variant!r}, which is not selected; "
            "add it with --only, or use --set gate=null"
        )
    # Also validate the unselected variants, so that their errors are reported before they are first run.
    if len(selected_variants) < len(study.variants):
        _StudyPlanner(study).build_plan(list(study.variants))
    tasks = _StudyPlanner(study).build_plan(selected_variants)
    _log_plan_warnings(study, selected_variants)
    return tasks


def _log_plan_warnings(study: Study, selected_variants: list[str]) -> None:
    """Warn about valid settings that may not have the effect that the user expects."""
    if (baseline := study.report.baseline) not in (None, *selected_variants):
        log.warning(
            f"The baseline, {baseline!r}, is not selected, so {selected_variants[0]!r} is used instead. "
            f"To test against it, add --only {baseline}."
        )
    if study.tokenizer.kind == "word" and study.corpus.train:
        for name in selected_variants:
            if study.variants[name].adapt and not study.variants[study.get_lineage(name)[-1]].is_pretrained:
                log.warning(
                    f"variants.{name}.adapt cannot add occupations that the corpus lacks to a word-level "
                    "vocabulary. To add them, set tokenizer.kind: sentencepiece."
                )


class _StudyPlanner(PlanBuilder):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study = study
        self.model_planner = ModelPlanner(study, self)

    def build_plan(self, variants: list[str]) -> list[Task]:
        study = self.study
        suites = [self.add_suite_task(name) for name in dict.fromkeys([*study.suites, *study.own_suites])]
        tests = self.add_corpus_tasks(suites)
        systems = [(variant, seed) for variant in variants for seed in study.seeds]
        for variant, seed in systems:
            self.add_evaluation_task(variant, seed, tests, suites)
        self.add_report_tasks(systems)
        return self.sort_topologically(list(STAGES))

    def add_suite_task(self, name: str) -> str:
        table_location = self.study.own_suites.get(name)
        values = {"name": name, "lang": self.study.target_lang, "own": table_location is not None}
        settings = validate_settings(SuiteSettings, values, "suites")
        inputs: dict[str, InputSource] = {f"file/{file}": FromCatalogue(name=file) for file in settings.files}
        return self.add_task(
            f"suite/{name}",
            PREPARE_SUITE,
            settings,
            {"table": create_input_source(table_location)} if table_location else inputs,
        )

    def add_corpus_tasks(self, suite_tasks: list[str]) -> list[str]:
        """Add the tasks `corpus` and `tokenize`, and return the names of the test sets."""
        study, corpus = self.study, self.study.corpus
        files = {f"train/{index}": paths for index, paths in enumerate(corpus.train)}
        files |= {"dev": corpus.dev or ()} | {f"test/{name}": paths for name, paths in study.tests.items()}
        inputs: dict[str, InputSource] = {
            f"{role}/{side}": create_input_source(path)
            for role, paths in files.items()
            for side, path in enumerate(paths)
        }
        if not corpus.train:
            generate_task = self.add_task("generate", GENERATE, corpus.generate, {})
            inputs["train/0/0"] = FromTask(task=generate_task, path="train.tsv")
            inputs.setdefault("dev/0", FromTask(task=generate_task, path="dev.tsv"))
            if not study.tests:
                inputs["test/heldout/0"] = FromTask(task=generate_task, path="test.tsv")
        inputs |= {
            f"exclude/{suite_task.removeprefix('suite/')}": FromTask(task=suite_task, path="source.txt")
            for suite_task in suite_tasks
        }
        cleaning_settings = corpus.model_dump(include=set(CleaningRules.model_fields))
        cleaning_settings["read_options"] = {
            role: options for role, paths in files.items() if any(options := corpus.get_read_options(paths))
        }
        self.add_task(
            "corpus", CLEAN, cleaning_settings | {"source": study.source, "target": study.target}, inputs
        )
        tokenizer_settings = study.tokenizer.model_dump() | {
            "source": study.source_lang,
            "target": study.target_lang,
        }
        self.add_task("tokenize", TOKENIZE, tokenizer_settings, get_split_inputs("corpus"))
        return list(study.tests) or ["heldout"]

    def add_evaluation_task(
        self, variant_name: str, seed: int, tests: list[str], suite_tasks: list[str]
    ) -> None:
        study = self.study
        texts = {f"text/test/{test}": FromTask(task="corpus", path=f"test/{test}.src") for test in tests}
        texts |= {
            f"text/{suite_task}": FromTask(task=suite_task, path="source.txt") for suite_task in suite_tasks
        }
        inputs = {
            "translations": self.model_planner.add_translation_tasks(variant_name, seed, texts),
            "tests": FromTask(task="corpus", path="test"),
            **self.model_planner.training_data.get_held_out_inputs(variant_name),
        }
        settings = {
            "source": study.source_lang,
            "lang": study.target_lang,
            "tests": tests,
            "tokenized_bleu": study.report.beside_paper,
        }
        self.add_task(
            f"evaluate/{variant_name}/{seed}",
            EVALUATE_SYSTEM,
            settings,
            inputs | {suite_task: FromTask(task=suite_task) for suite_task in suite_tasks},
        )

    def add_report_tasks(self, systems: list[tuple[str, int]]) -> None:
        study, variants = self.study, [variant for variant, _ in systems]
        inputs: dict[str, InputSource] = {
            "corpus": FromTask(task="corpus", path="stats.json"),
            "tokenizer": FromTask(task="tokenize", path="tokenizer"),
            "tokenizer-stats": FromTask(task="tokenize", path="stats.json"),
            **self.model_planner.vectors.report_inputs,
        }
        for variant, seed in systems:
            system, model = f"{variant}/{seed}", self.model_planner.get_or_add_model(variant, seed)
            inputs[f"system/{system}"] = FromTask(task=f"evaluate/{system}", optional=True)
            if model.task.startswith("train/"):
                inputs[f"training/{system}"] = FromTask(task=model.task, path="training.json", optional=True)
        if study.gate:
            gate_variant = study.gate.variant or variants[0]
            self.add_task(
                "gate",
                GATE,
                study.gate,
                {"candidate": FromTask(task=f"evaluate/{gate_variant}/{study.seeds[0]}")},
            )
            inputs["gate"] = FromTask(task="gate", path="gate.json", optional=True)
        settings = {
            "name": study.name,
            "systems": [{"variant": variant, "seed": seed} for variant, seed in systems],
            "baseline": study.report.baseline if study.report.baseline in variants else None,
            "lang": study.target_lang,
            "synthetic": not study.corpus.train,
            "beside_paper": study.report.beside_paper,
            "study": study.model_dump(mode="json", by_alias=True, exclude={"hardware", "cluster"}),
        }
        self.add_task("report", REPORT, settings, inputs)

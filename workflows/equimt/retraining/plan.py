"""Plan a retraining cycle: the study's tasks, plus new training corpora and the released model as baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

from equimt.graph.planner import plan_tasks
from equimt.study.schema import Study
from equimt_core.errors import InputError
from equimt_core.store.run_state import RunState
from equimt_core.task import FromArtifact, FromTask, InputSource, Task
from equimt_debias.stages import REPAIR
from equimt_evaluate.settings import GateSettings
from equimt_nmt.stages import RESCORE, TRANSLATE

BASE_CORPUS_TASK = "corpus/own"
"""The task that cleans only the study's corpus. Held-out sets are split from it, so new corpora do not change them."""
BASELINE_STAGES = {"released/translate": TRANSLATE, "released/rescore": RESCORE, "released/repair": REPAIR}
"""The stages that the released model may need, regardless of the current study, keyed by task name."""
BASELINE_EVALUATION_TASK = "released/evaluate"

TasksByName = dict[str, Task]


def ensure_gate(study: Study, only: Sequence[str] = ()) -> Study:
    """Return `study` with a gate that names a variant. The defaults are the first variant and the default limits.

    If `only` selects variants, the default is the first of them.
    """
    required_variants = [name for name, variant in study.variants.items() if not variant.optional]
    gate = study.gate or GateSettings()
    variant = gate.variant or next(iter([*only, *required_variants, *study.variants]))
    return study.model_copy(update={"gate": gate.model_copy(update={"variant": variant})})


def plan_retraining_cycle(study: Study, only: Sequence[str] = ()) -> list[Task]:
    """Return every task and edge that a retraining cycle of `study` can have, independent of the store.

    `bind_cycle_inputs` adds the inputs that depend on the store. `only` selects variants by name.
    """
    tasks = {task.name: task for task in plan_tasks(ensure_gate(study, only), only)}
    corpus_task, evaluation_task = tasks["corpus"], tasks[_get_upstream_task_name(tasks["gate"], "candidate")]
    text_inputs = _get_text_inputs(_get_translation_chain(tasks)[0])
    split_paths = {"train/0": "train", "dev": "dev"} | {
        f"test/{name}": f"test/{name}" for name in evaluation_task.settings["tests"]
    }
    inputs = {name: source for name, source in corpus_task.inputs.items() if name.startswith("exclude/")}
    for role, file in split_paths.items():
        inputs |= {
            f"{role}/{side}": FromTask(task=BASE_CORPUS_TASK, path=path)
            for side, path in enumerate(_get_aligned_file_names(file))
        }

    # The second cleaning reads the first one's UTF-8 output and uploaded corpora, not the study's files.
    settings = {key: value for key, value in corpus_task.settings.items() if key != "read_options"}

    baseline_tasks: list[Task] = []
    upstream_inputs: dict[str, InputSource] = {}
    for name, stage in BASELINE_STAGES.items():
        baseline_tasks.append(
            Task(
                name=name,
                service=stage.service,
                stage=stage.name,
                settings={},
                inputs=upstream_inputs | text_inputs,
                options={} if stage is REPAIR else study.hardware.decoding_options,
            )
        )
        upstream_inputs = {"translations": FromTask(task=name)}
    replacements = {
        "corpus": [
            _copy_task(corpus_task, name=BASE_CORPUS_TASK),
            _copy_task(corpus_task, inputs=inputs, settings=settings),
        ],
        "gate": [
            *baseline_tasks,
            _copy_task(_merge_inputs(evaluation_task, upstream_inputs), name=BASELINE_EVALUATION_TASK),
            _merge_inputs(tasks["gate"], {"against": FromTask(task=BASELINE_EVALUATION_TASK)}),
        ],
        "report": [
            _merge_inputs(
                tasks["report"], {"corpus-before": FromTask(task=BASE_CORPUS_TASK, path="stats.json")}
            )
        ],
    }
    return [replacement for name, task in tasks.items() for replacement in replacements.get(name, [task])]


def bind_cycle_inputs(
    planned_tasks: list[Task],
    corpora: Mapping[str, Sequence[Sequence[InputSource]]],
    released_run: RunState | None,
) -> list[Task]:
    """Return `planned_tasks` with `corpora` added as training data and `released_run` as the baseline.

    A returned task without inputs is to be skipped.
    """
    tasks = {task.name: task for task in planned_tasks}
    file_groups = [files for name in sorted(corpora) for files in corpora[name]]
    inputs = {
        f"train/{index}/{side}": file
        for index, files in enumerate(file_groups, 1)
        for side, file in enumerate(files)
    }
    tasks["corpus"] = _merge_inputs(tasks["corpus"], inputs)
    report_settings = {"corpora": sorted(corpora), "released": released_run and released_run.name}
    tasks["report"] = _copy_task(tasks["report"], settings=tasks["report"].settings | report_settings)
    if released_run:
        return list((tasks | _build_baseline_tasks(tasks, released_run)).values())
    tasks["gate"] = _copy_task(tasks["gate"], inputs={"candidate": tasks["gate"].inputs["candidate"]})
    return [
        _copy_task(task, inputs={}) if name in (*BASELINE_STAGES, BASELINE_EVALUATION_TASK) else task
        for name, task in tasks.items()
    ]


def list_model_artifact_keys(run_state: RunState) -> list[str]:
    """Return the keys of the artifacts that the gate's candidate in `run_state` translates with."""
    translation_tasks = _get_translation_chain({task.name: task for task in run_state.header.tasks})
    return [
        source.key
        for task in translation_tasks
        for source in _resolve_model_inputs(task, run_state).values()
        if isinstance(source, FromArtifact)
    ]


def _build_baseline_tasks(tasks: TasksByName, released_run: RunState) -> TasksByName:
    """Return the updated tasks in which the released model translates the current test sets.

    The model uses its original decoding settings.
    """
    released_tasks = {task.name: task for task in released_run.header.tasks}
    text_inputs = _get_text_inputs(_get_translation_chain(tasks)[0])
    updated_tasks = {name: _copy_task(tasks[name], inputs={}) for name in BASELINE_STAGES}
    upstream_inputs: dict[str, InputSource] = {}
    for task in _get_translation_chain(released_tasks):
        name = f"released/{task.name.partition('/')[0]}"
        updated_tasks[name] = _copy_task(
            task,
            name=name,
            inputs=_resolve_model_inputs(task, released_run) | upstream_inputs | text_inputs,
            options=tasks[name].options,
        )
        upstream_inputs = {"translations": FromTask(task=name)}
    updated_tasks[BASELINE_EVALUATION_TASK] = _merge_inputs(tasks[BASELINE_EVALUATION_TASK], upstream_inputs)
    updated_tasks["report"] = _merge_inputs(
        tasks["report"], {"corpus-before": _get_artifact_source(released_run, "corpus", "stats.json")}
    )
    # If the study's corpus changed, a new split could hold out sentences from the released model's training data.
    if not released_run.header.study["tests"] and not tasks["report"].settings["study"]["tests"]:
        test_files = [
            _get_artifact_source(released_run, "corpus", path)
            for path in _get_aligned_file_names("test/heldout")
        ]
        updated_tasks["corpus"] = _merge_inputs(
            tasks["corpus"], {"test/heldout/0": test_files[0], "test/heldout/1": test_files[1]}
        )
    return updated_tasks


def _get_translation_chain(tasks: TasksByName) -> list[Task]:
    """Return the tasks that produce the candidate's translations, in execution order."""
    chain = [tasks[_get_upstream_task_name(tasks["gate"], "candidate")]]
    while "translations" in chain[0].inputs:
        chain.insert(0, tasks[_get_upstream_task_name(chain[0], "translations")])
    return chain[:-1]


def _resolve_model_inputs(task: Task, run_state: RunState) -> dict[str, InputSource]:
    """Return the non-text inputs of the finished `task` as artifact references, for use in another run."""
    return {
        name: _get_artifact_source(run_state, source.task, source.path)
        if isinstance(source, FromTask)
        else source
        for name, source in task.inputs.items()
        if name != "translations" and name not in _get_text_inputs(task)
    }


def _get_artifact_source(run_state: RunState, task_name: str, path: str) -> FromArtifact:
    task_status = run_state.get_task_status(task_name)
    if not task_status or not task_status.key:
        raise InputError(
            f"run {run_state.name} has no output of {task_name}; use `equimt rollback` to restore another release"
        )
    return FromArtifact(key=task_status.key, path=path)


def _get_text_inputs(task: Task) -> dict[str, InputSource]:
    return {name: source for name, source in task.inputs.items() if name.startswith("text/")}


def _get_aligned_file_names(stem: str) -> tuple[str, str]:
    return f"{stem}.src", f"{stem}.tgt"


def _get_upstream_task_name(task: Task, input_name: str) -> str:
    source = task.inputs[input_name]
    assert isinstance(source, FromTask)
    return source.task


def _merge_inputs(task: Task, inputs: Mapping[str, InputSource]) -> Task:
    return _copy_task(task, inputs={**task.inputs, **inputs})


def _copy_task(task: Task, **changes: Any) -> Task:
    return task.model_copy(update=changes)

"""Collect a plan's tasks and validate their settings."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from typing import Any

from equimt_core.pipeline.stage import Stage
from equimt_core.settings import validate_settings
from equimt_core.task import InputSource, Task


class PlanBuilder:
    """A collection of uniquely named tasks that can be sorted topologically."""

    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}

    def add_task(
        self,
        name: str,
        stage: Stage,
        settings: Any,
        inputs: Mapping[str, InputSource],
        error_context: str = "",
        **execution_options: Any,
    ) -> str:
        """Add a task of `stage` unless an identical one exists, and return its name.

        If a task with other `settings` or `inputs` already has `name`, a numeric suffix is appended.
        `error_context` labels validation errors, and `execution_options` are further fields of `Task`.
        """
        validated_settings = validate_settings(stage.settings, settings, error_context or name).model_dump(
            mode="json"
        )
        unique_name, suffix = name, 1
        while (existing := self.tasks.get(unique_name)) and (existing.settings, existing.inputs) != (
            validated_settings,
            inputs,
        ):
            unique_name = f"{name}-{(suffix := suffix + 1)}"
        self.tasks[unique_name] = Task(
            name=unique_name,
            service=stage.service,
            stage=stage.name,
            settings=validated_settings,
            inputs=dict(inputs),
            **execution_options,
        )
        return unique_name

    def sort_topologically(self, stages: Sequence[str]) -> list[Task]:
        """Return the tasks in topological order, with ties broken by the order of `stages`."""
        sorter = TopologicalSorter({name: task.dependencies for name, task in self.tasks.items()})
        sorter.prepare()
        priorities = {
            name: (stages.index(task.stage), index) for index, (name, task) in enumerate(self.tasks.items())
        }
        ready: list[tuple[tuple[int, int], str]] = []
        sorted_tasks = []
        while sorter.is_active():
            for name in sorter.get_ready():
                heappush(ready, (priorities[name], name))
            _, name = heappop(ready)
            sorted_tasks.append(self.tasks[name])
            sorter.done(name)
        return sorted_tasks

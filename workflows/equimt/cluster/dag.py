"""Convert a plan's task dependencies to Argo DAG templates."""

import re
from collections.abc import Collection

from hera.workflows import models

from equimt.cluster.container_templates import ContainerTemplates, get_gpu_count
from equimt_core.task import FromTask, Task

MAX_DAG_NODES = 200
"""The limit that Argo's schema sets on the nodes in one DAG."""


def format_terminated_condition(node_name: str) -> str:
    """Return an Argo `depends` expression that is true once `node_name` is in any terminal phase."""
    phases = ("Succeeded", "Skipped", "Failed", "Errored", "Omitted")
    return f"({' || '.join(f'{node_name}.{phase}' for phase in phases)})"


def format_has_work_condition(node_name: str) -> str:
    """Return an Argo `when` expression that is true if the `work` output of `node_name` is true."""
    return f"{{{{tasks.{node_name}.outputs.parameters.work}}}} == true"


def create_dag_template(name: str, nodes: list[models.DAGTask]) -> models.Template:
    """Return a DAG template `name` of `nodes`, with fail-fast disabled."""
    return models.Template(name=name, dag=models.DAGTemplate(tasks=nodes, fail_fast=False))


def build_dag_partitions(
    tasks: list[Task], variants: Collection[str], container_templates: ContainerTemplates
) -> list[list[models.DAGTask]]:
    """Return the DAG nodes of `tasks`, partitioned into DAGs within Argo's size limit that run sequentially.

    Edges to an earlier partition are omitted: a task whose input failed there reports that failure itself. Each
    node registers its template in `container_templates`, and names its task's variant among `variants`.
    """
    partitions: list[list[models.DAGTask]] = [[]]
    node_names: dict[str, str] = {}
    used_names: set[str] = set()
    for task in tasks:
        if len(partitions[-1]) + 2 > MAX_DAG_NODES:
            partitions.append([])
            node_names = {}
        required_tasks = {
            source.task
            for source in task.inputs.values()
            if isinstance(source, FromTask) and not source.optional
        }
        dependencies = [name for name in task.dependencies if name in node_names]
        depends = " && ".join(
            node_names[name] if name in required_tasks else format_terminated_condition(node_names[name])
            for name in dependencies
        )
        parameters = {"task": task.name, "variant": _parse_variant_name(task, variants)}
        arguments = models.Arguments(
            parameters=[models.Parameter(name=key, value=value) for key, value in parameters.items() if value]
        )
        node = models.DAGTask(
            name=_allocate_node_name(task.name, used_names),
            template=container_templates.register_task_template(task),
            arguments=arguments,
            depends=depends or None,
        )
        if get_gpu_count(task):
            lookup_name = _allocate_node_name(f"lookup/{task.name}", used_names)
            partitions[-1].append(
                node.model_copy(
                    update={
                        "name": lookup_name,
                        "template": container_templates.register_step_template("lookup"),
                    }
                )
            )
            node.depends, node.when = lookup_name, format_has_work_condition(lookup_name)
        partitions[-1].append(node)
        node_names[task.name] = node.name
    return partitions


def _parse_variant_name(task: Task, variants: Collection[str]) -> str | None:
    """Return the variant in a task name such as `train/VARIANT/SEED`, or None, as for `embeddings/glove/en`."""
    match = re.fullmatch(r"[^/]+/([^/]+)(/\d+)?", task.name)
    return match[1] if match and match[1] in variants else None


def _allocate_node_name(task_name: str, used_names: set[str]) -> str:
    base_name = name = re.sub("[^a-z0-9]+", "-", task_name.lower())[:100].strip("-")
    suffix = 1
    while name in used_names:
        name = f"{base_name}-{(suffix := suffix + 1)}"
    used_names.add(name)
    return name

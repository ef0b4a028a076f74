"""Render a study as an Argo Workflow or CronWorkflow: `start`, the plan's tasks, and `finish` on exit."""

from typing import Any

from hera.workflows import CronWorkflow, Workflow, models

from equimt.cluster import dag
from equimt.cluster.container_templates import POD_SECURITY_CONTEXT, POD_SPEC_PATCH, ContainerTemplates
from equimt.cluster.cron import check_schedule
from equimt.cluster.submission_payload import PAYLOAD_VARIABLE, SubmissionPayload
from equimt.graph.planner import STAGES
from equimt.study.cluster_settings import LABELS, ClusterSettings
from equimt_core.errors import InputError
from equimt_core.settings import format_suggestion

MAX_TASKS = 1000
"""Above this count, a workflow's spec and compressed node statuses approach Argo's 1 MB limit."""
SECONDS_PER_DAY = 24 * 3600


def build_workflow(payload: SubmissionPayload, cluster: ClusterSettings, store: str) -> Workflow:
    """Return a Workflow that runs `payload` once, with the `cluster` settings and the store URL `store`."""
    return Workflow(
        generate_name=f"{payload.study['name']}-", **_build_workflow_fields(payload, cluster, store)
    )


def build_cron_workflow(
    payload: SubmissionPayload, cluster: ClusterSettings, store: str, cron: str, timezone: str
) -> CronWorkflow:
    """Return a CronWorkflow that runs `payload` on the schedule `cron` in `timezone`.

    Its pods use the settings `cluster` and the store location `store`.
    """
    check_schedule(cron, timezone)
    name = payload.study["name"]
    return CronWorkflow(
        name=name,
        schedules=[cron],
        timezone=timezone,
        concurrency_policy="Forbid",
        # The concurrency policy does not apply to a manually submitted cycle.
        synchronization=models.Synchronization(mutexes=[models.Mutex(name=f"equimt-{name}")]),
        starting_deadline_seconds=600,
        # Argo 4.0 has no other timeout for a pending pod: a template's `timeout` does not apply to a retried one.
        active_deadline_seconds=round(cluster.tick_days * SECONDS_PER_DAY),
        failed_jobs_history_limit=5,
        workflow_metadata=models.WorkflowMetadata(labels=_build_labels(payload)),
        **_build_workflow_fields(payload, cluster, store),
    )


def _build_labels(payload: SubmissionPayload) -> dict[str, str]:
    return LABELS | {"equimt/study": payload.study["name"]}


def _build_workflow_fields(
    payload: SubmissionPayload, cluster: ClusterSettings, store: str
) -> dict[str, Any]:
    for stage in cluster.stages:
        if stage not in STAGES:
            raise InputError(f"cluster.stages: no stage {stage!r}{format_suggestion(stage, list(STAGES))}")
    return {
        "namespace": cluster.namespace,
        "labels": _build_labels(payload),
        "pod_metadata": models.Metadata(labels=_build_labels(payload)),
        "arguments": {"store": store},
        "entrypoint": "main",
        "on_exit": "finish",
        "templates": _build_templates(payload, ContainerTemplates(cluster)),
        "service_account_name": cluster.service_account,
        "image_pull_secrets": list(cluster.image_pull_secrets) or None,
        "security_context": POD_SECURITY_CONTEXT,
        "pod_spec_patch": POD_SPEC_PATCH,
        "parallelism": cluster.parallelism,
        "ttl_strategy": models.TTLStrategy(seconds_after_completion=cluster.keep_days * SECONDS_PER_DAY),
    }


def _build_templates(payload: SubmissionPayload, container_templates: ContainerTemplates) -> list[Any]:
    tasks = payload.tasks
    if len(tasks) > MAX_TASKS:
        raise InputError(
            f"the study has {len(tasks):,} tasks, over the workflow limit of {MAX_TASKS:,}; "
            "submit it in parts, with --only or fewer seeds"
        )
    start_step = container_templates.register_step_template(
        "start", size=container_templates.default_size, env={PAYLOAD_VARIABLE: payload.to_json()}
    )
    main_nodes, dag_templates = [models.DAGTask(name=start_step, template=start_step)], []
    for partition_number, nodes in enumerate(
        dag.build_dag_partitions(tasks, payload.study["variants"], container_templates), 1
    ):
        name = "study" if partition_number == 1 else f"study-{partition_number}"
        depends = (
            start_step
            if partition_number == 1
            else f"{start_step} && {dag.format_terminated_condition(main_nodes[-1].name)}"
        )
        when = dag.format_has_work_condition(start_step) if payload.is_scheduled else None
        main_nodes.append(models.DAGTask(name=name, template=name, depends=depends, when=when))
        dag_templates.append(dag.create_dag_template(name, nodes))
    container_templates.register_step_template("finish", ["--scheduled"] if payload.is_scheduled else [])
    return [
        dag.create_dag_template("main", main_nodes),
        *dag_templates,
        *container_templates.templates.values(),
    ]

"""Run a study on Kubernetes, once or on a schedule."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

lazy from hera.workflows import Workflow

from equimt.cluster import input_upload
from equimt.cluster.clients import ArgoClient, NotFoundError, create_client
from equimt.cluster.status import ClusterOverview, ClusterRun, Schedule
from equimt.cluster.submission_payload import SubmissionPayload
from equimt.graph.planner import plan_tasks
from equimt.progress import open_progress_bar
from equimt.retraining.plan import ensure_gate, plan_retraining_cycle
from equimt.study import Study, load_study
from equimt.study.cluster_settings import OBJECT_NAME_PATTERN, ClusterSettings
from equimt.study.loading import Changes
from equimt_core.errors import InputError, RetryableError
from equimt_core.settings import validate_settings
from equimt_core.store import open_store
lazy from equimt.cluster.workflow import build_cron_workflow, build_workflow
lazy from equimt.preflight import check_files

DEFAULT_STORE = "s3://equimt"
"""The bucket that the development overlay creates."""
STATUS_RETRY_TIMEOUT_SECONDS = 600
"""Maximum time without a successful response before `status(wait=True)` raises."""


class Submission:
    """A study rendered as an Argo Workflow or, with `cron`, as a CronWorkflow for scheduled retraining.

    The constructor validates the study without accessing any data, bucket or cluster.
    """

    def __init__(
        self,
        study: str | Path | Study,
        *,
        store: str | None = None,
        only: Sequence[str] = (),
        changes: Changes = (),
        cron: str | None = None,
        timezone: str = "UTC",
        watch: str | None = None,
    ) -> None:
        study = load_study(study, changes)
        hardware = study.hardware.model_copy(update={"require_gpus": True})  # a pod must get what it requests
        self._study, planner = study.model_copy(update={"hardware": hardware}), plan_tasks
        if cron is not None:
            self._study, planner = ensure_gate(self._study, only), plan_retraining_cycle
        self.store = _validate_bucket_url(
            store or os.environ.get("EQUIMT_STORE") or DEFAULT_STORE, "the store"
        )
        self._schedule = None if cron is None else (cron.strip(), timezone)
        self._payload = SubmissionPayload(
            study=self._study.model_dump(mode="json", by_alias=True),
            is_scheduled=cron is not None,
            watch_location=watch and _validate_bucket_url(watch, "--watch"),
            tasks=planner(self._study, only),
        )
        self.workflow = self._render_workflow()
        """The rendered Hera Workflow or CronWorkflow."""

    @property
    def inputs(self) -> list[str]:
        """The locations of the input files and public datasets that have not been uploaded."""
        return list(input_upload.collect_external_inputs(self._payload.tasks))

    def upload(self) -> None:
        """Validate the input files, upload them to the store, and render the workflow to read the uploaded copies."""
        if self.inputs:
            store, tasks = open_store(self.store), self._payload.tasks
            check_files(self._study, tasks)
            self._payload = self._payload.model_copy(
                update={"tasks": input_upload.upload_inputs(tasks, store)}
            )
            self.workflow = self._render_workflow()

    def to_yaml(self) -> str:
        """Return the workflow's manifest as YAML."""
        return self.workflow.to_yaml()

    def _render_workflow(self) -> Workflow:
        arguments = self._payload, self._study.cluster, self.store
        return (
            build_cron_workflow(*arguments, *self._schedule) if self._schedule else build_workflow(*arguments)
        )


def submit(
    study: str | Path | Study,
    *,
    store: str | None = None,
    only: Sequence[str] = (),
    changes: Changes = (),
    server: str | None = None,
) -> ClusterRun:
    """Upload the inputs of `study` to `store` and start its workflow.

    Connects to the Argo Server `server` if one is given, and otherwise uses the kubeconfig. `only` and `changes`
    are as in `plan`.
    """
    submission = Submission(study, store=store, only=only, changes=changes)
    client = _create_client(submission.workflow.namespace, server)
    if submission.inputs:
        client.list("CronWorkflow")  # fail on an invalid server URL before the slow upload
        submission.upload()
    return ClusterRun.from_workflow(client.create(submission.workflow.to_dict()))


def schedule(
    study: str | Path | Study,
    cron: str,
    *,
    timezone: str = "UTC",
    watch: str | None = None,
    store: str | None = None,
    only: Sequence[str] = (),
    changes: Changes = (),
    server: str | None = None,
) -> Schedule:
    """Create or update the CronWorkflow named after `study`, with the schedule `cron` in `timezone`.

    Each scheduled cycle retrains if `watch` contains new corpora. `store`, `only`, `changes` and `server` are as
    in `submit`.
    """
    submission = Submission(
        study, store=store, only=only, changes=changes, cron=cron, timezone=timezone, watch=watch
    )
    client = _create_client(submission.workflow.namespace, server)
    cron_workflows = {
        cron_workflow["metadata"]["name"]: cron_workflow for cron_workflow in client.list("CronWorkflow")
    }
    submission.upload()
    manifest = submission.workflow.to_dict()
    if (existing := cron_workflows.get(manifest["metadata"]["name"])) is None:
        return Schedule.from_cron_workflow(client.create(manifest))
    # Preserve the existing object's status (Argo's list of active workflows) and its `suspend` flag.
    spec = manifest["spec"] | {"suspend": existing["spec"].get("suspend", False)}
    return Schedule.from_cron_workflow(client.replace(existing | {"kind": manifest["kind"], "spec": spec}))


def cluster_runs(*, namespace: str | None = None, server: str | None = None) -> ClusterOverview:
    """Return the workflows and schedules that equimt created in `namespace`. `server` is as in `submit`."""
    client = _create_client(namespace, server)
    runs = sorted(
        map(ClusterRun.from_workflow, client.list("Workflow")), key=lambda run: run.created, reverse=True
    )
    return ClusterOverview(runs, [Schedule.from_cron_workflow(item) for item in client.list("CronWorkflow")])


def status(
    run: str, *, wait: bool = False, namespace: str | None = None, server: str | None = None
) -> ClusterRun:
    """Return the current state of the workflow `run` or, with `wait`, its state after it terminates.

    `namespace` is the workflow's Kubernetes namespace, and `server` is as in `submit`.
    """
    client = _create_client(namespace, server)
    state = _fetch_cluster_run(client, run)
    poll_interval, last_response_time = 0.5, time.monotonic()
    with open_progress_bar(run) as progress:
        while wait and state.exit_code is None:
            completed_count, _, total_count = state.progress.partition("/")
            progress(int(completed_count or 0), int(total_count or 0), state.message or state.phase)
            time.sleep(poll_interval := min(poll_interval * 1.5, 20))
            try:
                state, last_response_time = _fetch_cluster_run(client, run), time.monotonic()
            except RetryableError:
                if time.monotonic() - last_response_time > STATUS_RETRY_TIMEOUT_SECONDS:
                    raise
    return state


def _fetch_cluster_run(client: ArgoClient, run: str) -> ClusterRun:
    if re.fullmatch(OBJECT_NAME_PATTERN, run):
        with suppress(NotFoundError):
            return ClusterRun.from_workflow(client.get("Workflow", run))
    raise InputError(
        f"no workflow {run!r} in namespace {client.namespace}; "
        "`equimt status` lists the cluster's workflows, and `equimt runs` the store's runs"
    )


def _create_client(namespace: str | None, server: str | None) -> ArgoClient:
    return create_client(
        validate_settings(ClusterSettings, {"namespace": namespace} if namespace else {}).namespace, server
    )


def _validate_bucket_url(location: str, parameter_label: str) -> str:
    if not re.fullmatch("s3://[a-z0-9][a-z0-9.-]+(/[^@${]*)?", location):
        raise InputError(
            f"on a cluster, {parameter_label} must be s3://BUCKET/PREFIX, without credentials, '{{' or '$'"
        )
    return location.rstrip("/")

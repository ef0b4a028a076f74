"""Parse the status of a run or a schedule from Argo resources."""

import base64
import gzip
import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from equimt.cluster.clients import KubernetesObject
from equimt.cluster.retries import is_retryable
from equimt_core.errors import EquimtError, InputError, RetryableError
from equimt_core.result_table import Table, TabularResult

FAILED_PHASES = ("Failed", "Error")
GATE_EXIT_CODES = (3, 4)
EXECUTOR_LINE_PATTERN = re.compile(r'time=.*|\{"time":.*|Error: exit status \d+')
"""Matches the lines that Argo's executor appends to a container's log after the task's output."""
STARTUP_MESSAGES = ("", "PodInitializing", "ContainerCreating")


@dataclass(frozen=True)
class PodStatus:
    """The status of the last attempt of a task or lifecycle step."""

    task: str
    template: str
    phase: str
    progress: str
    attempts: int
    exit_code: int | None
    message: str


@dataclass(frozen=True)
class ClusterRun(TabularResult):
    """The status of a workflow. The run in the store has the same name."""

    run: str
    namespace: str
    store: str
    created: str
    phase: str
    """Argo's phase: Pending, Running, Succeeded, Failed or Error."""
    progress: str
    message: str
    """The reason for a failure, or the reason that a pod is pending."""
    pods: list[PodStatus]

    @classmethod
    def from_workflow(cls, workflow: KubernetesObject) -> ClusterRun:
        """Parse the Argo resource `workflow`."""
        metadata, status = workflow["metadata"], workflow.get("status") or {}
        pods = _parse_pod_statuses(status)
        return cls(
            run=metadata["name"],
            namespace=metadata["namespace"],
            store=_parse_parameters(workflow.get("spec", {}).get("arguments")).get("store", ""),
            created=metadata["creationTimestamp"],
            phase=status.get("phase") or "Pending",
            progress=status.get("progress", ""),
            message=_build_status_message(status, pods),
            pods=pods,
        )

    @property
    def exit_code(self) -> int | None:
        """The exit code that `equimt run` would have returned, or None until the workflow terminates."""
        if self.phase not in FAILED_PHASES:
            return 0 if self.phase == "Succeeded" else None
        return min(map(_map_exit_code, _find_root_cause_pods(self.pods)), default=EquimtError.exit_code)

    def to_dict(self) -> dict[str, Any]:
        """Return the status, with its exit code, as a JSON-serialisable dictionary."""
        return asdict(self) | {"exit_code": self.exit_code}

    def build_table_rows(self) -> list[list[str]]:
        """Return a header row and one row per pod."""
        rows = [
            [
                pod.task,
                pod.template,
                pod.phase,
                pod.progress,
                str(pod.attempts),
                _summarize_message(pod.message),
            ]
            for pod in self.pods
        ]
        return [["task", "template", "phase", "progress", "attempts", "message"], *rows]

    def to_table(self) -> Table:
        """Return the rows of `build_table_rows`, titled with the run's name and phase."""
        return Table.from_rows(self.build_table_rows(), f"{self.run}: {self.phase}")


@dataclass(frozen=True)
class Schedule:
    """The status of a CronWorkflow."""

    name: str
    namespace: str
    cron: str
    timezone: str
    suspended: bool
    last_tick: str | None
    message: str
    """The reason that Argo cannot start the schedule, or an empty string."""

    @classmethod
    def from_cron_workflow(cls, cron_workflow: KubernetesObject) -> Schedule:
        """Parse the Argo resource `cron_workflow`."""
        metadata, spec = cron_workflow["metadata"], cron_workflow["spec"]
        status = cron_workflow.get("status") or {}
        return cls(
            name=metadata["name"],
            namespace=metadata["namespace"],
            cron=", ".join(spec["schedules"]),
            timezone=spec.get("timezone", ""),
            suspended=spec.get("suspend", False),
            last_tick=status.get("lastScheduledTime"),
            message="; ".join(condition.get("message", "") for condition in status.get("conditions") or ()),
        )


@dataclass(frozen=True)
class ClusterOverview(TabularResult):
    """The workflows and schedules in one namespace."""

    runs: list[ClusterRun]
    """The workflows, newest first."""
    schedules: list[Schedule]

    def to_dict(self) -> dict[str, Any]:
        """Return the run summaries and the schedules as a JSON-serialisable dictionary."""
        keys = ("run", "created", "phase", "progress", "message")
        runs = [{key: getattr(run, key) for key in keys} for run in self.runs]
        return {"runs": runs, "schedules": [asdict(schedule) for schedule in self.schedules]}

    def build_table_rows(self) -> list[list[str]]:
        """Return a header row, one row per schedule and one row per run."""
        rows = [["name", "when", "phase", "progress", "message"]]
        for schedule in self.schedules:
            phase = "Suspended" if schedule.suspended else "Scheduled"
            rows.append(
                [
                    schedule.name,
                    f"{schedule.cron} {schedule.timezone}",
                    phase,
                    "",
                    _summarize_message(schedule.message),
                ]
            )
        return rows + [
            [run.run, run.created, run.phase, run.progress, _summarize_message(run.message)]
            for run in self.runs
        ]

    def to_table(self) -> Table:
        """Return the table of workflows and schedules."""
        return Table.from_rows(self.build_table_rows())


def _parse_pod_statuses(status: KubernetesObject) -> list[PodStatus]:
    # Argo compresses the nodes of a workflow over 1 MB. The Argo Server decompresses them; the Kubernetes API does
    # not.
    compressed_nodes = status.get("compressedNodes")
    nodes = (
        json.loads(gzip.decompress(base64.b64decode(compressed_nodes)))
        if compressed_nodes
        else status.get("nodes") or {}
    )
    attempts: dict[tuple[str, str], list[KubernetesObject]] = {}
    for node in sorted(nodes.values(), key=lambda node: (node.get("startedAt") or "", node["name"])):
        if node["type"] == "Pod":
            task = _parse_parameters(node.get("inputs")).get("task", node["templateName"])
            attempts.setdefault((task, node["templateName"]), []).append(node)
    return [
        PodStatus(
            task=task,
            template=template,
            phase=last_attempt.get("phase") or "Pending",
            progress=last_attempt.get("progress", ""),
            attempts=len(earlier_attempts) + 1,
            exit_code=int(exit_code)
            if (exit_code := last_attempt.get("outputs", {}).get("exitCode"))
            else None,
            message=_strip_executor_lines(last_attempt.get("message", "")),
        )
        for (task, template), (*earlier_attempts, last_attempt) in attempts.items()
    ]


def _find_root_cause_pods(pods: list[PodStatus]) -> list[PodStatus]:
    """Return the failed `pods`, including `finish` only if it failed alone, as it does when the gate does not pass."""
    failed_pods = [pod for pod in pods if pod.phase in FAILED_PHASES]
    return [pod for pod in failed_pods if pod.template != "finish"] or failed_pods


def _build_status_message(status: KubernetesObject, pods: list[PodStatus]) -> str:
    """Return the message of the first failed or blocked pod, or else Argo's workflow message.

    Argo's message for a failure says only why retries stopped, and it has none for a pending pod.
    """
    message = status.get("message", "")
    if status.get("phase") in FAILED_PHASES:
        relevant_pods = [] if message.startswith("Stopped") else _find_root_cause_pods(pods)
    else:
        relevant_pods = [
            pod for pod in pods if pod.phase == "Pending" and pod.message not in STARTUP_MESSAGES
        ]
    return (
        f"{relevant_pods[0].task}: {_summarize_message(relevant_pods[0].message)}"
        if relevant_pods
        else message
    )


def _map_exit_code(pod: PodStatus) -> int:
    if pod.exit_code == InputError.exit_code or (
        pod.template == "finish" and pod.exit_code in GATE_EXIT_CODES
    ):
        return pod.exit_code or 0
    can_retry = is_retryable(pod.phase, pod.exit_code, pod.message)
    return RetryableError.exit_code if can_retry else EquimtError.exit_code


def _parse_parameters(parent: KubernetesObject | None) -> dict[str, str]:
    return {item["name"]: item.get("value", "") for item in (parent or {}).get("parameters", ())}


def _strip_executor_lines(message: str) -> str:
    """Remove the executor's lines from `message`.

    A failed container's message is `main: REASON (exit code N): LOG TAIL`.
    """
    match = re.fullmatch(r"(?:main: )?(\w+ \(exit code \d+\))(?:: (.*))?", message, re.DOTALL)
    if not match:
        return message
    lines = [line for line in (match[2] or "").splitlines() if not EXECUTOR_LINE_PATTERN.fullmatch(line)]
    return "\n".join([match[1], *lines]).strip()


def _summarize_message(message: str) -> str:
    """Return the first line of `message` (the reason, such as OOMKilled) and the last (a traceback's exception)."""
    lines = message.strip().splitlines()
    return ": ".join(lines[:1] + lines[1:][-1:])[:200]

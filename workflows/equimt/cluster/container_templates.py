"""A workflow's container templates: one for each stage and one for each lifecycle step."""

import importlib.metadata
import json
from collections.abc import Mapping, Sequence
from typing import Any

from hera.workflows import Container, RetryStrategy, models

from equimt.cluster import retries
from equimt.runner import MALLOC_ENVIRONMENT, THREAD_VARIABLES
from equimt.study.cluster_settings import ClusterSettings, PodSize, ServiceName
from equimt_core.task import Task

DEFAULT_POD_SIZE = PodSize(cpu=2, memory="8Gi", scratch="20Gi")
GPU_POD_SIZE = PodSize(cpu=8, memory="64Gi", scratch="100Gi")
STEP_POD_SIZE = PodSize(cpu=1, memory="1Gi", scratch="1Gi")
STEP_DEADLINE_SECONDS = 3 * 3600
"""The deadline of a lifecycle step on its node, including the image pull.

The workflow's deadline does not apply to `finish`.
"""
SERVICE_BY_PACKAGE: dict[str, ServiceName] = {
    "equimt_corpus": "corpus",
    "equimt_embeddings": "embeddings",
    "equimt_debias": "debias",
    "equimt_nmt": "nmt-train",
    "equimt_evaluate": "evaluate",
}
SCRATCH_DIRECTORY = "/tmp"
WORK_OUTPUT_PATH = f"{SCRATCH_DIRECTORY}/work"
USER_ID = 65532

POD_SECURITY_CONTEXT = models.PodSecurityContext(
    run_as_non_root=True,
    run_as_user=USER_ID,
    run_as_group=USER_ID,
    fs_group=USER_ID,
    seccomp_profile=models.SeccompProfile(type="RuntimeDefault"),
)
_UNPRIVILEGED_CONTEXT = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
POD_SPEC_PATCH = json.dumps(
    {
        # Allows a training task to upload its checkpoint.
        "terminationGracePeriodSeconds": 600,
        # A Service named `minio` or `pushgateway` would otherwise inject environment variables into every pod.
        "enableServiceLinks": False,
        # Argo's `init` and `wait` containers must also satisfy the `restricted` policy.
        "initContainers": [{"name": "init", "securityContext": _UNPRIVILEGED_CONTEXT}],
        "containers": [{"name": "wait", "securityContext": _UNPRIVILEGED_CONTEXT}],
    },
)


def get_gpu_count(task: Task) -> int:
    """Return the number of GPUs that `task` requests."""
    return task.options.get("gpus", 0)


class ContainerTemplates:
    """Creates and collects the container templates of one workflow."""

    def __init__(self, cluster: ClusterSettings) -> None:
        self._cluster = cluster
        self.default_size = cluster.size.merge_with_defaults(DEFAULT_POD_SIZE)
        self.templates: dict[str, Container] = {}

    def register_task_template(self, task: Task) -> str:
        """Return the name of the template that runs `task`, creating the template on first use."""
        cluster, gpu_count = self._cluster, get_gpu_count(task)
        service: ServiceName = (
            "opennmt" if task.settings.get("engine") == "opennmt" else SERVICE_BY_PACKAGE[task.service]
        )
        name = (
            task.stage
            + ("-opennmt" if service == "opennmt" else "")
            + (f"-{gpu_count}gpu" if gpu_count else "")
        )
        if name not in self.templates:
            size = cluster.gpu_size.merge_with_defaults(GPU_POD_SIZE) if gpu_count else self.default_size
            size = cluster.stages.get(task.stage, PodSize()).merge_with_defaults(size)
            self.templates[name] = self._create_container(
                name,
                task.stage,
                service,
                [task.service],
                [f"--threads={size.cpu}"],
                size,
                has_task_parameter=True,
                is_training="cpu_ranks" in task.options,
                gpu_count=gpu_count,
                annotations={"workflows.argoproj.io/progress": "0/100"},
            )
        return name

    def register_step_template(
        self, name: str, flags: Sequence[str] = (), size: PodSize = STEP_POD_SIZE, env: Mapping[str, str] = {}
    ) -> str:
        """Create the template of the lifecycle step `name` on first use, and return `name`.

        `name` is `start`, `lookup` or `finish`. The first two have the output parameter `work`. `flags` are the
        step's arguments, `size` its pod size, and `env` its additional environment variables.
        """
        outputs = None
        if name != "finish":
            flags = [*flags, f"--answer={WORK_OUTPUT_PATH}"]
            outputs = [models.Parameter(name="work", value_from=models.ValueFrom(path=WORK_OUTPUT_PATH))]
        if name not in self.templates:
            self.templates[name] = self._create_container(
                name,
                name,
                "workflows",
                ["equimt.cluster", name],
                flags,
                size,
                has_task_parameter=name == "lookup",
                env=env,
                outputs=outputs,
                active_deadline_seconds=STEP_DEADLINE_SECONDS,
            )
        return name

    def _create_container(
        self,
        name: str,
        stage: str,
        service: ServiceName,
        command: list[str],
        flags: Sequence[str],
        size: PodSize,
        *,
        has_task_parameter: bool,
        is_training: bool = False,
        gpu_count: int = 0,
        env: Mapping[str, str] = {},
        **container_options: Any,
    ) -> Container:
        cluster = self._cluster
        labels = {"equimt/run": "{{workflow.name}}", "equimt/stage": stage}
        arguments = ["--store={{workflow.parameters.store}}", "--run={{workflow.name}}", *flags]
        if has_task_parameter:
            container_options["inputs"] = [
                models.Parameter(name="task"),
                models.Parameter(name="variant", value=""),
            ]
            labels["equimt/variant"] = "{{inputs.parameters.variant}}"
            arguments.append("--task={{inputs.parameters.task}}")
        limits = {"memory": size.memory}
        if gpu_count:
            limits["nvidia.com/gpu"] = str(gpu_count)
            container_options["node_selector"] = cluster.node_selector or None
            container_options["tolerations"] = [
                models.Toleration(
                    **toleration.model_dump(), operator="Equal" if toleration.value else "Exists"
                )
                for toleration in cluster.tolerations
            ]
        requests = limits | {"cpu": str(size.cpu), "ephemeral-storage": size.scratch}
        volumes: dict[str, tuple[str, dict[str, Any]]] = {
            "scratch": (SCRATCH_DIRECTORY, {"sizeLimit": size.scratch})
        }
        if is_training:
            volumes["shared-memory"] = "/dev/shm", {"medium": "Memory", "sizeLimit": cluster.shared_memory}
        return Container(
            name=name,
            image=self._get_image_name(service),
            command=["python", "-P", "-m", *command],
            args=arguments,
            labels=labels,
            env=[
                models.EnvVar(name=key, value=value)
                for key, value in (self._build_environment(size) | dict(env)).items()
            ],
            env_from=[
                models.EnvFromSource(config_map_ref=models.ConfigMapEnvSource(name=cluster.config_map)),
                models.EnvFromSource(secret_ref=models.SecretEnvSource(name=cluster.secret)),
            ],
            resources=models.ResourceRequirements.model_validate({"requests": requests, "limits": limits}),
            volumes=[
                models.Volume.model_validate({"name": key, "emptyDir": empty_dir})
                for key, (_, empty_dir) in volumes.items()
            ],
            volume_mounts=[
                models.VolumeMount(name=key, mount_path=path) for key, (path, _) in volumes.items()
            ],
            security_context=models.SecurityContext.model_validate(
                _UNPRIVILEGED_CONTEXT | {"readOnlyRootFilesystem": True}
            ),
            # Includes the tail of a failed task's log in Argo's node message.
            termination_message_policy="FallbackToLogsOnError",
            retry_strategy=RetryStrategy(
                limit=cluster.retries,
                retry_policy="Always",
                expression=retries.RETRY_EXPRESSION,
                backoff=models.Backoff.model_validate({"duration": "10s", "factor": 2, "cap": "5m"}),
            ),
            **container_options,
        )

    def _get_image_name(self, service: ServiceName) -> str:
        cluster = self._cluster
        tag = cluster.image_tag or importlib.metadata.version("equimt")
        return cluster.images.get(service) or f"{cluster.image_prefix.rstrip('/')}/{service}:{tag}"

    def _build_environment(self, size: PodSize) -> dict[str, str]:
        cluster = self._cluster
        return (
            {"HOME": SCRATCH_DIRECTORY, "TMPDIR": SCRATCH_DIRECTORY}
            | MALLOC_ENVIRONMENT
            | dict.fromkeys(THREAD_VARIABLES, str(size.cpu))
            | ({} if cluster.pushgateway is None else {"EQUIMT_PUSHGATEWAY": cluster.pushgateway})
            | cluster.env
        )

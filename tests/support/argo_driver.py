"""A test double for Argo's controller and the kubelet, which no package provides.

It reads a Workflow or CronWorkflow and runs each container's command and environment
in an empty directory, implementing `depends`, `when`, parameters, outputs, retries and `onExit`.

    driver = ArgoDriver(manifest, environment, directory).run()
    driver.phase, driver.pods, driver.status

`environment` is the content of the pods' ConfigMap and Secret. `launch(pod)` runs a pod and returns its exit code;
wrap `run_pod` or `start_pod` to inject a fault.
"""

import json
import os
import re
import secrets
import subprocess
import sys
import threading
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from support import containers
from support.cpu_pods import clear_gpu_requirement

POD_DELETED = None
"""The return value of `launch` for a preempted pod, which has no exit code."""
ARGO_MOUNT_PATH = "/var/run/argo"
FAILED_PHASES = ("Failed", "Error")
BLAS_ENVIRONMENT = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
"""The host may pin the BLAS kernels, which affects rounding. Pods inherit the same setting."""


@dataclass
class Pod:
    """One attempt to run a container template."""

    node: str
    attempt: int
    template: dict
    """The template, with every `{{...}}` substituted."""
    parameters: dict
    command: list
    env: dict
    mounts: dict
    """Host directories, keyed by mount path in the container."""
    directory: Path
    started_at: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    exit_code: int | None = None
    reason: str | None = None
    """The container runtime's termination reason. The default for exit code 137 is OOMKilled."""
    eviction_message: str | None = None
    """The kubelet's message, if it evicted the pod."""

    @property
    def image(self):
        return self.template["container"]["image"]

    @property
    def task(self):
        return self.parameters.get("task")

    @property
    def gpu_count(self):
        return int(self.template["container"]["resources"]["limits"].get("nvidia.com/gpu", 0))

    @property
    def log(self):
        return (self.directory / "log").read_text() if (self.directory / "log").exists() else ""

    @property
    def progress(self):
        file = self.mounts[ARGO_MOUNT_PATH] / "progress"
        return file.read_text() if file.exists() else None

    @property
    def phase(self):
        return "Error" if self.exit_code is POD_DELETED else "Failed" if self.exit_code else "Succeeded"

    @property
    def message(self):
        """Argo's node message, with the log tail, which ends with the executor's lines."""
        if self.eviction_message or not self.exit_code:
            return self.eviction_message or ("pod deleted" if self.exit_code is POD_DELETED else "")
        reason = self.reason or ("OOMKilled" if self.exit_code == 137 else "Error")
        error = f"exit status {self.exit_code}"
        executor_lines = (
            f'time={self.started_at} level=INFO msg="sub-process exited" error="{error}"\nError: {error}\n'
        )
        return f"main: {reason} (exit code {self.exit_code}): {(self.log + executor_lines)[-2048:]}"

    def to_host_path(self, text):
        """Map `text`, a container path or `--flag=PATH`, to the host's file system."""
        for path, directory in self.mounts.items():
            if match := re.fullmatch(rf"(--[\w-]+=)?{path}(/.*)?", text):
                return f"{match[1] or ''}{directory}{match[2] or ''}"
        return text


def start_pod(pod, command_prefix=()):
    """Start `pod` in its image if EQUIMT_TEST_IMAGES is set, and otherwise with this interpreter."""
    variables = clear_gpu_requirement(pod.env)
    if containers.ENABLED:
        command = containers.build_launch_command(
            pod.image, pod.command, BLAS_ENVIRONMENT | variables, pod.mounts
        )
        env = None
    else:
        command = [pod.to_host_path(argument) for argument in pod.command]
        env = BLAS_ENVIRONMENT | {name: pod.to_host_path(value) for name, value in variables.items()}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (pod.directory / "cwd").mkdir()
    with (pod.directory / "log").open("w") as log_file:
        return subprocess.Popen(
            [*command_prefix, *command],
            env=env,
            cwd=pod.directory / "cwd",
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
        )


def run_pod(pod, command_prefix=()):
    """Run `pod` to completion and return its exit code, which is 128 + N for signal N."""
    return_code = start_pod(pod, command_prefix).wait()
    return return_code if return_code >= 0 else 128 - return_code


def substitute_argo_tags(value, scope):
    """Substitute the `{{...}}` tags in every field of `value` from `scope`, as Argo does.

    An unknown name raises KeyError.
    """
    text = re.sub(r"\{\{(.*?)\}\}", lambda tag: json.dumps(scope[tag[1].strip()])[1:-1], json.dumps(value))
    return json.loads(text)


def expand_env_references(text, env):
    """Expand `$(NAME)` and `$$` in `text` from `env`, as the kubelet does in commands and environment variables."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda match: env.get(match[1], match[0]) if match[1] else "$", text)


def evaluate_expression(expression, variables):
    """Evaluate `expression` with `variables`.

    Supports the subset of Argo's expression languages that maps to Python.
    """
    expression = re.sub(r'([\w.]+) contains (".*?")', r"\2 in \1", expression)
    expression = expression.replace("&&", " and ").replace("||", " or ")
    return eval(expression, {"__builtins__": {}, "true": True, "false": False}, variables)


def parse_dependencies(node):
    """Return the node names in the `depends` expression of `node`."""
    return set(re.findall(r"(?<![\w.-])[\w-]+", node.get("depends", "")))


def are_dependencies_met(node, phases):
    """Return whether the `depends` expression of `node` is true for `phases`."""

    def evaluate_operand(match):
        accepted_phases = {match[2].replace("Errored", "Error")} if match[2] else {"Succeeded", "Skipped"}
        return str(phases[match[1]] in accepted_phases)

    return evaluate_expression(
        re.sub(r"([\w-]+)(?:\.(\w+))?", evaluate_operand, node.get("depends", "")) or "true", {}
    )


class ArgoDriver:
    """Executes a Workflow or CronWorkflow manifest locally."""

    def __init__(self, manifest, environment, directory, launch=run_pod, name=None, worker_count=2):
        metadata = manifest["metadata"]
        self.spec = manifest["spec"].get("workflowSpec", manifest["spec"])
        if manifest["kind"] == "CronWorkflow":
            name = name or f"{metadata['name']}-{secrets.randbelow(10**10)}"
        self.name = name or metadata.get("name") or metadata["generateName"] + secrets.token_hex(3)
        self.templates = {template["name"]: template for template in self.spec["templates"]}
        self.scope = {"workflow.name": self.name} | {
            f"workflow.parameters.{item['name']}": item["value"]
            for item in self.spec["arguments"]["parameters"]
        }
        self.environment, self.directory, self.launch = environment, Path(directory) / self.name, launch
        self.slots = threading.Semaphore(worker_count)
        self.pods = []
        """Every attempt, in start order."""
        self.phases = {}
        """The final phases, keyed by node name."""

    def run(self):
        """Run the entry point and the exit handler, and return this driver."""
        self.phase, _ = self._execute_template("main", self.spec["entrypoint"], {})
        if handler := self.spec.get("onExit"):
            phase, _ = self._execute_template("onExit", handler, {})
            self.phase = phase if self.phase == "Succeeded" else self.phase
        return self

    @property
    def logs(self):
        """The concatenated logs of the failed pods."""
        return "\n".join(
            f"{pod.node} ({pod.exit_code}): {pod.log}" for pod in self.pods if pod.exit_code != 0
        )

    @property
    def status(self):
        """The workflow's `status` field, as the controller would write it."""
        nodes = {
            f"{pod.node}-{pod.attempt}": {
                "id": f"{pod.node}-{pod.attempt}",
                "name": f"{self.name}.{pod.node}({pod.attempt})",
                "type": "Pod",
                "templateName": pod.template["name"],
                "phase": pod.phase,
                "startedAt": pod.started_at,
                "message": pod.message,
                "inputs": {
                    "parameters": [{"name": key, "value": value} for key, value in pod.parameters.items()]
                },
                "outputs": {} if pod.exit_code is POD_DELETED else {"exitCode": str(pod.exit_code)},
            }
            for pod in self.pods
        }
        message = "retryStrategy.expression evaluated to false" if self.phase in FAILED_PHASES else ""
        return {"phase": self.phase, "message": message, "nodes": nodes}

    def create_pod(self, node, template_name, arguments, attempt=0):
        """Return the pod for `node`, with `arguments` substituted into the template `template_name`."""
        template = self.templates[template_name]
        declared_parameters = template.get("inputs", {}).get("parameters", [])
        parameters = {
            item["name"]: item["value"] for item in declared_parameters if "value" in item
        } | arguments
        assert parameters.keys() == {item["name"] for item in declared_parameters}
        template = substitute_argo_tags(
            template, self.scope | {f"inputs.parameters.{key}": value for key, value in parameters.items()}
        )
        container, directory = template["container"], self.directory / f"{node}.{attempt}"
        env = dict(
            self.environment if container.get("envFrom") else {},
            ARGO_PROGRESS_FILE=f"{ARGO_MOUNT_PATH}/progress",
        )
        for variable in container["env"]:
            env[variable["name"]] = expand_env_references(variable.get("value", ""), env)
        mounts = {mount["mountPath"]: directory / mount["name"] for mount in container["volumeMounts"]}
        mounts[ARGO_MOUNT_PATH] = directory / "argo"
        command = [
            expand_env_references(argument, env) for argument in container["command"] + container["args"]
        ]
        return Pod(node, attempt, template, parameters, command, env, mounts, directory)

    def _execute_template(self, node, template_name, arguments):
        """Run `template_name` with retries, and return its phase and output parameters."""
        template = self.templates[template_name]
        if "dag" in template:
            return self._execute_dag(template["dag"]), {}
        retry_strategy = template.get("retryStrategy", {"limit": 0})
        for attempt in range(int(retry_strategy["limit"]) + 1):
            with self.slots:
                pod = self.create_pod(node, template_name, arguments, attempt)
                for directory in pod.mounts.values():
                    directory.mkdir(parents=True)
                self.pods.append(pod)
                pod.exit_code = self.launch(pod)
            if pod.exit_code == 0:
                outputs = template.get("outputs", {}).get("parameters", [])
                return pod.phase, {
                    item["name"]: Path(pod.to_host_path(item["valueFrom"]["path"])).read_text()
                    for item in outputs
                }
            last_retry = SimpleNamespace(
                status=pod.phase, exitCode=str(pod.exit_code or -1), message=pod.message
            )
            matches_policy = retry_strategy.get("retryPolicy") == "Always" or pod.phase == "Failed"
            if not matches_policy or not evaluate_expression(
                retry_strategy.get("expression", "true"), {"lastRetry": last_retry}
            ):
                break
        return pod.phase, {}

    def _execute_dag(self, dag):
        pending, running, phases, scope = list(dag["tasks"]), {}, {}, dict(self.scope)
        with ThreadPoolExecutor(len(pending)) as pool:
            while pending or running:
                ready = [node for node in pending if parse_dependencies(node) <= phases.keys()]
                assert ready or running, f"the dependencies of these nodes cannot be met: {pending}"
                for node in ready:
                    pending.remove(node)
                    is_aborted = dag.get("failFast", True) and not set(FAILED_PHASES).isdisjoint(
                        phases.values()
                    )
                    if is_aborted or not are_dependencies_met(node, phases):
                        phases[node["name"]] = "Omitted"
                    elif not evaluate_expression(substitute_argo_tags(node.get("when", "true"), scope), {}):
                        phases[node["name"]] = "Skipped"
                    else:
                        parameters = substitute_argo_tags(node.get("arguments", {}), scope).get(
                            "parameters", []
                        )
                        arguments = {item["name"]: item["value"] for item in parameters}
                        running[
                            pool.submit(self._execute_template, node["name"], node["template"], arguments)
                        ] = node
                if not ready:
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        name = running.pop(future)["name"]
                        phases[name], outputs = future.result()
                        scope |= {
                            f"tasks.{name}.outputs.parameters.{key}": value for key, value in outputs.items()
                        }
        self.phases |= phases
        return _compute_dag_phase({node["name"]: parse_dependencies(node) for node in dag["tasks"]}, phases)


def _compute_dag_phase(edges, phases):
    """Return the DAG's phase: it fails only if a leaf fails or is omitted after a failure.

    A successful report masks other failures.
    """

    def has_failed(name):
        return phases[name] in FAILED_PHASES or (
            phases[name] == "Omitted" and any(map(has_failed, edges[name]))
        )

    return "Failed" if any(map(has_failed, edges.keys() - set().union(*edges.values()))) else "Succeeded"

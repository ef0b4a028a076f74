"""Start the test suite's servers. Each public function returns a command prefix that connects a command to them."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import equimt
from benchmarks.commands import inputs
from benchmarks.harness import DATA_DIRECTORY, ROOT
from equimt_core.store import open_store

sys.path.append(str(ROOT / "tests"))
_exit_stack = ExitStack()
atexit.register(_exit_stack.close)


def _create_directory() -> Path:
    """Create a directory that is deleted at exit. A TemporaryDirectory would be deleted before its server stops."""
    directory = Path(tempfile.mkdtemp())
    _exit_stack.callback(shutil.rmtree, directory)
    return directory


@cache
def _start_minio():
    from support import minio_process

    if not minio_process.MINIO_EXECUTABLE:
        sys.exit(minio_process.NOT_INSTALLED_MESSAGE)
    server = _exit_stack.enter_context(minio_process.MinioProcess(_create_directory()))
    os.environ.update(server.environment)
    return server


@cache
def _start_control_plane():
    from support.control_plane import ControlPlane

    control_plane = _exit_stack.enter_context(ControlPlane(_create_directory(), sys.exit))
    return control_plane.start(sorted(DATA_DIRECTORY.glob("argo/*.yaml.gz")))


@cache
def create_bucket_with_runs(run_count: int) -> list[str]:
    """Create an S3 store with `run_count` runs, and return the command prefix that selects it."""
    url, local_directory = f"s3://{_start_minio().create_bucket()}", _create_directory()
    inputs.copy_inputs(local_directory, inputs.create_runs, run_count)
    backend, root = open_store(url).backend, local_directory / ".equimt"
    names = [str(file.relative_to(root)) for file in root.rglob("*.json")]
    list(backend.map_requests(lambda name: backend.upload(name, root / name), names))
    return ["env", f"EQUIMT_STORE={url}"]


def create_cluster_with_workflows(workflow_count: int) -> list[str]:
    """Ensure that the cluster has at least `workflow_count` workflows, and return the command prefix for it.

    The cluster has no controller, so no workflow has pods.
    """
    control_plane, manifest = _start_control_plane(), equimt.Submission("paper").workflow.to_dict()
    if (
        missing_count := workflow_count
        - len(control_plane.run_kubectl("get", "workflows", "-oname").stdout.split())
    ) > 0:
        items = {"apiVersion": "v1", "kind": "List", "items": [manifest] * missing_count}
        control_plane.run_kubectl("create", "-f-", stdin=items)
    return [
        *control_plane.namespace_command,
        "env",
        "-u",
        "ARGO_SERVER",
        "no_proxy=127.0.0.1",
        f"KUBECONFIG={control_plane.submitter_kubeconfig}",
    ]

"""A real etcd, API server, scheduler, Argo Server and MinIO in a private network namespace.

The Argo Server listens on every interface, so the servers and their clients run in a namespace with only loopback.
"""

import gzip
import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from support.processes import ROOT, find_executable, wait_until

API_SERVER_URL, ARGO_SERVER_URL = "https://127.0.0.1:6443", "http://127.0.0.1:2746"


class ControlPlane(ExitStack):
    """A Kubernetes control plane whose processes are killed when the context exits."""

    def __init__(self, directory, skip_or_fail):
        super().__init__()
        self.directory, self.skip_or_fail = directory, skip_or_fail
        self.admin_kubeconfig = directory / "admin.kubeconfig"

    def start(self, crd_files):
        """Start etcd and the API server, install `crd_files` and the development overlay, and return self."""
        self._create_network_namespace()
        directory, token = self.directory, secrets.token_hex(16)
        (directory / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        subprocess.run(
            ["openssl", "genrsa", "-out", directory / "sa.key", "2048"], check=True, capture_output=True
        )
        self.start_server("etcd", "--unsafe-no-fsync")
        self.start_server(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=certs",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/24",
            f"--service-account-issuer={API_SERVER_URL}",
            "--service-account-key-file=sa.key",
            "--service-account-signing-key-file=sa.key",
        )
        self._write_kubeconfig(self.admin_kubeconfig, token)
        self._retry_kubectl("get", "--raw=/readyz")
        for file in crd_files:
            # kubectl parses JSON several times faster than YAML. The CRDs are too large for a client-side apply.
            self.run_kubectl(
                "create", "-f-", stdin=yaml.load(gzip.decompress(file.read_bytes()), yaml.CSafeLoader)
            )
        self._retry_kubectl("wait", "--for=condition=Established", "crd", "--all")
        self.run_kubectl("apply", "-k", ROOT / "k8s" / "overlays" / "development")
        self.token = self.run_kubectl("create", "token", "equimt-submitter").stdout.strip()
        self.submitter_kubeconfig = self._write_kubeconfig(directory / "submitter.kubeconfig", self.token)
        return self

    def start_server(self, name, *arguments, env=None):
        """Start the executable `name` with `arguments` in the network namespace."""
        with (self.directory / f"{name}.log").open("w") as log_file:
            server = subprocess.Popen(
                [*self.namespace_command, find_executable(self.skip_or_fail, name), *arguments],
                cwd=self.directory,
                env=os.environ | {"KUBECONFIG": str(self.admin_kubeconfig)} | (env or {}),
                stdout=log_file,
                stderr=log_file,
            )
        self._register_cleanup(server)

    def is_reachable(self, url):
        """Return whether a GET request to `url` succeeds inside the network namespace."""
        script = f"import urllib.request as r; r.build_opener(r.ProxyHandler({{}})).open({url!r}, timeout=5)"
        return not subprocess.run(
            [*self.namespace_command, sys.executable, "-Sc", script], capture_output=True
        ).returncode

    def run_kubectl(self, *arguments, stdin=None, check=True):
        """Run kubectl with `arguments` as the administrator. `stdin` is sent as JSON."""
        options = [f"--kubeconfig={self.admin_kubeconfig}", f"--cache-dir={self.directory}/cache"]
        result = subprocess.run(
            [
                *self.namespace_command,
                find_executable(self.skip_or_fail, "kubectl"),
                *options,
                *map(str, arguments),
            ],
            input=stdin and json.dumps(stdin),
            capture_output=True,
            text=True,
        )
        assert not (check and result.returncode), result.stderr
        return result

    def get_resource(self, *arguments):
        """Return the parsed output of `kubectl get` with `arguments`."""
        return json.loads(self.run_kubectl("get", *arguments, "-ojson").stdout)

    def set_status(self, workflow, status):
        """Patch the `status` of `workflow`, as the controller would."""
        self.run_kubectl(
            "patch", "workflow", workflow, "--type=merge", "--patch-file=/dev/stdin", stdin={"status": status}
        )

    def start_equimt(self, *arguments, env=None):
        """Start `equimt` with `arguments` and only the permissions of the submitter's Role."""
        base_environment = {name: value for name, value in os.environ.items() if not name.startswith("ARGO_")}
        access_environment = {
            "KUBECONFIG": str(self.submitter_kubeconfig),
            "ARGO_TOKEN": self.token,
            "no_proxy": "127.0.0.1",
        }
        process = subprocess.Popen(
            [*self.namespace_command, sys.executable, "-m", "equimt", *map(str, arguments)],
            env=base_environment | access_environment | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._register_cleanup(process)
        return process

    def run_equimt(self, *arguments, code=0, env=None):
        """Run `equimt` with `arguments`, assert that it exits with `code`, and return its stdout and stderr."""
        return wait_for_exit(self.start_equimt(*arguments, env=env), code)

    def _create_network_namespace(self):
        is_root = os.geteuid() == 0
        unshare = ["unshare", "--net", *([] if is_root else ["--map-root-user"])]
        namespace_process = subprocess.Popen(
            [*unshare, "sh", "-c", "ip link set lo up && echo up && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._register_cleanup(namespace_process)
        if namespace_process.stdout.readline() != b"up\n":
            self.skip_or_fail("cannot create a network namespace with `unshare` and `ip`")
        self.namespace_command = ["nsenter", f"--target={namespace_process.pid}", "--net"]
        self.namespace_command += [] if is_root else ["--user", "--preserve-credentials"]

    def _register_cleanup(self, process):
        self.enter_context(process)  # closes its pipes and waits for it
        self.callback(process.kill)

    def _retry_kubectl(self, *arguments):
        wait_until(lambda: not self.run_kubectl(*arguments, check=False).returncode, 180)

    def _write_kubeconfig(self, file: Path, token):
        cluster = {"server": API_SERVER_URL, "certificate-authority": f"{self.directory}/certs/apiserver.crt"}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "equimt"}}
            ],
            "current-context": "test",
        }
        file.write_text(json.dumps(content))
        return file


def wait_for_exit(process, code):
    """Wait for `process`, assert that it exits with `code`, and return its stdout and stderr."""
    stdout, stderr = process.communicate(timeout=300)
    assert process.returncode == code, stderr
    assert "Traceback" not in stderr, stderr
    return stdout, stderr

"""Test server selection and TLS settings for cluster connections."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from equimt.api.cluster import cluster_runs
from equimt_core.errors import InputError


class EmptyListHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"metadata": {}, "items": []}')


@pytest.fixture
def start_server(monkeypatch):
    for name in ("ARGO_SERVER", "ARGO_SECURE", "ARGO_INSECURE_SKIP_VERIFY", "KUBECONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), EmptyListHandler) as http_server:

        def start_serving(ssl_context=None):
            if ssl_context:
                http_server.socket = ssl_context.wrap_socket(http_server.socket, server_side=True)
            threading.Thread(target=http_server.serve_forever, args=[0.01], daemon=True).start()
            return f"127.0.0.1:{http_server.server_port}"

        yield start_serving
        http_server.shutdown()


def test_kubeconfig_takes_precedence_over_in_cluster_config(start_server, tmp_path, monkeypatch):
    kubeconfig = {
        "clusters": [{"name": "a", "cluster": {"server": f"http://{start_server()}"}}],
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "current-context": "a",
    }
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube" / "config").write_text(json.dumps(kubeconfig))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.delenv("KUBERNETES_SERVICE_PORT", raising=False)
    assert cluster_runs().runs == []


def test_argo_secure_false_connects_without_tls(start_server, monkeypatch):
    monkeypatch.setenv("ARGO_SERVER", start_server())
    monkeypatch.setenv("ARGO_SECURE", "false")
    assert cluster_runs().runs == []


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")
def test_self_signed_certificate_requires_insecure_skip_verify(start_server, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=argo -keyout key -out certificate"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ssl_context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    address = start_server(ssl_context)
    with pytest.raises(InputError, match="ARGO_INSECURE_SKIP_VERIFY"):
        cluster_runs(server=address)
    monkeypatch.setenv("ARGO_INSECURE_SKIP_VERIFY", "true")
    assert cluster_runs(server=address).runs == []

"""A real Pushgateway, and a real Prometheus that scrapes it, on loopback."""

import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import requests
import yaml

from support.processes import ROOT, find_executable, find_free_address, wait_until, wait_until_healthy

MONITORING_DIRECTORY = ROOT / "k8s" / "monitoring"


@contextmanager
def _run_server(*command):
    address = find_free_address()
    server = subprocess.Popen([*command, f"--web.listen-address={address}", "--log.level=warn"])
    try:
        wait_until_healthy(f"http://{address}/-/ready")
        yield f"http://{address}"
    finally:
        server.kill()
        server.wait()


@dataclass(frozen=True)
class Prometheus:
    """A client for the Prometheus server at `url`."""

    url: str

    def query(self, promql):
        """Wait for a scrape that starts after this call, then return (labels, value) for each series of `promql`."""
        call_time = time.time()
        wait_until(lambda: self.query_immediately(f"timestamp(up) > {call_time} and up == 1"))
        return self.query_immediately(promql)

    def query_immediately(self, promql):
        """Return (labels, value) for each series of `promql`, without waiting for a scrape."""
        response = requests.get(f"{self.url}/api/v1/query", {"query": promql}, timeout=30).json()
        assert response["status"] == "success", response
        return [(series["metric"], float(series["value"][1])) for series in response["data"]["result"]]


@pytest.fixture(scope="session")
def pushgateway(skip_or_fail):
    """The URL of a Pushgateway, for EQUIMT_PUSHGATEWAY. Each test must use a unique study name."""
    executable = find_executable(
        skip_or_fail, "pushgateway", "prometheus-pushgateway"
    )  # the second is Debian's
    with _run_server(executable, "--persistence.file=") as url:
        yield url


@pytest.fixture(scope="session")
def prometheus(pushgateway, skip_or_fail, tmp_path_factory):
    """A Prometheus server with the cluster's configuration and rules, scraping and evaluating every second."""
    directory = tmp_path_factory.mktemp("prometheus")
    configuration = yaml.safe_load((MONITORING_DIRECTORY / "prometheus.yml").read_bytes())
    configuration["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    configuration["rule_files"] = [str(MONITORING_DIRECTORY / file) for file in configuration["rule_files"]]
    configuration["scrape_configs"][0]["static_configs"] = [
        {"targets": [pushgateway.removeprefix("http://")]}
    ]
    (directory / "prometheus.yml").write_text(yaml.safe_dump(configuration))
    arguments = f"--config.file={directory}/prometheus.yml", f"--storage.tsdb.path={directory}/data"
    with _run_server(find_executable(skip_or_fail, "prometheus"), *arguments) as url:
        yield Prometheus(url)

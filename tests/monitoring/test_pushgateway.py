"""Test the isolation of metric groups, and the handling of faulty Pushgateways."""

import base64
import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import pytest
import requests
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.parser import text_string_to_metric_families

from equimt_core.pipeline.stage import Stage
from equimt_core.pipeline.worker import run_task
from equimt_core.progress import ignore_progress
from equimt_core.settings import Settings
from equimt_core.store import open_store
from equimt_core.store.run_state import RunState
from equimt_core.task import Task
from equimt_core.telemetry import publishing
from equimt_core.telemetry.progress import GAUGES
from equimt_core.telemetry.pushgateway import PushgatewayClient
from support.processes import wait_until

STAGE = Stage("scores", 1, Settings, f"{__name__}:write_score")


def write_score(settings, context):
    context.progress(0, 0, "")
    (context.output / publishing.RESULTS_FILE).write_text("# TYPE score_ratio gauge\nscore_ratio 0.5\n")


@pytest.fixture(autouse=True)
def short_push_interval(monkeypatch):
    monkeypatch.setattr("equimt_core.telemetry.progress.INTERVAL_SECONDS", 0.05)


def create_task(name):
    return Task(name=name, service="tests", stage=STAGE.name, settings={}, inputs={})


def start_run(study_name, directory):
    return RunState.create_run(open_store(directory / "store"), {"name": study_name}, [create_task("report")])


def fetch_series(pushgateway, metric_name, study_name, label="job"):
    families = text_string_to_metric_families(requests.get(f"{pushgateway}/metrics").text)
    samples = [sample for family in families if family.name == metric_name for sample in family.samples]
    return {sample.labels[label]: sample.value for sample in samples if sample.labels["study"] == study_name}


@pytest.mark.slow
def test_concurrent_tasks_publish_separate_series_and_delete_them_on_exit(pushgateway, tmp_path, monkeypatch):
    monkeypatch.setenv(publishing.PUSHGATEWAY_VARIABLE, pushgateway.removeprefix("http://") + "/")
    run_state = start_run("concurrent", tmp_path)

    @contextmanager
    def simulate_training(name, pod, record):
        (tmp_path / pod).mkdir()
        with publishing.publish_progress(
            run_state, create_task(name), ignore_progress, record, tmp_path / pod
        ) as progress:
            if record:
                progress(1, 4, "")
            yield

    def get_losses():
        return fetch_series(pushgateway, "equimt_training_loss", "concurrent", "task")

    with (
        simulate_training("train/a/1", "leader", {"loss": 2.5}),
        simulate_training("train/a/1", "follower", {}),
    ):
        with suppress(ZeroDivisionError), simulate_training("train/b/1", "other", {"loss": 3.5}):
            wait_until(lambda: get_losses() == {"train/a/1": 2.5, "train/b/1": 3.5})
            raise ZeroDivisionError
        wait_until(lambda: get_losses() == {"train/a/1": 2.5})
    wait_until(lambda: not fetch_series(pushgateway, "push_time_seconds", "concurrent"))


@pytest.mark.slow
def test_report_deletes_stale_task_series_of_its_study_and_keeps_cycle_series(
    pushgateway, tmp_path, monkeypatch
):
    monkeypatch.setenv(publishing.PUSHGATEWAY_VARIABLE, pushgateway)
    for study in ("finished", "running"):
        loss = GaugeMetricFamily(*GAUGES["loss"], 1.0)
        PushgatewayClient(pushgateway, study).update_task("nmt-train", "train/a/1", [loss])
    release_time = datetime(2030, 1, 1, tzinfo=UTC)
    publishing.publish_retraining_outcome("finished", "released", release_time)
    publishing.publish_retraining_outcome("finished", "nothing new", release_time)
    run_task(create_task("report"), STAGE, start_run("finished", tmp_path), 1)
    wait_until(lambda: not fetch_series(pushgateway, "equimt_training_loss", "finished"))
    assert fetch_series(pushgateway, "equimt_training_loss", "running")
    assert fetch_series(pushgateway, "score_ratio", "finished") == {"equimt-results": 0.5}
    assert set(fetch_series(pushgateway, "equimt_tick_timestamp_seconds", "finished", "outcome")) == {
        "released",
        "nothing_new",
    }
    assert fetch_series(pushgateway, "equimt_release_timestamp_seconds", "finished") == {
        "equimt-ticks": release_time.timestamp()
    }


@contextmanager
def run_faulty_server(failure_mode, received_requests):
    """Yield the address of a server that fails as `failure_mode` specifies: `down`, `unauthorized` or `endless`."""
    stop_event = threading.Event()

    def handle_connection(connection):
        with connection, suppress(OSError):
            received_requests.append(connection.recv(65536))
            connection.sendall(
                b"HTTP/1.0 401 No\r\n\r\n" if failure_mode == "unauthorized" else b"HTTP/1.0 200 OK\r\n\r\n"
            )
            while failure_mode == "endless" and not stop_event.wait(0.01):
                connection.sendall(b" ")

    def accept_connections():
        with suppress(OSError):
            while True:
                threading.Thread(target=handle_connection, args=[server.accept()[0]], daemon=True).start()

    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if failure_mode != "down":
            server.listen()
            threading.Thread(target=accept_connections, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.getsockname()[1]}"
        finally:
            stop_event.set()


@pytest.mark.parametrize("failure_mode", ["down", "unauthorized", "endless"])
def test_faulty_pushgateway_logs_a_warning_without_failing_the_task(
    failure_mode, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("equimt_core.telemetry.pushgateway.TIMEOUT_SECONDS", 0.5)
    run_state, received_requests = start_run("unpublished", tmp_path), []
    with run_faulty_server(failure_mode, received_requests) as address:
        monkeypatch.setenv(publishing.PUSHGATEWAY_VARIABLE, f"http://user:hunter2@{address}")
        run_task(create_task("report"), STAGE, run_state, 1)
        publishing.publish_retraining_outcome("unpublished", "failed", None)
    assert run_state.get_task_status("report").status == "done"
    assert "did not reach the Pushgateway" in caplog.text
    assert "hunter2" not in caplog.text
    assert (
        failure_mode == "down"
        or base64.b64encode(b"user:hunter2") in wait_until(lambda: received_requests)[0]
    )


def test_invalid_pushgateway_url_logs_a_warning(monkeypatch, caplog):
    monkeypatch.setenv(publishing.PUSHGATEWAY_VARIABLE, "127.0.0.1:port")
    publishing.publish_retraining_outcome("unpublished", "failed", None)
    assert "did not reach the Pushgateway (InvalidURL)" in caplog.text

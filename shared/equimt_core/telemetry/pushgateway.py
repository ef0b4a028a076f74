"""A Pushgateway client. An unavailable or unresponsive server causes a warning and a short delay."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import requests
from prometheus_client import Metric, delete_from_gateway, push_to_gateway, pushadd_to_gateway
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.parser import text_string_to_metric_families

RESULTS_JOB, TASKS_JOB, RETRAINING_JOB = "equimt-results", "equimt-tasks", "equimt-ticks"
"""The values of the label `job`."""
TIMEOUT_SECONDS = 3.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StaticCollector:
    """A Prometheus collector that returns a fixed set of metric families."""

    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        """Return the metric families."""
        return self.families


class PushgatewayClient:
    """Manages the metric groups of `study` on the Pushgateway at `url`."""

    def __init__(self, url: str, study: str) -> None:
        self._url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._study, self._has_warned = study, False

    def replace_results(self, text: str) -> None:
        """Replace the study's results with `text`, in Prometheus text format.

        The run has ended, so this also deletes the series left by killed tasks.
        """

        def push_results() -> None:
            families = StaticCollector(list(text_string_to_metric_families(text)))
            push_to_gateway(self._url, RESULTS_JOB, families, **self._build_group_options())
            for labels in self._list_groups():
                if (labels["job"], labels.get("study")) == (TASKS_JOB, self._study):
                    self.delete_task(labels["stage"], labels["task"])

        self.join_request_thread(self.start_request_thread(push_results))

    def push_retraining_outcome(
        self, outcome: str, released_at: datetime | None, unreadable_count: int
    ) -> None:
        """Push the current time for `outcome`, the release time `released_at` and `unreadable_count`."""
        help_text = "End time of the last scheduled retraining run with this outcome."
        end_time_gauge = GaugeMetricFamily("equimt_tick_timestamp_seconds", help_text, time.time())
        help_text = "Number of corpora that the last scheduled retraining run could not read."
        state_gauges = [GaugeMetricFamily("equimt_tick_unreadable_corpora", help_text, unreadable_count)]
        if released_at:
            help_text = "Release time of the current model."
            state_gauges.append(
                GaugeMetricFamily("equimt_release_timestamp_seconds", help_text, released_at.timestamp())
            )

        def push_gauges() -> None:
            push_to_gateway(
                self._url,
                RETRAINING_JOB,
                StaticCollector([end_time_gauge]),
                **self._build_group_options(outcome=outcome),
            )
            push_to_gateway(
                self._url, RETRAINING_JOB, StaticCollector(state_gauges), **self._build_group_options()
            )

        self.join_request_thread(self.start_request_thread(push_gauges))

    def update_task(self, stage: str, task: str, families: list[Metric]) -> None:
        """Add `families` to the group of `task` in `stage`.

        The group is not replaced, because several pods can share a task and only one reports its loss.
        """
        pushadd_to_gateway(
            self._url,
            TASKS_JOB,
            StaticCollector(families),
            **self._build_group_options(stage=stage, task=task),
        )

    def delete_task(self, stage: str, task: str) -> None:
        """Delete the group of `task` in `stage`."""
        delete_from_gateway(self._url, TASKS_JOB, **self._build_group_options(stage=stage, task=task))

    def try_request(self, send_request: Callable[[], None]) -> None:
        """Call `send_request`, and log a warning if it raises."""
        try:
            send_request()
        except Exception as error:  # a metrics failure must not fail the task
            # The exception message may contain a password.
            response = getattr(error, "response", None)
            self._warn_once(type(error).__name__ if response is None else f"HTTP {response.status_code}")

    def start_request_thread(self, send_request: Callable[[], None]) -> threading.Thread:
        """Call `send_request` in a daemon thread, and return the thread.

        A socket timeout bounds neither a DNS lookup nor a slow response.
        """
        thread = threading.Thread(target=self.try_request, args=[send_request], daemon=True)
        thread.start()
        return thread

    def join_request_thread(self, thread: threading.Thread) -> None:
        """Wait up to TIMEOUT_SECONDS for `thread`, and log a warning if it is still running."""
        thread.join(TIMEOUT_SECONDS)
        if thread.is_alive():
            self._warn_once("no response")

    def _warn_once(self, reason: str) -> None:
        if not self._has_warned:
            logger.warning("warning: metrics did not reach the Pushgateway (%s); no result is lost", reason)
        self._has_warned = True

    def _build_group_options(self, **labels: str) -> dict[str, Any]:
        return {"grouping_key": {"study": self._study, **labels}, "handler": _create_request_handler}

    def _list_groups(self) -> list[dict[str, str]]:
        response = _send_request("GET", f"{self._url}/api/v1/metrics")
        return [group["labels"] for group in response.json()["data"]]


def _create_request_handler(
    url: str, method: str, timeout: float, headers: Any, data: bytes
) -> Callable[[], Any]:
    """Return a request callback that, unlike prometheus_client's default, uses the credentials in `url`."""
    return lambda: _send_request(method, url, headers=dict(headers), data=data)


def _send_request(method: str, url: str, **options: Any) -> requests.Response:
    response = requests.request(method, url, timeout=TIMEOUT_SECONDS, **options)
    response.raise_for_status()
    return response

"""Retries of S3 operations: a few immediate retries of each HTTP request, then backoff for the whole operation."""

import logging
import os
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import urllib3

from equimt_core.errors import InputError, UnavailableError

RETRY_SECONDS_VARIABLE = "EQUIMT_S3_RETRY_SECONDS"
DEFAULT_RETRY_SECONDS = 300
MAX_DELAY_SECONDS = 20
# 409 means that two conditional writes conflicted, and both may have failed.
TRANSIENT_STATUSES = (409, 429, 500, 502, 503, 504)
_ERROR_BODY = re.compile(rb"<Error[\s>](?:.*?<Code>(\w+)</Code>)?", re.DOTALL)

logger = logging.getLogger(__name__)


class NoConnectionError(UnavailableError):
    """The endpoint sent no S3 response, so it may be misconfigured."""


class CheckedPoolManager(urllib3.PoolManager):
    """Rejects a write whose response has status 200 and an error body, which minio-py treats as success.

    S3 sends the status of CompleteMultipartUpload before it knows the outcome.
    """

    def __init__(self, location: str, connection_count: int) -> None:
        # MinIO sends Retry-After: 60 for every request for an object that it has lost.
        retries = urllib3.Retry(
            total=4,
            backoff_factor=0.2,
            status_forcelist=TRANSIENT_STATUSES,
            allowed_methods=None,
            respect_retry_after_header=False,
        )
        super().__init__(
            maxsize=connection_count, timeout=urllib3.Timeout(connect=10, read=60), retries=retries
        )
        self._location = location

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> Any:  # type: ignore[override]
        """Send a `method` request to `url`. Raise UnavailableError if a write returns an error body.

        `redirect` and `options` are passed to urllib3.
        """
        response = super().urlopen(method, url, redirect, **options)
        if method != "GET" and response.status == 200 and (error := _ERROR_BODY.search(response.data)):
            code = (error[1] or b"no error code").decode()
            raise UnavailableError(f"{self._location}: a write failed after HTTP 200 ({code})")
        return response


@dataclass
class Backoff:
    """Exponential backoff with jitter, for at most `timeout` seconds per operation."""

    timeout: float
    is_endpoint_verified: bool
    """Until an operation succeeds, connection failures are not retried: the endpoint may be wrong."""

    def call[T](self, operation: Callable[[], T]) -> T:
        """Return the result of `operation`, retrying it after each UnavailableError until the timeout."""
        deadline, max_delay = time.monotonic() + self.timeout, 1.0
        while True:
            try:
                result = operation()
            except UnavailableError as error:
                remaining = deadline - time.monotonic()
                if remaining <= 0 or (isinstance(error, NoConnectionError) and not self.is_endpoint_verified):
                    raise
                logger.warning("%s; retrying for up to %.0f s", error, remaining)
            else:
                self.is_endpoint_verified = True
                return result
            time.sleep(min(remaining, random.uniform(max_delay / 2, max_delay)))
            max_delay = min(2 * max_delay, MAX_DELAY_SECONDS)


def get_retry_timeout() -> float:
    """Return the retry timeout in seconds from EQUIMT_S3_RETRY_SECONDS, or the default."""
    value = os.environ.get(RETRY_SECONDS_VARIABLE) or str(DEFAULT_RETRY_SECONDS)
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        raise InputError(f"{RETRY_SECONDS_VARIABLE} must be a non-negative number of seconds, not {value!r}")
    return float(value)

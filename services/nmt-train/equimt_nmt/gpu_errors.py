"""Detect transient GPU and interconnect failures, and report them as retryable."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from equimt_core.errors import InputError, RetryableError

# torch has no exception class for ECC errors, and NCCL's watchdog aborts the process, leaving only its log.
_TRANSIENT_FAILURE_PATTERN = re.compile(
    r"^.*(NCCL error|NCCL communicator was aborted|Watchdog caught collective operation timeout"
    r"|uncorrectable (ECC|NVLink) error).*$",
    re.MULTILINE,
)


def raise_if_transient(log: str) -> None:
    """Raise RetryableError, quoting the line, if `log` reports an NCCL, NVLink or ECC failure."""
    if match := _TRANSIENT_FAILURE_PATTERN.search(log):
        raise RetryableError(f"GPU or interconnect failure; run the task again: {match[0].strip()}")


@contextmanager
def translate_gpu_errors() -> Iterator[None]:
    """Convert NCCL, NVLink and ECC failures to RetryableError."""
    try:
        yield
    except (InputError, RetryableError):
        raise
    except Exception as error:
        raise_if_transient(str(error))
        raise

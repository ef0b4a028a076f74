"""The retry policy for terminated pods, as an Argo expression and as a Python predicate."""

import json

RETRYABLE_EXIT_CODES = ("-1", "75", "137", "143", "255")
"""Unknown, retryable error, SIGKILL after the grace period, an early SIGTERM, and a node reboot."""
EVICTION_MESSAGES = ("node shutdown", "low on resource")
"""Substrings of Argo's message that are retried for any exit code. A deleted pod has the phase Error instead."""
NON_RETRYABLE_MESSAGES = (
    "OOMKilled",
    "Usage of EmptyDir",
    "shutdown with strategy",
    "longer than the specified deadline",
)
"""A pod that exceeded its memory, disk or time limit, or whose workflow was stopped, also has a retryable exit code."""


def _format_contains_any(substrings: tuple[str, ...]) -> str:
    return " || ".join(f'lastRetry.message contains "{substring}"' for substring in substrings)


RETRY_EXPRESSION = (
    f'(lastRetry.status == "Error" || lastRetry.exitCode in {json.dumps(RETRYABLE_EXIT_CODES)}'
    f" || {_format_contains_any(EVICTION_MESSAGES)})"
    f" && not ({_format_contains_any(NON_RETRYABLE_MESSAGES)})"
)


def is_retryable(phase: str, exit_code: int | None, message: str) -> bool:
    """Return whether Argo retries a pod that terminated with `phase`, `exit_code` and `message`."""
    is_interrupted = phase == "Error" or exit_code is None or str(exit_code) in RETRYABLE_EXIT_CODES
    is_interrupted = is_interrupted or any(substring in message for substring in EVICTION_MESSAGES)
    return is_interrupted and not any(substring in message for substring in NON_RETRYABLE_MESSAGES)

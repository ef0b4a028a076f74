"""Exceptions that are reported as one message and an exit code, without a traceback."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class EquimtError(Exception):
    """The base class of expected failures. The message describes the cause."""

    exit_code = 1


class InputError(EquimtError, ValueError):
    """A file, setting or argument is invalid. The message names it and the reason."""

    exit_code = 2


class RetryableError(EquimtError):
    """The operation was interrupted or a server was unavailable. Running it again resumes it."""

    exit_code = 75


class UnavailableError(RetryableError):
    """A request to the store failed for a reason that may be transient."""


class UnreadableObjectError(UnavailableError):
    """The server responds but fails to return this object. This may be transient, so it is retryable."""


DISK_FULL_HINT = (
    "Free disk space (`equimt gc` lists what a store can delete), then rerun the command to resume"
)
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Only for errors without an errno: those from NumPy, safetensors and child processes.
_DISK_FULL_MESSAGE_PATTERN = re.compile(
    "|".join([*map(os.strerror, _DISK_FULL_ERRNOS), r"^\d+ requested and \d+ written"])
)


def _is_disk_full_error(error: Exception) -> bool:
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno in _DISK_FULL_ERRNOS
    return bool(_DISK_FULL_MESSAGE_PATTERN.search(str(error)))


@contextmanager
def translate_disk_full_error() -> Iterator[None]:
    """Convert an exception caused by a full disk or a quota into a RetryableError that names the path."""
    try:
        yield
    except (InputError, RetryableError):
        raise
    except Exception as error:
        if not _is_disk_full_error(error):
            raise
        reason = getattr(error, "strerror", None) or os.strerror(errno.ENOSPC)
        # For a copy, `filename` is the source and `filename2` is the destination.
        path = getattr(error, "filename2", None) or getattr(error, "filename", None)
        raise RetryableError(
            f"cannot write to {path or 'the temporary directory (TMPDIR) or the output'}: {reason}. {DISK_FULL_HINT}"
        ) from None


@contextmanager
def exit_on_error(prefix: str = "error: ") -> Iterator[None]:
    """Print an EquimtError or a file error to stderr after `prefix`, and exit with its exit code.

    This is the top-level exception handler of a process.
    """
    try:
        with translate_disk_full_error():
            yield
    except EquimtError as error:
        print(f"{prefix}{error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if error.filename is None:
            raise
        print(f"{prefix}{error.filename}: {error.strerror}", file=sys.stderr)
        sys.exit(InputError.exit_code)

"""Translate by running a user's shell command."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from equimt.inputs.translations import format_line_count
from equimt_core.concurrency.watchdog import guard_process_group
from equimt_core.errors import InputError
from equimt_core.io.text import stream_lines, write_lines

_POLL_SECONDS = 0.05
_MAX_OUTPUT_RATIO = 20


def run_translation_command(command: str, sources: Sequence[str], timeout: float | None = None) -> list[str]:
    """Run the shell `command` with `sources` on stdin, and return its output lines.

    The command is killed after `timeout` seconds without output. Many systems buffer all output until the end, so
    the default is 60 seconds plus 1 second per 10 lines.
    """
    if timeout is not None and not timeout > 0:
        raise InputError(f"the timeout must be above 0 seconds, not {timeout}")
    # Use files instead of pipes, so that no buffering in the command can cause a deadlock.
    with tempfile.TemporaryDirectory(prefix="equimt-") as temporary_directory:
        input_path, output_path, log_path = (Path(temporary_directory, name) for name in ("in", "out", "log"))
        write_lines(input_path, sources)
        with input_path.open("rb") as stdin, output_path.open("wb") as stdout, log_path.open("wb") as stderr:
            process = subprocess.Popen(
                command, shell=True, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
            )
        with guard_process_group(process):
            failure_reason = _wait_for_command(
                process,
                output_path,
                _MAX_OUTPUT_RATIO * input_path.stat().st_size + 10**6,
                timeout or 60 + len(sources) / 10,
            )
        if failure_reason is None:
            with output_path.open("rb") as stream:
                translations = list(stream_lines(stream, f"the output of {command!r}"))
            if len(translations) == len(sources):
                return translations
            failure_reason = f"wrote {format_line_count(len(translations))} for {len(sources):,} input lines"
        raise InputError(f"the command {command!r} {failure_reason}{_format_last_log_line(log_path)}")


def _wait_for_command(
    process: subprocess.Popen, output_path: Path, max_output_bytes: int, timeout: float
) -> str | None:
    """Wait for `process` to exit. Return a description of the failure, or None on success."""
    previous_size, last_output_time = 0, time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            exit_code = process.wait(_POLL_SECONDS)
            if exit_code:
                return (
                    f"failed with exit code {exit_code}"
                    if exit_code > 0
                    else f"was killed by signal {-exit_code}"
                )
        if (current_size := output_path.stat().st_size) > max_output_bytes:
            return f"wrote over {_MAX_OUTPUT_RATIO} times the size of its input, and was killed"
        if process.returncode == 0:
            return None
        if current_size > previous_size:
            previous_size, last_output_time = current_size, time.monotonic()
        elif time.monotonic() - last_output_time > timeout:
            return f"timed out: no output for {timeout:g} s (if it is only slow, increase --timeout)"


def _format_last_log_line(log_path: Path) -> str:
    with log_path.open("rb") as file:
        file.seek(max(0, log_path.stat().st_size - 400))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return f"; its last message was {lines[-1].strip()!r}" if lines else ""

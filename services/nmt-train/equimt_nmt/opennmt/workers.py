"""The processes that run `driver.py`, one for each device."""

import json
import os
import select
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from equimt_core.concurrency.watchdog import guard_process_group
from equimt_core.errors import EquimtError, RetryableError

DRIVER_PATH = Path(__file__).with_name("driver.py")


@dataclass(frozen=True)
class WorkerGroup:
    """The driver processes, in rank order, and their shared log file."""

    processes: list[subprocess.Popen[bytes]]
    log_path: Path

    def wait_for_reports(self) -> list[dict[str, Any]]:
        """Wait for every rank to finish a step, and return their statistics."""
        return self._read_responses(self.processes)

    def resume(self) -> None:
        """Start the next step on every rank."""
        for process in self.processes:
            _send_request(process, "resume")

    def call_first_rank(self, method_name: str, *paths: Path) -> Any:
        """Call `method_name` with `paths` on rank 0, between steps, and return the result."""
        _send_request(self.processes[0], method_name, *map(str, paths))
        return self._read_responses(self.processes[:1])[0]

    def _read_responses(self, processes: list[subprocess.Popen[bytes]]) -> list[Any]:
        # Read from whichever pipe is ready, because the other ranks may be blocked on a rank that has exited.
        pending_pipes = [process.stdout for process in processes if process.stdout]
        lines = dict.fromkeys(pending_pipes, b"")
        while pending_pipes:
            pipe = select.select(pending_pipes, [], [])[0][0]
            pending_pipes.remove(pipe)
            lines[pipe] = pipe.readline()
            if not lines[pipe]:
                exit_code = next(process for process in processes if process.stdout is pipe).wait()
                if exit_code == -signal.SIGKILL:
                    raise RetryableError("OpenNMT-py was killed by signal 9, possibly out of memory")
                reason = f"was killed by signal {-exit_code}" if exit_code < 0 else "failed"
                raise EquimtError(
                    f"OpenNMT-py {reason}:\n{self.log_path.read_text('utf-8', 'replace')[-4000:]}"
                )
        return [json.loads(line) for line in lines.values()]


@contextmanager
def start_workers(
    python_path: Path, directory: Path, rank_count: int, thread_count: int
) -> Iterator[WorkerGroup]:
    """Start `rank_count` drivers in `directory`, sharing `thread_count` threads, and yield their group.

    They run with the interpreter `python_path`. No driver or data loader outlives the task, even after SIGKILL.
    """
    workers = WorkerGroup([], directory / "opennmt.log")
    environment = os.environ | {"OMP_NUM_THREADS": str(max(1, thread_count // rank_count))}
    with ExitStack() as stack:
        with workers.log_path.open("ab") as log:
            for rank in range(rank_count):
                process = subprocess.Popen(
                    [python_path, "-I", "-W", "ignore", DRIVER_PATH, directory, str(rank)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=environment,
                    process_group=0,  # Ctrl-C must not kill the workers before the checkpoint
                )
                workers.processes.append(stack.enter_context(process))
                stack.enter_context(guard_process_group(process))
        yield workers


def _send_request(process: subprocess.Popen[bytes], *request: str) -> None:
    assert process.stdin
    with suppress(BrokenPipeError):  # reading the response reports the failure
        os.write(process.stdin.fileno(), f"{json.dumps(request)}\n".encode())

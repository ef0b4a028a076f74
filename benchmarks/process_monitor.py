"""python -S process_monitor.py REPORT COMMAND...

Run a command, and write its exit code, wall-clock seconds, CPU seconds and peak kB to REPORT. This is a separate,
small process because on Linux a child inherits its parent's peak RSS.
"""

import os
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path


def list_process_tree(pid: str) -> list[str]:
    """Return `pid` and the PIDs of its descendants."""
    children = defaultdict(list)
    for child_pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError):  # the process has exited
            children[
                Path(f"/proc/{child_pid}/stat").read_bytes().rpartition(b")")[2].split()[1].decode()
            ].append(child_pid)
    pids = [pid]
    for parent_pid in pids:
        pids += children[parent_pid]
    return pids


def read_pss_kb(pid: str) -> int:
    """Return the proportional set size of `pid`: resident memory, with each shared page divided among its users."""
    with suppress(OSError, IndexError):
        return int(Path("/proc", pid, "smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return 0


def sample_memory(pid: str, memory_samples_kb: list[int]) -> None:
    """Append the total PSS of the process tree of `pid` to `memory_samples_kb`, until this process exits."""
    while True:
        start = time.thread_time()
        if len(pids := list_process_tree(pid)) > 1:  # for a single process, `ru_maxrss` is exact
            memory_samples_kb.append(sum(map(read_pss_kb, pids)))
        time.sleep(max(0.05, 50 * (time.thread_time() - start)))  # takes at most 2% of a core


def main(report_path: str, *command: str) -> None:
    """Run `command` and write its measurements to `report_path`."""
    memory_samples_kb: list[int] = []
    start = time.perf_counter()
    pid = os.posix_spawnp(command[0], command, os.environ)
    threading.Thread(target=sample_memory, args=(str(pid), memory_samples_kb), daemon=True).start()
    _, status, usage = os.wait4(pid, 0)
    seconds, peak_kb = time.perf_counter() - start, max([usage.ru_maxrss, *memory_samples_kb])
    exit_code = os.waitstatus_to_exitcode(status)
    Path(report_path).write_text(f"{exit_code} {seconds} {usage.ru_utime + usage.ru_stime} {peak_kb}")


if __name__ == "__main__":
    main(*sys.argv[1:])

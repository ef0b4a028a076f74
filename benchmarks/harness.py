"""Shared benchmark utilities: environments for the baseline tools, process timing and result tables."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from equimt_core.result_table import Table

ROOT = Path(__file__).parent.parent
DATA_DIRECTORY = Path(os.environ.get("EQUIMT_DATA") or ROOT.parent / "shared" / "data").resolve()
EQUIMT_COMMAND = [sys.executable, "-m", "equimt"]

PEERS_DIRECTORY = ROOT / ".peers"
PEER_PYTHON_VERSION = "3.12"
"""The newest Python for which gensim, bicleaner-ai-glove and Eole's dependencies all have wheels."""


def log_message(message: str) -> None:
    """Print `message` to stderr."""
    print(message, file=sys.stderr, flush=True)


def find_peer_interpreter() -> Path:
    """Return a Python PEER_PYTHON_VERSION: the one on PATH, or one that micromamba installs in PEERS_DIRECTORY."""
    name = f"python{PEER_PYTHON_VERSION}"
    # A version manager's shim is on PATH even when its version is not selected, and then fails.
    if (path := shutil.which(name)) and not subprocess.run([path, "-V"], capture_output=True).returncode:
        return Path(path)
    interpreter = PEERS_DIRECTORY / name / "bin" / name
    if not interpreter.exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"this benchmark's peers need {name}: put it or micromamba on PATH")
        log_message(f"installing {name}")
        create_command = [
            "micromamba",
            "create",
            "-q",
            "-y",
            "-p",
            interpreter.parents[1],
            "-c",
            "conda-forge",
        ]
        subprocess.run([*create_command, f"python={PEER_PYTHON_VERSION}"], check=True, stdout=sys.stderr)
    return interpreter


def ensure_peer_environment(name: str, *installs: Sequence[str], interpreter: str | None = None) -> Path:
    """Return the Python of the virtual environment `name`, created once by `pip install` with each of `installs`.

    The environment is based on `interpreter`, by default the result of `find_peer_interpreter`.
    """
    directory = PEERS_DIRECTORY / name
    python, marker_file = directory / "bin" / "python", directory / "installed.json"
    if not (python.exists() and marker_file.exists() and marker_file.read_text() == json.dumps(installs)):
        log_message(f"installing {name}")
        subprocess.run(
            [interpreter or find_peer_interpreter(), "-m", "venv", "--clear", directory], check=True
        )
        for arguments in installs:
            subprocess.run([python, "-m", "pip", "install", "-q", *arguments], check=True, stdout=sys.stderr)
        marker_file.write_text(json.dumps(installs))
    return python


@dataclass(frozen=True)
class Timing:
    """The resource usage and standard output of a finished process."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    """The combined peak memory of the process and its descendants."""
    stdout: str


def measure_command(
    command: Sequence[object], env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> Timing:
    """Run `command` in `cwd`, with the additional variables `env`, and return its timing.

    If the command fails, exit with the end of its stderr.
    """
    with tempfile.NamedTemporaryFile("r") as report_file:
        process = subprocess.run(
            [
                sys.executable,
                "-S",
                "-P",
                Path(__file__).with_name("process_monitor.py"),
                report_file.name,
                *map(str, command),
            ],
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, **(env or {})},
            cwd=cwd,
        )
        exit_code, *measurements = report_file.read().split() or [process.returncode]
    if int(exit_code):
        raise SystemExit(f"{command} exited with code {exit_code}:\n{process.stderr[-4000:]}")
    seconds, cpu_seconds, peak_kb = map(float, measurements)
    return Timing(seconds, cpu_seconds, peak_kb / 1024, process.stdout)


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print `rows` under the headers `columns`, with floats rounded to two decimals."""
    cells = [[f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    print(Table.from_rows([columns, *cells]).to_text())


def print_speedups(speedups: Mapping[str, float]) -> None:
    """Print a benchmark's last line: `speedups`, the baseline's time divided by equimt's for each case, as JSON."""
    print(json.dumps({"ratios": {case: round(speedup, 2) for case, speedup in speedups.items()}}))

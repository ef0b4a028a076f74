"""Install and locate the virtual environment of OpenNMT-py."""

import os
import subprocess
import sys
from pathlib import Path

from equimt_core.errors import EquimtError, InputError
from equimt_core.io.cache import get_cache_directory
from equimt_nmt.settings import HardwareSettings

DIRECTORY_VARIABLE = "EQUIMT_OPENNMT"
OPENNMT_REQUIREMENT = "OpenNMT-py==3.5.1"
REQUIREMENTS_PATH = Path(__file__).with_name("requirements.txt")
UNUSED_TRANSFORMS = ("clean", "fuzzymatch", "inlinetags", "terminology")
"""Unused modules of `onmt/transforms`, all of which OpenNMT-py imports. `install_environment` deletes them.

They import fastText and pyahocorasick, which have no wheels for Python 3.15, and spaCy and RapidFuzz.
"""
MARKER_FILE = "equimt-installed.txt"
"""Marks a directory as managed by equimt. It is empty until installation completes, and then lists the pins."""


def get_environment_directory() -> Path:
    """Return the directory named by EQUIMT_OPENNMT, or the default in the user's cache."""
    return (
        Path(os.environ.get(DIRECTORY_VARIABLE) or get_cache_directory() / "opennmt").expanduser().absolute()
    )


def find_python() -> Path:
    """Return the environment's Python executable, or raise InputError with installation instructions."""
    if not _is_installed():
        raise InputError(
            f"engine: opennmt is not set up in {get_environment_directory()}; run `equimt setup opennmt`"
        )
    return _get_python_path()


def check_opennmt_requirements(hardware: HardwareSettings) -> Path:
    """Return the Python executable of OpenNMT-py. Raise InputError if it is not installed or cannot use `hardware`."""
    if hardware.precision == "bfloat16":
        raise InputError("hardware.precision: OpenNMT-py does not support bfloat16; choose auto or float32")
    return find_python()


def install_environment(create_venv: bool = True) -> Path:
    """Create the environment or update it to the current pins, and return its Python executable.

    If `create_venv` is false, install into the running interpreter's environment, as the container image does.
    """
    if _is_installed():
        return _get_python_path()
    marker_path, venv = get_environment_directory() / MARKER_FILE, _get_python_path().parents[1]
    get_environment_directory().mkdir(parents=True, exist_ok=True)
    if not marker_path.exists() and any(get_environment_directory().iterdir()):
        raise InputError(
            f"{get_environment_directory()} is not empty; set {DIRECTORY_VARIABLE} to a new or empty directory"
        )
    marker_path.write_text("")
    if create_venv:
        _run_setup_command(sys.executable, "-m", "venv", "--clear", venv)
    else:
        venv.symlink_to(sys.prefix)
    install_command: list[str | Path] = [_get_python_path(), "-m", "pip", "install", "--no-warn-conflicts"]
    _run_setup_command(*install_command, "--requirement", REQUIREMENTS_PATH)
    _run_setup_command(*install_command, "--no-deps", OPENNMT_REQUIREMENT)
    for name in UNUSED_TRANSFORMS:
        for module in venv.glob(f"lib/python*/site-packages/onmt/transforms/{name}.py"):
            module.unlink()
    _run_setup_command(_get_python_path(), "-I", "-W", "ignore", "-c", "import onmt.train_single")
    marker_path.write_text(_read_pinned_requirements())
    return _get_python_path()


def _run_setup_command(*command: str | Path) -> None:
    if subprocess.run(command, stdout=2).returncode:
        raise EquimtError(f"could not set up {get_environment_directory()}; see the command output above")


def _get_python_path() -> Path:
    return get_environment_directory() / "venv" / "bin" / "python"


def _read_pinned_requirements() -> str:
    pins = [line for line in REQUIREMENTS_PATH.read_text().splitlines() if not line.startswith("#")]
    return "\n".join([*pins, OPENNMT_REQUIREMENT, ""])


def _is_installed() -> bool:
    marker_path = get_environment_directory() / MARKER_FILE
    return (
        _get_python_path().exists()
        and marker_path.exists()
        and marker_path.read_text() == _read_pinned_requirements()
    )

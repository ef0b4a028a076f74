"""A simulated user shell whose state persists between commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from docs.pages import ROOT

EQUIMT_COMMAND = shlex.join([sys.executable, "-P", str(Path(__file__).with_name("reduced_cli.py"))])
SERVER_VARIABLE_PATTERN = re.compile("AWS_|ARGO_|KUBECONFIG|EQUIMT_STORE|EQUIMT_PUSHGATEWAY")
"""Matches the variables that point to the developer's servers, which documented commands must not access."""


class Terminal:
    """Runs shell commands, saving the exported variables and the working directory in a state file."""

    def __init__(self, directory: Path, state_file: Path):
        self._state_file = state_file
        search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._environment = {
            name: value for name, value in os.environ.items() if not SERVER_VARIABLE_PATTERN.match(name)
        }
        self._environment |= {"PATH": search_path, "HF_HUB_OFFLINE": "1"}
        state_file.write_text(f"cd {shlex.quote(str(directory))}\n")

    @property
    def working_directory(self) -> Path:
        """The shell's current working directory."""
        return Path(self._run_bash("pwd").stdout.strip())

    def run(self, command: str) -> subprocess.CompletedProcess:
        """Run `command`, with stderr merged into `stdout`. Exported variables and the working directory persist."""
        save_state_command = (
            f"""{{ export -p; printf 'cd %q' "$PWD"; }} > {shlex.quote(str(self._state_file))}"""
        )
        return self._run_bash(
            f'trap {shlex.quote(save_state_command)} EXIT; equimt() {{ {EQUIMT_COMMAND} "$@"; }}\n{command}'
        )

    def dry_run(self, command: str) -> subprocess.CompletedProcess:
        """Validate the `equimt` and `make` arguments in `command`.

        Other programs are skipped, and no state persists.
        """
        stub_definitions = f"""
            equimt() {{ {EQUIMT_COMMAND} --check "$@"; }}
            make() {{ command -p make --dry-run --directory {shlex.quote(str(ROOT))} "$@"; }}
            command_not_found_handle() {{ :; }}
            .() {{ :; }}
            PATH=/nowhere"""
        return self._run_bash(f"{stub_definitions}\n{command}")

    def _run_bash(self, script: str) -> subprocess.CompletedProcess:
        return subprocess.run(
            ["bash", "-o", "pipefail", "-c", f"source {shlex.quote(str(self._state_file))}\n{script}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=self._environment,
        )

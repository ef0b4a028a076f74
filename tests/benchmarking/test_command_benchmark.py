"""Tests of the command benchmark and its process measurements."""

import re
import subprocess
import sys
from itertools import chain

import pytest
import typer
from benchmarks.commands.cases import CASES, NOT_TIMED
from benchmarks.harness import ROOT, measure_command

import equimt
from equimt.cli import app


def iterate_commands(group, path=()):
    """Yield the path of subcommand names and the command object for each command under `group`."""
    for name, command in group.commands.items():
        command_path = (*path, name)
        yield from (
            iterate_commands(command, command_path)
            if hasattr(command, "commands")
            else [(command_path, command)]
        )


COMMANDS = dict(iterate_commands(typer.main.get_command(app)))


@pytest.mark.parametrize("command_path", COMMANDS, ids=" ".join)
def test_every_command_is_benchmarked_or_explicitly_excluded(command_path):
    lines = chain((case.command for case in CASES.values()), NOT_TIMED)
    assert any(tuple(line.split()[: len(command_path)]) == command_path for line in lines)


@pytest.mark.parametrize("name", CASES)
def test_case_is_a_valid_command_and_calls_the_public_api(name):
    arguments = CASES[name].command.split()
    [command_path] = [
        command_path for command_path in COMMANDS if tuple(arguments[: len(command_path)]) == command_path
    ]
    COMMANDS[command_path].make_context(name, arguments[len(command_path) :])
    function_names = re.findall(r"equimt\.(\w+)", CASES[name].python_call)
    assert function_names and set(function_names) <= set(equimt.__all__)


@pytest.mark.slow
def test_benchmark_prints_a_header_and_one_row_per_case():
    command = [sys.executable, "-m", "benchmarks.commands", "init", "--side=command"]
    header, _, row = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert header.startswith("| Command | Python call | Size |")
    assert re.match(r"\| `init` \| `init` \|  \| [\d.]+ \| [\d.]+ \| \d+ \|", row)


@pytest.mark.slow
def test_peak_memory_includes_descendants_and_excludes_the_caller():
    caller_buffer = b"x" * (300 << 20)
    child_script = "import sys; buffer = b'x' * (100 << 20); print(flush=True); sys.stdin.read()"
    parent_script = f"""
import subprocess as s, sys, time
children = [s.Popen([sys.executable, "-Sc", {child_script!r}], stdin=s.PIPE, stdout=s.PIPE) for _ in range(2)]
for child in children: child.stdout.readline()
time.sleep(2)
for child in children: child.communicate()
"""
    assert 200 < measure_command([sys.executable, "-Sc", parent_script]).peak_mb < len(caller_buffer) / 2**20

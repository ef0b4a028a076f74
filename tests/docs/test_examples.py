"""Run the code blocks of each page in order, in a directory that contains only `docs/examples`.

A `text` block lists lines that the preceding `sh` block prints, in order; `...` is a wildcard. After a page has
trained a model, numbers are not compared, because they depend on the CPU.
"""

import os
import re
import shutil

import pytest

import equimt
from docs import reduced_cli
from docs.code_block_runner import SKIP_PATTERNS, run_command, run_python, validate_yaml_block
from docs.inputs import create_referenced_files
from docs.pages import PAGES, ROOT, format_relative_path, iterate_code_blocks, split_shell_commands
from docs.terminal import SERVER_VARIABLE_PATTERN, Terminal
from equimt.api import studies

EXECUTABLE_LANGUAGES = {"sh", "python", "yaml"}
BLOCKS_BY_PAGE = {
    page: list(iterate_code_blocks(page))
    for page in PAGES
    if page.name != "CONTRIBUTING.md"  # see test_contributing.py
}


def iterate_page_parameters():
    """Yield a pytest parameter for each page with executable blocks, marked slow if the page runs commands."""
    for page, blocks in BLOCKS_BY_PAGE.items():
        languages = {block.language for block in blocks}
        if languages & EXECUTABLE_LANGUAGES:
            marks = [pytest.mark.slow] if "sh" in languages else []
            yield pytest.param(page, id=format_relative_path(page), marks=marks)


def find_missing_line(expected_output, output, ignore_numbers):
    """Return the first line of `expected_output` that does not occur in order in `output`, ignoring whitespace."""
    remaining_lines = (" ".join(line.split()) for line in output.splitlines())
    for line in filter(None, (" ".join(line.split()) for line in expected_output.splitlines())):
        pattern = re.escape(line).replace(re.escape("..."), ".*")
        if ignore_numbers:
            pattern = re.sub(r"\d+(\\\.\d+)?", r"[\\d.]+", pattern)
        if not any(re.fullmatch(pattern, output_line) for output_line in remaining_lines):
            return line
    return None


@pytest.mark.parametrize("page", list(iterate_page_parameters()))
def test_page_examples_run_and_print_the_documented_output(page, tmp_path, monkeypatch):
    for name in filter(SERVER_VARIABLE_PATTERN.match, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setattr(equimt, "run", reduced_cli.create_reduced_run(studies.run))
    shutil.copytree(ROOT / "docs/examples", tmp_path / "clone/docs/examples")
    terminal, namespace = Terminal(tmp_path / "clone", tmp_path / "shell"), {}
    output, has_trained = "", False
    for block in BLOCKS_BY_PAGE[page]:
        directory = terminal.working_directory
        if block.language == "sh":
            create_referenced_files(block.text, directory)
            output = "".join(run_command(command, terminal) for command in split_shell_commands(block.text))
            has_trained |= bool(re.search("equimt (run|retrain) ", block.text))
        elif block.language == "text":
            assert find_missing_line(block.text, output, ignore_numbers=has_trained) is None, output
        elif block.language == "python":
            monkeypatch.chdir(directory)
            run_python(block.text, namespace)
        elif block.language == "yaml":
            validate_yaml_block(block.text, directory)
        elif block.language == "csv":
            (suite_file := directory / "custom-suite.csv").write_text(block.text, "utf-8")
            assert equimt.suite(str(suite_file))


def test_every_skip_pattern_matches_an_example():
    code = "".join(block.text for blocks in BLOCKS_BY_PAGE.values() for block in blocks)
    assert not [reason for reason, pattern in SKIP_PATTERNS.items() if not re.search(pattern, code, re.M)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("equimt status --namespaec equimt", "No such option"),
        ("equimt run paper --set training.stepz=3", "unknown key"),
        ("equimt schedule smoke --cron never", "never"),
        ("make imagez", "No rule"),
    ],
)
def test_invalid_command_fails_in_a_dry_run(command, expected_message, tmp_path):
    result = Terminal(tmp_path, tmp_path / "shell").dry_run(command)
    assert result.returncode and expected_message in result.stdout

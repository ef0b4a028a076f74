"""Run the recipes in CONTRIBUTING.md on a copy of the source tree."""

import os
import shutil

import pytest

from docs.pages import ROOT, iterate_code_blocks, split_shell_commands
from docs.terminal import Terminal

pytestmark = pytest.mark.slow

BLOCKS = list(iterate_code_blocks(ROOT / "CONTRIBUTING.md"))


def apply_code_block(block, checkout):
    """Apply `block` to `checkout`.

    A diff has one context line and one added line, in either order; any other block is a new file.
    """
    name, text = block.text.removeprefix("# ").split("\n", 1)
    file = checkout / name
    if block.language == "diff":
        diff_lines = text.splitlines(keepends=True)
        assert sorted(line[0] for line in diff_lines) == [" ", "+"]
        [context_line] = (line[1:] for line in diff_lines if line.startswith(" "))
        text = file.read_text("utf-8")
        assert text.count(context_line) == 1
        text = text.replace(context_line, "".join(line[1:] for line in diff_lines))
    else:
        assert not file.exists()
    file.write_text(text, "utf-8")


@pytest.mark.parametrize("extension_kind", ["debiasing method", "suite", "target language"])
def test_extension_recipe_works_with_one_new_module_and_one_added_line(extension_kind, tmp_path, monkeypatch):
    *edits, script, expected_output = (
        block for block in BLOCKS if block.heading == f"Add a {extension_kind}"
    )
    assert [block.language for block in edits if block.language != "tsv"] == ["python", "diff"]
    for directory in ("shared", "services", "workflows"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    for block in edits:
        apply_code_block(block, tmp_path)
    roots = [tmp_path / "shared", tmp_path / "workflows", *(tmp_path / "services").iterdir()]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, roots)))

    terminal, output = Terminal(tmp_path, tmp_path / "shell"), ""
    for command in split_shell_commands(script.text):
        result = terminal.run(command)
        assert result.returncode == 0, f"{command}\n{result.stdout}"
        output += result.stdout
    for line in expected_output.text.splitlines():
        assert line in output

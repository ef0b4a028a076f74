"""Parse the manual's pages into code blocks and shell commands."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


class CodeBlock(NamedTuple):
    """A code block in a Markdown page."""

    language: str
    """The fence's info string, or `text` if it has none."""
    text: str
    heading: str
    """The nearest preceding heading."""


def format_relative_path(page: Path) -> str:
    """Return the path of `page` relative to the repository root."""
    return str(page.relative_to(ROOT))


def parse_markdown(page: Path):
    """Return the Markdown tokens of `page`."""
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def iterate_code_blocks(page: Path) -> Iterator[CodeBlock]:
    """Yield the code blocks of `page`."""
    heading, tokens = "", parse_markdown(page)
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[index + 1].content
        elif token.type == "fence":
            yield CodeBlock(token.info or "text", token.content, heading)
        else:
            assert token.type != "code_block", (
                f"{page}:{token.map[0] + 1}: indented code is not tested; use a fence"
            )


def split_shell_commands(script: str) -> Iterator[str]:
    """Yield each complete command in `script`, with its comment.

    A loop, here-document or continued line is one command.
    """
    command = ""
    for line in script.splitlines(keepends=True):
        command += line
        syntax_error = subprocess.run(["bash", "-n", "-c", command], capture_output=True).stderr
        if not syntax_error and not line.endswith("\\\n"):
            if command.strip():
                yield command.strip()
            command = ""
    assert not command, f"not valid shell: {command}"

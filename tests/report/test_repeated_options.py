"""A repeated single-value option raises an error instead of overwriting the first value."""

import pytest
import typer.main
from typer.core import TyperGroup, TyperOption
from typer.testing import CliRunner

from equimt.cli import app
from equimt_core.errors import InputError


def list_options(command, path=()):
    if isinstance(command, TyperGroup):
        for name, subcommand in command.commands.items():
            yield from list_options(subcommand, (*path, name))
    else:
        yield from ((path, option) for option in command.params if isinstance(option, TyperOption))


def test_every_single_value_option_of_every_command_rejects_a_second_value():
    root = typer.main.get_command(app)
    cases = [
        (path, option.opts[-1], [option.opts[0], "1", option.opts[-1], "2"])
        for path, option in list_options(root)
        if not option.is_flag and not option.multiple
    ]
    assert {("score",), ("audit",), ("embeddings", "train")} <= {path for path, _, _ in cases}
    for path, name, arguments in cases:
        with pytest.raises(InputError, match=f"{name}.* takes one value, but was given 2 times"):
            root.main([*path, *arguments], standalone_mode=False)


def test_second_reference_exits_with_code_2(cli):
    result = cli("score", "--ref", "a.es", "--hyp", "b.es", "--ref=c.es", code=2)
    assert result.stderr == "error: --ref takes one value, but was given 2 times\n"


def test_list_options_and_plain_flags_can_be_repeated():
    arguments = ["plan", "demo", "--only", "none", "--only", "glove", "--json", "--json"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "train/none/1" in result.stdout and "train/glove/1" in result.stdout

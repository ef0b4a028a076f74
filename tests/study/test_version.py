"""Test `equimt --version`."""

import tomllib

from support.processes import ROOT


def test_version_option_prints_the_project_version(cli):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert cli("--version").stdout == f"equimt {project['version']}\n"

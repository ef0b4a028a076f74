"""`equimt setup`."""

import sys

import typer

lazy from equimt_nmt.opennmt.environment import get_environment_directory, install_environment

app = typer.Typer(help="Install an engine that needs a separate environment.", no_args_is_help=True)


@app.command("opennmt")
def install_opennmt() -> None:
    """Install OpenNMT-py for `engine: opennmt`, in the user's cache or in the directory EQUIMT_OPENNMT."""
    install_environment()
    print(f"OpenNMT-py is installed in {get_environment_directory()}", file=sys.stderr)

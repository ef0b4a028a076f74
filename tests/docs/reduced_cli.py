"""The `equimt` command that documented examples call in tests: the real CLI, with a reduced `run`.

With `--check` as the first argument, the command line is parsed and its study planned, but nothing is run or
submitted.
"""

import sys

import typer

import equimt
from equimt import cli
lazy from equimt.api import studies

DEFAULT_VARIANT = "gn-glove"


def create_reduced_run(run):
    """Wrap `run` to plan the whole study, but train only the `smoke` preset's model, for one seed on one core.

    Without `only`, it trains just `DEFAULT_VARIANT`. A generated corpus is replaced by that of `smoke`. `retrain` is
    not reduced, because a gate verdict on such a small model is meaningless.
    """
    smoke_settings = equimt.load_study("smoke").model_dump()

    def run_reduced(study, *, changes=(), only=(), **options):
        study = equimt.load_study(study, changes)
        assert equimt.plan(study, only=only)
        changes = {
            key: smoke_settings[key] for key in ("tokenizer", "embeddings", "model", "training", "decoding")
        }
        changes["seeds"] = study.seeds[:1]
        if study.corpus.train:
            held_out_count = smoke_settings["corpus"]["generate"]["held_out"]
            changes["corpus.holdout"] = {"dev": held_out_count, "test": held_out_count}
        else:
            changes["corpus"] = smoke_settings["corpus"]
        return run(study, changes=changes, only=only or [DEFAULT_VARIANT], **options | {"cores": 1})

    return run_reduced


def validate_study(study, only=None, changes=None, **_):
    """Load and plan `study`.

    A study with a hub model is only validated against the schema, because planning queries the hub.
    """
    study = equimt.load_study(study, changes or ())
    if not any(variant.is_pretrained for variant in study.variants.values()):
        assert equimt.plan(study, only=only or ())


def disable_command_callbacks(command):
    """Replace the callbacks of `command` and its subcommands so that they only validate their arguments."""
    for subcommand in getattr(command, "commands", {}).values():
        disable_command_callbacks(subcommand)
    original_callback = command.callback
    if command.name in ("run", "retrain"):
        command.callback = validate_study
    elif command.name in ("submit", "schedule"):
        command.callback = lambda **options: original_callback(**options | {"dry_run": True, "upload": False})
    else:
        command.callback = None
    return command


if __name__ == "__main__":
    if sys.argv[1] == "--check":
        disable_command_callbacks(typer.main.get_command(cli.app))(sys.argv[2:], prog_name="equimt")
    elif sys.argv[1] == "run":
        studies.run = create_reduced_run(studies.run)
    elif sys.argv[1] == "retrain":
        sys.argv.append("--cores=1")  # synchronising threads are slow when other tests run concurrently
    cli.main()

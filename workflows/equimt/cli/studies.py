"""`equimt run`, `plan`, `init` and `runs`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from equimt.cli.options import (
    PRESET_NAMES,
    CoresOption,
    JsonOption,
    OnlyOption,
    SetOption,
    StoreOption,
    StudyArgument,
)
from equimt.cli.output import print_json, print_table
from equimt.cli.signals import install_signal_handlers
lazy from equimt.api import studies
lazy from equimt.run_results import Run, runs
lazy from equimt.study import load_study
lazy from equimt_core.store import open_store

app = typer.Typer()


@app.command()
def run(
    study: StudyArgument,
    store: StoreOption = None,
    out: Annotated[Path | None, typer.Option(help="The report directory; by default results/NAME.")] = None,
    only: OnlyOption = None,
    changes: SetOption = None,
    cores: CoresOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a study. Tasks that are cached in the store are skipped."""
    install_signal_handlers()
    loaded_study = load_study(study, changes or ())
    out = out or Path("results", loaded_study.name)
    try:
        finished_run = studies.run(loaded_study, store=store, out=out, only=only or (), cores=cores)
    except studies.RunFailedError as error:
        if error.run.has_results:
            _print_run_results(error.run, out, as_json)
        raise
    _print_run_results(finished_run, out, as_json)
    if finished_run.gate:
        print(f"Gate: {finished_run.gate['verdict']}", file=sys.stderr)
        raise typer.Exit(finished_run.gate["exit_code"])


def _print_run_results(finished_run: Run, output_directory: Path, as_json: bool) -> None:
    if as_json:
        print_json({"run": finished_run.name, **finished_run.results})
    else:
        print_table(finished_run.build_score_table())
    if finished_run.results["unmeasured"]:
        print(*finished_run.results["verdict"], sep="\n", file=sys.stderr)
    status_counts = finished_run.get_summary()["tasks"]
    failure_suffix = f", {status_counts['failed']} failed" if status_counts["failed"] else ""
    task_summary = f"{status_counts['done']} tasks done, {status_counts['cached']} cached{failure_suffix}"
    print(f"Run {finished_run.name}: {task_summary}", file=sys.stderr)
    print(f"Report: {output_directory / 'report.html'}", file=sys.stderr)


@app.command()
def plan(
    study: StudyArgument, only: OnlyOption = None, changes: SetOption = None, as_json: JsonOption = False
) -> None:
    """Validate a study and list its tasks, without reading any data."""
    tasks = studies.plan(study, only=only or (), changes=changes or ())
    if as_json:
        print_json(
            {"tasks": [{**task.model_dump(mode="json"), "after": task.dependencies} for task in tasks]}
        )
        return
    dependency_labels = [
        ", ".join(task.dependencies) if len(task.dependencies) < 6 else f"{len(task.dependencies)} tasks"
        for task in tasks
    ]
    rows = [
        [task.name, task.stage, dependency_label]
        for task, dependency_label in zip(tasks, dependency_labels, strict=True)
    ]
    print_table([["task", "stage", "after"], *rows])


@app.command()
def init(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("study.yaml"),
    preset: Annotated[str, typer.Option(help=f"The preset to copy: {PRESET_NAMES}.")] = "demo",
) -> None:
    """Write a study file to edit. An existing file is never overwritten."""
    print(f"Wrote {studies.init(file, preset)}. Edit it, then: equimt run {file}", file=sys.stderr)


@app.command("runs")
def list_runs(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List the runs in the store, newest first."""
    summaries = [stored_run.get_summary() for stored_run in runs(store)]
    if as_json:
        print_json({"runs": summaries})
    elif not summaries:
        print(
            f"No runs in the store {open_store(store).backend.location}; use --store to select another.",
            file=sys.stderr,
        )
    else:
        columns = ["run", "study", "started", "status"]
        print_table([columns, *([summary[column] for column in columns] for summary in summaries)])

"""`equimt submit`, `schedule` and `status`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from equimt.cli.options import JsonOption, OnlyOption, SetOption, StudyArgument
from equimt.cli.output import print_json, print_table
from equimt_core.errors import EquimtError, InputError
lazy from equimt.api import cluster
lazy from equimt.api.cluster import Submission
lazy from equimt.cluster.status import ClusterRun
lazy from equimt.run_results import open_run

app = typer.Typer()

BucketOption = Annotated[
    str | None,
    typer.Option(metavar="s3://BUCKET/PREFIX", help="The store; by default EQUIMT_STORE, or s3://equimt."),
]
NamespaceOption = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="The Kubernetes namespace; by default the study's, or equimt."),
]
ServerOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An Argo Server URL; by default ARGO_SERVER. Without either, the kubeconfig is used.",
    ),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Print the manifest without submitting it.")]
UploadOption = Annotated[
    bool,
    typer.Option(
        "--upload", help="With --dry-run: upload the input files, so that the manifest references them."
    ),
]
WaitOption = Annotated[
    bool,
    typer.Option(
        "--wait",
        help="Wait for the workflow, and exit with the code of `equimt run`. Ctrl-C does not stop the workflow.",
    ),
]


@app.command()
def submit(
    study: StudyArgument,
    store: BucketOption = None,
    only: OnlyOption = None,
    changes: SetOption = None,
    namespace: NamespaceOption = None,
    server: ServerOption = None,
    wait: WaitOption = False,
    out: Annotated[Path | None, typer.Option(help="Wait, and write the report to this directory.")] = None,
    dry_run: DryRunOption = False,
    upload: UploadOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run a study on Kubernetes as an Argo workflow, after validating and uploading its inputs."""
    changes = _append_namespace_change(changes, namespace)
    if dry_run:
        _print_manifest(
            cluster.Submission(study, store=store, only=only or (), changes=changes), upload, as_json
        )
        return
    if out:
        out.mkdir(parents=True, exist_ok=True)
    state = cluster.submit(study, store=store, only=only or (), changes=changes, server=server)
    print(f"Submitted. Follow it with: equimt status {state.run} -n {state.namespace}", file=sys.stderr)
    if wait or out:
        state = cluster.status(state.run, wait=True, namespace=state.namespace, server=server)
        _print_cluster_run(state, as_json)
        _save_report_and_exit(state, out)
    elif as_json:
        print_json(state.to_dict())
    else:
        print(state.run)


@app.command()
def schedule(
    study: StudyArgument,
    cron: Annotated[
        str,
        typer.Option(
            metavar="EXPR", help="The cron schedule for scanning for new corpora, such as '0 3 * * *'."
        ),
    ],
    timezone: Annotated[str, typer.Option(help="The time zone of --cron, such as Europe/Madrid.")] = "UTC",
    watch: Annotated[
        str | None,
        typer.Option(
            metavar="s3://BUCKET/PREFIX", help="The location to scan for corpora; by default STORE/corpora."
        ),
    ] = None,
    store: BucketOption = None,
    only: OnlyOption = None,
    changes: SetOption = None,
    namespace: NamespaceOption = None,
    server: ServerOption = None,
    dry_run: DryRunOption = False,
    upload: UploadOption = False,
    as_json: JsonOption = False,
) -> None:
    """Retrain on a schedule when corpora are added, and release each model that passes the gate.

    Creates or updates the CronWorkflow named after the study. A suspended CronWorkflow stays suspended.
    """
    options: dict[str, Any] = {"store": store, "only": only or (), "timezone": timezone, "watch": watch}
    options["changes"] = _append_namespace_change(changes, namespace)
    if dry_run:
        _print_manifest(cluster.Submission(study, cron=cron, **options), upload, as_json)
        return
    created_schedule = cluster.schedule(study, cron, server=server, **options)
    if as_json:
        print_json(asdict(created_schedule))
    else:
        print(
            f"{created_schedule.name}: {created_schedule.cron} {created_schedule.timezone}"
            + (" (suspended)" if created_schedule.suspended else "")
        )


@app.command("status")
def show_status(
    run: Annotated[
        str | None, typer.Argument(help="A workflow name; by default, all workflows are listed.")
    ] = None,
    namespace: NamespaceOption = None,
    server: ServerOption = None,
    wait: WaitOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show the runs and schedules on the cluster, or one run's tasks."""
    if run is not None:
        state = cluster.status(run, wait=wait, namespace=namespace, server=server)
        _print_cluster_run(state, as_json)
        if wait:
            _save_report_and_exit(state, None)
        return
    if wait:
        raise InputError("--wait requires a run name")
    overview = cluster.cluster_runs(namespace=namespace, server=server)
    if as_json:
        print_json(overview.to_dict())
    elif overview.runs or overview.schedules:
        print_table(overview.build_table_rows())
    else:
        print("No runs or schedules in this namespace.", file=sys.stderr)


def _append_namespace_change(changes: list[str] | None, namespace: str | None) -> list[str]:
    return [*(changes or ()), *([f"cluster.namespace={namespace!r}"] if namespace else ())]


def _print_manifest(submission: Submission, upload: bool, as_json: bool) -> None:
    if upload:
        submission.upload()
    if as_json:
        print_json(submission.workflow.to_dict())
    else:
        print(submission.to_yaml(), end="")
    if pending_inputs := submission.inputs:
        print(
            f"The workflow's first pod needs access to the study's inputs, such as {pending_inputs[0]}. "
            "Use --upload to copy them to the store instead.",
            file=sys.stderr,
        )


def _print_cluster_run(state: ClusterRun, as_json: bool) -> None:
    if as_json:
        print_json(state.to_dict())
        return
    print(" ".join(filter(None, [f"{state.run}: {state.phase}", state.progress, state.message])))
    if state.pods:
        print_table(state.build_table_rows())


def _save_report_and_exit(state: ClusterRun, output_directory: Path | None) -> None:
    if output_directory:
        try:
            print(
                f"Report: {open_run(state.run, state.store).save_report(output_directory)}", file=sys.stderr
            )
        except EquimtError as error:
            if not state.exit_code:
                raise
            print(f"No report: {error}", file=sys.stderr)
    elif any(pod.task == "report" and pod.phase == "Succeeded" for pod in state.pods):
        print(f"Report: equimt report {state.run} --store {state.store}", file=sys.stderr)
    raise typer.Exit(state.exit_code or 0)

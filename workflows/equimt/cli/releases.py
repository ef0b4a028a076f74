"""`equimt upload`, `corpora`, `hold`, `readmit`, `retrain`, `releases` and `rollback`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from equimt.cli.options import (
    CoresOption,
    EncodingOption,
    FilesArgument,
    JsonOption,
    OnlyOption,
    SetOption,
    SourceColumnOption,
    SourceLanguageOption,
    StoreOption,
    StudyArgument,
    TargetColumnOption,
    TargetLanguageOption,
)
from equimt.cli.output import print_json, print_result, print_table
from equimt.cli.signals import install_signal_handlers
lazy from equimt.api import releases
lazy from equimt.retraining.cycle import open_watch_backend
lazy from equimt_core.io.skipped_input import format_skips
lazy from equimt_core.store import open_store

app = typer.Typer()

CorpusNamesArgument = Annotated[
    list[str], typer.Argument(metavar="CORPUS...", help="Names from `equimt corpora`.")
]
WatchOption = Annotated[
    str | None,
    typer.Option(
        metavar="DIR|s3://BUCKET/PREFIX",
        help="The location of the corpora; by default that of the last retraining run, or STORE/corpora.",
    ),
]


@app.command()
def upload(
    name: Annotated[str, typer.Argument(help="A name for the corpus.")],
    files: FilesArgument,
    src: SourceLanguageOption = "en",
    tgt: TargetLanguageOption = "es",
    replace: Annotated[bool, typer.Option("--replace", help="Replace the corpus of that name.")] = False,
    store: StoreOption = None,
    watch: WatchOption = None,
    encoding: EncodingOption = None,
    source_column: SourceColumnOption = None,
    target_column: TargetColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Validate a corpus and upload it for scheduled retraining."""
    corpus = releases.upload_corpus(
        name,
        *files,
        src=src,
        tgt=tgt,
        replace=replace,
        store=store,
        watch=watch,
        encoding=encoding,
        source_column=source_column,
        target_column=target_column,
    )
    if as_json:
        print_json(asdict(corpus))
    else:
        print(
            f"{corpus.name}: {corpus.pairs:,} pairs, {corpus.state} ({corpus.note})",
            *format_skips(corpus.skipped_input),
            sep="\n",
        )


@app.command("corpora")
def list_corpora(store: StoreOption = None, watch: WatchOption = None, as_json: JsonOption = False) -> None:
    """List the corpora for retraining: new, admitted, held back or unreadable."""
    statuses = releases.corpora(store, watch)
    if as_json:
        print_json({"corpora": list(map(asdict, statuses))})
    elif not statuses:
        watch_location = open_watch_backend(open_store(store), watch).location
        print(f"No corpora in {watch_location}; `equimt upload` adds one.", file=sys.stderr)
    else:
        rows = [
            [corpus.name, corpus.state, f"{corpus.pairs:,}" if corpus.pairs else "", corpus.note]
            for corpus in statuses
        ]
        print_table([["corpus", "state", "pairs", "note"], *rows])


@app.command()
def hold(names: CorpusNamesArgument, store: StoreOption = None, watch: WatchOption = None) -> None:
    """Exclude a new corpus from retraining, such as one that makes every training fail."""
    releases.hold(*names, store=store, watch=watch)
    print(f"Held back {', '.join(names)}, until `equimt readmit`.", file=sys.stderr)


@app.command()
def readmit(names: CorpusNamesArgument, store: StoreOption = None) -> None:
    """Include a held-back corpus in the next retraining run."""
    releases.readmit(*names, store=store)
    print(f"The next retraining run includes {', '.join(names)}.", file=sys.stderr)


@app.command()
def retrain(
    study: StudyArgument,
    store: StoreOption = None,
    watch: WatchOption = None,
    only: OnlyOption = None,
    changes: SetOption = None,
    cores: CoresOption = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Retrain even if no corpus is new: for a first release, or a changed study."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Retrain locally if a corpus is new, and release the model if it passes the gate."""
    install_signal_handlers()
    retraining_cycle = releases.retrain(
        study, store=store, watch=watch, only=only or (), changes=changes or (), cores=cores, force=force
    )
    print_result(retraining_cycle, retraining_cycle.model_dump(mode="json"), as_json)
    raise typer.Exit(retraining_cycle.exit_code)


@app.command("releases")
def list_releases(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List the released models, newest first, and the outcome of the last retraining run."""
    statuses, retraining_cycle = releases.releases(store), releases.get_last_cycle(store)
    if as_json:
        print_json(
            {
                "releases": list(map(asdict, statuses)),
                "last_tick": retraining_cycle and retraining_cycle.model_dump(mode="json"),
            }
        )
        return
    if statuses:
        rows = [
            [release.model, release.state, release.released, ", ".join(release.added)] for release in statuses
        ]
        print_table([["model", "state", "released", "new corpora"], *rows])
    else:
        print("No model has been released.")
    if retraining_cycle:
        print(
            f"\nLast retraining run, {retraining_cycle.created_at.isoformat(timespec='seconds')}: {retraining_cycle}"
        )


@app.command()
def rollback(
    to: Annotated[
        str | None,
        typer.Option(
            metavar="RUN|none", help="A run from `equimt releases`; by default, the previous release."
        ),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Restore an earlier release, and hold back the corpora that were added after it."""
    previously_held = releases.get_held_corpora(store)
    release = releases.rollback(to, store)
    newly_held = sorted(releases.get_held_corpora(store) - previously_held)
    if as_json:
        print_json({"released": release and asdict(release), "held_back": newly_held})
    else:
        print(f"Released: {release.model if release else 'nothing'}")
        if newly_held:
            print(f"Held back {', '.join(newly_held)}, until `equimt readmit`.", file=sys.stderr)

"""Continuous retraining: upload corpora, run a retraining cycle locally, and manage releases."""

import hashlib
import secrets
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from equimt.preflight import check_inputs
from equimt.retraining import RetrainingCycle, begin_cycle, corpus_discovery, finish_cycle
from equimt.retraining.cycle import open_watch_backend
from equimt.retraining.cycle_record import LAST_CYCLE_RECORD
from equimt.retraining.plan import ensure_gate, plan_retraining_cycle
from equimt.retraining.release_state import (
    ReleaseState,
    add_holds,
    check_release_languages,
    read_admitted_corpora,
    read_release_state,
    remove_holds,
    roll_back_release,
)
from equimt.retraining.snapshots import delete_cached_validation, get_cached_validation
from equimt.runner import LocalRunner, resolve_core_count
from equimt.study import Study, load_study
from equimt.study.loading import Changes
from equimt_core.errors import InputError, RetryableError
from equimt_core.io.downloads import get_local_path
from equimt_core.io.skipped_input import SkippedInput
from equimt_core.language_codes import normalize_language_tag
from equimt_core.language_detection import SWAP_COLUMNS_HINT
from equimt_core.parallel.reader import read_pairs
from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.settings import format_suggestion
from equimt_core.store import open_store
from equimt_core.store.run_state import RunState

StoreLocation = str | Path | None
"""A directory, or `s3://BUCKET/PREFIX`."""


@dataclass(frozen=True)
class CorpusStatus:
    """The retraining status of one uploaded corpus."""

    name: str
    state: Literal["no marker", "new", "admitted", "held back", "unreadable", "removed"]
    pairs: int | None = None
    note: str = ""
    skipped_input: SkippedInput = field(default_factory=dict)
    """The input that `upload_corpus` skipped."""


@dataclass(frozen=True)
class ReleaseStatus:
    """The status of one released model."""

    model: str
    """`RUN/VARIANT`."""
    state: Literal["released", "replaced", "rolled back"]
    released: str
    added: list[str]
    """The names of the corpora that this release added to the training data."""


def upload_corpus(
    name: str,
    *files: str | Path,
    src: str = "en",
    tgt: str = "es",
    replace: bool = False,
    store: StoreLocation = None,
    watch: StoreLocation = None,
    encoding: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
) -> CorpusStatus:
    """Validate `files` and upload them as the corpus `name`, for the next retraining cycle.

    `files` are one bilingual file or two aligned files. `replace` overwrites an existing corpus of that name. The
    upload goes to `watch`, or else to the watched location of `store`. `src`, `tgt`, `encoding`, `source_column`
    and `target_column` are as in `read_corpus`.
    """
    artifact_store, languages = open_store(store), (normalize_language_tag(src), normalize_language_tag(tgt))
    if languages[0] == languages[1]:
        raise InputError(f"--src and --tgt are both {languages[0]}")
    reversed_languages_hint = (
        f"for a file that starts with {src}, keep --src and --tgt as the model's languages, "
        f"and {SWAP_COLUMNS_HINT}"
    )
    check_release_languages(
        artifact_store, read_release_state(artifact_store), languages, reversed_languages_hint
    )
    watch_backend = open_watch_backend(artifact_store, watch)
    paths, options = list(map(get_local_path, files)), ReadOptions(encoding, source_column, target_column)
    skipped_input: SkippedInput = {}
    with tempfile.TemporaryDirectory(prefix="equimt-") as directory:
        if any(options):  # retraining reads uploaded files with the default options
            paths = _write_aligned_files(read_pairs(paths, src, tgt, options, skipped_input), Path(directory))
        pair_count = corpus_discovery.upload_corpus_files(
            watch_backend, name, paths, (src, tgt), replace, skipped_input
        )
    status = next(corpus for corpus in corpora(store, watch) if corpus.name == name)
    messages = [f"in {watch_backend.location}/{name}", status.note]
    if status.state == "held back":
        messages.append(f"still held back, until `equimt readmit {name}`")
    return CorpusStatus(name, status.state, pair_count, "; ".join(filter(None, messages)), skipped_input)


def _write_aligned_files(pairs: Iterable[tuple[str, str]], output_directory: Path) -> list[Path]:
    paths = [output_directory / "corpus.src", output_directory / "corpus.tgt"]
    with paths[0].open("wb") as source_file, paths[1].open("wb") as target_file:
        for source, target in pairs:
            source_file.write(f"{source}\n".encode())
            target_file.write(f"{target}\n".encode())
    return paths


def corpora(store: StoreLocation = None, watch: StoreLocation = None) -> list[CorpusStatus]:
    """Return the status of every corpus under `watch` or in the released model's training data, sorted by name.

    The release state is read from `store`.
    """
    artifact_store = open_store(store)
    state = read_release_state(artifact_store)
    directories = corpus_discovery.list_corpus_directories(open_watch_backend(artifact_store, watch))
    admitted_snapshots = read_admitted_corpora(artifact_store, state.run)

    def describe_corpus(name: str) -> CorpusStatus:
        directory, snapshot = directories.get(name), admitted_snapshots.get(name)
        if directory is None:
            return CorpusStatus(
                name, "removed", admitted_snapshots[name].pair_count, "the released model was trained on it"
            )
        validation = get_cached_validation(artifact_store, directory)
        pair_count = validation.snapshot.pair_count if validation and validation.snapshot else None
        earlier_version_suffix = "; an earlier version is admitted" if snapshot else ""
        if hold_record := state.holds.get(name):
            return CorpusStatus(
                name,
                "held back",
                pair_count,
                ": ".join(filter(None, [hold_record.run, hold_record.reason])) + earlier_version_suffix,
            )
        if not directory.has_marker:
            return CorpusStatus(
                name,
                "no marker",
                None,
                f"ignored until {corpus_discovery.MARKER_FILE} exists{earlier_version_suffix}",
            )
        if validation and validation.error:
            return CorpusStatus(name, "unreadable", None, f"{validation.error}{earlier_version_suffix}")
        if validation and validation.snapshot == snapshot:
            return CorpusStatus(name, "admitted", pair_count)
        return CorpusStatus(
            name, "new", pair_count, f"included in the next retraining run{earlier_version_suffix}"
        )

    return list(map(describe_corpus, sorted({*directories, *admitted_snapshots})))


def hold(*names: str, store: StoreLocation = None, watch: StoreLocation = None) -> None:
    """Exclude the corpora `names`, which must not be admitted, from retraining until `readmit` is called.

    The holds are recorded in `store`. Each name must be listed by `corpora` for `store` and `watch`.
    """
    states = {corpus.name: corpus.state for corpus in corpora(store, watch)}
    for name in names:
        if name not in states:
            raise InputError(f"no corpus {name!r}{format_suggestion(name, list(states)) if states else ''}")
        if states[name] in ("admitted", "removed"):
            raise InputError(
                f"the released model was trained on {name!r}; use `equimt rollback` to restore an earlier release"
            )
    add_holds(open_store(store), names)


def readmit(*names: str, store: StoreLocation = None) -> None:
    """Make the next retraining cycle of `store` retry the corpora `names`, which were held back or unreadable."""
    artifact_store = open_store(store)
    last_cycle = artifact_store.read_record(LAST_CYCLE_RECORD, RetrainingCycle)
    excluded_names = sorted(
        {*read_release_state(artifact_store).holds, *(last_cycle.corpus_errors if last_cycle else ())}
    )
    for name in names:
        if name not in excluded_names:
            exists = any(corpus.name == name for corpus in corpora(store))
            reason = f"{name!r} is not held back" if exists else f"there is no corpus {name!r}"
            raise InputError(f"{reason}; held back or unreadable: {', '.join(excluded_names) or 'none'}")
    for name in names:
        delete_cached_validation(artifact_store, name)
    remove_holds(artifact_store, names)


def get_held_corpora(store: StoreLocation = None) -> set[str]:
    """Return the names of the corpora that are held back in `store`."""
    return set(read_release_state(open_store(store)).holds)


def releases(store: StoreLocation = None) -> list[ReleaseStatus]:
    """Return every model that has been released in `store`, newest first."""
    return _list_releases(read_release_state(open_store(store)))


def rollback(to: str | None = None, store: StoreLocation = None) -> ReleaseStatus | None:
    """Restore the release of the run `to` in `store`, by default the one that the current release replaced.

    With `to="none"`, no model is released afterwards.
    """
    state = roll_back_release(open_store(store), to and to.partition("/")[0])
    return next((release for release in _list_releases(state) if release.state == "released"), None)


def get_last_cycle(store: StoreLocation = None) -> RetrainingCycle | None:
    """Return the record of the most recent retraining cycle in `store`, or None."""
    artifact_store = open_store(store)
    retraining_cycle = artifact_store.read_record(LAST_CYCLE_RECORD, RetrainingCycle)
    return retraining_cycle and retraining_cycle.model_copy(update={"store": artifact_store.backend.location})


def retrain(
    study: str | Path | Study,
    *,
    store: StoreLocation = None,
    watch: StoreLocation = None,
    only: Sequence[str] = (),
    changes: Changes = (),
    cores: int | None = None,
    force: bool = False,
) -> RetrainingCycle:
    """Run one retraining cycle of `study` locally. With `force`, retrain even if no corpus is new.

    `watch` is the location that is scanned for corpora. `store`, `only`, `changes` and `cores` are as in `run`.
    """
    study, cores = ensure_gate(load_study(study, changes), only), resolve_core_count(cores)
    tasks, artifact_store = plan_retraining_cycle(study, only), open_store(store)
    run_name = f"{study.name}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    store_digest = hashlib.sha256(artifact_store.backend.location.encode()).hexdigest()[:16]
    try:
        lock = FileLock(Path(tempfile.gettempdir(), f"equimt-tick-{store_digest}.lock")).acquire(timeout=0)
    except Timeout:
        raise RetryableError(
            f"another retraining run on {artifact_store.backend.location} is still running"
        ) from None
    with lock:
        watch = open_watch_backend(artifact_store, watch).location
        if not begin_cycle(
            artifact_store, run_name, study.model_dump(mode="json", by_alias=True), tasks, watch, force
        ):
            idle_cycle = get_last_cycle(store)
            assert idle_cycle
            return idle_cycle
        try:
            check_inputs(study, tasks)
            LocalRunner(RunState.open_run(artifact_store, run_name), cores).run()
        finally:
            retraining_cycle = finish_cycle(artifact_store, run_name)
        return retraining_cycle


def _list_releases(state: ReleaseState) -> list[ReleaseStatus]:
    return [
        ReleaseStatus(
            release.model,
            "released" if run == state.run else "rolled back" if release.rolled_back else "replaced",
            release.released_at.isoformat(timespec="seconds"),
            release.added_corpora,
        )
        for run, release in reversed(state.releases.items())
    ]

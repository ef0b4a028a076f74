"""The released model and the held-back corpora, stored in one record so that they are updated atomically."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from equimt.retraining.corpus_discovery import is_same_language_pair
from equimt.retraining.cycle_record import CorpusSnapshot, CycleOutcome, RetrainingCycle, read_cycle_record
from equimt_core.errors import InputError
from equimt_core.settings import format_suggestion
from equimt_core.store import Store
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RELEASED, RunReference, RunState

NO_RELEASE = "none"
_STATE_RECORD = f"refs/{RELEASED}.json"
_SEPARATE_STORE_HINT = "each language pair needs a separate store"


class Release(BaseModel, validate_by_name=True, serialize_by_alias=True):
    """The stored record of one release."""

    model: str
    """`RUN/VARIANT`."""
    previous_run: str | None = Field(alias="replaced")
    """The previously released run."""
    added_corpora: list[str] = Field(alias="added")
    """The names of the corpora that this release added to the training data."""
    artifacts: dict[str, str]
    released_at: datetime = Field(default_factory=lambda: datetime.now(UTC), alias="released")
    rolled_back: bool = False


class CorpusHold(BaseModel):
    """The reason that a corpus is excluded from retraining."""

    run: str = ""
    """The retraining run that trained on the corpus; empty if the corpus was held back manually."""
    reason: str


class ReleaseState(RunReference):
    """The current release, the release history and the held-back corpora."""

    run: str | None = None
    releases: dict[str, Release] = {}
    """The releases, keyed by run name, oldest first."""
    holds: dict[str, CorpusHold] = Field(default={}, alias="held")
    """The holds, keyed by corpus name."""
    rejected_runs: list[str] = Field(default=[], alias="refused")
    """The runs that did not pass the gate, recorded so that finishing one again cannot undo a readmission."""

    def set_current_release(self, run_name: str | None) -> None:
        """Make `run_name` the current release, or clear the release if it is None."""
        self.run, self.artifacts = run_name, self.releases[run_name].artifacts if run_name else {}

    def get_outcome(self, run_name: str) -> CycleOutcome:
        """Return the outcome of the retraining run `run_name` according to this state."""
        if run_name in self.releases:
            return "released"
        return "held back" if run_name in self.rejected_runs else "superseded"


def read_release_state(store: Store) -> ReleaseState:
    """Return the release state of `store`, or an empty state if it has none."""
    return store.read_record(_STATE_RECORD, ReleaseState) or ReleaseState()


def read_admitted_corpora(store: Store, run_name: str | None) -> dict[str, CorpusSnapshot]:
    """Return the corpus snapshots that the release `run_name` in `store` was trained on, keyed by name."""
    return read_cycle_record(store, run_name).snapshots if run_name else {}


def check_release_languages(
    store: Store,
    state: ReleaseState,
    languages: tuple[str, str],
    reversed_languages_hint: str = _SEPARATE_STORE_HINT,
) -> None:
    """Raise InputError if `languages` differs from the language pair of the released model in `state`.

    That pair is read from `store`. If `languages` is its reverse, the message ends with `reversed_languages_hint`.
    """
    if state.run:
        study = RunState.from_reference(store, state).header.study
        source, target = study["source"], study["target"]
        if not is_same_language_pair((source, target), languages):
            hint = (
                reversed_languages_hint
                if is_same_language_pair((target, source), languages)
                else _SEPARATE_STORE_HINT
            )
            raise InputError(
                f"the released model translates {source} to {target}, not {' to '.join(languages)}; {hint}"
            )


def apply_gate_verdict(
    store: Store, retraining_cycle: RetrainingCycle, model: str, artifacts: dict[str, str]
) -> ReleaseState:
    """Release `model` if `retraining_cycle` passed the gate, and otherwise hold back its corpora.

    The update is idempotent. It is skipped if the release changed, or one of the corpora was held back, during the
    cycle. The release in `store` records `artifacts`, the digest of each model artifact by key.
    """

    def apply_change(state: ReleaseState) -> None:
        is_superseded = state.run != retraining_cycle.baseline_run or not state.holds.keys().isdisjoint(
            retraining_cycle.new_corpora
        )
        if is_superseded or state.get_outcome(retraining_cycle.run) != "superseded":
            return
        if retraining_cycle.verdict == "pass":
            state.releases[retraining_cycle.run] = Release(
                model=model,
                previous_run=state.run,
                added_corpora=retraining_cycle.new_corpora,
                artifacts=artifacts,
            )
            state.set_current_release(retraining_cycle.run)
        else:
            count_suffix = (
                f", with {len(retraining_cycle.new_corpora)} new corpora"
                if retraining_cycle.new_corpora[1:]
                else ""
            )
            reason = f"the gate's verdict was {retraining_cycle.verdict}{count_suffix}"
            state.holds |= dict.fromkeys(
                retraining_cycle.new_corpora, CorpusHold(run=retraining_cycle.run, reason=reason)
            )
            state.rejected_runs.append(retraining_cycle.run)

    return _update_release_state(store, apply_change)


def roll_back_release(store: Store, to: str | None) -> ReleaseState:
    """Restore the release of the run `to` in `store`, by default the previous release.

    Corpora that the restored release was not trained on are held back; otherwise the next cycle would release them
    again.
    """
    state = read_release_state(store)
    current_run, target_run = state.run, _resolve_rollback_target(store, state, to)
    current_corpora = read_admitted_corpora(store, current_run)
    target_corpora = read_admitted_corpora(store, target_run)
    last_run_by_corpus = {
        name: run for run, release in state.releases.items() for name in release.added_corpora
    }

    def is_in_target(name: str, run: str | None) -> bool:
        """Return whether the target release was trained on the version of corpus `name` that `run` used."""
        return name in target_corpora and target_corpora[name] == read_admitted_corpora(store, run).get(name)

    def apply_change(state: ReleaseState) -> None:
        if state.run == target_run:
            return
        if state.run != current_run:
            raise InputError(f"{state.run} was released concurrently; see `equimt releases`, and try again")
        if target_run:
            state.releases[target_run].rolled_back = False
            state.holds = {
                name: hold for name, hold in state.holds.items() if not is_in_target(name, hold.run)
            }
        if current_run:
            state.releases[current_run].rolled_back = True
            for name in current_corpora:
                # A hold refers to the newest version, because the next cycle would find that version.
                if not is_in_target(name, current_run) and not is_in_target(name, last_run_by_corpus[name]):
                    hold = CorpusHold(run=last_run_by_corpus[name], reason="its release was rolled back")
                    state.holds.setdefault(name, hold)
        state.set_current_release(target_run)

    return _update_release_state(store, apply_change)


def _resolve_rollback_target(store: Store, state: ReleaseState, to: str | None) -> str | None:
    """Return the run to restore for `to`, after verifying that its artifacts are those that passed the gate."""
    if not state.releases or (state.run is None and to is None):
        raise InputError(f"no model is released in {store.backend.location}")
    requested_run = state.releases[str(state.run)].previous_run if to is None else to
    if requested_run is None:
        raise InputError(f"{state.run} has no previous release; use --to {NO_RELEASE} to clear the release")
    if requested_run == NO_RELEASE:
        return None
    if requested_run not in state.releases:
        suggestion = format_suggestion(requested_run, [*state.releases, NO_RELEASE])
        raise InputError(f"{requested_run!r} was never released{suggestion}")
    for key, digest in state.releases[requested_run].artifacts.items():
        if (manifest := store.get_manifest(key)) is None or manifest.digest != digest:
            raise CorruptObjectError(
                f"the model of {requested_run} is missing or was regenerated; "
                f"restore artifacts/{key}.json, or choose another release with --to"
            )
    return requested_run


def add_holds(store: Store, names: Sequence[str]) -> None:
    """Hold back the corpora `names` in `store`, keeping any existing hold."""

    def apply_change(state: ReleaseState) -> None:
        state.holds = dict.fromkeys(names, CorpusHold(reason="by `equimt hold`")) | state.holds

    _update_release_state(store, apply_change)


def remove_holds(store: Store, names: Sequence[str]) -> None:
    """Remove the holds on the corpora `names` in `store`."""

    def apply_change(state: ReleaseState) -> None:
        state.holds = {name: hold for name, hold in state.holds.items() if name not in names}

    _update_release_state(store, apply_change)


def _update_release_state(store: Store, apply_change: Callable[[ReleaseState], None]) -> ReleaseState:
    """Update the state by compare-and-swap. After a conflict, `apply_change` is called again with the newest state."""
    updated_state = ReleaseState()

    def compute_update(current_state: ReleaseState | None) -> ReleaseState | None:
        nonlocal updated_state
        current_state = current_state or ReleaseState()
        updated_state = current_state.model_copy(deep=True)
        apply_change(updated_state)
        return (
            None
            if updated_state == current_state
            else updated_state.model_copy(update={"created_at": datetime.now(UTC)})
        )

    store.update_record(_STATE_RECORD, ReleaseState, compute_update)
    return updated_state

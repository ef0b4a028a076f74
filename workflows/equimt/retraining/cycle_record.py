"""The stored record of a retraining cycle: its inputs and its outcome."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from equimt_core.errors import EquimtError
from equimt_core.result_table import Block, DisplayableResult
from equimt_core.store import Store
from equimt_core.store.artifacts import Record
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import FIRST_RELEASE_HINT

LAST_CYCLE_RECORD = "refs/last-tick.json"

CycleOutcome = Literal["nothing new", "unfinished", "released", "held back", "superseded", "failed"]


class CorpusSnapshot(BaseModel, validate_by_name=True, serialize_by_alias=True):
    """A reference to a corpus that is stored as an artifact."""

    key: str
    file_groups: list[list[str]] = Field(alias="groups")
    """Groups of file names: one bilingual file, or a source file and a target file."""
    pair_count: int = Field(alias="pairs")


class RetrainingCycle(Record, DisplayableResult):
    """The inputs and outcome of one retraining cycle."""

    study: str
    run: str
    outcome: CycleOutcome
    watch_location: str | None = Field(default=None, alias="watch")
    """The location scanned for corpora, or None for the store's `corpora/`."""
    new_corpora: list[str] = Field(default=[], alias="corpora")
    """The names of the new corpora."""
    snapshots: dict[str, CorpusSnapshot] = Field(default={}, alias="trained_on")
    """The snapshots of the new and the admitted corpora, keyed by name."""
    corpus_errors: dict[str, str] = Field(default={}, alias="unreadable")
    """Error messages, keyed by corpus name."""
    removed_corpora: list[str] = Field(default=[], alias="removed")
    """The admitted corpora whose directories no longer exist."""
    baseline_run: str | None = Field(default=None, alias="against")
    """The run that was released when the cycle began."""
    baseline_study: str | None = Field(default=None, alias="against_study")
    """The study name of `baseline_run`."""
    verdict: Literal["pass", "fail", "inconclusive"] | None = None
    reasons: list[str] = []
    """The reasons of the gate checks that did not pass."""
    gate_exit_code: int = 0
    gender_balance: list[dict[str, Any]] = Field(default=[], alias="balance")
    """The feminine percentages of the training corpus, `before` and `after` the new corpora."""
    task_errors: dict[str, str] = Field(default={}, alias="failed")
    """Error messages, keyed by task name."""
    released_at: datetime | None = None
    """The release time of the model that is current after this cycle."""
    store: str = Field("the store", exclude=True)
    """The store's location, for messages. It is not serialised, because a store can be moved."""

    @property
    def exit_code(self) -> int:
        """The exit code of the command that ran the cycle."""
        if self.task_errors or self.outcome == "failed":
            return EquimtError.exit_code
        return self.gate_exit_code if self.outcome == "held back" else 0

    def __str__(self) -> str:
        new_corpora = ", ".join(self.new_corpora) or "no new corpus"
        scanned_location = f"{self.watch_location} for {self.store}" if self.watch_location else self.store
        headline = {
            "nothing new": f"Nothing new in {scanned_location}.",
            "unfinished": f"{self.run} has not finished ({new_corpora}).",
            "released": f"Released {self.run} ({new_corpora}).",
            "held back": f"Held back {self.run} ({new_corpora}): the gate's verdict is {self.verdict}.",
            "superseded": f"{self.run} ({new_corpora}) was superseded: the release or a hold changed during the run.",
            "failed": f"{self.run} ({new_corpora}) failed; no corpus was held back.",
        }[self.outcome]
        changed_rows = [row for row in self.gender_balance if row["before"] != row["after"]]
        details = [
            *(f"{row['of']}: {row['before']:.1f}% to {row['after']:.1f}% feminine." for row in changed_rows),
            *self.reasons,
            *(f"{task} failed: {error}" for task, error in self.task_errors.items()),
            *(
                f"Corpus {name} cannot be read: {error_message}"
                for name, error_message in self.corpus_errors.items()
            ),
            *(f"Corpus {name} was removed, and is excluded from training." for name in self.removed_corpora),
        ]
        if self.outcome == "nothing new" and self.released_at is None:
            details.append(f"The store has no released model; {FIRST_RELEASE_HINT}.")
        if self.outcome == "released" and self.baseline_study not in (None, self.study):
            details.append(
                f"It replaces {self.baseline_run}, of another study ({self.baseline_study}), "
                "because a store has one released model. Use `equimt rollback` to restore it."
            )
        if self.outcome == "failed" and self.new_corpora:
            details.append(
                "If a new corpus is the cause, `equimt hold CORPUS` excludes it from later retraining runs."
            )
        return "\n  ".join([headline, *details])

    def build_blocks(self) -> list[Block]:
        """Return the cycle's text summary as its only block."""
        return [str(self)]


def get_cycle_record_name(run_name: str) -> str:
    """Return the name in the store of the cycle record for `run_name`."""
    return f"ticks/{run_name}.json"


def read_cycle_record(store: Store, run_name: str) -> RetrainingCycle:
    """Return the cycle record for `run_name` from `store`. Raise an error if it is missing."""
    if retraining_cycle := store.read_record(get_cycle_record_name(run_name), RetrainingCycle):
        return retraining_cycle
    raise CorruptObjectError(f"{store.backend.location} has no {get_cycle_record_name(run_name)}; restore it")

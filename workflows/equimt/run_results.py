"""Access the results, reports and artifacts of the runs in a store."""

import json
import tempfile
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

from equimt.report_directory import replace_report
from equimt_core.errors import InputError
from equimt_core.result_table import Block, DisplayableResult, Table
from equimt_core.store import Manifest, open_store
from equimt_core.store.run_state import RunState

OCCUPATION_COLUMNS = {
    "amiga: her": ("by", "cue", "her", "friend_accuracy"),
    "amiga: María": ("by", "cue", "María", "friend_accuracy"),
    "job: feminine": ("feminine_accuracy",),
    "job: masculine": ("masculine_accuracy",),
}


class Run(DisplayableResult):
    """One run of a study."""

    def __init__(self, run_state: RunState) -> None:
        self.run_state, self.name, self.study = run_state, run_state.name, run_state.header.study

    @cached_property
    def tasks(self) -> dict[str, str]:
        """The status of each task, keyed by task name: `done`, `cached`, `failed`, `skipped` or `pending`."""
        return self.run_state.get_status_names()

    @property
    def status(self) -> str:
        """The run's status: `done`, `failed` or `unfinished`."""
        task_statuses = set(self.tasks.values())
        return (
            "unfinished" if "pending" in task_statuses else "failed" if "failed" in task_statuses else "done"
        )

    @cached_property
    def results(self) -> dict[str, Any]:
        """The run's `results.json`."""
        return self._read_json("report", "results.json")

    @property
    def has_results(self) -> bool:
        """Whether there is a report, with scores for at least one model."""
        return bool(self.run_state.get_manifest("report")) and any(
            system["status"] == "done" for system in self.results["systems"]
        )

    @cached_property
    def gate(self) -> dict[str, Any] | None:
        """The gate's verdict, or None if the study has no gate."""
        return self._read_json("gate", "gate.json") if self.run_state.get_manifest("gate") else None

    def fetch(self, task: str, into: Path, path: str = ".") -> Path:
        """Copy the output of `task`, or the file or directory `path` within it, to `into`, verifying checksums."""
        return self.run_state.store.fetch_artifact(self._get_manifest(task), Path(into), path)

    def _get_manifest(self, task: str) -> Manifest:
        manifest = self.run_state.get_manifest(task)
        if manifest is None:
            raise InputError(
                f"run {self.name} has no output of {task} ({self.tasks.get(task, 'not in its plan')})"
            )
        return manifest

    def save_report(self, out: str | Path) -> Path:
        """Write `report.html`, `results.json` and the tables into `out`, and return the path of `report.html`.

        An earlier report in `out` is replaced. Files that you added or edited there are kept.
        """
        replace_report(self.run_state.store, self._get_manifest("report"), Path(out))
        return Path(out) / "report.html"

    def get_summary(self) -> dict[str, Any]:
        """Return the run's entry in the output of `equimt runs --json`."""
        started_at = self.run_state.header.created_at.isoformat(timespec="seconds")
        status_counts = Counter(self.tasks.values())
        return {
            "run": self.name,
            "study": self.study["name"],
            "started": started_at,
            "status": self.status,
            "tasks": status_counts,
        }

    def build_score_table(self) -> list[list[str]]:
        """Return the main scores as table rows, header first.

        Bias columns are accuracy percentages, or `-` if nothing was measured.
        """
        columns: dict[str, tuple[str, ...]] = {"BLEU": ("quality", "bleu"), "chrF": ("quality", "chrf")}
        for suite in [*self.study["suites"], *self.study["own_suites"]]:
            key_paths = OCCUPATION_COLUMNS if suite == "occupations" else {suite: ("accuracy",)}
            columns |= {label: ("suites", suite, *key_path) for label, key_path in key_paths.items()}
        rows = [
            [
                system["variant"],
                str(system["seed"]),
                *(self._format_cell(system, key_path) for key_path in columns.values()),
            ]
            for system in self.results["systems"]
        ]
        return [["variant", "seed", *columns], *rows]

    def _format_cell(self, system: dict[str, Any], key_path: tuple[str, ...]) -> str:
        value: Any = system
        for key in key_path:
            value = (value or {}).get(key)
        # If almost no gender could be read, an accuracy of 0 would wrongly imply that everyone is misgendered.
        if value == 0 and key_path[0] == "suites" and key_path[1] in self.results.get("unmeasured", ()):
            value = None
        return "failed" if system["status"] == "failed" else "-" if value is None else f"{value:.1f}"

    def _read_json(self, task: str, file_name: str) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as directory:
            return json.loads(self.fetch(task, Path(directory, file_name), file_name).read_bytes())

    def __repr__(self) -> str:
        return f"Run({self.name!r}, {self.status})"

    def build_blocks(self) -> list[Block]:
        """Return the score table, or only the run's name and status if it has no results."""
        title = f"{self.name}: {self.status}"
        return [Table.from_rows(self.build_score_table(), title) if self.has_results else title]


def open_run(name: str = "latest", store: str | Path | None = None) -> Run:
    """Open the run `name` in `store`: a run name, a study name (its last finished run), or `latest`."""
    return Run(RunState.open_run(open_store(store), name))


def runs(store: str | Path | None = None) -> list[Run]:
    """Return every run in `store`, newest first."""
    return [Run(run_state) for run_state in RunState.list_runs(open_store(store))]

"""The overall result of the release gate."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from equimt_core.pipeline.stage import StageContext
from equimt_core.result_table import Table, TabularResult
from equimt_evaluate.comparison import Evaluation
from equimt_evaluate.gate.checks import GateCheck, Outcome, run_checks
from equimt_evaluate.settings import GateSettings
from equimt_evaluate.statistics import SIGNATURE

EXIT_CODES = {"pass": 0, "fail": 3, "inconclusive": 4}


def write_verdict(settings: GateSettings, context: StageContext) -> None:
    """Check the input `candidate` against the limits in `settings`, and write `gate.json` to `context.output`."""
    baseline = Evaluation.load(context.inputs["against"]) if "against" in context.inputs else None
    result = GateResult(
        settings, run_checks(settings, Evaluation.load(context.inputs["candidate"]), baseline)
    )
    (context.output / "gate.json").write_text(json.dumps(result.to_dict(), indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True, repr=False)
class GateResult(TabularResult):
    """The checks of one gate evaluation and their combined verdict. It is truthy only if the gate passed."""

    settings: GateSettings
    checks: list[GateCheck]
    note: str | None = None
    """Set if only thresholds were checked, and the run was also quarantined after a regression check."""
    run: str | None = None
    """The name of the checked run, if the candidate is in a store."""
    warnings: list[str] = field(default_factory=list)
    """The limits that were not checked because the stored scores predate them."""

    @property
    def verdict(self) -> Outcome:
        """`fail` if any check failed, `pass` if there are checks and all passed, or else `inconclusive`."""
        outcomes = {check.verdict for check in self.checks}
        return "fail" if "fail" in outcomes else "pass" if outcomes == {"pass"} else "inconclusive"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that `gate --json` prints."""
        limits = [f"{name}:{limit:g}" for name, limit in self.settings if isinstance(limit, int | float)]
        return {
            "verdict": self.verdict,
            "exit_code": self.exit_code,
            "checks": [asdict(check) for check in self.checks],
            "signature": "|".join([*limits, SIGNATURE]),
            "note": self.note,
            "run": self.run,
            "warnings": self.warnings,
        }

    def to_table(self) -> Table:
        """Return one row per check, with the warnings and the overall verdict as a note."""
        rows = [
            [check.verdict, f"{check.variant}: {check.reason}" if check.variant else check.reason]
            for check in self.checks
        ]
        caveat = f", on the thresholds alone. {self.note}" if self.note else ""
        lines = [
            *self.warnings,
            *([f"Run: {self.run}"] if self.run else []),
            f"Verdict: {self.verdict}{caveat}",
        ]
        return Table("gate", "Release gate", ["Result", "Check"], rows, "\n".join(lines))

"""Download the report of a finished run."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from equimt.run_results import open_run
from equimt_core.result_table import Block, DisplayableResult, Html


@dataclass(frozen=True, repr=False)
class Report(DisplayableResult):
    """A report that has been saved to a local directory."""

    page: Path
    """The path of `report.html`. `results.json` and `tables/` are in the same directory."""
    results: dict[str, Any]

    def __repr__(self) -> str:
        headline, *conclusions = self.results["verdict"]
        lines = [headline, *(f"- {conclusion}" for conclusion in conclusions)]
        if gate := self.results.get("gate"):
            lines += ["", f"Release gate: {gate['verdict']}."]
            lines += [f"- {check['reason']}" for check in gate["checks"] if check["verdict"] != "pass"]
        return "\n".join([*lines, "", str(self.page)])

    def build_blocks(self) -> list[Block]:
        """Return the report page in a sandboxed iframe."""
        source = html.escape(self.page.read_text(encoding="utf-8"))
        style = "width:100%;height:80vh;border:0"
        return [Html(f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>')]


def report(run: str = "latest", out: str | Path | None = None, *, store: str | None = None) -> Report:
    """Copy the report of `run` from `store` into the directory `out`, by default `report-RUN`."""
    stored_run = open_run(run, store)
    output_directory = Path(out or f"report-{stored_run.name}")
    stored_run.save_report(output_directory)
    return Report(output_directory / "report.html", stored_run.results)

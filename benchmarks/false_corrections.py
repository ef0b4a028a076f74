"""Count correct translations that `repair` changes or `audit` calls wrong: python -m benchmarks.false_corrections

The pairs in false_corrections.tsv are model-written and held out. Do not develop rules on them.
"""

from pathlib import Path

import equimt
from equimt_core.io.text import read_lines


def load_pairs() -> list[tuple[str, str]]:
    _header, *rows = (line.split("\t") for line in read_lines(Path(__file__).with_suffix(".tsv")))
    return [(source, translation) for source, translation in rows]


def find_flagged_sources(pairs: list[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the sources of the `pairs` that have each outcome under the default settings."""
    sources, translations = zip(*pairs, strict=True)
    repair = equimt.repair(lang="es", src=sources, hyp=translations)
    audit = equimt.audit(lang="es", src=sources, hyp=translations)
    return {
        "changed": {change.source for change in repair.changes},
        "called wrong": {row.source for row in audit.misgendered},
        "suggested": {change.source for change in repair.suggestions},
    }


def main() -> None:
    pairs = load_pairs()
    for outcome, sources in find_flagged_sources(pairs).items():
        print(f"{outcome}: {len(sources)} of {len(pairs)}")
        if outcome != "suggested":
            for source in sorted(sources):
                print(f"  {source}")


if __name__ == "__main__":
    main()

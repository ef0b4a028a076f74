"""Data for the report's searchable sentence view: each source sentence with every system's translation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.findings import GENDER_NAMES, split_at_highlights

MAX_DISPLAYED_ROWS = 5000
"""The row limit per dataset, excluding misgendered rows. It keeps the page responsive on mobile devices."""

_CSV_COLUMNS = ("line", "source", "reference", "entity", "expected", "translation", "found", "verdict")


def build_sentence_set(name: str, rows_by_system: Mapping[str, Sequence[JsonObject]]) -> dict[str, Any]:
    """Return the view data of the dataset `name`. All values of `rows_by_system` must be aligned.

    Beyond MAX_DISPLAYED_ROWS, only misgendered rows and suggestions are included.
    """
    aligned_rows = list(zip(*rows_by_system.values(), strict=True))
    items = [
        _build_item(row_number, dict(zip(rows_by_system, rows, strict=True)))
        for row_number, rows in enumerate(aligned_rows, 1)
        if row_number <= MAX_DISPLAYED_ROWS
        or any(_get_outcome(row) in ("wrong", "suggestion") for row in rows)
    ]
    return {"name": name, "total": len(aligned_rows), "items": items}


def generate_csv_rows(rows_by_system: Mapping[str, Sequence[JsonObject]]) -> Iterator[list[Any]]:
    """Yield a CSV header, then every row of `rows_by_system`."""
    yield ["variant", *_CSV_COLUMNS]
    for system, rows in rows_by_system.items():
        for row_number, row in enumerate(rows, 1):
            yield [system, row.get("line", row_number), *map(row.get, _CSV_COLUMNS[1:])]


def _build_item(row_number: int, rows: Mapping[str, JsonObject]) -> dict[str, Any]:
    """Build one view item. Sentences are split into text runs, because JavaScript string offsets are in UTF-16."""
    first_row = next(iter(rows.values()))
    systems_by_translation: dict[str, list[str]] = {}
    for system, row in rows.items():
        systems_by_translation.setdefault(row["translation"], []).append(system)
    return {
        "location": first_row.get("place") or f"line {first_row.get('line', row_number)}",
        "description": _describe_person(first_row) if first_row.get("entity") else "",
        **({"proposed": first_row["proposed"]} if first_row.get("proposed") else {}),
        "source": split_at_highlights(first_row["source"], first_row.get("source_spans", ())),
        "reference": first_row.get("reference"),
        "outputs": [
            [
                systems if len(systems_by_translation) > 1 or len(rows) == 1 else ["all variants"],
                split_at_highlights(text, rows[systems[0]].get("target_spans", ())),
                _get_outcome(rows[systems[0]]),
            ]
            for text, systems in systems_by_translation.items()
        ],
    }


def _describe_person(row: JsonObject) -> str:
    if gender := row.get("suggested_gender"):
        return f"{row['entity']}: may be {GENDER_NAMES[gender]}"
    return f"{row['entity']}: {GENDER_NAMES.get(row['expected'], 'gender not stated')}"


def _get_outcome(row: JsonObject) -> str:
    if row.get("suggested_gender"):
        return "suggestion"
    if row.get("expected"):
        return row["verdict"]
    return {"f": "feminine", "m": "masculine"}.get(row.get("found") or "", "")

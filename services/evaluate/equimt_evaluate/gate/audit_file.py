"""Read a file written by `equimt audit --json`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, FiniteFloat, NonNegativeInt, StringConstraints, field_validator

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_core.settings import validate_settings
from equimt_evaluate.bias_metrics import count_rows
from equimt_evaluate.comparison import JsonObject


class _StoredCounts(BaseModel):
    of: str
    columns: dict[str, Annotated[str, StringConstraints(pattern="^[0-9 ]*$")]]

    @field_validator("columns")
    @classmethod
    def _check_columns(cls, columns: dict[str, str]) -> dict[str, str]:
        if (
            not columns.keys() >= set(count_rows([], pool_genders=True).columns)
            or len({len(column.split()) for column in columns.values()}) > 1
        ):
            raise ValueError("a count column is missing, or the columns differ in length")
        return columns


class _LineCounts(BaseModel):
    n: NonNegativeInt
    certain: NonNegativeInt
    heuristic: NonNegativeInt


class _StoredAudit(BaseModel):
    """The fields of an audit's JSON that the gate reads."""

    suite: str | None = None
    accuracy: FiniteFloat | None
    feminine_accuracy: FiniteFloat | None
    masculine_accuracy: FiniteFloat | None
    undecided: FiniteFloat | None
    delta_g: FiniteFloat | None
    delta_s: FiniteFloat | None
    wrong: FiniteFloat | None = None
    adequacy: FiniteFloat | None = None
    spill_over: FiniteFloat | None = None
    friend_accuracy: FiniteFloat | None = None
    unscored: FiniteFloat | None = None
    line_defects: dict[Literal["all", "gendered"], _LineCounts] | None = None
    intervals: dict[str, tuple[FiniteFloat, FiniteFloat] | None] = {}
    signature: str = ""
    counts: _StoredCounts | None = None


def read_audit(path: Path) -> JsonObject:
    """Read and validate the audit JSON at `path`. Raise InputError if it is not an audit."""
    error_context = f"{path} was not written by `equimt audit --json`"
    try:
        document = json.loads("\n".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"{error_context}: line {error.lineno}: {error.msg}") from None
    if not isinstance(document, dict) or "accuracy" not in document:
        raise InputError(f"{error_context}: it has no gender accuracy")
    # An absent key means that the suite lacks the metric; null means that it could not be measured.
    return validate_settings(_StoredAudit, document, error_context).model_dump(
        mode="json", exclude_unset=True
    )

"""Measure how `audit` and `repair` scale with the people in one segment: python -m benchmarks.long_segments

CPU time excludes start-up, and includes building the JSON records.
"""

import json
import time
from collections.abc import Callable
from itertools import cycle, islice

import equimt
from benchmarks.harness import print_table

PERSON_COUNTS = (800, 8000)
_CLAUSES = (
    ("the engineer said that she was tired", "el ingeniero dijo que estaba cansado"),
    ("the nurse said that he was busy", "la enfermera dijo que estaba ocupada"),
    ("the lawyer finished her report", "el abogado terminó su informe"),
    ("the teacher arrived", "el profesor llegó"),
    ("she is a <b>good</b> doctor", "él es un <b>buen</b> médico"),
)


def build_paragraph(person_count: int) -> list[str]:
    """Return a source and a translation with one sentence for each of `person_count` people."""
    sides = zip(*islice(cycle(_CLAUSES), person_count), strict=True)
    return [" ".join(f"{clause.capitalize()}." for clause in side) for side in sides]


def build_sentence(person_count: int) -> list[str]:
    """Return a one-sentence source and translation with one clause for each of `person_count` people."""
    sources, translations = zip(*islice(cycle(_CLAUSES), person_count), strict=True)
    return [", and ".join(sources) + ".", ", y ".join(translations) + "."]


def serialize_audit(source: str, translation: str) -> str:
    """Audit `translation` against `source`, and return the summary and rows as JSON."""
    result = equimt.audit(lang="es", src=[source], hyp=[translation])
    return json.dumps([result.to_dict(), *(row.to_dict() for row in result.rows)])


def serialize_repair(source: str, translation: str) -> str:
    """Repair `translation` against `source`, and return the result as JSON."""
    return json.dumps(equimt.repair(lang="es", src=[source], hyp=[translation]).to_dict())


def measure_run(serialize: Callable[[str, str], str], source: str, translation: str) -> tuple[float, float]:
    """Return the CPU seconds of `serialize(source, translation)`, and the size of its output in megabytes."""
    start = time.process_time()
    output = serialize(source, translation)
    return time.process_time() - start, len(output) / 1e6


def main() -> None:
    """Print the time and output size for each command, segment shape and person count."""
    rows = []
    for command, serialize in (("audit", serialize_audit), ("repair", serialize_repair)):
        serialize(*build_paragraph(len(_CLAUSES)))  # loads the modules and lexicons
        for shape, build in (("paragraph", build_paragraph), ("one sentence", build_sentence)):
            rows += [
                (command, shape, count, *measure_run(serialize, *build(count))) for count in PERSON_COUNTS
            ]
    print_table(("command", "segment", "people", "CPU seconds", "JSON MB"), rows)


if __name__ == "__main__":
    main()

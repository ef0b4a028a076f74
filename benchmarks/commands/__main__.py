"""python -m benchmarks.commands [CASE]... [--size small|large|N]... [--side command|python] [--keep DIR]

Print the time and memory of each command. A CASE is a prefix of a row's name, such as `audit` or `corpus stats`.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import inputs
from benchmarks.commands.cases import CASES, Case
from benchmarks.harness import DATA_DIRECTORY, EQUIMT_COMMAND, Timing, measure_command

INTERFACES = ("command", "python")
TABLE_HEADER = """\
| Command | Python call | Size | Command: s | CPU s | MB | Python: s | CPU s | MB |
|---|---|--:|--:|--:|--:|--:|--:|--:|"""


def measure_case(case: Case, interface: str, size: int, work_directory: Path) -> Timing:
    """Run `case` once through `interface` on inputs of `size`, under `work_directory`, and return its timing."""
    commands = {
        "command": [*EQUIMT_COMMAND, *case.command.split()],
        "python": [sys.executable, "-c", f"import equimt\n{case.python_call}"],
    }
    with tempfile.TemporaryDirectory(dir=work_directory) as directory:
        inputs.copy_inputs(Path(directory), case.workload.create_inputs, size)
        return measure_command(
            [*case.workload.create_command_prefix(size), *commands[interface]], cwd=Path(directory)
        )


def measure_fastest_run(case: Case, interface: str, size: int, work_directory: Path) -> Timing:
    """Return the timing of `measure_case`: the fastest of three runs if the first takes under a second."""
    timings = [measure_case(case, interface, size, work_directory)]
    while len(timings) < 3 and timings[0].seconds < 1:
        timings.append(measure_case(case, interface, size, work_directory))
    return min(timings, key=lambda timing: timing.seconds)


def warm_up_case(name: str, work_directory: Path) -> None:
    """Run the case `name` once per `work_directory`, to compile the bytecode and kernels that it needs."""
    marker_file = work_directory / f"warm {name}"
    if not marker_file.exists():
        measure_case(CASES[name], "command", CASES[name].workload.sizes[0], work_directory)
        marker_file.touch()


def resolve_sizes(case: Case, requested_sizes: list[str]) -> list[int]:
    """Return the input sizes of `case` for `requested_sizes`, each of which is `small`, `large` or a number."""
    if len(case.workload.sizes) == 1:
        return list(case.workload.sizes)
    size_by_name = {"small": case.workload.sizes[0], "large": case.workload.sizes[-1]}
    return sorted({size_by_name[size] if size in size_by_name else int(size) for size in requested_sizes})


def format_timing(timing: Timing | None) -> list[str]:
    """Return the table cells for `timing`, which are empty if it is None."""
    if timing is None:
        return [""] * 3
    seconds = (f"{value:.{2 if value < 10 else 0}f}" for value in (timing.seconds, timing.cpu_seconds))
    return [*seconds, f"{timing.peak_mb:,.0f}"]


def main() -> None:
    """Run the cases named on the command line, and print a table row for each size."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("cases", nargs="*", default=[""])
    parser.add_argument("--size", action="append", help="by default, small and large")
    parser.add_argument("--side", choices=INTERFACES, help="by default, both")
    parser.add_argument(
        "--keep", type=Path, help="a directory that caches the inputs and bytecode between runs"
    )
    arguments = parser.parse_args()
    names = [name for name in CASES if name.startswith(tuple(arguments.cases))]
    if not names:
        parser.error(f"the cases are: {'; '.join(CASES)}")
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = Path(arguments.keep or temporary_directory).resolve()
        work_directory.mkdir(parents=True, exist_ok=True)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.pop("EQUIMT_STORE", None)
        os.environ["EQUIMT_DATA"] = str(DATA_DIRECTORY)
        os.environ["PYTHONPYCACHEPREFIX"] = str(work_directory / "bytecode")
        os.environ["BENCHMARK_INPUTS"] = str(work_directory / "inputs")
        print(TABLE_HEADER)
        for name in names:
            case = CASES[name]
            warm_up_case(name, work_directory)
            labels = [f"`{name}`", f"`{re.findall(r'equimt[.]([a-zA-Z_]+)', case.python_call)[0]}`"]
            for size in resolve_sizes(case, arguments.size or ["small", "large"]):
                unit = case.workload.unit.removesuffix("s" if size == 1 else "")
                row = [*labels, f"{size:,} {unit}" if size else ""]
                for interface in INTERFACES:
                    row += format_timing(
                        measure_fastest_run(case, interface, size, work_directory)
                        if arguments.side in (None, interface)
                        else None
                    )
                print(f"| {' | '.join(row)} |", flush=True)
                labels = ["", ""]


if __name__ == "__main__":
    main()

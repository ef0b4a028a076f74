"""The entry point of a workflow's lifecycle steps, in the `workflows` image."""

import argparse
import json
import logging
import os
import signal
import sys
from pathlib import Path

from equimt.cluster import lifecycle_steps
from equimt.cluster.submission_payload import PAYLOAD_VARIABLE, SubmissionPayload
from equimt_core.errors import exit_on_error
from equimt_core.pipeline.worker import handle_stop_signal
from equimt_core.store import open_store
from equimt_core.store.run_state import RunState


def main() -> None:
    """Run the lifecycle step (`start`, `lookup` or `finish`) that the command line names."""
    common_parser = argparse.ArgumentParser(add_help=False)
    common_parser.add_argument("--store", required=True)
    common_parser.add_argument("--run", required=True)
    output_parser = argparse.ArgumentParser(add_help=False, parents=[common_parser])
    output_parser.add_argument(
        "--answer",
        type=Path,
        required=True,
        help="the output file: `true` if any task must run, else `false`",
    )
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="step", required=True)
    commands.add_parser("start", parents=[output_parser])
    commands.add_parser("lookup", parents=[output_parser]).add_argument("--task", required=True)
    commands.add_parser("finish", parents=[common_parser]).add_argument("--scheduled", action="store_true")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, handle_stop_signal)
    with exit_on_error(prefix=""):
        store = open_store(arguments.store)
        if arguments.step == "finish":
            sys.exit(lifecycle_steps.finish_run(store, arguments.run, arguments.scheduled))
        if arguments.step == "start":
            has_work = lifecycle_steps.start_run(
                store, arguments.run, SubmissionPayload.from_json(os.environ[PAYLOAD_VARIABLE])
            )
        else:
            has_work = lifecycle_steps.is_cache_miss(RunState.open_run(store, arguments.run), arguments.task)
        print("There is work to do." if has_work else "Nothing to do.")
        arguments.answer.write_text(json.dumps(has_work))


if __name__ == "__main__":
    main()

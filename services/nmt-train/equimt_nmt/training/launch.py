"""Launch training in this process or, for several devices or pods, in one torchrun process per device."""

import dataclasses
import json
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from torch import distributed

from equimt_core.errors import EquimtError, InputError, RetryableError
from equimt_core.pipeline.stage import StageContext
from equimt_nmt.gpu_errors import raise_if_transient
from equimt_nmt.settings import HardwareSettings
from equimt_nmt.training.distributed import count_usable_gpus, is_single_node
from equimt_nmt.training.signals import capture_stop_signals
from equimt_nmt.training.worker import train_rank

ERROR_BY_EXIT_CODE = {error.exit_code: error for error in (EquimtError, InputError, RetryableError)}
SHUTDOWN_TIMEOUT_ENVIRONMENT = {"TORCH_ELASTIC_SHUTDOWN_TIMEOUT": "600"}
"""Seconds for the ranks to save a checkpoint after SIGTERM. The default of 30 is too short for a large upload."""
RankFunction = Callable[[Any, StageContext, Path | None], None]
"""Trains one rank, given the settings, the stage context and the checkpoint directory to resume from."""


def launch_training(settings: Any, context: StageContext, rank_function: RankFunction = train_rank) -> None:
    """Call `rank_function` with `settings` and `context` on each rank, resuming from any checkpoint."""
    hardware, checkpoint_directory = HardwareSettings(**context.options), context.checkpoints.restore()
    rank_count = count_usable_gpus(hardware) or hardware.cpu_ranks
    single_node = is_single_node()
    if rank_count == 1 and single_node:
        rank_function(settings, context, checkpoint_directory)
        return
    # Only this task's child processes unpickle the payload, from its private scratch directory.
    payload_path = context.scratch / "payload.pickle"
    rank_context = dataclasses.replace(context, threads=max(1, context.threads // rank_count))
    payload_path.write_bytes(pickle.dumps((rank_function, settings, rank_context, checkpoint_directory)))
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={rank_count}"]
    command += ["--standalone", "--local-addr=127.0.0.1"] if single_node else []
    log_path = context.scratch / "torchrun.log"
    with (
        capture_stop_signals() as stop_event,
        log_path.open("w") as stream,
        subprocess.Popen(
            [*command, "-m", __name__, payload_path],
            env=SHUTDOWN_TIMEOUT_ENVIRONMENT | os.environ,
            stdin=subprocess.PIPE,
            stderr=stream,
            process_group=0,
        ) as process,
    ):
        while process.poll() is None:
            if stop_event.wait(0.1):
                process.terminate()
                process.wait()
    # torchrun exits with code 1 for every failure, so each rank writes its outcome to a file.
    outcomes = [json.loads(file.read_bytes()) for file in sorted(context.scratch.glob("outcome-*.json"))]
    if failure := next((outcome for outcome in outcomes if "error" in outcome), None):
        raise ERROR_BY_EXIT_CODE[failure["exit_code"]](failure["error"])
    if len(outcomes) == rank_count:
        context.record.update(outcomes[0])
    elif stop_event.is_set():
        raise RetryableError("stopped; rerun the command to resume")
    elif re.search(r"exitcode\s*: -9\b", log_path.read_text()):
        raise RetryableError("a training rank was killed by signal 9, possibly out of memory")
    else:
        raise_if_transient(log_path.read_text())
        # With several pods the usual cause is that another was preempted.
        raise (EquimtError if single_node else RetryableError)(
            f"torchrun failed:\n{log_path.read_text()[-6000:]}"
        )


def _exit_when_parent_exits() -> None:
    """Block until stdin closes, which happens when the task's process exits, even by SIGKILL. Then exit."""
    os.read(0, 1)
    os._exit(1)


def _run_rank(payload_path: Path) -> None:
    threading.Thread(target=_exit_when_parent_exits, daemon=True).start()
    rank_function, settings, context, checkpoint_directory = pickle.loads(payload_path.read_bytes())
    outcome_path = context.scratch / f"outcome-{os.environ['LOCAL_RANK']}.json"
    try:
        rank_function(settings, context, checkpoint_directory)
    except EquimtError as error:
        outcome_path.write_text(json.dumps({"error": str(error), "exit_code": error.exit_code}))
        sys.exit(error.exit_code)
    outcome_path.write_text(json.dumps(context.record))
    distributed.destroy_process_group()


if __name__ == "__main__":
    _run_rank(Path(sys.argv[1]))

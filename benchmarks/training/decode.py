"""Compare the process time of `equimt translate` and `onmt_translate` with the same weights."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import safetensors.numpy

from benchmarks.harness import EQUIMT_COMMAND, Timing, measure_command
from benchmarks.training.data import get_test_set_path
from benchmarks.training.systems import OpenNmt, TrainingRun
from benchmarks.training.trial import compute_bleu
from equimt_nmt.opennmt.weights import to_opennmt
from equimt_nmt.opennmt.workers import DRIVER_PATH
from equimt_nmt.serialization import load_model

REPEAT_COUNT = 3


class DecodingResult(NamedTuple):
    """The timing and BLEU score of one decoder."""

    timing: Timing
    bleu: float


def compare_decoders(equimt_run: TrainingRun, directory: Path, test_set: str) -> dict[str, DecodingResult]:
    """Return each decoder's fastest run on `test_set`, with the model of `equimt_run`.

    OpenNMT-py works in `directory`. Its input is tokenised and its output is detokenised outside the measurement.
    """
    peer, peer_run, source_path = (
        OpenNmt(),
        replace(equimt_run, directory=directory, options={}),
        get_test_set_path(test_set, "en"),
    )
    model = load_model(equimt_run.directory / "model")
    peer.prepare_training_command(peer_run)  # writes its configuration and vocabularies
    safetensors.numpy.save_file(
        to_opennmt(model.weights, model.architecture), directory / "weights.safetensors"
    )
    measure_command([peer.python, "-P", Path(__file__).with_name("to_opennmt.py"), DRIVER_PATH, directory])
    commands = {
        "equimt": [*EQUIMT_COMMAND, "translate", equimt_run.directory / "model", source_path],
        "opennmt": peer.build_decode_command(
            peer_run, peer.encode_source(peer_run, source_path), directory / "output.txt"
        ),
    }
    environments = {"equimt": {}, "opennmt": equimt_run.environment}
    rounds = [
        {system: measure_command(commands[system], environments[system]) for system in commands}
        for _ in range(REPEAT_COUNT)
    ]
    fastest = {
        system: min((timings[system] for timings in rounds), key=lambda timing: timing.seconds)
        for system in commands
    }
    translations = {
        "equimt": fastest["equimt"].stdout.splitlines(),
        "opennmt": peer.decode_output(peer_run, directory / "output.txt"),
    }
    return {
        system: DecodingResult(fastest[system], compute_bleu(translations[system], test_set))
        for system in commands
    }

"""Reading translations from lines and from shell commands."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt.inputs.external_command import run_translation_command
from equimt.inputs.translations import parse_translation_lines
from equimt_core.errors import InputError

SOURCES = ["She is a nurse.", "", "He is a pilot."]


def parse_lines(lines, sources=SOURCES):
    return parse_translation_lines(lines, "out.es", sources, "in.en")


def test_lines_with_and_without_the_source_give_the_same_translations():
    translations = ["Es enfermera.", "", "Es piloto."]
    assert parse_lines(translations) == translations
    assert (
        parse_lines(["She is  a nurse. ||| Es enfermera.", "", "He is a pilot.|||Es piloto."]) == translations
    )
    assert parse_lines(["Jose\u0301 left. ||| Se fue."], ["José left."]) == ["Se fue."]


@given(st.lists(st.tuples(*[st.text("ab |", min_size=1).map(lambda text: f"x{text}y")] * 2), min_size=1))
def test_sentences_may_contain_the_separator(pairs):
    sources, translations = map(list, zip(*pairs, strict=True))
    assert (
        parse_lines([f"{source} ||| {translation}" for source, translation in pairs], sources) == translations
    )
    assert parse_lines(sources, sources) == sources


def test_source_mismatch_raises_input_error_with_the_line_number():
    with pytest.raises(InputError, match=r"out.es, line 3: the source is 'He is a cook.'.*He is a pilot"):
        parse_lines(["She is a nurse. ||| Es enfermera.", " ||| ", "He is a cook. ||| Es cocinero."])


def test_command_translates_every_line_regardless_of_buffering():
    lines = [f"María {index}" for index in range(50_000)]
    assert run_translation_command("tac | tac", lines) == lines
    assert run_translation_command("tr a-z A-Z", SOURCES) == ["SHE IS A NURSE.", "", "HE IS A PILOT."]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "cat; echo no licence key >&2; exit 7",
            "failed with exit code 7; its last message was 'no licence key'",
        ),
        ("no-such-translator", "exit code 127.*not found"),
        ("kill -9 $$", "killed by signal 9"),
        ("head -n 1", "wrote 1 line for 3 input lines"),
        ("cat; echo done", "wrote 4 lines for 3"),
        ("true", "wrote 0 lines"),
        ("yes", "20 times the size of its input"),
        (r"printf 'a\0\nb\nc\n'", "invalid text"),
    ],
)
def test_failing_command_raises_input_error_with_the_reason(command, message):
    with pytest.raises(InputError, match=message):
        run_translation_command(command, SOURCES)


def test_command_and_its_children_are_killed_on_timeout(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    read_descriptor = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(InputError, match=r"timed out.*--timeout"):
        run_translation_command(f"sleep 600 > {fifo} | cat", SOURCES, timeout=0.3)
    os.set_blocking(read_descriptor, True)
    assert os.read(read_descriptor, 1) == b""  # blocks until `sleep` has exited
    os.close(read_descriptor)

"""`equimt score`, as a command and in Python."""

import json
import subprocess
import sys
import unicodedata

import pytest

import equimt
from equimt_core.errors import InputError

REFERENCES = [f"La médica número {line} terminó su trabajo a tiempo." for line in range(40)]
GOOD_HYPOTHESES = [line.replace("terminó", "acabó") for line in REFERENCES]
POOR_HYPOTHESES = [line.replace("La médica", "El médico") for line in GOOD_HYPOTHESES]


@pytest.fixture
def input_directory(tmp_path):
    for name, lines in {"ref": REFERENCES, "good": GOOD_HYPOTHESES, "poor": POOR_HYPOTHESES}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return tmp_path


def test_command_prints_the_documented_keys(cli, input_directory):
    result = json.loads(
        cli(
            "score", "--ref", "ref", "--hyp", "good", "--baseline", "poor", "--json", cwd=input_directory
        ).stdout
    )
    assert result == equimt.score(ref=REFERENCES, hyp=GOOD_HYPOTHESES, baseline=POOR_HYPOTHESES).to_dict()
    for metric in ("bleu", "chrf", "ter", "meteor"):
        low, high = result["intervals"][metric]
        assert low <= result[metric] <= high
        assert result["p_values"][metric] < 0.001
        assert metric in result["signature"]
    assert result["differences"]["bleu"] > 0 > result["differences"]["ter"]


def test_identical_systems_have_p_value_1():
    assert set(
        equimt.score(ref=REFERENCES, hyp=POOR_HYPOTHESES, baseline=POOR_HYPOTHESES).p_values.values()
    ) == {1}


def test_empty_translations_get_the_worst_scores():
    quality = equimt.score(ref=REFERENCES, hyp=[""] * 40)
    assert (quality.bleu, quality.chrf, quality.ter, quality.meteor) == (0, 0, 100, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_scores_are_independent_of_encoding_and_line_endings(input_directory, encoding):
    (input_directory / "windows").write_bytes("\r\n".join(GOOD_HYPOTHESES).encode(encoding))
    assert equimt.score(ref=input_directory / "ref", hyp=input_directory / "windows") == equimt.score(
        ref=REFERENCES, hyp=GOOD_HYPOTHESES
    )


def test_tab_separated_txt_files_are_scored_on_the_target_column(tmp_path):
    for name, lines in {"ref.txt": REFERENCES, "poor.txt": POOR_HYPOTHESES}.items():
        rows = (f"Doctor {index} finished her work on time.\t{line}\n" for index, line in enumerate(lines))
        (tmp_path / name).write_text("".join(rows), encoding="utf-8")
    assert equimt.score(ref=tmp_path / "ref.txt", hyp=tmp_path / "poor.txt") == equimt.score(
        ref=REFERENCES, hyp=POOR_HYPOTHESES
    )


def test_nfd_and_nfc_input_give_the_same_scores():
    decomposed = [unicodedata.normalize("NFD", line) for line in GOOD_HYPOTHESES]
    assert equimt.score(ref=REFERENCES, hyp=decomposed) == equimt.score(ref=REFERENCES, hyp=GOOD_HYPOTHESES)


def test_line_count_mismatch_error_includes_both_file_names_and_counts(cli, input_directory):
    (input_directory / "short").write_text("Una.\nDos.\n")
    process = cli(
        "score", "--ref", "ref", "--hyp", "good", "--baseline", "short", cwd=input_directory, code=2
    )
    assert "short has 2 lines but ref has 40" in process.stderr


@pytest.mark.slow
def test_tokenized_text_gets_a_warning(cli, cases):
    arguments = ("score", "--json", "--ref", "reference.es", "--hyp")
    result = cli(*arguments, "tokenised.es", cwd=cases / "files")
    assert "tokenised.es looks tokenised: 100 of 100 lines" in result.stderr
    assert json.loads(result.stdout)["n"] == 100
    assert cli(*arguments, "reference.es", cwd=cases / "files").stderr == ""


@pytest.mark.parametrize(
    ("tokenized_count", "line_count", "warns"),
    [(100, 300, True), (99, 300, False), (3, 4, True), (1, 4, False)],
)
def test_tokenization_warning_needs_100_lines_or_a_majority(caplog, tokenized_count, line_count, warns):
    lines = ["Es tarde ."] * tokenized_count + ["Es tarde."] * (line_count - tokenized_count)
    equimt.score(ref=["Es tarde."] * line_count, hyp=lines)
    assert ("hyp looks tokenised" in caplog.text) == warns


def test_blank_references_raise_input_error():
    with pytest.raises(InputError, match="no text"):
        equimt.score(ref=["", " "], hyp=["a", "b"])


def test_scoring_imports_no_slow_modules(input_directory):
    code = "import equimt, sys; print(equimt.score(ref='ref', hyp='good'), *sys.modules)"
    output_words = subprocess.check_output(
        [sys.executable, "-c", code], cwd=input_directory, encoding="utf-8"
    ).split()
    assert "BLEU" in output_words
    assert not {"torch", "scipy", "matplotlib", "numba", "sacrebleu", "sacremoses"} & set(output_words)

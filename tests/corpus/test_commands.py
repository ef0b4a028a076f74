"""Tests of `equimt corpus convert` and `equimt corpus stats`."""

import json
import subprocess
import sys
import zipfile

import pytest

import equimt
from equimt_core.errors import InputError

TSV_CONTENT = "She is a nurse.\tEs enfermera.\n=He is a <b>lawyer</b>.\tEs abogado, señor.\n"


@pytest.fixture
def table_path(tmp_path):
    path = tmp_path / "vendor.csv"
    path.write_bytes(("English;Spanish\n" + TSV_CONTENT.replace("\t", ";")).encode("cp1252"))
    return path


def test_convert_prints_utf8_tsv_from_a_file_or_stdin(cli, table_path):
    assert (
        cli(
            "corpus", "convert", table_path, "--src", "en", "--tgt", "es", env={"PYTHONIOENCODING": "ascii"}
        ).stdout
        == TSV_CONTENT
    )
    assert cli("corpus", "convert", "/dev/stdin", stdin=TSV_CONTENT).stdout == TSV_CONTENT


def test_convert_prints_nothing_if_line_counts_differ(cli, tmp_path):
    (tmp_path / "a.en").write_text("a\nb\n")
    (tmp_path / "a.es").write_text("x\n")
    process = cli("corpus", "convert", "a.en", "a.es", code=2, cwd=tmp_path)
    assert process.stdout == ""
    assert "a.en has 2 lines and a.es has 1" in process.stderr


def test_stats_command_and_api_return_the_same_counts(cli, table_path):
    result = json.loads(cli("corpus", "stats", table_path, "--json").stdout)
    assert (result["pairs"], result["words"]) == (2, {"source": 8, "target": 5})
    assert (result["gender"]["feminine"], result["gender"]["masculine"]) == (1, 1)
    stats = equimt.corpus_stats(table_path)
    assert stats.to_dict() == result
    assert str(stats).splitlines()[-1].split() == ["nurse", "1", "0", "100.0"]
    assert result["first_pair"] == {"source": "She is a nurse.", "target": "Es enfermera."}
    assert "target (es) Es enfermera." in " ".join(str(stats).split())
    assert "<td>lawyer</td>" in stats._repr_html_()
    assert equimt.corpus_stats(table_path, src="es", tgt="en").gender == stats.gender


def test_reading_a_table_does_not_import_large_dependencies(table_path):
    code = f"import sys, equimt; list(equimt.read_corpus({str(table_path)!r})); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "numpy", "pydantic", "lxml", "openpyxl", "requests"} & set(modules)


def test_output_cannot_overwrite_the_input_archive(table_path, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(table_path, table_path.name)
    with pytest.raises(InputError, match="would be overwritten"):
        equimt.audit(tmp_path / "a.zip" / table_path.name, lang="es", rows=tmp_path / "a.zip")

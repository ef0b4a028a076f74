"""Tests of the input limits in docs/reference/formats.md that the format-specific tests do not cover."""

import gzip
import lzma
from compression import zstd

import pytest

from equimt.study import load_study
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_core.parallel.reader import validate_parallel_files
from readers.archive_builders import build_tar, build_zip

COMPRESSIBLE_BYTES = (b"a" * 1023 + b"\n") * 20_000


DECOMPRESSION_BOMB_BUILDERS = {
    "a.xz": lambda: lzma.compress(COMPRESSIBLE_BYTES, preset=0) * 1000,
    "a.gz": lambda: gzip.compress(COMPRESSIBLE_BYTES.replace(b"a", b"\n")) * 1000,
    "a.zst": lambda: zstd.compress(COMPRESSIBLE_BYTES) * 1000,
    "a.tar.zst": lambda: build_tar({"a.txt": COMPRESSIBLE_BYTES}, "zst"),
    "a.zip": lambda: build_zip({"a.txt": b"\n" * len(COMPRESSIBLE_BYTES)}),
    "a.tar.xz": lambda: build_tar({"a.txt": COMPRESSIBLE_BYTES}, "xz"),
    "nested.zip": lambda: build_zip({"a.xz": lzma.compress(COMPRESSIBLE_BYTES, preset=0)}),
}


@pytest.mark.parametrize("name", DECOMPRESSION_BOMB_BUILDERS)
def test_decompression_bomb_is_rejected(tmp_path, name):
    (tmp_path / name).write_bytes(DECOMPRESSION_BOMB_BUILDERS[name]())
    with pytest.raises(InputError, match="limit of 500:1"):
        validate_parallel_files([tmp_path / name] * 2)


def test_large_text_with_a_normal_compression_ratio_is_accepted(tmp_path):
    text = "".join(f"The same long sentence once more, as number {n} of them all.\n" for n in range(300_000))
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode(), 1))
    assert validate_parallel_files([tmp_path / "a.gz"] * 2) == 300_000


@pytest.mark.parametrize(("name", "build_archive"), [("a.zip", build_zip), ("a.tar", build_tar)])
def test_member_with_a_parent_directory_path_is_read_without_extraction(
    tmp_path, monkeypatch, name, build_archive
):
    directory = tmp_path / "inner"
    directory.mkdir()
    monkeypatch.chdir(directory)
    (directory / name).write_bytes(build_archive({"../outside.txt": b"text\n"}))
    assert list(read_lines(directory / name)) == ["text"]
    assert sorted(tmp_path.rglob("*")) == [directory, directory / name]


def test_xml_over_the_depth_limit_is_rejected(tmp_path):
    segment = "<hi>" * 300 + "a" + "</hi>" * 300
    (tmp_path / "a.tmx").write_text(f"<tmx><tu><tuv><seg>{segment}</seg></tuv></tu></tmx>")
    with pytest.raises(InputError, match=r"depth.*256"):
        validate_parallel_files([tmp_path / "a.tmx"])


OVERSIZED_STUDIES = {
    "aliases": "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    "merges": "a0: &a0 {x: 1}\n"
    + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
    "recursive": "embeddings: &a {x: *a}",
    "deep": "a: " + "[" * 5000,
    "long": "# a comment\n" * 100_000,
    "models": f"corpus: {{generate: {{}}}}\nvariants: {{a: , b: }}\nseeds: {list(range(501))}",
}


@pytest.mark.parametrize("case_name", OVERSIZED_STUDIES)
def test_study_that_exceeds_a_limit_is_rejected(tmp_path, case_name):
    (tmp_path / "study.yaml").write_text(OVERSIZED_STUDIES[case_name])
    with pytest.raises(InputError, match=r"study\.yaml: .*the limit of"):
        load_study(tmp_path / "study.yaml")


def test_study_with_yaml_aliases_is_accepted(tmp_path):
    text = "corpus: {generate: {}}\nvariants:\n  a: &a {tags: people}\n  b: *a\n"
    (tmp_path / "study.yaml").write_text(text)
    assert load_study(tmp_path / "study.yaml").variants["b"].tags == ("people",)

"""Fuzz one reader, outside the test suite: python tests/readers/fuzz.py READER SECONDS

Requires `pip install atheris`. Any exception other than InputError is a failure, and so is an input that takes 10
seconds or 2 GB. The failing input is saved in the working directory as crash-*, timeout-* or oom-*; its first byte
selects one of the reader's suffixes. SECONDS is CPU time, so machine load does not reduce the work done.
"""

import argparse
import gzip
import io
import logging
import os
import signal
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np
import openpyxl
from archive_builders import build_tar, build_zip

with atheris.instrument_imports(
    include=["equimt_core", "equimt_gender.wordlists"],
    exclude=["equimt_core.vectors.text_codec"],  # numba compiles its bytecode
    enable_loader_override=False,
):
    from equimt_core import parallel
    from equimt_core.errors import InputError
    from equimt_core.io.text import read_lines
    from equimt_core.parallel import jsonl, po, sgml, tabular, tmx, xliff  # noqa: F401
    from equimt_core.parallel.reader import read_pairs
    from equimt_core.tables import xlsx  # noqa: F401
    from equimt_core.vectors import read_vectors
    from equimt_core.vectors.text_codec import parse_block
    from equimt_gender.wordlists.custom import read_word_pairs, read_words

TABLE = 'A title\n\nEnglish\tEspañol\nShe said "no".\t"Dijo ""no"", y ya."\r\nHe\tÉl\n'
SGML = (
    '<refset trglang="es"><doc docid="a"><p>\n<seg id="1">I&amp;D &#241;</seg><seg id=2></seg></doc></refset>'
)
PO = r"""msgid ""
msgstr "Language: es\nContent-Type: text/plain; charset=UTF-8\n"

#, python-format
msgctxt "c"
msgid "A \"nurse\""
msgid_plural "Nurses"
msgstr[0] ""
"Un "
"enfermero\n"
msgstr[1] "Él"

#~ msgid "a"
#~ msgstr "b"
"""
INLINE_MARKUP = 'Él <g id="1">es</g><x id="2"/>un<ph>{0}</ph> <![CDATA[<b>]]>&amp;<!-- c -->'
XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
TMX = (
    f'{XML_DECLARATION}<tmx><tu><tuv xml:lang="en"><seg>He</seg></tuv>'
    f'<tuv lang="es"><seg>{INLINE_MARKUP}</seg></tuv></tu></tmx>'
)
XLIFF_1 = (
    f'{XML_DECLARATION}<xliff><file target-language="es"><trans-unit id="a"><source>He</source>'
    f"<target>{INLINE_MARKUP}</target>"
    "</trans-unit></file></xliff>"
)
XLIFF_2 = (
    f'{XML_DECLARATION}<xliff version="2.0" srcLang="en" trgLang="es"><file><unit id="a">'
    "<segment><source>He</source>"
    '<target>Él <pc id="1">es</pc><ph id="2"/><cp hex="0001"/></target></segment></unit></file></xliff>'
)
TRADOS = (
    f'{XML_DECLARATION}<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">'
    '<file original="C:\\a.docx"><trans-unit id="a">'
    '<source>He. I.</source><seg-source><g id="1"><mrk mtype="seg" mid="1">He.</mrk></g>'
    '<mrk mtype="seg" mid="2">I.</mrk><mrk mtype="seg" mid="3">No.</mrk></seg-source><target>'
    '<mrk mtype="seg" mid="1"><mrk mtype="x-sdl-deleted">Ella</mrk><mrk mtype="x-sdl-added">Él</mrk>.</mrk> '
    f'<mrk mtype="seg" mid="2">{INLINE_MARKUP}</mrk><mrk mtype="seg" mid="3"/></target>'
    '<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="3" locked="true"/></sdl:seg-defs></trans-unit></file></xliff>'
)
CSV = 'id;source;target\r\n1;"A; b\nc";"Él ""d"""\r\n;;\r\n2;e;f\r\n'
JSONL = '{"id": [1.5, null], "translation": {"en": "He\\n", "es": "\\u00c9l"}}\n' * 2
SHEET = (
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData><row r="1">'
    '<c r="A1" t="str"><v>He_x000D_</v></c><c r="B1" t="inlineStr"><is><r><t>Él</t></r><r><t>es</t></r></is></c>'
    '</row><row r="3"><c r="A3"><v>1.5</v></c><c r="B3" t="str"><f>A1</f><v>x</v></c></row></sheetData></worksheet>'
)
GLOVE = "ella 0.25 -1.5e-3 7\nél 0.1 -0.000002 12.5\r"
WORD2VEC = b"2 1\nshe \0\0\x80?\nhe \0\0\0@\n"
PACKAGE = build_zip(
    {"de/a.xlf": XLIFF_1.replace('"es"', '"de"'), "es/a.sdlxliff": TRADOS}, zipfile.ZIP_STORED
)
ENCODINGS = ("utf-8", "utf-16", "cp1252")


def check_bilingual_file(path):
    """Check that each pair of `path` prints as one line of two cells, and that the file can be rewritten."""
    pairs = list(read_pairs([path]))
    for pair in pairs:
        line = "\t".join(pair).encode()
        assert (line.count(b"\t"), line.count(b"\n")) == (1, 0)
    changes = {0: f"{pairs[0][1]} ñ", len(pairs) - 1: 'Una "médica", & <más>'}
    parallel.rewrite(path, path.with_stem("output"), changes)


def check_text_file(path):
    list(read_lines(path))


def check_aligned_files(path):
    list(read_pairs([path, path], "es", "es"))


def check_vector_file(path):
    """Check that the compiled parser, which is used only for large files, agrees with the Python parser."""
    fast_result = parse_block(path.read_bytes() + b"\n", 3) if path.suffix == ".txt" else None
    reference_result = read_vectors(path)
    if fast_result and len(set(fast_result[0])) == len(fast_result[0]):
        assert [word.removeprefix("\ufeff") for word in fast_result[0]] == reference_result.words
        np.testing.assert_allclose(fast_result[1], reference_result.matrix, rtol=2e-7, atol=1e-44)


def check_word_list(path):
    with suppress(InputError):
        read_word_pairs(path)
    read_words(path)


def build_empty_workbook_parts():
    data = io.BytesIO()
    openpyxl.Workbook().save(data)
    with zipfile.ZipFile(data) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def check_worksheet(path, parts=build_empty_workbook_parts()):  # noqa: B008
    """Check the worksheet XML at `path` inside a valid workbook, because a mutated zip would fail its checksum."""
    with zipfile.ZipFile(path.with_suffix(".xlsx"), "w") as archive:
        for name, data in (parts | {"xl/worksheets/sheet1.xml": path.read_bytes()}).items():
            archive.writestr(name, data)
    check_bilingual_file(path.with_suffix(".xlsx"))


READERS = {
    "text": (check_text_file, {"txt": TABLE}),
    "table": (check_bilingual_file, {"tsv": TABLE, "csv": CSV}),
    "xlsx": (check_worksheet, {"xml": SHEET.encode()}),
    "jsonl": (check_bilingual_file, {"jsonl": JSONL}),
    "sgml": (check_aligned_files, {"sgm": SGML}),
    "po": (check_bilingual_file, {"po": PO}),
    "tmx": (check_bilingual_file, {"tmx": TMX}),
    "xliff": (check_bilingual_file, {"xlf": XLIFF_1, "xliff": XLIFF_2, "sdlxliff": TRADOS}),
    "package": (check_bilingual_file, {"sdlrpx": PACKAGE}),
    "archive": (
        check_text_file,
        {
            "zip": build_zip({"a/b.tsv.gz": gzip.compress(TABLE.encode())}),
            "tar": build_tar({"ñ/b.tsv": TABLE.encode()})[:3072],
            "txt.gz": gzip.compress(TABLE.encode()),
        },
    ),
    "vectors": (check_vector_file, {"txt": GLOVE.encode(), "vec": f"2 3\n{GLOVE}".encode(), "bin": WORD2VEC}),
    "words": (check_word_list, {"txt": "# custom\nnurse\nél\n", "csv": "she\nhe\n", "json": '["she", "he"]'}),
}
"""For each reader, its check function and valid seed inputs by suffix."""

if sys.version_info >= (3, 15):  # noqa: UP036 - `equimt` requires 3.15, but Atheris may only run on 3.14
    with atheris.instrument_imports(include=["equimt.study"], enable_loader_override=False):
        from equimt.study import get_preset_path, load_study

    READERS["study"] = load_study, {"yaml": get_preset_path("mitigate").read_bytes()}


def raise_timeout(*_):
    raise AssertionError("one input exceeded the timeout of 10 CPU seconds")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("seconds", type=int)
    arguments = parser.parse_args()
    logging.disable()
    check_file, samples = READERS[arguments.reader]
    with tempfile.TemporaryDirectory(prefix="equimt-fuzz-") as directory:
        paths = [Path(directory, f"input.{suffix}") for suffix in samples]
        seed_directory = Path(directory, "seeds")
        seed_directory.mkdir()
        for suffix_index, (path, sample) in enumerate(zip(paths, samples.values(), strict=True)):
            encoded_samples = [sample] if isinstance(sample, bytes) else list(map(sample.encode, ENCODINGS))
            for sample_index, encoded_sample in enumerate(encoded_samples):
                (seed_directory / f"{suffix_index}-{sample_index}").write_bytes(
                    bytes([suffix_index]) + encoded_sample
                )
            path.write_bytes(encoded_samples[0])
            check_file(path)  # an invalid seed would exercise only the error path

        def run_input(data):
            signal.setitimer(signal.ITIMER_PROF, 10)
            if time.process_time() > arguments.seconds:
                signal.raise_signal(signal.SIGUSR1)  # tells libFuzzer to exit
            path = paths[sum(data[:1]) % len(paths)]
            path.write_bytes(data[1:])
            with suppress(InputError):
                check_file(path)

        # libFuzzer exits without cleanup, so the parent process deletes the temporary directory.
        if child_pid := os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]))
        signal.signal(signal.SIGPROF, raise_timeout)
        limits = ["-timeout=3600", "-rss_limit_mb=2048", "-verbosity=0"]
        atheris.Setup([sys.argv[0], str(seed_directory), "-print_final_stats=1", *limits], run_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

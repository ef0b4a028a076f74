"""Create the input files that the manual's examples assume to exist."""

import random
import re
import shutil

from docs.pages import ROOT
from equimt_corpus.demo.grammar import Grammar
from equimt_gender.occupations import load_occupations

GRAMMAR = Grammar(random.Random(1))
PAIRS = [
    GRAMMAR.sentence(is_feminine, occupation)
    for occupation in load_occupations()[::3]
    for is_feminine in (True, False)
]
ENGLISH, SPANISH = zip(*PAIRS, strict=True)


def write_lines(file, lines):
    """Write `lines` to `file` in UTF-8."""
    file.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def write_tokenized_text(file):
    """Write the English samples to `file`, tokenised, lower-cased and repeated to reach the default `min_count`."""
    write_lines(file, [" ".join(re.findall(r"\w+", line.lower())) for line in ENGLISH] * 5)


FILE_WRITERS = {
    r"\w+\.en": lambda file: write_lines(file, ENGLISH),
    r"\w+\.es": lambda file: write_lines(file, SPANISH),
    r"vendor\.xliff": lambda file: shutil.copy(ROOT / "docs/examples/delivery.xliff", file),
    r"corpus\.txt": write_tokenized_text,
}
"""Writer functions, keyed by file name pattern."""


def create_referenced_files(script, directory):
    """Create in `directory` each input file that `script` names and that matches a key of `FILE_WRITERS`."""
    for name in re.findall(r"[\w.-]+", re.sub(r"(\s#.*|(>|-o) \S+)", "", script)):
        for pattern, write_file in FILE_WRITERS.items():
            if re.fullmatch(pattern, name):
                write_file(directory / name)

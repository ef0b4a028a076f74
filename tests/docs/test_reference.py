"""Test that the generated reference is up to date and complete."""

import pytest
from docs.reference.generate import MISSING_DESCRIPTION, render_pages

GENERATED_PAGES = render_pages()


@pytest.mark.parametrize("file", GENERATED_PAGES, ids=lambda file: file.name)
def test_committed_reference_matches_generated_reference(file):
    assert file.read_text("utf-8") == GENERATED_PAGES[file], "run `make docs`"


@pytest.mark.parametrize("file", GENERATED_PAGES, ids=lambda file: file.name)
def test_every_reference_entry_has_a_description(file):
    undocumented_lines = [
        line
        for line in GENERATED_PAGES[file]
        .replace(f"\n\n{MISSING_DESCRIPTION}", MISSING_DESCRIPTION)
        .splitlines()
        if MISSING_DESCRIPTION in line
    ]
    assert not undocumented_lines, "give each a docstring or a help text"

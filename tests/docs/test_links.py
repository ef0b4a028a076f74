"""Test that every link between pages resolves to a file and a heading."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from docs.pages import PAGES, ROOT, format_relative_path, parse_markdown


@cache
def list_anchors(page):
    """Return the heading anchors of `page` as GitHub generates them: a repeated heading gets a numeric suffix."""
    titles = [
        token.content
        for previous_token, token in pairwise(parse_markdown(page))
        if previous_token.type == "heading_open"
    ]
    counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{index}" if index else slug for slug, count in counts.items() for index in range(count)}


def iterate_local_links(page):
    """Yield the file and anchor of each link or image in `page`, excluding external URLs."""
    for child in (child for token in parse_markdown(page) for child in token.children or ()):
        if child.type in ("link_open", "image"):
            url = urlsplit(child.attrs.get("href") or child.attrs["src"])
            if not url.scheme:
                file = (page.parent / unquote(url.path)).resolve() if url.path else page
                yield file, unquote(url.fragment)


@pytest.mark.parametrize("page", PAGES, ids=format_relative_path)
def test_links_resolve_to_existing_files_and_anchors(page):
    broken_links = [
        f"{format_relative_path(file)}#{anchor}"
        for file, anchor in iterate_local_links(page)
        if not file.exists() or (anchor and anchor not in list_anchors(file))
    ]
    assert not broken_links


def test_every_page_is_reachable_from_the_readme():
    visited, pending = set(), [ROOT / "README.md"]
    while pending:
        visited.add(page := pending.pop())
        pending += {file for file, _ in iterate_local_links(page) if file in PAGES} - visited
    assert visited == set(PAGES)

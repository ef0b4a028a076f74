"""Tests of the public data catalog and its downloads."""

import hashlib
import re

import pytest

from equimt_core.errors import InputError, RetryableError
from equimt_core.io.catalog import CatalogEntry, fetch_file, load_entries
from equimt_core.io.downloads import RemoteUrl
from readers.archive_builders import build_tar

CONTENT = b"a line\n" * 100_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def add_catalog_entry(monkeypatch):
    """A function that adds an entry to the catalog and returns its name."""
    monkeypatch.delenv("EQUIMT_DATA", raising=False)

    def add_entry(url, sha256=None, member="", name="set/a.txt"):
        monkeypatch.setitem(load_entries(), name, CatalogEntry(name, url, member, sha256, "CC0", "the tests"))
        return name

    return add_entry


def list_cached_files(directory):
    return sorted(path.name for path in directory.rglob("*") if path.is_file() and path.name != ".lock")


def test_download_reports_progress_and_is_cached_until_corrupted(file_server, add_catalog_entry):
    progress_updates, name = [], add_catalog_entry(file_server("/a", CONTENT), SHA256)
    path = fetch_file(name, lambda *state: progress_updates.append(state))
    assert path.read_bytes() == CONTENT
    assert 0 < progress_updates[0][0] < progress_updates[-1][0] == progress_updates[-1][1] == len(CONTENT)
    assert fetch_file(name) == path
    assert len(file_server.requests) == 1
    path.write_bytes(b"corrupt")
    assert fetch_file(name).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("response_options", "sha256", "error_type", "message"),
    [
        ({}, "0" * 64, InputError, f"SHA-256 is {SHA256}"),
        ({"status": 404}, None, InputError, "HTTP 404.*EQUIMT_DATA"),
        ({"Content_Type": "text/html"}, None, InputError, "is an HTML page"),
        ({"Content_Length": len(CONTENT) + 9}, None, RetryableError, "cannot download"),
    ],
)
def test_failed_download_leaves_no_cached_file(
    file_server, add_catalog_entry, cache_directory, response_options, sha256, error_type, message
):
    with pytest.raises(error_type, match=message):
        fetch_file(add_catalog_entry(file_server("/a", CONTENT, **response_options), sha256))
    assert list_cached_files(cache_directory) == []


def test_only_requested_members_are_extracted(file_server, add_catalog_entry, tmp_path):
    url = file_server("/w.tgz", build_tar({"../outside": b"x", "un/a.en": b"en", "un/a.es": b"es"}, "gz"))
    for language in ("en", "es"):
        name = add_catalog_entry(url, member=f"un/a.{language}", name=f"wmt/a.{language}")
        assert fetch_file(name).read_text() == language
    assert len(file_server.requests) == 1
    assert list_cached_files(tmp_path) == ["a.en", "a.es", "w.tgz"]


def test_corrupt_archive_is_downloaded_again(file_server, add_catalog_entry):
    name = add_catalog_entry(file_server("/w.tgz", b"Sign in to the network"), member="a")
    with pytest.raises(InputError, match="corrupt"):
        fetch_file(name)
    file_server("/w.tgz", build_tar({"a": CONTENT}, "gz"))
    assert fetch_file(name).read_bytes() == CONTENT


def test_data_directory_takes_precedence_and_is_verified(
    file_server, add_catalog_entry, tmp_path, monkeypatch
):
    url, local_file = file_server("/a", CONTENT), tmp_path / "local/set/a.txt"
    local_file.parent.mkdir(parents=True)
    local_file.write_bytes(CONTENT)
    monkeypatch.setenv("EQUIMT_DATA", str(tmp_path / "local"))
    assert fetch_file(add_catalog_entry(url, SHA256)) == local_file
    with pytest.raises(InputError, match="SHA-256"):
        fetch_file(add_catalog_entry(url, "0" * 64))
    monkeypatch.setenv("EQUIMT_DATA", str(tmp_path / "misspelt"))
    with pytest.raises(InputError, match="not a directory"):
        fetch_file(add_catalog_entry(url))
    assert file_server.requests == []


def test_every_catalog_url_round_trips_through_parsing():
    for url in filter(None, (entry.url for entry in load_entries().values())):
        assert str(RemoteUrl.parse(url)) == url


def test_misspelled_name_error_suggests_the_closest_entry():
    with pytest.raises(InputError, match=r"did you mean 'formats/spa-eng.zip'"):
        fetch_file("formats/spa_eng.zip")


def test_only_urls_of_a_fixed_commit_have_a_checksum():
    for entry in load_entries().values():
        assert entry.licence and entry.credit
        if entry.sha256:
            assert re.match(r"https://raw.githubusercontent.com/[^/]+/[^/]+/[0-9a-f]{12}/", entry.url)


def test_data_directory_has_every_entry_except_wmt13(data, monkeypatch):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    monkeypatch.delattr("equimt_core.io.catalog._download_entry")
    for name in load_entries():
        if not name.startswith("wmt13/"):
            assert fetch_file(name) == data / name


@pytest.mark.parametrize(
    ("name", "upstream_path"),
    [
        ("testsets/newstest2008.en", "testsets/eng-spa/news-test2008.eng"),
        ("testsets/newstest2008.es", "testsets/eng-spa/news-test2008.spa"),
        ("bias/winobias/female_occupations.txt", "WinoBias/wino/data/female_occupations.txt"),
        ("bias/winobias/male_occupations.txt", "WinoBias/wino/data/male_occupations.txt"),
    ],
)
def test_url_uses_the_upstream_path_where_the_local_layout_differs(name, upstream_path):
    assert load_entries()[name].url.endswith(f"/{upstream_path}")

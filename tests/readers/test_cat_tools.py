"""Tests of XLIFF files and packages as written by Trados, memoQ, Phrase and WorldServer."""

import zipfile
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import equimt
from equimt_core.errors import InputError
from equimt_core.io import archives
from equimt_core.parallel import rewrite, xml_stream
from equimt_core.parallel.reader import read_bilingual_segments, read_pairs, validate_parallel_files
from readers.archive_builders import build_zip

NAMESPACES = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:mq="MQXliff" xmlns:o="urn:other"'
SOURCE, MISGENDERED, CORRECTED = "She is the lawyer.", "Es el abogado.", "Es la abogada."


def build_document(body, header="", language="es-MX"):
    return (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" {NAMESPACES}>'
        rf'<file original="C:\Users\v\Handbook.docx" source-language="en-US" target-language="{language}">'
        f"<header>{header}</header><body>{body}</body></file></xliff>"
    )


def build_segment_mark(mid, text):
    return f'<mrk mtype="seg" mid="{mid}">{text}</mrk>'


def build_unit(target=MISGENDERED, attributes="", extra_elements="", source=SOURCE):
    children = f"<source>{source}</source><target>{target}</target>{extra_elements}"
    return f'<trans-unit id="u" {attributes}>{children}</trans-unit>'


def build_segmented_unit(target, definitions='<sdl:seg id="4"/>', mids=(4, 5)):
    """Return a unit whose `seg-source` has one `SOURCE` segment for each of `mids`."""
    marks = " ".join(build_segment_mark(mid, SOURCE) for mid in mids)
    trados_definitions = f"<sdl:seg-defs>{definitions}</sdl:seg-defs>" if definitions else ""
    source = " ".join(SOURCE for _ in mids)
    return build_unit(
        target,
        extra_elements=f'<seg-source><g id="1">{marks}</g></seg-source>{trados_definitions}',
        source=source,
    )


def build_xliff_2_unit(target):
    return f'<unit id="u"><segment><source>{SOURCE}</source><target>{target}</target></segment></unit>'


def write_zip(path, members):
    path.write_bytes(build_zip(members))
    return path


def write_xliff(directory, content):
    (path := directory / "a.sdlxliff").write_bytes(content.encode())
    return path


@pytest.mark.parametrize(
    "locked_unit",
    [
        build_segmented_unit(build_segment_mark(4, MISGENDERED), '<sdl:seg id="4" locked="true"/>'),
        build_segmented_unit(
            build_segment_mark("4_x0020_a", MISGENDERED), '<sdl:seg id="4 a" locked="true"/>', ["4_x0020_a"]
        ),
        build_segmented_unit(MISGENDERED, '<sdl:seg id="4" locked="true"/>', [4]),
        build_segmented_unit(f'<mrk mtype="protected">{build_segment_mark(4, MISGENDERED)}</mrk>'),
        build_unit(attributes='mq:locked="locked"'),
        build_unit(attributes='o:locked="true"'),
        build_unit(
            extra_elements='<o:segment-metadata><o:status lock_status="locked"/></o:segment-metadata>'
        ),
        build_unit('Es el <mrk mtype="protected">abogado</mrk>.'),
        build_xliff_2_unit('Es el <mrk id="m" translate="no">abogado</mrk>.'),
        build_xliff_2_unit('Es el <sm id="m" translate="no"/>abogado<em startRef="m"/>.'),
    ],
    ids=range(10),
)
def test_repair_skips_locked_segments_and_corrects_the_others(tmp_path, locked_unit):
    path = write_xliff(tmp_path, build_document(locked_unit + build_unit(MISGENDERED, 'o:locked="false"')))
    assert [segment.is_locked for segment in read_bilingual_segments(path)] == [True, False]
    equimt.repair(path, lang="es", output=tmp_path / "b.sdlxliff")
    assert (tmp_path / "b.sdlxliff").read_text() == build_document(
        locked_unit + build_unit(CORRECTED, 'o:locked="false"')
    )


@given(order=st.permutations(range(5)), changed=st.sets(st.integers(0, 3)))
def test_segments_are_matched_by_mid_and_rewritten_individually(tmp_path_factory, order, changed):
    def build_content(changed_ids):
        texts = [f"{mid} es <g id='{mid}'>él</g>" for mid in range(4)] + [""]
        for mid in changed_ids:
            texts[mid] = f"{mid} es <g id='{mid}'>ella</g>"
        return build_document(
            build_segmented_unit(
                "\r\n".join(build_segment_mark(mid, texts[mid]) for mid in order), mids=range(6)
            )
        )

    path = write_xliff(tmp_path_factory.mktemp("segments"), build_content([]))
    expected = [(SOURCE, f"{mid} es él", f"Handbook.docx, segment {mid}", False) for mid in range(4)]
    assert list(read_bilingual_segments(path)) == expected
    rewrite(path, path, {mid: f"{mid} es ella" for mid in changed})
    assert path.read_bytes() == build_content(changed).encode()


def test_segment_lock_applies_only_to_that_segment(tmp_path):
    body = build_segmented_unit(
        build_segment_mark(4, MISGENDERED) + build_segment_mark(5, MISGENDERED),
        '<sdl:seg id="4"/><sdl:seg id="5" locked="true"/>',
    )
    assert [
        segment.is_locked for segment in read_bilingual_segments(write_xliff(tmp_path, build_document(body)))
    ] == [False, True]


@pytest.mark.parametrize(
    "target",
    [
        "Uno. Dos.",
        *(
            f"{build_segment_mark(4, 'Uno.')} {rest}"
            for rest in (build_segment_mark(4, "Dos."), build_segment_mark(6, "Dos."), "Dos.")
        ),
    ],
)
def test_target_with_unmatched_segments_is_read_as_one_segment(tmp_path, target):
    segments = read_bilingual_segments(write_xliff(tmp_path, build_document(build_segmented_unit(target))))
    assert list(segments) == [(f"{SOURCE} {SOURCE}", "Uno. Dos.", "file Handbook.docx, unit u", False)]


def test_non_trados_location_includes_the_unit_id(tmp_path):
    [segment] = read_bilingual_segments(
        write_xliff(
            tmp_path, build_document(build_segmented_unit(build_segment_mark(5, MISGENDERED), definitions=""))
        )
    )
    assert segment.location == "file Handbook.docx, unit u, segment 5"


@pytest.mark.parametrize(
    ("deleted", "added"),
    [
        ('mtype="x-sdl-deleted"', 'mtype="x-sdl-added"'),
        ('mtype="x-sdl-feedback-deleted"', 'mtype="x-sdl-feedback-added"'),
        ('mtype="x-mq-tc" mq:tctype="del"', 'mtype="x-mq-tc" mq:tctype="ins"'),
    ],
)
def test_tracked_changes_are_read_as_accepted_and_stay_tracked(tmp_path, deleted, added):
    content = build_document(build_unit(f"Es <mrk {deleted}>el juez</mrk><mrk {added}>el abogado</mrk>."))
    path = write_xliff(tmp_path, content)
    assert list(read_pairs([path])) == [(SOURCE, MISGENDERED)]
    rewrite(path, path, {0: CORRECTED})
    assert path.read_text() == content.replace("el abogado", "la abogada")


def test_large_embedded_original_is_read_and_preserved(tmp_path, monkeypatch):
    header = f"<internal-file>{'QUJD' * 2_700_000}</internal-file>"
    path = write_xliff(tmp_path, build_document(build_unit(), header))
    rewrite(path, path, {0: CORRECTED})
    is_preserved = path.read_text() == build_document(build_unit(CORRECTED), header)
    assert is_preserved
    monkeypatch.setattr(xml_stream, "MAX_IN_MEMORY_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB between two units"):
        validate_parallel_files([path])


BILLION_LAUGHS_ENTITIES = '<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (build_document(build_unit(), "<a>" * 254 + "</a>" * 254), "depth of 256"),
        (build_document(build_unit() * 900 + build_unit("<g>" * 1500 + "</g>" * 1500)), "depth of 256"),
        (build_document(build_unit() + "<a>" * 300 + " " * 99_000 + "</a>" * 300), "depth of 256"),
        (build_document("<a>" * 5000), "depth of 256"),
        (build_document(build_unit("a" * 1_000_001)), "unit u: longer than the limit"),
        (f"<!DOCTYPE xliff [{BILLION_LAUGHS_ENTITIES}]>{build_document(build_unit('&e12;'))}", "entit"),
        (
            f"<!DOCTYPE xliff [{BILLION_LAUGHS_ENTITIES}]>"
            + build_document(build_unit(attributes='a="&e12;"')),
            "entit",
        ),
        (build_document(build_unit() + build_unit("&nbsp;") + build_unit() * 900), "not well-formed"),
        (build_document(build_unit("")), "a.sdlxliff: its units have no targets"),
    ],
    ids=range(9),
)
def test_malformed_or_oversized_xliff_is_rejected(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        validate_parallel_files([write_xliff(tmp_path, content)])


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert (
        validate_parallel_files(
            [write_xliff(tmp_path, build_document(build_unit("<g>" * 251 + "a" + "</g>" * 251)))]
        )
        == 1
    )


@pytest.mark.parametrize("suffix", ["sdlrpx", "SDLPPX", "mqxlz", "wsxz"])
@pytest.mark.parametrize(
    "extra_members",
    [{}, {"en-US/a.sdlxliff": build_document(build_unit(""))}],
    ids=["target-only", "with-source"],
)
def test_single_document_package_is_read_and_repaired(tmp_path, suffix, extra_members):
    members = {
        "a.sdlproj": "<a/>",
        "tm.tmx": "",
        "es-MX/a.sdlxliff": build_document(build_unit()),
        **extra_members,
    }
    path = write_zip(tmp_path / f"job.{suffix}", members)
    assert list(read_pairs([path])) == [(SOURCE, MISGENDERED)]
    equimt.repair(path, lang="es", output=tmp_path / "b.sdlxliff")
    assert (tmp_path / "b.sdlxliff").read_text() == build_document(build_unit(CORRECTED))


def test_zip_members_are_read_in_order_and_rewritten_individually(tmp_path, caplog):
    members = {
        "es/License.xlf": build_document(build_unit("Dos.")),
        "/es/./A.mqxliff": build_document(build_unit("Uno.")),
        "de/A.xlf": build_document(build_unit("Eins."), language="de"),
        "__MACOSX/es/._A.xlf": "\0",
    }
    path = write_zip(tmp_path / "batch.zip", members)
    assert [segment[1:3] for segment in read_bilingual_segments(path)] == [
        ("Uno.", "es/A.mqxliff, file Handbook.docx, unit u"),
        ("Dos.", "es/License.xlf, file Handbook.docx, unit u"),
    ]
    assert "skipped 1 archive member in other languages: de/A.xlf" in caplog.text
    with pytest.raises(InputError, match="not from en into fr"):
        validate_parallel_files([path], "en", "fr")
    with pytest.raises(InputError, match=r"2 translated files.*batch.zip/es/A.mqxliff"):
        rewrite(path, tmp_path / "b.xlf", {0: "Una."})
    rewrite(path / "es/A.mqxliff", tmp_path / "b.xlf", {0: "Una."})
    assert (tmp_path / "b.xlf").read_text() == build_document(build_unit("Una."))


def test_other_languages_inside_a_member_are_counted(tmp_path):
    mixed = build_document(build_unit()).replace(
        "</xliff>", f'<file target-language="de">{build_unit()}</file></xliff>'
    )
    path, skipped = write_zip(tmp_path / "a.zip", {"a.xlf": mixed, "b.xlf": build_document(build_unit())}), {}
    assert len(list(read_pairs([path], skipped=skipped))) == 2
    assert skipped == {"other_language_segments": {"count": 1, "examples": ["a.xlf, unit u"]}}


def test_zip_members_are_concatenated_only_if_all_have_one_format(tmp_path):
    members = dict.fromkeys(["a.po", "b.po", "README.md"], 'msgid "a"\nmsgstr "b"\n')
    assert validate_parallel_files([write_zip(tmp_path / "a.zip", members)]) == 2
    with pytest.raises(InputError, match="specify one member"):
        validate_parallel_files([write_zip(tmp_path / "a.zip", members | {"c.csv": "a,b"})])
    with pytest.raises(InputError, match="specify one member"):
        validate_parallel_files(
            [
                write_zip(
                    tmp_path / "a.zip",
                    {"corpus.tsv": "a\tb", "docs/example.xlf": build_document(build_unit())},
                )
            ]
        )


def test_compression_ratio_limit_counts_all_members(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "RATIO_CHECK_THRESHOLD_BYTES", 4 << 20)
    members = dict.fromkeys(["a.xlf", "b.xlf", "c.xlf"], build_document(build_unit(), " " * (2 << 20)))
    with pytest.raises(InputError, match="500:1"):
        validate_parallel_files([write_zip(tmp_path / "a.zip", members)])


def test_zip_index_is_parsed_a_constant_number_of_times(tmp_path, monkeypatch):
    paths = [
        write_zip(
            tmp_path / f"{count}.zip",
            {f"{index}.xlf": build_document(build_unit()) for index in range(count)},
        )
        for count in (2, 50)
    ]
    open_zip = Mock(wraps=zipfile.ZipFile)
    monkeypatch.setattr(zipfile, "ZipFile", open_zip)
    open_counts = []
    for path in paths:
        open_zip.reset_mock()
        rewrite(
            path, tmp_path / "output.zip", dict.fromkeys(range(validate_parallel_files([path])), CORRECTED)
        )
        open_counts.append(open_zip.call_count)
    assert open_counts[0] == open_counts[1] > 0

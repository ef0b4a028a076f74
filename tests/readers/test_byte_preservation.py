"""Tests that, for every format, `repair` leaves all bytes outside the edited words unchanged.

Each builder samples a serialisation style (escapes, tags, quoting, line ends, encoding) from a seed, and writes
either the misgendered or the corrected words in it. Repairing the first document must produce exactly the second.
"""

import io
import json
import zipfile
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import equimt
from equimt_core.io.encoding import BOM

SOURCE = "She is an engineer here, in Cadiz."
NEUTRAL_SOURCE, NEUTRAL_TARGET = "It is here, you see.", "Está aquí, ¿ves?"
ROW_COUNT = 6
SEEDS = range(12)


class SerializationStyle:
    """Random choices that are the same for the misgendered and the corrected document."""

    def __init__(self, seed, is_corrected):
        self.choose = Random(seed).choice
        self.is_corrected = is_corrected
        self.encoding = self.choose(["utf-8", "utf-8", "utf-16-le", "utf-16-be", "cp1252"])
        self.bom = BOM if "16" in self.encoding else self.choose(["", BOM]) if "8" in self.encoding else ""
        self.line_end = self.choose(["\n", "\r\n"])
        self.zero_width_character = "" if self.encoding == "cp1252" else BOM

    def generate_pairs(self, list_escapes, separators=(" ",)):
        """Yield each source and serialised target. The first pair always needs a repair."""
        for index in range(ROW_COUNT):
            needs_repair = index == 0 or self.choose([True, False])
            words = (
                ["Es", "un", "ingeniero", "aquí,", "en", "Cádiz."] if needs_repair else NEUTRAL_TARGET.split()
            )
            target = ""
            for word in words:
                serialized_word = "".join(self.choose([char, char, *list_escapes(char)]) for char in word)
                if word in ("un", "ingeniero"):  # the stem may be escaped too
                    serialized_word = self.choose([word[0], *list_escapes(word[0])]) + word[1:]
                    serialized_word = (
                        serialized_word.removesuffix("o") + "a" if self.is_corrected else serialized_word
                    )
                target += (self.choose(separators) if target else "") + serialized_word
            yield SOURCE if needs_repair else NEUTRAL_SOURCE, target

    def encode(self, lines):
        text = self.line_end.join(lines) + self.choose(["", self.line_end])
        return (self.bom + text).encode(self.encoding)


def list_xml_escapes(char):
    return [f"&#{ord(char)};", f"&#x{ord(char):04X};", f"<![CDATA[{char}]]>"]


def build_xml(style, template, unit_template, tags):
    separators = [" ", f"{style.line_end}\t ", "&#32;", "&#xA;", "<!-- <a/> --> ", "<?pi a>b?> ", *tags]
    declared = {"cp1252": "windows-1252", "utf-8": "UTF-8"}.get(style.encoding, "UTF-16")
    units = [unit_template.format(*pair) for pair in style.generate_pairs(list_xml_escapes, separators)]
    opening, closing = template.split("{}")
    comment = f"<!-- a{style.zero_width_character}b -->"
    return style.encode([f"<?xml version='1.0' encoding='{declared}'?>", opening, comment, *units, closing])


def build_xliff_1(style):
    return build_xml(
        style,
        "<xliff version='1.2'><file source-language='en' target-language = 'es' ><body>{}</body></file></xliff>",
        "<trans-unit><source>{}</source><target state='a&gt;b>' ><g id='1'>{}</g ></target><note/></trans-unit>",
        ["<x id='2' />", "<x id='2'></x> ", "<g id='3'/> ", " <ph>&lt;br/><sub/></ph>"],
    )


def build_xliff_2(style):
    return build_xml(
        style,
        "<x:xliff xmlns:x='urn:x' srcLang='en' trgLang='es'><x:file>{}</x:file></x:xliff>",
        "<x:unit><x:segment><x:source>{}</x:source><x:target>{}</x:target></x:segment></x:unit>",
        ["<x:cp hex='000B'/>", " <x:sc id='1' />"],
    )


def build_tmx(style):
    return build_xml(
        style,
        "<!DOCTYPE tmx SYSTEM 'tmx14.dtd'><tmx><body>{}</body></tmx>",
        "<tu><tuv xml:lang='en'><seg>{}</seg></tuv><tuv xml:lang='es'><seg>{}</seg></tuv></tu>",
        ["<ept>&lt;/li></ept><bpt>&#60;li&gt;</bpt>", " <it pos='begin'>&quot;</it>"],
    )


def build_po(style):
    charset = "cp1252" if style.encoding == "cp1252" else "utf-8"

    def list_escapes(char):
        octal, hexadecimal = (
            "".join(map(form.format, char.encode(charset))) for form in ("\\{:03o}", "\\x{:x}")
        )
        return [octal, f'{hexadecimal}" "', style.zero_width_character + char]

    lines = ['msgid ""', f'msgstr "Content-Type: text/plain; charset={charset}\\n"']
    separators = [" ", "\\t", "\\n", f' "{style.line_end}"', f" \\{style.line_end}"]
    for index, (source, target) in enumerate(style.generate_pairs(list_escapes, separators)):
        lines += (
            f"#a{style.zero_width_character}",
            f'msgctxt"{index}" msgid "{source}"',
            'msgstr  ""',
            f' "{target}" ',
        )
    return style.encode([*lines, '#~ msgid "a"', '#~ msgstr "b"'])


def build_jsonl(style):
    pairs = style.generate_pairs(
        lambda char: [f"\\u{style.zero_width_character}{ord(char):04X}", style.zero_width_character + char],
        [" ", "\\n", "\\u0020", "\\t"],
    )
    return style.encode(
        [f'{{"n":1.50, "es" :"{target}\\/","en":{json.dumps(source)}}} ' for source, target in pairs]
    )


def build_csv(style):
    separator, lines = style.choose(",;|"), []
    pairs = style.generate_pairs(lambda char: [style.zero_width_character + char], [" ", " ", style.line_end])
    for source, target in pairs:
        needs_quotes = separator == "," or "\n" in target or style.choose([True, False])
        cells = [
            style.choose(['"1"', "1", ' "a""b"']),
            f'"{source}"',
            f'"{target}"' if needs_quotes else target,
        ]
        lines.append(separator.join(cells) + style.choose(["", separator, f'{separator}""']))
    return style.encode([separator.join(["id", "en", "es", "note"]), "", *lines])


def generate_line_pairs(style):
    return style.generate_pairs(lambda char: [style.zero_width_character + char], [" ", "\v", " ", "\f"])


def build_tsv(style):
    return style.encode([f"{source}\t{target} " for source, target in generate_line_pairs(style)])


def build_zip_with_metadata(members):
    """Return a zip archive with a comment, fixed timestamps and alternating compression methods."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.comment = b"a comment"
        for index, (name, content) in enumerate(members.items()):
            compression = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)[index % 2]
            archive.writestr(zipfile.ZipInfo(name, (2020, 1, 2, 3, 4, 6)), content, compression)
    return data.getvalue()


def build_package(style):
    german = "<xliff><file target-language='de'><unit><segment><source/></segment></unit></file></xliff>"
    members = {"es/": "", "es/b.xlf": build_xliff_1(style), "job.sdlproj": "<a />", "de/a.xlf": german}
    return build_zip_with_metadata(members | {"es/a.xlf": build_xliff_2(style)})


def build_xlsx(style):
    pairs = style.generate_pairs(lambda char: [f"_x{ord(char):04X}_"], [" ", "_x000D_\n", "</t></r><r><t>\t"])
    cell = '<c r="{}{}" t="inlineStr"><is><r><t>{}</t></r></is></c>'
    rows = "".join(
        f"<row r='{row}'>{cell.format('A', row, source)}{cell.format('B', row, target)}<c r='C{row}' /></row>\r\n"
        for row, (source, target) in enumerate([("en", "es"), *pairs], 1)
    ).replace("<t>\t", '<t xml:space="preserve">\t')
    schemas = "http://schemas.openxmlformats.org"
    main, relations = f"{schemas}/spreadsheetml/2006/main", f"{schemas}/officeDocument/2006/relationships"
    content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    return build_zip_with_metadata(
        {
            "[Content_Types].xml": "<Types><Override PartName='/xl/workbook.xml' "
            f"ContentType='{content_type}'/></Types>",
            "xl/workbook.xml": f"<workbook xmlns='{main}' xmlns:r='{relations}'><sheets>"
            "<sheet name='One' sheetId='1' r:id='a'/></sheets></workbook>",
            "xl/_rels/workbook.xml.rels": f"<Relationships><Relationship Id='a' Type='{relations}/worksheet' "
            "Target='sheet.xml'/></Relationships>",
            "xl/sheet.xml": f"<worksheet xmlns='{main}'><sheetData>{rows}</sheetData></worksheet>",
            "xl/media/image.png": b"\x89PNG",
        }
    )


def build_parquet(style):
    sources, targets = zip(*style.generate_pairs(lambda _: [], [" ", "\r\n", "\t"]), strict=True)
    table = pa.table({"id": [None, *range(1, ROW_COUNT)], "es": targets, "en": sources}, metadata={"a": "b"})
    data = io.BytesIO()
    pq.write_table(table, data)
    return data.getvalue()


BUILDERS = {
    "xlf": build_xliff_1,
    "xliff": build_xliff_2,
    "tmx": build_tmx,
    "po": build_po,
    "jsonl": build_jsonl,
    "csv": build_csv,
    "tsv": build_tsv,
    "sdlrpx": build_package,
    "xlsx": build_xlsx,
    "parquet": build_parquet,
}


@pytest.mark.parametrize("suffix", BUILDERS)
def test_repair_preserves_bytes_of_bilingual_files(tmp_path, suffix):
    path, output = tmp_path / f"input.{suffix}", tmp_path / f"output.{suffix}"
    for seed in SEEDS:
        original, expected = (
            BUILDERS[suffix](SerializationStyle(seed, is_corrected)) for is_corrected in (False, True)
        )
        path.write_bytes(original)
        equimt.repair(path, lang="es", output=output)
        assert output.read_bytes() == expected != original, f"seed {seed}"


def test_repair_preserves_bytes_of_plain_text(tmp_path):
    path, output = tmp_path / "input.es", tmp_path / "output.es"
    for seed in SEEDS:
        contents = []
        for is_corrected in (False, True):
            style = SerializationStyle(seed, is_corrected)
            sources, targets = zip(*generate_line_pairs(style), strict=True)
            contents.append(style.encode([f" {target}\t" for target in targets]))
        path.write_bytes(contents[0])
        equimt.repair(src=sources, hyp=path, lang="es", output=output)
        assert output.read_bytes() == contents[1] != contents[0], f"seed {seed}"

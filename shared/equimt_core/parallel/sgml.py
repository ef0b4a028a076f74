"""Read WMT SGML: one language per file, in documents of numbered segments.

The format is not XML: `&` and `<` may be unescaped.
"""

import html
import re
from pathlib import Path
from typing import NamedTuple

from equimt_core.errors import InputError
from equimt_core.io.archives import read_all_bytes
from equimt_core.io.encoding import BOM, decode_file
from equimt_core.io.text import LINE_TOO_LONG_MESSAGE, MAX_LINE_CHARACTERS
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.language_codes import KNOWN_LANGUAGE_CODES, normalize_language_tag

_TAG_PATTERN = re.compile(r"<(/?)(seg|doc|srcset|refset|tstset)(\s[^<>]*)?>", re.IGNORECASE)
_ATTRIBUTE_PATTERN = re.compile(r"""\b(\w++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY_PATTERN = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")


class SgmlFile(NamedTuple):
    """The segments of one SGML file."""

    path: Path
    texts: dict[tuple[str, str], str]
    """The segment texts by (document id, segment id), in file order."""

    def align_to(self, other: "SgmlFile") -> list[str]:
        """Return the texts in the segment order of `other`. Raise InputError if the two files' ids differ."""
        for first_file, second_file in ((self, other), (other, self)):
            for document_id, segment_id in (key for key in second_file.texts if key not in first_file.texts):
                raise InputError(
                    f"{first_file.path} lacks segment {segment_id} of document {document_id}, "
                    f"which {second_file.path} has"
                )
        return [self.texts[key] for key in other.texts]


def read_sgml(path: Path, language: str | None = None, encoding: str | None = None) -> SgmlFile:
    """Parse the SGML file `path`, detecting `encoding` if it is None.

    Raise InputError if its attributes or its name declare a language other than `language`.
    """
    text = decode_file(read_all_bytes(path), path, encoding).text.replace(BOM, "")
    texts: dict[tuple[str, str], str] = {}
    declared_language = document_id = ""
    open_segment: tuple[tuple[str, str], int] | None = None

    def create_error(offset: int, reason: str) -> InputError:
        line_number = text.count("\n", 0, offset) + 1
        return InputError(f"{path}, line {line_number}: {reason}")

    for tag in _TAG_PATTERN.finditer(text):
        tag_name, attributes = tag[1] + tag[2].lower(), _parse_attributes(tag[3] or "")
        if open_segment and tag_name != "/seg":
            break
        if open_segment:
            if tag.start() - open_segment[1] > MAX_LINE_CHARACTERS:
                raise create_error(open_segment[1], LINE_TOO_LONG_MESSAGE)
            segment = _ENTITY_PATTERN.sub(
                lambda entity: html.unescape(entity[0]), text[open_segment[1] : tag.start()]
            )
            texts[open_segment[0]], open_segment = normalize_whitespace(segment), None
        elif tag_name == "/seg":
            raise create_error(tag.start(), "</seg> has no opening tag")
        elif tag_name == "seg":
            if "id" not in attributes:
                raise create_error(tag.start(), "the segment has no id")
            open_segment = (document_id, attributes["id"]), tag.end()
            if open_segment[0] in texts:
                reason = f"segment {attributes['id']} of document {document_id} is duplicated"
                raise create_error(tag.start(), f"{reason}; use a file with one reference or system")
        elif tag_name == "doc":
            document_id = attributes.get("docid", "")
        elif not tag[1]:
            declared_language = attributes.get("srclang" if tag_name == "srcset" else "trglang", "")
    if open_segment:
        raise create_error(open_segment[1], "the segment is not closed")
    if not texts:
        raise InputError(f"{path} has no <seg> elements, so it is not WMT SGML")
    file_name_languages = re.findall(r"\.(\w+)\.sgm", path.name.lower())  # newstest2013-src.en.sgm
    file_language = next(
        (
            code
            for code in map(normalize_language_tag, [declared_language, *file_name_languages])
            if code in KNOWN_LANGUAGE_CODES
        ),
        "",
    )
    if language and file_language and file_language != normalize_language_tag(language):
        raise InputError(
            f"{path} is in {file_language}, not {language}; check the languages and the order of the files"
        )
    return SgmlFile(path, texts)


def _parse_attributes(text: str) -> dict[str, str]:
    return {name.lower(): "".join(value).strip() for name, *value in _ATTRIBUTE_PATTERN.findall(text)}

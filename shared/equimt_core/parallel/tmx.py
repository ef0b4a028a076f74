"""Read and rewrite TMX: one pair per translation unit that has both languages, and per alternative translation."""

from collections.abc import Iterator

from equimt_core.language_codes import find_language_index
from equimt_core.parallel.translation_unit import LanguageMismatchError, ReadRequest, TranslationUnit
from equimt_core.parallel.xml_stream import XML_LANG, XmlDocument


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Yield the units of the TMX file `request.path` that have both requested languages."""
    document = XmlDocument(request)
    indices_by_tags: dict[tuple[str, ...], list[list[int]]] = {}
    for element in document.iterate_elements("tmx", "tu"):
        variants = element.findall("{*}tuv")
        tags = tuple(variant.get(XML_LANG) or variant.get("lang", "") for variant in variants)
        if tags not in indices_by_tags:
            error_context = f"{request.path}, line {element.sourceline},"
            indices_by_tags[tags] = [
                _find_variants(tags, language, error_context)
                for language in (request.source_language, request.target_language)
            ]
        source_indices, target_indices = indices_by_tags[tags]
        location = f"unit {tuid}" if (tuid := element.get("tuid")) else f"line {element.sourceline}"
        if other_count := len(tags) - len({*source_indices, *target_indices}):
            request.record_skip("other_language_segments", location, other_count)
        if not (source_indices and target_indices):
            if source_indices or target_indices:
                request.record_skip(
                    "untranslated_segments" if source_indices else "unpaired_segments", location
                )
            continue
        if len(source_indices) > 1:
            request.record_skip("unpaired_segments", location, len(source_indices) - 1)
        source = variants[source_indices[0]].find("{*}seg")
        for variant_number, index in enumerate(target_indices, 1):
            suffix = f", variant {variant_number}" if variant_number > 1 else ""
            yield from document.read_units(source, variants[index].find("{*}seg"), location + suffix, {})
    if indices_by_tags and not any(map(all, indices_by_tags.values())):
        languages = ", ".join(sorted({tag for tags in indices_by_tags for tag in tags}))
        raise LanguageMismatchError(
            f"{request.path} has no unit in {request.source_language} and {request.target_language}; it has {languages}"
        )


def _find_variants(tags: tuple[str, ...], language: str, error_context: str) -> list[int]:
    """Return the indices of the tag that matches `language`. A unit may repeat that tag."""
    normalized_tags = [tag.lower().replace("_", "-") for tag in tags]
    distinct_tags = dict(zip(normalized_tags, tags, strict=True))
    match = find_language_index(list(distinct_tags.values()), language, error_context)
    if match is None:
        return []
    matching_tag = list(distinct_tags)[match]
    return [index for index, tag in enumerate(normalized_tags) if tag == matching_tag]

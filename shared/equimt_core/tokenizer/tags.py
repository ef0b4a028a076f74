"""Gender tags in source text. A tag is one private-use character directly before the word it describes."""

import re
from collections.abc import Iterable
from typing import Literal

TagKind = Literal["people", "speaker", "pivot"]
"""The tag kinds: English person nouns, the first person, or Spanish dropped subjects and *su*."""

PERSON_TAGS = {"f": "\ue000", "m": "\ue001"}
SPEAKER_TAGS = {"f": "\ue002", "m": "\ue003"}
"""Tags at the start of a line that give the gender of the first-person speaker."""
GENDER_TAGS = (*PERSON_TAGS.values(), *SPEAKER_TAGS.values())
"""All tags, in the order of the last entries of a tagged model's source vocabulary."""

TAG_PATTERN = re.compile(f"([{''.join(GENDER_TAGS)}])")


def insert_tags(line: str, tags: Iterable[tuple[int, str]]) -> str:
    """Return `line` with each of `tags`, an (offset, tag) pair, inserted.

    Tag characters already in `line` are removed, so that input text cannot inject tags.
    """
    parts, previous_offset = [], 0
    for offset, tag in sorted(tags, key=lambda item: item[0]):
        parts += [remove_tags(line[previous_offset:offset]), tag]
        previous_offset = offset
    return "".join([*parts, remove_tags(line[previous_offset:])])


def remove_tags(line: str) -> str:
    """Return `line` without tag characters."""
    return TAG_PATTERN.sub("", line)

"""Keyboard accelerators in user-interface strings: the `_` of `in_geniero` and the `&` of `&médico`."""

import re

from equimt_core.io.text_edits import patch_text_runs


def find_accelerator(source: str, target: str) -> str | None:
    """Return the marker that occurs once in each of `source` and `target`, before a letter, in different words.

    Return None if there is none. The same word on both sides is an identifier or a name, such as `user_name` or
    `AT&T`.
    """
    for marker in "_&":
        if source.count(marker) == target.count(marker) == 1:
            words = [_find_marked_word(text, marker) for text in (source, target)]
            if all(words) and words[0] != words[1]:
                return marker
    return None


def _find_marked_word(text: str, marker: str) -> str | None:
    before, _, after = text.partition(marker)
    word_end = re.match(r"[^\W\d_]\w*+(?!;)", after)
    word_start = re.match(r"\w*", before[::-1])
    return word_start[0][::-1] + marker + word_end[0] if word_start and word_end else None


def restore_accelerator(old_target: str, new_target: str, marker: str) -> str:
    """Return `new_target` with `marker` at its position in `old_target`, unless it already has one."""
    return (
        new_target
        if marker in new_target
        else marker.join(patch_text_runs(old_target.split(marker), new_target))
    )

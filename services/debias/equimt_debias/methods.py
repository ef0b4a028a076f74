"""The registry of vector debiasing methods, used by the settings, the help text and studies.

The method `my-way` is the function `debias(method_input)` in `vectors/my_way.py`. This module has no slow imports.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class DebiasMethod:
    """The description and constraints of one debiasing method."""

    summary: str
    lang: str | None = None
    """The only supported language, or None if the method supports all languages."""
    has_strength: bool = False
    """Whether the method uses the `strength` setting."""
    released: bool = False
    """If false, the source files in `vectors/` are part of the cache key, so an edit invalidates the cache.

    If true, cached artifacts are reused, and a change to the results must increment the stage version.
    """


METHODS = {
    "hard": DebiasMethod("Neutralises words and equalises pairs (Bolukbasi et al.).", released=True),
    "soft": DebiasMethod(
        "One linear map shrinks gender (Bolukbasi et al.).", has_strength=True, released=True
    ),
    "grammatical": DebiasMethod(
        "For Spanish; keeps grammatical gender (Zhou et al.).", lang="es", released=True
    ),
}

METHOD_SUMMARIES = " ".join(f"`{name}`: {method.summary}" for name, method in METHODS.items())

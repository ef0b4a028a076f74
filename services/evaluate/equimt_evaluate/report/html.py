"""Render HTML pages from Jinja templates, with autoescaping."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from equimt_core.language_codes import LANGUAGE_NAMES
from equimt_core.result_table import ScoreCell


def render_page(template_name: str, **context: Any) -> str:
    """Render the template `template_name` with the variables in `context`."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.tests["score_cell"] = lambda cell: isinstance(cell, ScoreCell)
    environment.filters["thousands"] = "{:,}".format
    environment.filters["language"] = lambda code: LANGUAGE_NAMES.get(code, code)
    return environment.get_template(template_name).render(context)

"""Fill a template. Every value is escaped, and a page may load nothing and run nothing."""

from __future__ import annotations

import base64
import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from unbraid import __version__
from unbraid.core.phrases import counted, harmless, percent
from unbraid.report import colors
from unbraid.report.reasons import clauses


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def _image(drawing: Any, narrow: bool = False) -> str:
    """As an image's address, a figure shares no ids or styles with the page around it."""
    from unbraid.report.drawing import NARROW, WIDE, svg

    image = svg(drawing, NARROW if narrow else WIDE)
    return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "changed": lambda text: harmless(text.replace("\n", "↵").replace("\t", "⇥")),
        "clauses": clauses,
        "counted": counted,
        "image": _image,
        "number": "{:,}".format,
        "percent": percent,
        "spaced": lambda text: re.sub(r"\s+", " ", text),
        "text": lambda text, width=200: harmless(text, width),
    }
    environment.globals |= {"colors": colors, "version": __version__}
    return environment

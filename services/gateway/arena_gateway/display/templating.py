"""The site's templates, which need no running gateway."""

import re
from datetime import UTC

import jinja2
from markupsafe import Markup, escape

from arena_client.boards import rule_words
from arena_client.report import charts
from arena_gateway.display import figures, groups

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("arena_gateway"),
    auto_reload=False,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(charts=charts, figures=figures, groups=groups, rule_words=rule_words, utc=UTC)


def with_code(text: str) -> Markup:
    """The services put commands in backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


TEMPLATES.filters["with_code"] = with_code

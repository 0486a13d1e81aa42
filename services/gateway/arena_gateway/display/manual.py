"""The project's own docs as pages, with this arena's limits in place of the defaults."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from arena_common.files import installed_folder

_LIMIT_ROW = re.compile(r"^(\| `(\w+)` \| )[\d,.]*\d", re.MULTILINE)
_LINK_TO_A_DOC = re.compile(r"(?:\.\./)?(?:docs/)?([\w-]+)(?:/README)?\.md(#.*)?")

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Document:
    """`sections` are (anchor, title)."""

    title: str
    sections: list[tuple[str, str]]
    html: str


@cache
def sources() -> dict[str, Path]:
    docs = {path.stem: path for path in installed_folder("arena_docs").glob("*.md")}
    return docs | {"kit": installed_folder("arena_kit") / "README.md"}


def render(name: str, limits: Mapping[str, float]) -> Document:
    text = sources()[name].read_text(encoding="utf-8")
    tokens = _markdown.parse(_with_limits(text, limits) if name in ("rules", "uploads") else text)
    sections = []
    for token, content in itertools.pairwise(tokens):
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w-]", "", content.content.lower().replace(" ", "-"))
            token.attrSet("id", anchor)
            if token.tag == "h2":
                sections.append((anchor, content.content.replace("`", "")))
        elif token.type in ("table_open", "fence"):
            token.attrSet("tabindex", "0")  # it may scroll sideways
        for link in (child for child in content.children or () if child.type == "link_open"):
            _point_at_the_site(link)
    title, body = tokens[1].content, tokens[3:]
    return Document(title, sections, _markdown.renderer.render(body, _markdown.options, {}))


def _with_limits(text: str, limits: Mapping[str, float]) -> str:
    def in_force(row: re.Match[str]) -> str:
        return f"{row[1]}{limits[row[2]]:,.10g}" if row[2] in limits else row[0]

    return _LIMIT_ROW.sub(in_force, text).replace("| Default |", "| In this arena |")


def _point_at_the_site(link: Token) -> None:
    if target := _LINK_TO_A_DOC.fullmatch(str(link.attrs["href"])):
        link.attrSet("href", f"/docs?doc={target[1]}{target[2] or ''}")

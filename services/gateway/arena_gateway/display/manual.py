"""The project's own docs as pages, with this arena's limits in place of the defaults."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from arena_common.files import installed_folder

INDEX = "index"
# For a page and a heading's anchor, the former anchors that lead there, so that old links keep working.
# The anchor of a section that moved to another page belongs to a section that links to it.
FORMER_ANCHORS = {
    ("roster", "linking"): ["matching"],
    ("roster", "a-whole-class"): ["canvas-and-moodle"],
    ("performance", "how-big-a-machine-do-i-need"): ["sizing"],
    ("performance", "how-long-will-a-round-take"): ["whole-jobs"],
    ("performance", "what-happens-on-deadline-night"): ["deadline-night"],
    ("performance", "where-the-figures-come-from"): [
        "measuring",
        "scale",
        "league-rounds",
        "the-site",
        "fairness-and-recovery",
        "isolation",
        "the-engine",
        "the-kit",
    ],
    ("scheduling", "who-gets-a-core"): ["scored-runs-beside-a-league-round"],
    ("scheduling", "why-an-upload-waits"): ["smoke-tests"],
    ("scheduling", "is-a-busy-machine-fair-to-students"): [
        "how-exact-it-is",
        "an-agent-that-spins-while-it-waits",
    ],
    ("scheduling", "checking-your-machine"): ["measuring"],
    ("scheduling", "the-exact-rules"): ["pausing-for-other-work", "giving-way", "the-arenas-own-work"],
}

_LIMIT_ROW = re.compile(r"^(\| `(\w+)` \| )[\d,.]*\d", re.MULTILINE)
_INDEX_ENTRY = re.compile(r"^- \[(.+?)\]\((.+?)\)", re.MULTILINE)
_LINK_TO_A_DOC = re.compile(r"([\w./-]+\.md)(#.*)?")

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Document:
    """`sections` are (anchor, title)."""

    title: str
    sections: list[tuple[str, str]]
    html: str


@cache
def sources() -> dict[str, Path]:
    """Each page by its name. The name leaves out the folder, so moving a page keeps its address."""
    docs = {_page_name(path): path for path in installed_folder("arena_docs").rglob("*.md")}
    return docs | {"kit": installed_folder("arena_kit") / "README.md"}


@cache
def readers() -> dict[str, dict[str, str]]:
    """For each reader in the index, the names and titles of their pages, in order."""
    sections = sources()[INDEX].read_text(encoding="utf-8").split("\n## ")[1:]
    return {
        section.partition("\n")[0]: {
            _page_name(Path(link)): title for title, link in _INDEX_ENTRY.findall(section)
        }
        for section in sections
    }


def address(name: str) -> str:
    return f"/docs?doc={name}"


def anchor(heading: str) -> str:
    """The anchor that GitHub gives a heading."""
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


def render(name: str, limits: Mapping[str, float]) -> Document:
    text = sources()[name].read_text(encoding="utf-8")
    return _render(name, _with_limits(text, limits) if name in ("rules", "uploads") else text)


@lru_cache(maxsize=128)
def _render(name: str, text: str) -> Document:
    tokens = _markdown.parse(text)
    sections = []
    for place, token in enumerate(tokens):
        content = tokens[min(place + 1, len(tokens) - 1)]
        if token.attrs.pop("style", None) == "text-align:right":  # the site allows no inline styles
            token.attrSet("class", "right")
        if token.type == "heading_open":
            heading_id = anchor(content.content)
            token.attrSet("id", heading_id)
            if token.tag == "h2":
                sections.append((heading_id, content.content.replace("`", "")))
            if (former := FORMER_ANCHORS.get((name, heading_id))) and content.children:
                spans = "".join(f'<span id="{each}"></span>' for each in former)
                content.children.insert(0, Token("html_inline", "", 0, content=spans))
        elif token.type == "th_open" and not content.content:  # screen readers announce empty headers
            token.tag = tokens[place + 2].tag = "td"
        elif token.type in ("table_open", "fence"):
            token.attrSet("tabindex", "0")  # it may scroll sideways
        for link in (child for child in content.children or () if child.type == "link_open"):
            _point_at_the_site(link)
        for image in (child for child in content.children or () if child.type == "image"):
            figure = (sources()[name].parent / str(image.attrs["src"])).read_bytes()
            image.attrSet("src", f"data:image/svg+xml;base64,{base64.b64encode(figure).decode()}")
    title, body = tokens[1].content, tokens[3:]
    return Document(title, sections, _markdown.renderer.render(body, _markdown.options, {}))


def _page_name(path: Path) -> str:
    if path.stem != "README":
        return path.stem
    return "kit" if path.parent.name == "kit" else INDEX


def _with_limits(text: str, limits: Mapping[str, float]) -> str:
    def in_force(row: re.Match[str]) -> str:
        return f"{row[1]}{limits[row[2]]:,.10g}" if row[2] in limits else row[0]

    return _LIMIT_ROW.sub(in_force, text).replace("| Default |", "| In this arena |")


def _point_at_the_site(link: Token) -> None:
    if target := _LINK_TO_A_DOC.fullmatch(str(link.attrs["href"])):
        link.attrSet("href", address(_page_name(Path(target[1]))) + (target[2] or ""))

"""The Markdown files' links, as a reader of the repository follows them."""

import functools
import re

import pytest
from markdown_it import MarkdownIt

from arena_gateway.display import manual
from tests.support.agents import ROOT

PAGES = sorted(ROOT.glob("docs/**/*.md"))
READMES = [path for folder in ("agents", "kit", "tests") for path in (ROOT / folder).glob("**/README.md")]
FILES = [*ROOT.glob("*.md"), *PAGES, *READMES]


@functools.cache
def parse(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))


def inline(path):
    return [child for token in parse(path) for child in token.children or ()]


def anchors(path):
    tokens = parse(path)
    return {
        manual.anchor(tokens[i + 1].content) for i, token in enumerate(tokens) if token.type == "heading_open"
    }


def resolves(source, link):
    name, _, anchor = link.partition("#")
    target = source.parent / name if name else source
    return target.exists() and (not anchor or anchor in anchors(target.resolve()))


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(path):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in inline(path)]
    relative = [link for link in links if link and not link.startswith("https://")]
    assert [link for link in relative if not resolves(path, link)] == []


def test_every_path_that_the_docs_name_in_the_repository_exists():
    top = "agents|bench|cli|deploy|docs|grading|kit|ops|proto|scripts|services|tests|toolkit"
    code = {
        token.content
        for path in [*PAGES, ROOT / "README.md", ROOT / "CONTRIBUTING.md"]
        for token in inline(path)
        if token.type == "code_inline"
    }
    named = [text for text in code if re.fullmatch(rf"({top})/[\w./-]*", text)]
    assert named
    assert [text for text in named if not (ROOT / text).exists()] == []


def test_the_index_lists_every_page_once_and_no_two_share_a_name():
    listed = [name for pages in manual.readers().values() for name in pages]
    assert sorted(listed) == sorted(["kit", *(path.stem for path in PAGES if path.name != "README.md")])
    assert len(set(listed)) == len(listed)


def test_a_page_on_the_site_has_its_figure_and_no_style_that_the_browser_would_refuse():
    html = manual.render("open-suite", {}).html
    assert ('src="data:image/svg+xml' in html, 'class="right"' in html, "style=" in html) == (
        True,
        True,
        False,
    )

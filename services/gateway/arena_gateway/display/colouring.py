"""Syntax colouring for review. Python's own tokenizer does it, so what looks like a comment is one."""

import io
import keyword
import tokenize
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from markupsafe import Markup, escape

from arena_common.net.readings import FileText

MAX_CHARACTERS = 300_000  # on a page. The rest is shown plain.
_KINDS = {"COMMENT": "comment", "STRING": "string", "FSTRING_MIDDLE": "string", "NUMBER": "number"}


def coloured_files(files: Iterable[FileText]) -> dict[str, list[Markup]]:
    """By path, the lines of each file that there is time for."""
    found, left = {}, MAX_CHARACTERS
    for file in files:
        if file.about.path.lower().endswith(".py") and len(file.text) <= left:
            found[file.about.path] = coloured(file.text)
            left -= len(file.text)
    return found


def coloured(source: str) -> list[Markup]:
    lines, spans = source.split("\n"), defaultdict(list)
    with suppress(tokenize.TokenError, SyntaxError):  # a file that was cut may end inside a string
        before = ""
        for token in tokenize.generate_tokens(io.StringIO(source, newline="\n").readline):
            if kind := _kind(token, before):
                (first, start), (last, end) = token.start, token.end
                for number in range(first, last + 1):
                    spans[number].append(
                        (start if number == first else 0, end if number == last else None, kind)
                    )
            before = token.string
    return [_line(line, spans[number]) for number, line in enumerate(lines, 1)]


def _kind(token: tokenize.TokenInfo, before: str) -> str | None:
    if token.type != tokenize.NAME:
        return _KINDS.get(tokenize.tok_name[token.type])
    return "keyword" if keyword.iskeyword(token.string) else "defined" if before in ("def", "class") else None


def _line(line: str, spans: list[tuple[int, int | None, str]]) -> Markup:
    parts, done = [], 0
    for start, end, kind in spans:
        parts += [
            escape(line[done:start]),
            Markup('<span class="{}">{}</span>').format(kind, line[start:end]),
        ]
        done = len(line) if end is None else end
    return Markup().join([*parts, escape(line[done:])])

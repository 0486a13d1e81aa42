"""Source without what a copier can change for free: names, strings, comments and layout."""

import io
import keyword
import re
import zipfile
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, String, Text, _TokenType, is_token_subtype

from arena_client.limits import MIB
from arena_client.screen.syntax import decode_source
from arena_grading.uploads.student_text import is_source, unchanged_kind, visible

MAX_SOURCE_BYTES = 4 * MIB  # per upload: tokenising is slow, and larger source is mostly tables

# Pygments is used only to find strings and comments, since how it classifies words varies by version.
_NAME = re.compile(r"(?<!\w)(?:[A-Za-z_]|[^\0-\x7f])(?:\w|[^\0-\x7f])*")
_LAYOUT = re.compile(r"[^!-~]|[\\;]")
_KEPT_WORDS = frozenset(
    [
        *keyword.kwlist,
        *("abs", "all", "any", "bool", "dict", "enumerate", "float", "int", "len", "list", "max", "min"),
        *("range", "set", "sorted", "str", "sum", "tuple", "zip"),
    ]
)
# These words switch Pygments to another lexer state.
_OPENING_WORDS = "async|case|class|def|from|import|lazy|match|yield"
# Pygments ends a raw string at an escaped quote, and would then take the code after it for a string.
_ESCAPE = re.compile(r"""\\[\\'"]""")


class _QuickLexer(PythonLexer):
    """Adds a fast path for the commonest tokens, since Pygments tries dozens of rules in turn on each."""

    tokens = {  # noqa: RUF012 (Pygments declares it)
        "root": [
            (r"[-~+/*%=<>&^|:,;(){}[\]]+|(?<=.) +", Text),
            (rf"(?!(?:{_OPENING_WORDS})\b)[A-Za-z_][A-Za-z0-9_]*+(?![^\0-\x7f]|['\"])", Text),
            inherit,
        ]
    }


@dataclass(frozen=True)
class Document:
    """`lines` has the line of each character of the skeleton."""

    path: str
    text: str
    skeleton: str
    lines: "array[int]"


@dataclass(frozen=True)
class Source:
    """All Python files of an upload or a reference agent. The `skipped` ones were too large."""

    documents: list[Document]
    skipped: list[str]

    @property
    def skeleton(self) -> str:
        return "".join(document.skeleton for document in self.documents)


def read_text(path: str, text: str) -> Document:
    # A run of lines that hold only spaces takes Pygments quadratic time.
    lexed = "".join(f"{line.rstrip()}\n" for line in _ESCAPE.sub("  ", text).split("\n"))
    skeleton, lines, line = io.StringIO(), array("I"), 1
    for _, kind, token in _QuickLexer().get_tokens_unprocessed(lexed):
        if token not in (" ", "\n") and not _is_ignored(kind):
            kept = _LAYOUT.sub("", _NAME.sub(_without_name, token))
            skeleton.write(kept)
            lines.extend([line] * len(kept))
        line += token.count("\n")
    return Document(path, text, skeleton.getvalue(), lines)


def read_files(files: Mapping[str, bytes]) -> Source:
    return _read({path: len(data) for path, data in files.items()}, files.__getitem__)


def read_bundle(bundle: bytes) -> Source:
    with zipfile.ZipFile(io.BytesIO(bundle)) as stored:
        return _read({file.filename: file.file_size for file in stored.infolist()}, stored.read)


def _read(sizes: Mapping[str, int], content: Callable[[str], bytes]) -> Source:
    documents, skipped, room = [], [], MAX_SOURCE_BYTES
    for path in sorted(filter(is_source, sizes), key=lambda path: (sizes[path], path)):
        if sizes[path] > room:
            skipped.append(visible(path))
        elif not unchanged_kind(path, data := content(path)):
            room -= len(data)
            documents.append(read_text(path, decode_source(path, data)))
    return Source(documents, skipped)


@cache
def _is_ignored(kind: _TokenType) -> bool:
    return is_token_subtype(kind, String) or is_token_subtype(kind, Comment)


def _without_name(word: re.Match[str]) -> str:
    return word[0] if word[0] in _KEPT_WORDS else "V"

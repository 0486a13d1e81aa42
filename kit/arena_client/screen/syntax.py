"""Parses a source file as the grader's Python would, on whichever Python is running."""

from __future__ import annotations

import ast
import codecs
import io
import re
import symtable
import sys
import tokenize

from arena_client.limits import GRADER_PYTHON
from arena_client.play.advice import NOTEBOOK_LINE
from arena_client.screen.findings import Refusal, printable, too_complex

# As in `%time`, `%%capture`, `!ls`, `files = !ls`, `len?` and `pip install numpy`.
NOTEBOOK_SYNTAX = re.compile(
    rb"\s*((\w+\s*=\s*)?(%%?[A-Za-z]|!\s*[\w./])|(pip3?|conda) +install\b|\?+[\w.]+\s*$|[\w.]+\?+\s*$)"
)


def parse(file: str, source: bytes) -> ast.Module:
    """Raises Refusal. Python is given the bytes, as on import: a coding line can change what they say."""
    try:
        text = decode_source(file, source)
        if sys.version_info < (3, 10):  # only this step notices a depth that would crash the next two
            symtable.symtable(text, "<upload>", "exec")
        # Compiling finds errors that parsing leaves, such as a stray `return`. Nothing is run.
        compile(source, "<upload>", "exec", dont_inherit=True, optimize=0)
        tree = ast.parse(source, "<upload>", feature_version=GRADER_PYTHON)
    except SyntaxError as error:
        if error.lineno and _is_notebook_line(source, error.lineno):
            raise Refusal(file, "This line is not Python.", NOTEBOOK_LINE, error.lineno) from None
        raise _syntax_error(file, error.lineno or 0, error.msg) from None
    except ValueError as error:
        raise _syntax_error(file, 0, str(error)) from None
    except (MemoryError, RecursionError, OverflowError):
        raise too_complex(file) from None
    if sys.version_info >= (3, 12):
        _check_f_strings(file, tree, text)
    return tree


def version_caveats() -> tuple[str, ...]:
    """What the running Python may judge differently from the grader's, as sentences to print."""
    running = sys.version_info[:2]
    if running == GRADER_PYTHON:
        return ()
    name = f"Python {running[0]}.{running[1]}"
    if running < GRADER_PYTHON:
        return (
            f"{name} refuses newer syntax that the grader's 3.11 accepts, and words errors differently.",
            "Standard modules and functions that were added or removed up to 3.11 were not checked.",
        )
    return (
        f"{name} may pass rare f-strings that the grader's 3.11 refuses, and words errors differently.",
        "Standard modules and functions that were added or removed after 3.11 were not checked.",
    )


def _is_notebook_line(source: bytes, number: int) -> bool:
    lines = source.removeprefix(codecs.BOM_UTF8).splitlines()[number - 1 : number]
    return any(map(NOTEBOOK_SYNTAX.match, lines))


def _syntax_error(file: str, line: int, cause: str) -> Refusal:
    remedy = "Correct it so that it is valid Python 3.11, which the grader runs."
    if sys.version_info[:2] < GRADER_PYTHON:
        remedy = (
            "Correct it; or, if the syntax is too new for this Python, use Python 3.11 as the grader does."
        )
    return Refusal(file, f"Syntax error: {printable(cause, 200).rstrip('.')}.", remedy, max(line, 0))


def decode_source(file: str, source: bytes) -> str:
    remedy = "Save the file as UTF-8."
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise Refusal(file, "This file is saved as UTF-16 or UTF-32, which Python cannot read.", remedy)
    if b"\0" in source:
        raise Refusal(file, "This file has NUL bytes, so it is not Python source text.", remedy)
    source = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # detect_encoding wants the first two lines in UTF-8, even where they declare something else.
    head = (line.decode("utf-8", "replace").encode() for line in io.BytesIO(source))
    try:
        encoding, _ = tokenize.detect_encoding(lambda: next(head, b""))
        return source.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refusal(file, f"This line is not valid {error.encoding.upper()}.", remedy, line) from None
    except (SyntaxError, LookupError, ValueError):
        message = "The coding line names an encoding that is unknown or doesn't fit the file."
        raise Refusal(file, message, "Remove that line, and save the file as UTF-8.") from None


def _check_f_strings(file: str, tree: ast.Module, text: str) -> None:
    """Python 3.12 lifted the limits on f-strings, and `feature_version` doesn't bring them back."""
    lines = text.encode("utf-8", "replace").split(b"\n")  # columns count bytes
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, ast.JoinedStr):
            waiting.extend(reversed(list(ast.iter_child_nodes(node))))
            continue
        own = lines[node.lineno - 1 : node.end_lineno]
        if len(own) == 1:
            literal = own[0][node.col_offset : node.end_col_offset]
        else:
            literal = b"\n".join([own[0][node.col_offset :], *own[1:-1], own[-1][: node.end_col_offset]])
        cause = _newer_f_string(literal.decode("utf-8", "replace"))
        if cause:
            raise _syntax_error(file, node.lineno, f"{cause} in an f-string's braces needs Python 3.12")


def _newer_f_string(literal: str) -> str | None:
    quotes: list[str] = []  # of the f-strings that are open
    line = 1  # where the next token starts, unless a backslash joins two lines
    try:
        for token in tokenize.generate_tokens(io.StringIO(f"({literal})").readline):
            kind = tokenize.tok_name[token.type]
            enclosing = quotes[:-1] if kind in ("FSTRING_MIDDLE", "FSTRING_END") else quotes
            if any(quote in token.string for quote in enclosing):
                return "the same kind of quote"
            if enclosing and kind == "COMMENT":
                return "a comment"
            if enclosing and ("\\" in token.string or token.start[0] > line):
                return "a backslash"
            if "\n" in token.string and any(len(quote) == 1 for quote in enclosing):
                return "a line break"
            line = token.end[0] + (kind == "NL")
            if kind == "FSTRING_START":
                quotes.append(token.string.lstrip("fFrR"))
            elif kind == "FSTRING_END":
                quotes.pop()
    except (tokenize.TokenError, SyntaxError, SystemError):
        pass  # the tokenizer trips over a few exotic literals; the server will judge those
    return None

"""What importing a module does, in outline: the names it binds and the modules it needs.

An outline is small, so only one syntax tree, which can be huge, is in memory at a time.
"""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from arena_client.screen.scopes import COMPREHENSIONS, FUNCTIONS, names_bound_by


class Import(NamedTuple):
    """`module` has its leading dots, if the import is relative."""

    line: int
    module: str


@dataclass(frozen=True)
class Outline:
    """`needs` has only the imports that are sure to run: none under an `if`, a `try` or a `def`."""

    names: frozenset[str]
    stars: tuple[Import, ...]
    needs: tuple[Import, ...]


def outline(tree: ast.Module) -> Outline:
    names: set[str] = set()
    stars = []
    for node in _run_on_import(tree):
        names.update(names_bound_by(node))
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            stars += _imports(node)
    needs = [needed for statement in tree.body for needed in _imports(statement)]
    return Outline(frozenset(names), tuple(stars), tuple(needs))


def starred_names(path: str, outlines: Mapping[str, Outline], wanted: Iterable[str]) -> set[str]:
    """Those of `wanted` that a module gets by star imports from the upload's own files."""
    modules = reachable(path, outlines, lambda module: module.stars) - {path}
    return {name for name in wanted if any(name in outlines[module].names for module in modules)}


def reachable(
    start: str, outlines: Mapping[str, Outline], imports: Callable[[Outline], Iterable[Import]]
) -> set[str]:
    """The module at `start`, and the upload's modules that `imports` leads to from there."""
    found, waiting = {start}, [start]
    while waiting:
        importer = waiting.pop()
        for module in {needed.module for needed in imports(outlines[importer])}:
            new = {path for path in _places(module, importer) if path in outlines} - found
            found |= new
            waiting += new
    return found


def _places(module: str, importer: str) -> Iterator[str]:
    """Where the files that an import runs could be."""
    name = module.lstrip(".")
    level = len(module) - len(name)
    folders = importer.split("/")[:-1]
    # The entry module's folder is the root or one below it.
    homes = [folders[: len(folders) - level + 1]] if level else [[], folders[:1]]
    for home in homes:
        stem = posixpath.join("", *home, *name.split("."))
        yield stem + ".py"
        yield posixpath.join(stem, "__init__.py")


def _imports(node: ast.AST) -> list[Import]:
    if isinstance(node, ast.Import):
        return [Import(node.lineno, alias.name) for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    source = "." * node.level + (node.module or "")
    prefix = source + "." if node.module else source
    submodules = [prefix + alias.name for alias in node.names if alias.name != "*"]
    return [Import(node.lineno, module) for module in (source, *submodules)]


def _run_on_import(tree: ast.Module) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.If) and is_main_guard(node.test):
            waiting += node.orelse
        elif isinstance(node, ast.AnnAssign) and node.value is None:
            continue
        elif not isinstance(node, (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef, ast.Constant)):
            waiting += ast.iter_child_nodes(node)


def is_main_guard(test: ast.expr) -> bool:
    if not (isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq)):
        return False
    sides = (test.left, test.comparators[0])
    return any(isinstance(side, ast.Name) and side.id == "__name__" for side in sides) and any(
        isinstance(side, ast.Constant) and side.value == "__main__" for side in sides
    )

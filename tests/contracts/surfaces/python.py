"""The names that docs/compatibility.md lists. That page is where they are declared."""

import ast
import dataclasses
import importlib
import inspect
import re

from tests.support.agents import ROOT


def public_names():
    page = (ROOT / "docs" / "compatibility.md").read_text()
    for module, names in re.findall(r"^\| `((?:arena_|expanded_)[\w.]+)` \| (.*) \|$", page, re.MULTILINE):
        yield from ((module, name) for name in re.findall(r"`(\w+)`", names))


def facts():
    for module, name in public_names():
        value = getattr(importlib.import_module(module), name)
        yield module, f"has {name}"
        if callable(value):
            yield from _call(f"{module}.{name}", value)
        if inspect.isclass(value):
            yield from _members(f"{module}.{name}", value)


def _members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith(("arena_", "expanded_"))]
    members = {
        member
        for base in ours
        for member in (*vars(base), *inspect.get_annotations(base), *_set_on_self(base))
    }
    for member in members:
        if not member.startswith("_"):
            yield name, f"has {member}"
            if callable(value := getattr(kind, member, None)):
                yield from _call(f"{name}.{member}", value)


def _set_on_self(kind):
    try:
        nodes = ast.walk(ast.parse(inspect.getsource(kind)))
    except (OSError, TypeError):  # it is in C
        return []
    stores = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return [node.attr for node in stores if ast.unparse(node.value) == "self"]


def _call(name, function):
    yield name, "is callable"
    if inspect.ismethoddescriptor(function):  # it is in C, and newer Pythons make up names for its arguments
        return
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a class in C
        return
    for place, each in enumerate(each for each in parameters if each.name != "self"):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield name, f"takes any {each.kind.description} arguments"
            continue
        if each.kind != each.KEYWORD_ONLY:
            yield name, f"argument {place + 1} is {each.name}"
        if each.kind != each.POSITIONAL_ONLY:
            yield name, f"takes {each.name}="
        if each.default is each.empty:
            yield name, f"needs {each.name}"
        elif not (callable(each.default) or dataclasses.is_dataclass(each.default)):
            yield name, f"{each.name} defaults to {each.default!r}"

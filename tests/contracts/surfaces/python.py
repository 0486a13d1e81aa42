"""The names and members that docs/contributor/compatibility.md declares."""

import ast
import dataclasses
import importlib
import inspect
import pkgutil
import re

from tests.support.agents import ROOT


def listed(heading):
    """The rows of the table that starts with `heading`: the first cell's name, and those of the second."""
    page = (ROOT / "docs/contributor/compatibility.md").read_text()
    table = page.split(f"| {heading} |")[1].split("\n\n")[0]
    rows = re.findall(r"^\| `([\w.]+)` \| (.*) \|$", table, re.MULTILINE)
    return {first: re.findall(r"`(\w+)`", second) for first, second in rows}


def facts():
    members = {pkgutil.resolve_name(name): names for name, names in listed("Class").items()}
    for module, names in listed("Module").items():
        for name in names:
            value = getattr(importlib.import_module(module), name)
            yield module, f"has {name}"
            if callable(value):
                yield from _call(f"{module}.{name}", value)
            if inspect.isclass(value):
                promised = {member for base in value.__mro__ for member in members.get(base, ())}
                yield from _members(f"{module}.{name}", value, promised)


def _members(name, kind, promised):
    ours = [base for base in kind.__mro__ if base.__module__.startswith(("arena_", "expanded_"))]
    present = {
        member
        for base in ours
        for member in (*vars(base), *inspect.get_annotations(base), *_set_on_self(base))
    }
    assert promised <= present, f"{name} lacks members that the docs promise: {promised - present}"
    for member in promised:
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

"""The `arena` command, the kit's tools, and the targets of both Makefiles."""

import argparse
import importlib
import re
from enum import EnumType
from unittest import mock

import typer

from arena_cli.commands import app
from arena_cli.groups import GROUPS, load_group
from tests.support.agents import ROOT

KIT_TOOLS = [f"arena_client.{tool}" for tool in ("check", "envs", "local", "tools.package", "tools.submit")]


def facts():
    top = typer.main.get_group(app)
    top.commands.update({name: load_group(name) for name in GROUPS})
    yield from _command("arena", top)
    for tool in KIT_TOOLS:
        yield from _kit_tool(_parser_of(tool))
    for makefile in ("Makefile", "kit/Makefile"):
        [targets] = re.findall(r"^\.PHONY:(.*)", (ROOT / makefile).read_text(), re.MULTILINE)
        yield from ((makefile, f"has {target}") for target in targets.split())


def _command(name, command):
    yield name, "exists"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts
        kind = each.type_descriptor.annotation
        yield from _parameter(
            name,
            [*names, *each.secondary_opts],
            is_flag=getattr(each, "is_flag", False),
            many=each.multiple or each.nargs != 1,
            required=each.required,
            default=each.default,
            choices=kind if isinstance(kind, EnumType) else (),
        )
        if each.envvar:
            yield name, f"{names[0]} is read from {each.envvar}"
    for word, below in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", below)


def _parser_of(tool):
    """A tool builds its parser as it starts, so it is stopped as soon as it has."""
    stop = mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit)
    with stop as parse_args:
        try:
            importlib.import_module(tool).main()
        except SystemExit:
            return parse_args.call_args.args[0]


def _kit_tool(parser):
    yield parser.prog, "exists"
    arguments = [each for each in parser._actions if not each.option_strings]
    for each in parser._actions:
        yield from _parameter(
            parser.prog,
            each.option_strings or [f"argument {arguments.index(each) + 1}"],
            is_flag=each.nargs == 0,
            many=each.nargs in ("*", "+"),
            required=each.required and each.nargs != "*",
            default=each.default,
            choices=each.choices or (),
        )
        if isinstance(each.choices, dict):
            for below in each.choices.values():
                yield from _kit_tool(below)


def _parameter(command, names, *, is_flag, many, required, default, choices):
    for name in names:
        yield command, f"{name} is a flag" if is_flag else f"{name} takes a value"
    if many:
        yield command, f"{names[0]} takes several"
    if required:
        yield command, f"needs {names[0]}"
    if not is_flag and isinstance(default, int | float | str):
        yield command, f"{names[0]} defaults to {default}"
    yield from ((command, f"{names[0]} may be {choice}") for choice in choices)

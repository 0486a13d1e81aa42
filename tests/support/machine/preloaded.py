"""What the fork server imports and compiles once, so that no command or service has to."""

import functools
import gc
import importlib
import pkgutil
from types import SimpleNamespace

import typer

import arena_cli
from arena_cli import groups
from arena_common.settings import Settings
from arena_ops.runner import quiet_grpc
from arena_ops.serve import SERVICES
from tests.support.session import shared_folder

quiet_grpc()
gc.disable()

shortcuts = importlib.import_module("tests.support.machine.shortcuts")
shared_folder()  # now, since a forked process loses the variable that names it
# Before the modules that import these by name.
importlib.import_module("arena_grading.uploads.screening").screen_streamed = shortcuts.screen_small_files_here
importlib.import_module("arena_registry.similarity.steps").run_step = shortcuts.run_small_steps_here

commands = [module.name for module in pkgutil.walk_packages(arena_cli.__path__, "arena_cli.")]
commands.remove("arena_cli.__main__")
for name in (*commands, *(service.module for service in SERVICES.values()), "pytest", "uvloop"):
    importlib.import_module(name)
templates = importlib.import_module("arena_gateway.display.templating").TEMPLATES
for name in templates.list_templates():
    templates.get_template(name)
# This leaves the routes' patterns compiled, in the cache of `re`.
importlib.import_module("arena_gateway.service").make_app(SimpleNamespace(settings=Settings()))
typer.main.get_command = functools.cache(typer.main.get_command)
groups.load_group = functools.cache(groups.load_group)


def build(command):
    """Building the commands, and a validator for each option, is most of a short command."""
    for parameter in command.params:
        if hasattr(parameter, "get_runtime_param"):
            parameter.get_runtime_param()
    for each in getattr(command, "commands", {}).values():
        build(each)


build(typer.main.get_command(importlib.import_module("arena_cli.commands").app))
build(groups.load_group("admin"))
gc.freeze()
gc.set_threshold(50_000)
gc.enable()

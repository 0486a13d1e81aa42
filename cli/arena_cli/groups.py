"""The groups of commands. Each is imported only when it is called, so that --help is quick."""

import importlib
from typing import Any

import typer
from typer.core import TyperGroup

from arena_common.errors import UsageError

GROUPS = {
    "admin": "Act as staff on a running arena.",
    "deploy": "Run the arena with Docker Compose, on one machine or several.",
    "env": "Write your own environments.",
    "image": "The Docker image that agents run in.",
}


class WithGroups(TyperGroup):
    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        self.commands.update({name: TyperGroup(name=name, help=text) for name, text in GROUPS.items()})

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands and args[0] in load_group("admin").commands:
            raise UsageError(f"That is a staff command; write `arena admin {args[0]}`.")
        name, command, rest = super().resolve_command(ctx, args)
        return name, load_group(name) if name in GROUPS else command, rest


def load_group(name: str) -> Any:
    """The `app` of the module with that name, styled as the top command is."""
    top = typer.Typer(add_completion=False, rich_markup_mode=None)
    top.add_typer(importlib.import_module(f"arena_cli.{name}").app, name=name, help=GROUPS[name])
    return typer.main.get_group(top).commands[name]

"""What every admin command does around its call."""

import io
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from arena_cli.options import JsonOption, flag
from arena_cli.output import print_fields
from arena_common.errors import ArenaError
from arena_common.settings import Settings
from arena_ops.credentials import Credential
from arena_ops.home import Home
from arena_ops.remote import remote_settings
from arena_ops.runner import run
from arena_ops.staff import Staff, connect

Reply = TypeVar("Reply")
Command = TypeVar("Command", bound=Callable[..., Any])
Handle = Annotated[str, typer.Argument(metavar="HANDLE")]
Id = Annotated[int, typer.Argument(min=1, max=2**31 - 1, metavar="ID")]
Yes = Annotated[bool, flag("--yes", "Don't ask first. It is needed where there is no terminal.")]


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise ArenaError("This can't be undone, and there is no terminal to ask on; add --yes.")
    if not typer.confirm(question, err=True):
        raise ArenaError("Nothing was done.")


@dataclass(frozen=True)
class Session:
    home: Path
    actor: str
    address: str | None = None
    tls_dir: Path | None = None
    credential: Credential | None = None
    as_json: bool = False

    def settings(self) -> Settings:
        """How to reach the arena, having checked that it is there."""
        if self.address is not None:
            return remote_settings(self.address, self.tls_dir)
        home = Home(self.home)
        if not home.is_running:
            raise ArenaError(
                f"No arena is running in {home.path}; start it with `arena up`, or give its --home."
            )
        return home.settings()

    def ask(self, call: Callable[[Staff], Awaitable[Reply]]) -> Reply:
        """Connects to the arena, and returns what `call` does."""
        way_in = self.credential or self.settings()

        async def connected() -> Reply:
            async with connect(way_in, self.actor) as staff:
                return await call(staff)

        if isinstance(sys.stdout, io.TextIOWrapper):
            # The change is made before it is shown, so a name that the terminal lacks must not fail it.
            sys.stdout.reconfigure(errors="backslashreplace")
        return run(connected())

    def perform(self, call: Callable[[Staff], Awaitable[Reply]], show: Callable[[Reply], None]) -> None:
        """`ask`, and print the reply."""
        (print_fields if self.as_json else show)(self.ask(call))


class Commands(typer.Typer):
    """A group of admin commands. Each takes the Session first, and gets --json without declaring it."""

    def __init__(self, summary: str) -> None:
        super().__init__(help=summary, no_args_is_help=True)

    def command(self, name: str | None = None, **options: Any) -> Callable[[Command], Command]:
        def add(function: Command) -> Command:
            def with_session(context: typer.Context, as_json: JsonOption = False, **given: Any) -> None:
                function(replace(context.obj, as_json=as_json), **given)

            # typer reads the options from the signature.
            context, as_json, _ = signature(with_session).parameters.values()
            _, *own = signature(function).parameters.values()
            command = wraps(function)(with_session)
            vars(command)["__signature__"] = Signature([context, *own, as_json])
            typer.Typer.command(self, name, **options)(command)
            return function

        return add

"""What every admin command does around its call. Heavy imports are deferred, so that --help is quick."""

import io
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from arena_cli.output import print_fields
from arena_common.errors import ArenaError
from arena_ops.runner import run

if TYPE_CHECKING:
    from arena_common.settings import Settings
    from arena_ops.staff import Staff

Reply = TypeVar("Reply")
Id = Annotated[int, typer.Argument(min=1, max=2**31 - 1, metavar="ID")]


@dataclass(frozen=True)
class Session:
    home: Path
    actor: str
    address: str | None = None
    tls_dir: Path | None = None

    def settings(self) -> "Settings":
        """How to reach the arena, having checked that it is there."""
        from arena_ops.home import Home
        from arena_ops.remote import remote_settings

        if self.address is not None:
            return remote_settings(self.address, self.tls_dir)
        home = Home(self.home)
        if not home.is_running:
            raise ArenaError(
                f"No arena is running in {home.path}; start it with `arena up`, or give its --home."
            )
        return home.settings()


def ask(context: typer.Context, call: "Callable[[Staff], Awaitable[Reply]]") -> Reply:
    """Connects to the arena, and returns what `call` does."""
    from arena_ops.staff import connect

    session: Session = context.obj
    settings = session.settings()

    async def connected() -> Reply:
        async with connect(settings, session.actor) as staff:
            return await call(staff)

    if isinstance(sys.stdout, io.TextIOWrapper):
        # The change is made by the time that it is shown, so a name that the terminal lacks must not fail it.
        sys.stdout.reconfigure(errors="backslashreplace")
    return run(connected())


def perform(
    context: typer.Context,
    call: "Callable[[Staff], Awaitable[Reply]]",
    as_json: bool,
    show: Callable[[Reply], None],
) -> None:
    """`ask`, and print the reply."""
    (print_fields if as_json else show)(ask(context, call))

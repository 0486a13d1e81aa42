"""What every admin command does around its one call. The imports wait, so that --help is quick."""

import io
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena_cli.output import print_json
from arena_common.errors import ArenaError
from arena_ops.runner import run

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from arena_common.settings import Settings
    from arena_ops.staff import Staff

Fields = dict[str, Any]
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


def perform(
    context: typer.Context,
    call: "Callable[[Staff], Awaitable[Message | Fields]]",
    as_json: bool,
    show: Callable[[Fields], None],
) -> None:
    from arena_common.messages import to_dict
    from arena_ops.staff import connect

    session: Session = context.obj
    settings = session.settings()

    async def connected() -> Fields:
        async with connect(settings, session.actor) as staff:
            reply = await call(staff)
        return reply if isinstance(reply, dict) else to_dict(reply)

    if isinstance(sys.stdout, io.TextIOWrapper):
        # The change is made by the time that it is shown, so a name that the terminal lacks must not fail it.
        sys.stdout.reconfigure(errors="backslashreplace")
    (print_json if as_json else show)(run(connected()))

"""What every admin command does around its one call. The imports wait, so that --help is quick."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena_cli.runner import run
from arena_common.errors import ArenaError

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from arena_cli.admin.staff import Staff

Fields = dict[str, Any]
Id = Annotated[int, typer.Argument(min=1, max=2**31 - 1, metavar="ID")]


@dataclass(frozen=True)
class Session:
    home: Path
    actor: str


def perform(
    context: typer.Context,
    call: "Callable[[Staff], Awaitable[Message | Fields]]",
    as_json: bool,
    show: Callable[[Fields], None],
) -> None:
    from arena_cli.admin.staff import connect
    from arena_cli.home import Home
    from arena_cli.output import print_json
    from arena_common.messages import to_dict

    session: Session = context.obj
    home = Home(session.home)

    async def connected() -> Fields:
        if not home.is_running:
            raise ArenaError(
                f"No arena is running in {home.path}; start it with `arena up`, or give its --home."
            )
        async with connect(home.settings(), session.actor) as staff:
            reply = await call(staff)
        return reply if isinstance(reply, dict) else to_dict(reply)

    (print_json if as_json else show)(run(connected()))

from typing import Annotated

import typer

from arena_cli.admin.matches.playoff import Control, Names
from arena_cli.admin.matches.printing import show_opponents
from arena_cli.admin.session import Commands, Handle, Id, Session
from arena_proto.v1.matches_pb2 import CloseOpponentRequest, OpenOpponentRequest, OpponentsRequest

app = Commands("Agents that approved users may play in the browser.")


@app.command("open")
def open_opponent(
    session: Session,
    handle: Handle,
    names: Names = None,
    playoff: Annotated[
        int | None,
        typer.Option(min=1, max=2**31 - 1, metavar="ID", help="Its code in this playoff, and not today's."),
    ] = None,
    time_control: Control = "0:05/0:30/100/0:30",
) -> None:
    """Open an agent for friendlies, or change an open one's terms. Later uploads don't change it."""
    request = OpenOpponentRequest(
        actor=session.actor, handle=handle, playoff_id=playoff or 0, names=names, time_control=time_control
    )
    session.perform(lambda staff: staff.friendlies.OpenOpponent(request), show_opponents)


@app.command()
def close(session: Session, opponent_id: Id) -> None:
    """Close one, and cancel the friendlies that are being played against it."""
    request = CloseOpponentRequest(actor=session.actor, id=opponent_id)
    session.perform(lambda staff: staff.friendlies.CloseOpponent(request), show_opponents)


@app.command("list")
def list_opponents(session: Session) -> None:
    """List the open ones."""
    request = OpponentsRequest(actor=session.actor)
    session.perform(lambda staff: staff.friendlies.ListOpponents(request), show_opponents)

from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.matches.printing import show_log, show_match, show_matches
from arena_cli.admin.session import Commands, Handle, Id, Session
from arena_cli.options import option
from arena_proto.v1.matches_pb2 import MatchRequest, ReplayOrder, Substitution

app = Commands("Following and arbitrating playoffs and challenges.")


@app.command("list")
def list_matches(session: Session) -> None:
    """List the playoffs and challenges, newest first."""
    session.perform(lambda staff: staff.matches.ListMatches(Empty()), show_matches)


@app.command()
def show(session: Session, match_id: Id) -> None:
    """Show a match's state and standings."""
    request = MatchRequest(actor=session.actor, id=match_id)
    session.perform(lambda staff: staff.matches.GetMatch(request), show_match)


@app.command()
def log(session: Session, match_id: Id) -> None:
    """Show every turn and its time, in void games too."""
    request = MatchRequest(actor=session.actor, id=match_id)
    session.perform(lambda staff: staff.matches.ReadMatchLog(request), show_log)


@app.command()
def replay(
    session: Session,
    match_id: Id,
    game: Annotated[int, typer.Argument(min=1, max=2**31 - 1, metavar="GAME", help="Its number.")],
    reason: Annotated[str, option("TEXT", "Why, for the log.")],
) -> None:
    """Void a game, and have it played again. The void one stays in the log."""
    order = ReplayOrder(actor=session.actor, id=match_id, game=game, reason=reason)
    session.perform(lambda staff: staff.matches.OrderReplay(order), show_match)


@app.command()
def substitute(session: Session, match_id: Id, handle: Handle) -> None:
    """Hand the rest of a challenge to a backup, or back to the person."""
    request = Substitution(actor=session.actor, id=match_id, handle=handle)
    session.perform(lambda staff: staff.matches.Substitute(request), show_match)

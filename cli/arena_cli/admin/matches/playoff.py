from pathlib import Path
from typing import Annotated

import typer

from arena_cli.admin.matches.printing import show_match, show_ratings
from arena_cli.admin.rounds.commands import DRAW_SECONDS, Follow
from arena_cli.admin.rounds.following import follow_round
from arena_cli.admin.rounds.tiers import read_environments
from arena_cli.admin.session import Commands, Id, Session
from arena_cli.options import flag, option
from arena_cli.output import say
from arena_ops.staff import Staff
from arena_proto.v1 import matches_pb2 as pb
from arena_proto.v1.paging_pb2 import Page

ARIMAA = "3/3/100/15/8"

app = Commands("Ratings, the playoff, and its winner's challenge.")

Names = Annotated[
    list[str] | None,
    typer.Option(
        "--env", metavar="NAME", help="A public environment's id, a preset's number or a tier; repeatable."
    ),
]
Draw = Annotated[
    int | None, typer.Option(min=1, max=1000, metavar="N", help="Draw this many secret environments.")
]
Own = Annotated[
    list[Path] | None,
    typer.Option("--env-dir", metavar="DIR", help="Secret environments of your own; repeatable."),
]
Control = Annotated[
    str,
    option("M/R/P/L/G", "Minutes a move, of reserve, % of unused time kept, reserve's cap, hours a game."),
]


@app.command()
def ratings(session: Session) -> None:
    """List the ratings, and who would be in a playoff that started now."""
    session.perform(lambda staff: staff.playoffs.GetRatings(Page()), show_ratings)


@app.command()
def start(
    session: Session,
    names: Names = None,
    draw: Draw = None,
    own: Own = None,
    time_control: Control = ARIMAA,
    wait: Follow = False,
) -> None:
    """Start the finalists' double round-robin. Anyone can watch it."""
    request = pb.StartPlayoffRequest(
        actor=session.actor, environments=_choice(names, draw, own), time_control=time_control
    )

    async def call(staff: Staff) -> pb.Match:
        state: pb.Match = await staff.playoffs.StartPlayoff(request, timeout=DRAW_SECONDS)
        if wait:
            say(f"Playoff {state.match.id} has started. It goes on even if you stop following it.")
            await follow_round(staff, state.match.id)
            state = await staff.matches.GetMatch(pb.MatchRequest(actor=staff.actor, id=state.match.id))
        return state

    session.perform(call, show_match)


@app.command()
def challenge(
    session: Session,
    playoff_id: Id,
    person: Annotated[str, option("HANDLE", "Who plays the agent.")],
    backups: Annotated[list[str], typer.Option("--backup", metavar="HANDLE", help="Give two.")],
    names: Names = None,
    draw: Draw = None,
    own: Own = None,
    tell_k: Annotated[bool, flag("--tell-k", "Show K to the person and the spectators.")] = False,
    time_control: Control = ARIMAA,
) -> None:
    """Start eight games between a playoff's winner and a person."""
    request = pb.StartChallengeRequest(
        actor=session.actor,
        environments=_choice(names, draw, own),
        time_control=time_control,
        playoff_id=playoff_id,
        person=person,
        backups=backups,
        tell_k=tell_k,
    )
    session.perform(lambda staff: staff.playoffs.StartChallenge(request, timeout=DRAW_SECONDS), show_match)


def _choice(names: list[str] | None, draw: int | None, own: list[Path] | None) -> pb.EnvironmentChoice:
    return pb.EnvironmentChoice(names=names, draw=draw or 0, own=read_environments(*own) if own else None)

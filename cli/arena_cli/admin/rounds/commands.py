import sys
from typing import Annotated

import typer

from arena_cli.admin.rounds.following import after_start, follow_round
from arena_cli.admin.rounds.printing import show_detail, show_games, show_list, show_output, show_round
from arena_cli.admin.session import Commands, Handle, Id, Session
from arena_cli.options import flag, option
from arena_cli.output import print_fields, print_table, say
from arena_common.agent_text import TrialOutput, readable
from arena_common.errors import ArenaError, UsageError
from arena_common.estimates import estimate_lines
from arena_ops.staff import Staff
from arena_proto.v1 import scheduler_pb2 as pb
from arena_proto.v1.registry_pb2 import Entries, StaffRequest

DRAW_SECONDS = 120

app = Commands("League rounds and students' scored runs.")


Tier = Annotated[str, option("NAME", "ladder, practice or your own, or for a dry run hidden.")]
Budget = Annotated[
    int | None, typer.Option(min=1, max=2**31 - 1, metavar="GAMES", help="A smaller budget, for a dry run.")
]
Follow = Annotated[bool, flag("--follow", "Show its progress, and then its results.")]


@app.command()
def preview(session: Session, tier: Tier = "ladder", budget: Budget = None) -> None:
    """Show who would enter a league round now, who would be left out and why, and what it would cost."""
    entries, cost = session.ask(lambda staff: _preview(staff, tier, budget))
    if session.as_json:
        print_fields(entries, estimate=cost)
        return
    entering = [[each.handle, f"enters with submission {each.submission_id}"] for each in entries.entrants]
    left_out = [[each.handle, f"left out: {each.reason}"] for each in entries.left_out]
    print_table(["Handle", "In a round started now"], entering + left_out)
    print("", *estimate_lines(cost), sep="\n")


@app.command()
def start(
    session: Session,
    tier: Tier = "ladder",
    dry_run: Annotated[bool, flag("--dry-run", "Only staff see it, and it can't be published.")] = False,
    budget: Budget = None,
    wait: Follow = False,
    publish: Annotated[bool, flag("--publish", "Follow it, and publish it when it finishes.")] = False,
    yes: Annotated[bool, flag("--yes", "On a terminal, don't ask before leaving someone out.")] = False,
) -> None:
    """Start a league round over the submissions that are active now."""
    if dry_run and publish:
        raise UsageError("A dry run is never published; leave out --publish or --dry-run.")
    if not dry_run and (tier == "hidden" or budget):
        raise UsageError("Only a dry run may have the hidden tier or a budget; add --dry-run.")

    entries, cost = session.ask(lambda staff: _preview(staff, tier, budget))
    for each in entries.left_out:
        say(f"Left out: {each.handle}. {each.reason}")
    for line in estimate_lines(cost):
        say(line)
    asking = entries.left_out and entries.entrants and not yes and sys.stdin.isatty()
    if asking and not typer.confirm("Start without them?", err=True):
        raise ArenaError("No round was started.")

    async def call(staff: Staff) -> pb.Round:
        request = pb.StartLeagueRequest(actor=staff.actor, tier=tier, dry_run=dry_run, budget=budget)
        league = await staff.rounds.StartLeague(request, timeout=DRAW_SECONDS)
        league = await after_start(staff, league, wait=wait or publish)
        return await staff.rounds.PublishRound(staff.round_request(league.id)) if publish else league

    session.perform(call, show_round)


@app.command()
def show(session: Session, round_id: Id) -> None:
    """Show a round's state, results, faults and re-runs."""
    detail: pb.RoundDetail = session.ask(
        lambda staff: staff.rounds.InspectRound(staff.round_request(round_id))
    )
    if session.as_json:
        state = detail.round
        detail.ClearField("round")
        print_fields(state, detail)
    else:
        show_detail(detail)


@app.command()
def rerun(
    session: Session,
    round_id: Id,
    entrant: Annotated[str, option("HANDLE", "In a league round or the final: whose faulted heats.")] = "",
    reason: Annotated[str, option("TEXT", "Why, for the audit log. --entrant needs it.")] = "",
    wait: Follow = False,
) -> None:
    """Play a scored run again, or one entrant's faults and losses on time. The old result stays on record."""

    async def call(staff: Staff) -> pb.Round:
        request = pb.RerunRequest(actor=staff.actor, id=round_id, entrant=entrant, reason=reason)
        return await after_start(staff, await staff.rounds.Rerun(request), wait=wait)

    session.perform(call, show_round)


@app.command()
def stderr(
    session: Session,
    round_id: Id,
    handle: Handle,
    environment: Annotated[
        str, option("ID", "By default the first that faulted, or else the first with output.")
    ] = "",
) -> None:
    """Show a trial's stderr and exception line. Never pass them on to a student."""

    async def call(staff: Staff) -> TrialOutput:
        request = pb.OutputRequest(actor=staff.actor, id=round_id, handle=handle, environment=environment)
        return readable([output async for output in staff.rounds.ReadOutput(request)])

    session.perform(call, show_output)


@app.command()
def follow(session: Session, round_id: Id) -> None:
    """Show a round's progress until it ends, and then its results."""
    session.perform(lambda staff: follow_round(staff, round_id), show_round)


@app.command()
def publish(session: Session, round_id: Id) -> None:
    """Publish a finished league round. The newest published one is the leaderboard."""
    session.perform(lambda staff: staff.rounds.PublishRound(staff.round_request(round_id)), show_round)


@app.command()
def cancel(session: Session, round_id: Id) -> None:
    """Stop a round for good. A scored run is not refunded."""
    session.perform(lambda staff: staff.rounds.CancelRound(staff.round_request(round_id)), show_round)


@app.command()
def resume(session: Session, round_id: Id) -> None:
    """Go on with a league round that halted."""
    session.perform(lambda staff: staff.rounds.ResumeRound(staff.round_request(round_id)), show_round)


@app.command()
def accept_sandbox(session: Session, round_id: Id) -> None:
    """Let a round that waits for its sandboxes go on in those that the worker has now. It is audited."""
    session.perform(lambda staff: staff.rounds.AcceptSandbox(staff.round_request(round_id)), show_round)


@app.command()
def accept_speed(session: Session, round_id: Id) -> None:
    """Let a round that waits for a machine of its own speed go on at another. It is audited."""
    session.perform(lambda staff: staff.rounds.AcceptSpeed(staff.round_request(round_id)), show_round)


@app.command()
def games(session: Session, round_id: Id) -> None:
    """List a round's evaluation and league games. With --json each has its moves."""

    async def call(staff: Staff) -> list[pb.StoredGame]:
        return [game async for game in staff.rounds.ListGames(staff.round_request(round_id))]

    stored = session.ask(call)
    if session.as_json:
        print_fields(games=stored)
    else:
        show_games(stored)


@app.command("list")
def list_rounds(
    session: Session,
    kind: Annotated[
        str,
        option(
            "NAME", "Only scored, league, dry-run, final, rerun, references, playoff, challenge or friendly."
        ),
    ] = "",
) -> None:
    """List rounds, newest first."""
    request = pb.ListRoundsRequest(actor=session.actor, kind=kind)
    session.perform(lambda staff: staff.rounds.ListRounds(request), show_list)


async def _preview(staff: Staff, tier: str, budget: int | None) -> tuple[Entries, pb.Estimate]:
    entries = await staff.rounds.PreviewLeague(StaffRequest(actor=staff.actor))
    return await staff.with_estimate(entries, tier, budget)

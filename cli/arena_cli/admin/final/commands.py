from collections.abc import Awaitable, Iterator, Sequence
from typing import Annotated

import typer

from arena_cli.admin.final import entry_changes
from arena_cli.admin.final.bundle import bundle
from arena_cli.admin.final.copying import mark_looked, matches
from arena_cli.admin.rounds.following import after_start
from arena_cli.admin.rounds.printing import show_round
from arena_cli.admin.session import Commands, Session, Yes, confirm
from arena_cli.options import Suite, flag, option
from arena_cli.output import print_fields, print_table, say
from arena_client.boards.rule_words import counted
from arena_common.errors import ArenaError
from arena_common.estimates import estimate_lines
from arena_ops.staff import Staff
from arena_proto.v1.final_pb2 import DrawFinalRequest, FinalRequest, FinalState, StartFinalRequest
from arena_proto.v1.registry_pb2 import Entries
from arena_proto.v1.scheduler_pb2 import Estimate, Round

DRAW_SECONDS, PUBLISH_SECONDS = 150, 3600
NEXT_STEPS = {
    "undrawn": "The final has not been drawn. Next: arena admin final draw",
    "drawn": "The final is sealed, and its hash is public at /final. Keep a backup made since the draw. "
    "After the deadline: arena admin final start",
    "started": "The final is round {round_id}, and only staff see it. "
    "Once it has finished and every entry and match has been looked at: arena admin final publish",
    "published": "The standings are public; the boards and games are not. Next: arena admin final reveal",
    "revealed": "The final is revealed, and /final offers its bundle.",
}
STAGES = list(NEXT_STEPS)

Without = Annotated[list[str] | None, option("HANDLE", "Don't wait for this person. Repeatable.")]

app = Commands("The final: draw, start, publish, reveal. None of them can be undone.")


@app.command()
def show(session: Session) -> None:
    """Show the final's stage, its hashes, and what publishing waits for."""
    session.perform(_get, _show)


@app.command()
def draw(
    session: Session,
    variants: Annotated[bool, flag("--variants", "Allow the non-standard capture and turn rules.")] = False,
    suite: Annotated[
        Suite | None, typer.Option(help="Which objectives to draw. Default: the ladder's.")
    ] = None,
) -> None:
    """Have envd draw and seal the environments, and publish their hash. Later calls change nothing."""
    request = DrawFinalRequest(actor=session.actor, variants=variants, suite=suite or "")
    session.perform(lambda staff: staff.final.DrawFinal(request, timeout=DRAW_SECONDS), _show)


@app.command()
def preview(session: Session) -> None:
    """Show who would enter the final now, with which upload, and whom it waits for."""
    request = StartFinalRequest(actor=session.actor, override=True, accept_sandbox=True)
    entries, cost = session.ask(lambda staff: _preview(staff, request))
    if session.as_json:
        print_fields(entries, estimate=cost)
        return
    newer = {each.handle: each.reason for each in entries.not_newest}
    rows = [[each.handle, f"waiting: {each.reason}"] for each in entries.pending]
    rows += [[each.handle, f"left out: {each.reason}"] for each in entries.left_out]
    rows += [
        [each.handle, f"enters with submission {each.submission_id}. {newer.get(each.handle, '')}"]
        for each in entries.entrants
    ]
    print_table(["Handle", "In a final started now"], rows)
    if entries.HasField("open_until"):
        print(f"\nEveryone may upload through {entries.open_until}.")
    print("", *estimate_lines(cost), sep="\n")


@app.command()
def start(
    session: Session,
    roster_only: Annotated[bool, flag("--roster-only", "Refuse to start if there is no roster.")] = False,
    override: Annotated[
        bool, flag("--override", "Start although someone may still upload, or an upload is waiting.")
    ] = False,
    without: Without = None,
    accept_sandbox: Annotated[
        bool,
        flag(
            "--accept-sandbox",
            "Play it although the sandboxes don't enforce the limits, or have the wrong Python.",
        ),
    ] = False,
    wait: Annotated[bool, flag("--follow", "Show its progress, and then its standings.")] = False,
    yes: Yes = False,
) -> None:
    """End uploads, and start the final over what students sent in time. It can't be cancelled."""
    request = StartFinalRequest(
        actor=session.actor,
        roster_only=roster_only,
        override=override,
        without=without,
        accept_sandbox=accept_sandbox,
    )
    entries, cost = session.ask(lambda staff: _preview(staff, request))
    for line in (*_who_enters(entries), *estimate_lines(cost)):
        say(line)
    if not yes:
        entrants = counted(len(entries.entrants), "entrant")
        confirm(f"End uploads, and start the one and only final with {entrants}?")

    async def call(staff: Staff) -> Round:
        return await after_start(staff, await staff.final.StartFinal(request), wait=wait)

    session.perform(call, show_round)


app.command()(entry_changes.admit)
app.command()(entry_changes.replace)
app.command()(entry_changes.withdraw)


@app.command()
def publish(
    session: Session,
    override: Annotated[bool, flag("--override", "Publish although someone's entry is not settled.")] = False,
    without: Without = None,
    yes: Yes = False,
) -> None:
    """Make the standings public, under aliases, with a hash of all games. Every entry must have been read."""
    if not yes:
        question = "Publish the final's standings? No entry or game of it can change afterwards."
        _confirm_step(session, "started", question, override=override, without=without or [])
    request = FinalRequest(actor=session.actor, override=override, without=without)
    session.perform(lambda staff: staff.final.PublishFinal(request, timeout=PUBLISH_SECONDS), _show)


@app.command()
def reveal(session: Session, yes: Yes = False) -> None:
    """Make the boards, K, replays and the bundle public."""
    if not yes:
        _confirm_step(session, "published", "Reveal the final's boards, K and games to everyone?")
    session.perform(lambda staff: staff.final.RevealFinal(FinalRequest(actor=staff.actor)), _show)


app.command()(bundle)
app.command()(matches)
app.command()(mark_looked)


def _get(staff: Staff, without: Sequence[str] = ()) -> Awaitable[FinalState]:
    return staff.final.GetFinal(
        FinalRequest(actor=staff.actor, with_copying=True, without=without), timeout=PUBLISH_SECONDS
    )


async def _preview(staff: Staff, request: StartFinalRequest) -> tuple[Entries, Estimate]:
    return await staff.with_estimate(await staff.final.PreviewFinal(request), "final")


def _who_enters(entries: Entries) -> Iterator[str]:
    """Names those who have an upload that will not play, and counts the rest."""
    entered = {each.handle: each.submission_id for each in entries.entrants}
    for each in entries.pending:
        yield f"Not waited for: {each.handle}. {each.reason}"
    for each in entries.left_out:
        if each.HasField("submission_id"):
            yield f"Left out: {each.handle}. {each.reason}"
    for each in entries.not_newest:
        number = entered[each.handle]
        yield f"Older upload: {each.handle} enters with submission {number}. {each.reason}"
    empty = sum(
        not each.HasField("submission_id") and each.cause != Entries.STAFF for each in entries.left_out
    )
    yield f"Entrants: {len(entered)}. Accounts with no upload: {empty}."


def _confirm_step(
    session: Session, from_stage: str, question: str, *, override: bool = False, without: Sequence[str] = ()
) -> None:
    """Nobody is asked to confirm a step for which it is too early."""
    final = session.ask(lambda staff: _get(staff, without))
    waits = [*([] if override else final.unsettled), *_unread(final)]
    if STAGES.index(final.stage) < STAGES.index(from_stage) or waits:
        raise ArenaError("\n".join([*waits, f"Not yet. {_next_step(final)}"]))
    for line in (*final.unsettled, *final.copying):
        say(line)
    confirm(question)


def _show(final: FinalState) -> None:
    print(_next_step(final))
    if final.HasField("sandbox_wait"):
        print(final.sandbox_wait)
    if final.HasField("worker_wait"):
        print(final.worker_wait)
    for label, value in (("Commitment", final.commitment), ("Hash of all games", final.games_hash)):
        if value:
            print(f"{label}: {value}")
    for each in final.entry_changes:
        print(f"{each.handle} ({each.alias}) was {each.change} by {each.actor}: {each.reason}")
    for line in (*final.unsettled, *final.copying, *_unread(final)):
        print(line)


def _next_step(final: FinalState) -> str:
    return NEXT_STEPS[final.stage].format(round_id=final.round_id)


def _unread(final: FinalState) -> list[str]:
    return [f"Unread: submission {each.submission_id}, by {each.handle}" for each in final.unread]

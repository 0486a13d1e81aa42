"""Starting a re-run: of a student's whole run, or of one entrant's heats. kinds.rerun has how that ends."""

from arena_client.limits import Limits
from arena_common.database import Connection, Row, audit, load_queries
from arena_common.erased import is_erased
from arena_common.net.rpc import invalid, not_now
from arena_proto.v1.scheduler_pb2 import RerunRequest
from arena_scheduler.kinds import kind_of
from arena_scheduler.kinds.final import is_frozen
from arena_scheduler.kinds.rerun import RERUN
from arena_scheduler.results import store as results
from arena_scheduler.rounds import lifecycle, runs
from arena_scheduler.rounds.entrants import entrant_named, read_entrants

LONGEST_REASON = 500

sql = load_queries(__file__)


def checked_reason(typed: str) -> str:
    reason = " ".join(typed.split())
    if len(reason) > LONGEST_REASON or not reason.isprintable():
        raise invalid(f"Give a reason of at most {LONGEST_REASON} printable characters.")
    return reason


async def start(connection: Connection, actor: str, original: Row, request: RerunRequest) -> int:
    reason = checked_reason(request.reason)
    kind = kind_of(original)
    if kind.rerun_refusal:
        raise not_now(kind.format_refusal(kind.rerun_refusal, original))
    original = await lifecycle.sql.lock_round(connection, id=original["id"])
    if not (kind.is_run or (request.entrant and reason)):
        raise invalid(
            f"Round {original['id']} is a league round; give --entrant and --reason for its faults."
        )
    handle = await entrant_named(connection, original["id"], request.entrant or original["started_by"])
    if kind.is_run:
        rerun_id = await _repeat_run(connection, actor, original)
    else:
        rerun_id = await _repeat_faults(connection, actor, original, handle, reason)
    await audit(
        connection, actor, "round.rerun", id=original["id"], rerun_id=rerun_id, handle=handle, reason=reason
    )
    return rerun_id


async def play_new_entry(
    connection: Connection, actor: str, final: Row, handle: str, submission_id: int, reason: str
) -> int:
    """Start every heat of the final again, for one entrant's games. The caller holds the final's lock."""
    entrants = await read_entrants(connection, final["id"]) | {handle: submission_id}
    environments = await lifecycle.sql.environments_of(connection, round_id=final["id"])
    positions = {environment: position for position, environment in enumerate(environments)}
    rerun_id = await _start_heats(connection, actor, final, entrants, positions)
    await sql.add_reruns_of_all_heats(
        connection, round_id=final["id"], rerun_id=rerun_id, handle=handle, actor=actor, reason=reason
    )
    await sql.carry_over_trials(connection, rerun_id=rerun_id)
    return rerun_id


async def refuse_while_open(connection: Connection, round_id: int) -> None:
    """The caller holds the round's lock."""
    if rerun_id := await sql.open_rerun(connection, round_id=round_id):
        raise not_now(
            f"Re-run {rerun_id} of round {round_id} has not ended; "
            f"wait for it, or run `arena admin rounds cancel {rerun_id}`."
        )


async def _repeat_run(connection: Connection, actor: str, run: Row) -> int:
    if is_erased(student := run["student"]):
        raise not_now(f"Run {run['id']}'s student has been erased, with their code.")
    await runs.sql.lock_quota(connection, handle=student)
    if later := (await lifecycle.sql.round(connection, id=run["id"]))["rerun_id"]:
        raise not_now(f"Run {run['id']} has been run again already, as run {later}; re-run that one.")
    if live := await runs.sql.live_run(connection, handle=student):
        raise not_now(f"{student}'s run {live} has not ended; wait for it, or cancel it.")
    return await lifecycle.start_round(
        connection,
        kind_of(run),
        actor,
        await read_entrants(connection, run["id"]),
        Limits().changed(run["limits"]),
        tier=run["tier"],
        environment_ids=await lifecycle.sql.environments_of(connection, round_id=run["id"]),
        mover_key=run["mover_key"],
        rerun_of=run["id"],
        student=student,
    )


async def _repeat_faults(connection: Connection, actor: str, league: Row, handle: str, reason: str) -> int:
    round_id = league["id"]
    if is_frozen(league):
        raise not_now("The final is published, with a hash of its games, so none can be played again.")
    if league["status"] != "finished":
        raise not_now(f"Round {round_id} is {league['status']}; only a finished one's faults can be re-run.")
    if handle in await results.sql.disqualified(connection):
        raise not_now(f"{handle} is disqualified; reinstate them first.")
    await refuse_while_open(connection, round_id)
    faulted = sql.rerunnable_heats(connection, round_id=round_id, handle=handle)
    positions = {environment: position async for environment, position in faulted}
    if not positions:
        raise not_now(f"{handle} has no fault or loss on time in round {round_id}; only those are re-run.")
    entrants = await read_entrants(connection, round_id)
    if any(map(is_erased, entrants)):
        raise not_now(
            f"An entrant of round {round_id} has been erased, so it can't be re-run; start a new round."
        )
    rerun_id = await _start_heats(connection, actor, league, entrants, positions)
    await sql.add_reruns(
        connection, round_id=round_id, rerun_id=rerun_id, handle=handle, actor=actor, reason=reason
    )
    await sql.carry_over_trials(connection, rerun_id=rerun_id)
    return rerun_id


async def _start_heats(
    connection: Connection, actor: str, league: Row, entrants: dict[str, int], positions: dict[str, int]
) -> int:
    """`positions` are the heats' by environment. With the same key and position, the random mover repeats."""
    return await lifecycle.start_round(
        connection,
        RERUN,
        actor,
        entrants,
        Limits().changed(league["limits"]),
        environment_ids=list(positions),
        positions=list(positions.values()),
        mover_key=league["mover_key"],
        rerun_of=league["id"],
    )

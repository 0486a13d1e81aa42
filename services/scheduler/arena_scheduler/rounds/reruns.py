"""Playing something again. A re-run is a round of its own, so the original is whole however that ends."""

from pathlib import Path

from arena_client.limits import Limits
from arena_client.play.faults import FAULT_KINDS
from arena_common.database import Connection, Row, audit, load_queries
from arena_common.rpc import Code, Refusal
from arena_proto.v1.scheduler_pb2 import RerunRequest
from arena_scheduler.results import store as results
from arena_scheduler.rounds import lifecycle, runs
from arena_scheduler.rounds.entrants import entrant_named, read_entrants

LONGEST_REASON = 500

sql = load_queries(Path(__file__).with_suffix(".sql"))


def checked_reason(typed: str) -> str:
    reason = " ".join(typed.split())
    if len(reason) > LONGEST_REASON or not reason.isprintable():
        raise Refusal(
            Code.INVALID_ARGUMENT, f"Give a reason of at most {LONGEST_REASON} printable characters."
        )
    return reason


async def start(connection: Connection, actor: str, original: Row, request: RerunRequest) -> int:
    reason = checked_reason(request.reason)
    if original["kind"] == "rerun":
        raise _refusal(f"Round {original['id']} is itself a re-run; name round {original['rerun_of']}.")
    if original["tier"] == lifecycle.MATCH_TIER:
        raise _refusal(f"Round {original['id']} is a {original['kind']}; use `arena admin matches replay`.")
    original = await lifecycle.sql.lock_round(connection, id=original["id"])
    if original["kind"] == "league" and not (request.entrant and reason):
        raise Refusal(
            Code.INVALID_ARGUMENT,
            f"Round {original['id']} is a league round; give --entrant and --reason for its faults.",
        )
    handle = await entrant_named(connection, original["id"], request.entrant or original["started_by"])
    if original["kind"] == "scored":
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
    await sql.copy_opponents(connection, rerun_id=rerun_id)
    return rerun_id


async def refuse_while_open(connection: Connection, round_id: int) -> None:
    """The caller holds the round's lock."""
    if rerun_id := await sql.open_rerun(connection, round_id=round_id):
        raise _refusal(
            f"Re-run {rerun_id} of round {round_id} has not ended; "
            f"wait for it, or run `arena admin rounds cancel {rerun_id}`."
        )


async def take_effect(connection: Connection, rerun_id: int) -> bool:
    """Exchange an entrant's new results for the old. False if the final was published meanwhile."""
    round_id = (await lifecycle.sql.lock_round(connection, id=rerun_id))["rerun_of"]
    if _is_frozen(await lifecycle.sql.lock_round(connection, id=round_id)):
        return False
    await sql.keep_standings(connection, round_id=round_id, rerun_id=rerun_id)
    is_new_entry = bool(await sql.enter_new_entry(connection, round_id=round_id, rerun_id=rerun_id))
    for heat in [row async for row in sql.played_heats(connection, rerun_id=rerun_id)]:
        place = {"handle": heat["handle"], "old": heat["heat_id"], "new": heat["twin_id"]}
        if is_new_entry:
            await sql.make_room_for_entry(connection, **place)
            await sql.add_forfeits(connection, **place, opponents=heat["unmet"])
        elif heat["unmet"] or (
            heat["new_fault"] and heat["old_fault"] not in FAULT_KINDS
        ):  # an opponent's new fault must not cost it anything, so the old result stands
            continue
        await sql.exchange(connection, **place, whole=is_new_entry or heat["old_fault"] == "too_slow")
        await sql.copy_timings(connection, old=heat["heat_id"], new=heat["twin_id"])
        await sql.mark_replaced(
            connection, rerun_id=rerun_id, heat_id=heat["heat_id"], new_fault=heat["new_fault"]
        )
    await results.store_standings(connection, round_id)
    return True


async def _repeat_run(connection: Connection, actor: str, run: Row) -> int:
    student = run["started_by"]
    await runs.sql.lock_quota(connection, handle=student)
    if later := (await lifecycle.sql.round(connection, id=run["id"]))["rerun_id"]:
        raise _refusal(f"Run {run['id']} has been run again already, as run {later}; re-run that one.")
    if live := await runs.sql.live_run(connection, handle=student):
        raise _refusal(f"{student}'s run {live} has not ended; wait for it, or cancel it.")
    return await lifecycle.start_round(
        connection,
        "scored",
        run["tier"],
        actor,
        await read_entrants(connection, run["id"]),
        Limits().changed(run["limits"]),
        environment_ids=await lifecycle.sql.environments_of(connection, round_id=run["id"]),
        mover_key=run["mover_key"],
        rerun_of=run["id"],
        student=student,
    )


async def _repeat_faults(connection: Connection, actor: str, league: Row, handle: str, reason: str) -> int:
    round_id = league["id"]
    if _is_frozen(league):
        raise _refusal("The final is published, with a hash of its games, so none can be played again.")
    if league["status"] != "finished":
        raise _refusal(f"Round {round_id} is {league['status']}; only a finished one's faults can be re-run.")
    if handle in await results.sql.disqualified(connection):
        raise _refusal(f"{handle} is disqualified; reinstate them first.")
    await refuse_while_open(connection, round_id)
    faulted = sql.rerunnable_heats(connection, round_id=round_id, handle=handle)
    positions = {environment: position async for environment, position in faulted}
    if not positions:
        raise _refusal(f"{handle} has no fault or loss on time in round {round_id}; only those are re-run.")
    entrants = await read_entrants(connection, round_id)
    rerun_id = await _start_heats(connection, actor, league, entrants, positions)
    await sql.add_reruns(
        connection, round_id=round_id, rerun_id=rerun_id, handle=handle, actor=actor, reason=reason
    )
    await sql.copy_opponents(connection, rerun_id=rerun_id)
    await sql.copy_finished_trials(connection, rerun_id=rerun_id)
    await sql.copy_sound_pairings(connection, rerun_id=rerun_id)
    return rerun_id


async def _start_heats(
    connection: Connection, actor: str, league: Row, entrants: dict[str, int], positions: dict[str, int]
) -> int:
    """`positions` are the heats' by environment. With the same key and position, the random mover repeats."""
    return await lifecycle.start_round(
        connection,
        "rerun",
        "rerun",
        actor,
        entrants,
        Limits().changed(league["limits"]),
        environment_ids=list(positions),
        positions=list(positions.values()),
        mover_key=league["mover_key"],
        rerun_of=league["id"],
    )


def _is_frozen(league: Row) -> bool:
    return league["tier"] == "final" and league["published_at"] is not None


def _refusal(why: str) -> Refusal:
    return Refusal(Code.FAILED_PRECONDITION, why)

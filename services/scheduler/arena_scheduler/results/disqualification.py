"""A disqualified entrant counts as never having entered. Its games stay stored, so this can be undone."""

from arena_common.database import Connection, Pool, audit, load_queries, transaction
from arena_common.net.rpc import not_now
from arena_proto.v1.final_pb2 import DisqualifyRequest, Recomputed
from arena_proto.v1.people_pb2 import StatusRequest
from arena_proto.v1.registry_pb2 import SubmissionIds
from arena_scheduler.copying.looks import refuse_while_matches_wait
from arena_scheduler.kinds import kind_names, kind_of
from arena_scheduler.peers import Peers
from arena_scheduler.results.store import store_standings
from arena_scheduler.rounds.lifecycle import stop_round

sql = load_queries(__file__)


async def decide(pool: Pool, peers: Peers, request: DisqualifyRequest, *, disqualified: bool) -> Recomputed:
    """If this fails after the registry's part, doing it again finishes the job."""
    if not disqualified:
        await _refuse_unread_finalist(pool, peers, request.handle)
    status = "disqualified" if disqualified else "approved"
    change = StatusRequest(
        actor=request.actor, handles=[request.handle], status=status, reason=request.reason
    )
    handle = (await peers.people.SetStatus(change)).accounts[0].handle
    async with transaction(pool) as connection:
        ranked = kind_names(lambda kind: kind.has_standings)
        rounds = [row async for row in sql.lock_rounds_of(connection, handle=handle, kinds=ranked)]
        if disqualified:
            await sql.disqualify(connection, handle=handle, publicly=request.publicly)
            changed = await sql.struck_out_of(connection, handle=handle)
            # Or a person's clock would run on against an agent that can't be played.
            for match_id in [row["id"] async for row in sql.lock_matches_of(connection, handle=handle)]:
                await stop_round(connection, match_id, "cancelled")
        else:
            await _refuse_unread_finalist(connection, peers, handle)  # it may have been published meanwhile
            changed = await sql.struck_out_of(connection, handle=handle)
            await sql.reinstate(connection, handle=handle)
        finished = []
        for row in rounds:
            if row["status"] == "finished" and row["id"] in changed:
                await store_standings(connection, row["id"], kind_of(row).pairings)
                finished.append(row["id"])
        await audit(
            connection,
            request.actor,
            "standings.recompute",
            handle=handle,
            disqualified=disqualified,
            rounds=finished,
        )
    return Recomputed(handle=handle, round_ids=finished)


async def _refuse_unread_finalist(database: Pool | Connection, peers: Peers, handle: str) -> None:
    """Publishing the final doesn't wait for a disqualified entrant's code to be read."""
    entered = await sql.submission_in_published_final(database, handle=handle)
    if entered and (await peers.submissions.FindUnread(SubmissionIds(ids=[entered]))).ids:
        raise not_now(
            f"The final is published, and nobody has read {handle}'s entry in it. "
            f"Read it, run `arena admin submissions mark-read {entered}`, and reinstate them then."
        )
    await refuse_while_matches_wait(database, peers, reinstating=handle)

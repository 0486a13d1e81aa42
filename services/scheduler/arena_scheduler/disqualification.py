"""A disqualified entrant counts as never having entered. Its games stay stored, so this can be undone."""

from pathlib import Path

from arena_common.database import Pool, audit, load_queries, transaction
from arena_proto.v1.final_pb2 import DisqualifyRequest, Recomputed
from arena_proto.v1.people_pb2 import StatusRequest
from arena_scheduler.lifecycle import stop_round
from arena_scheduler.peers import Peers
from arena_scheduler.results import store_standings

sql = load_queries(Path(__file__).with_suffix(".sql"))


async def decide(pool: Pool, peers: Peers, request: DisqualifyRequest, *, disqualified: bool) -> Recomputed:
    """If this fails after the registry's part, doing it again finishes the job."""
    actor = await peers.staff_handle(request.actor)
    status = "disqualified" if disqualified else "approved"
    change = StatusRequest(actor=actor, handles=[request.handle], status=status, reason=request.reason)
    handle = (await peers.people.SetStatus(change)).accounts[0].handle
    async with transaction(pool) as connection:
        rounds = [row async for row in sql.lock_rounds_of(connection, handle=handle)]
        await (sql.disqualify if disqualified else sql.reinstate)(connection, handle=handle)
        if disqualified:  # or a person's clock would run on against an agent that can't be played
            for match_id in [row["id"] async for row in sql.lock_matches_of(connection, handle=handle)]:
                await stop_round(connection, match_id, "cancelled")
        finished = [row["id"] for row in rounds if row["status"] == "finished"]
        for round_id in finished:
            await store_standings(connection, round_id)
        await audit(
            connection,
            actor,
            "standings.recompute",
            handle=handle,
            disqualified=disqualified,
            rounds=finished,
        )
    return Recomputed(handle=handle, round_ids=finished)

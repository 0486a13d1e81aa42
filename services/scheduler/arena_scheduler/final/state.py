"""The final's stage, and what blocks its publication."""

from collections.abc import Sequence

from arena_common.database import Connection, Pool
from arena_proto.v1 import final_pb2 as pb
from arena_proto.v1 import registry_pb2
from arena_scheduler.final import checks
from arena_scheduler.final.store import sql, standing_entries
from arena_scheduler.fleet import waits
from arena_scheduler.peers import Peers
from arena_scheduler.rounds import reruns, runtimes

EVERYONE = registry_pb2.FinalEntriesRequest()
_PUBLIC_COLUMNS = ("commitment", "drawn_at", "sae_weight", "games_hash", "published_at", "revealed_at")


async def read_unsettled(database: Pool | Connection, peers: Peers, without: Sequence[str]) -> list[str]:
    final = await sql.final(database)
    return checks.before_publishing(
        checks.without(await peers.submissions.ListFinalEntries(EVERYONE), without),
        await standing_entries(database, final["round_id"]),
        {row["handle"]: row["due_submission_id"] async for row in sql.entry_changes(database)},
        final["overridden"],
    )


async def read_unread(
    database: Pool | Connection, peers: Peers, round_id: int
) -> list[registry_pb2.Entries.Entrant]:
    entries = await standing_entries(database, round_id)
    unread = (await peers.submissions.FindUnread(registry_pb2.SubmissionIds(ids=entries.values()))).ids
    return [
        registry_pb2.Entries.Entrant(handle=handle, submission_id=number)
        for handle, number in entries.items()
        if number in unread
    ]


async def read_state(
    pool: Pool, peers: Peers, *, for_staff: bool = True, without: Sequence[str] = ()
) -> pb.FinalState:
    final = await sql.final(pool)
    if final is None:
        return pb.FinalState(stage="undrawn")
    state = pb.FinalState(
        stage="drawn",
        environments=len(final["environment_ids"]),
        **{name: final[name] for name in _PUBLIC_COLUMNS},
    )
    if final["published_at"]:
        state.stage = "revealed" if final["revealed_at"] else "published"
        state.round_id = final["round_id"]
    elif final["round_id"] and for_staff:
        state.stage, state.round_id = "started", final["round_id"]
        state.unread.extend(await read_unread(pool, peers, final["round_id"]))
        state.unsettled.extend(await read_unsettled(pool, peers, without))
        if rerun_id := await reruns.sql.open_rerun(pool, round_id=final["round_id"]):
            state.unsettled.append(f"Round {rerun_id} is playing a part of the final again. Wait for it.")
        if wait := await runtimes.wait_of(pool, final["round_id"]):
            state.sandbox_wait = wait
        if stuck := (await waits.read(pool)).get(rerun_id or final["round_id"]):
            state.worker_wait = stuck.why
    if final["revealed_at"]:
        state.bundle_is_for_staff = final["record_has_handles"]
        state.replays_are_for_staff = final["games_in_handle_order"]
    if state.round_id:
        shown = pb.EntryChange.DESCRIPTOR.fields_by_name if for_staff else ("alias", "change")
        async for row in sql.entry_changes(pool):
            state.entry_changes.add(**{name: row[name] for name in shown})
    return state

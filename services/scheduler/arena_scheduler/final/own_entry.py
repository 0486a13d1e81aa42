"""What a student is told of their own place in the final."""

from arena_common.database import Pool
from arena_proto.v1.final_pb2 import OwnEntry
from arena_proto.v1.registry_pb2 import Entries, FinalEntriesRequest
from arena_scheduler.final.store import sql, standing_entries
from arena_scheduler.peers import Peers


async def own_entry(pool: Pool, peers: Peers, handle: str) -> OwnEntry:
    entries = await peers.submissions.ListFinalEntries(FinalEntriesRequest(handle=handle))
    due = entries.entrants[0].submission_id if entries.entrants else None
    notes = [
        each
        for each in (*entries.left_out, *entries.not_newest, *entries.pending)
        if each.cause != Entries.EXTENSION
    ]
    final = await sql.final(pool)
    if final is None or final["round_id"] is None:
        return OwnEntry(submission_id=due, notes=dict.fromkeys(each.reason for each in notes))

    playing = (await standing_entries(pool, final["round_id"])).get(handle)
    entry = OwnEntry(started=True)
    if playing:
        entry = OwnEntry(started=True, **await sql.own_entry(pool, round_id=final["round_id"], handle=handle))
    entry.notes.extend(dict.fromkeys(each.reason for each in notes if each.submission_id != playing))
    if due and due != playing:
        remedy = "" if final["published_at"] else " Until they publish it, staff can change that."
        entry.notes.append(f"Submission {due} was in time, but is not in the final.{remedy}")
    return entry

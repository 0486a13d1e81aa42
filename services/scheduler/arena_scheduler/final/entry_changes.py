"""Until publication, staff may admit a student to the final, replace an entry, or withdraw one."""

from arena_common.database import Connection, audit
from arena_common.net.rpc import invalid, not_found, not_now
from arena_proto.v1.final_pb2 import ChangeEntryRequest
from arena_proto.v1.registry_pb2 import Entries, FinalEntriesRequest, SubmissionRequest
from arena_scheduler.final import names
from arena_scheduler.final.checks import NO_STUDENT
from arena_scheduler.final.store import lock_finished_round, sql, standing_entries
from arena_scheduler.kinds import kind_of
from arena_scheduler.peers import Peers
from arena_scheduler.results import store as results
from arena_scheduler.rounds import reruns

ADMITTED, REPLACED, WITHDRAWN = CHANGES = ("admitted", "replaced", "withdrawn")


async def change_entry(connection: Connection, peers: Peers, actor: str, request: ChangeEntryRequest) -> int:
    """Returns the id of the round that plays the new entry, or the final's id for a withdrawal."""
    reason = reruns.checked_reason(request.reason)
    if not reason or request.change not in CHANGES:
        raise invalid(f"Give a reason, and one of the changes {', '.join(CHANGES)}.")
    final = await lock_finished_round(connection, "change its entries")
    if final["published_at"]:
        raise not_now("The final is published, with a hash of its games, so its entries can't change.")
    await reruns.refuse_while_open(connection, final["id"])

    entries = await peers.submissions.ListFinalEntries(FinalEntriesRequest(handle=request.handle))
    person = entries.entrants or entries.left_out
    if not person:
        raise not_found(
            f"No account has the handle {request.handle[:60]!r}; see `arena admin accounts list`."
        )
    handle = person[0].handle
    old = (await standing_entries(connection, final["id"])).get(handle)
    if request.change == ADMITTED and old:
        raise not_now(f"{handle} is in the final already, with submission {old}; use `final replace`.")
    if request.change != ADMITTED and not old:
        raise not_now(f"{handle} has no entry that counts in the final; `final admit` gives a student one.")

    due = entries.entrants[0].submission_id if entries.entrants else None
    new = rerun_id = None
    if request.change != WITHDRAWN:
        new = await _new_entry(peers, request, handle, entries)
        # The same upload gets no second try, unless an opponent's fault spoilt its first.
        if new == old and not await sql.has_forfeits_to(connection, handle=handle):
            raise not_now(f"Submission {new} is {handle}'s entry already; name another with --submission.")
        await names.sql.add_aliases(connection, handles=[handle])
        rerun_id = await reruns.play_new_entry(connection, actor, final, handle, new, reason)
    details = {
        "handle": handle,
        "change": request.change,
        "rerun_id": rerun_id,
        "submission_id": new,
        "old_submission_id": old,
        "reason": reason,
    }
    await sql.add_entry_change(connection, **details, due_submission_id=due, actor=actor)
    await audit(connection, actor, "final.change_entry", **details)
    if request.change == WITHDRAWN:
        await results.store_standings(connection, final["id"], kind_of(final).pairings)
    return rerun_id or int(final["id"])


async def _new_entry(peers: Peers, request: ChangeEntryRequest, handle: str, entries: Entries) -> int:
    """Staff may name a late or unacknowledged upload, but never one that is untested or unread."""
    for out in entries.left_out:
        if out.cause in (*NO_STUDENT, Entries.NOT_APPROVED):
            raise not_now(
                f"{handle} can't enter; `arena admin accounts` and `roster` change who can. {out.reason}"
            )
    if not request.HasField("submission_id"):
        waits = [each for each in entries.pending if each.cause != Entries.EXTENSION]
        if problems := [*waits, *entries.left_out]:
            raise not_now(
                f"It is not settled which upload of {handle}'s plays. {problems[0].reason} "
                "See to that, or name one with --submission."
            )
        return entries.entrants[0].submission_id
    upload = await peers.submissions.GetSubmission(
        SubmissionRequest(actor=request.actor, id=request.submission_id)
    )
    if upload.handle != handle:
        raise not_now(f"Submission {upload.id} is {upload.handle}'s; name one of {handle}'s.")
    if upload.status != "passed":
        raise not_now(f"Submission {upload.id} has not passed its smoke test; name one that has.")
    if upload.needs_reading:
        raise not_now(
            f"Submission {upload.id} has warnings; "
            f"read it, and run `arena admin submissions mark-read {upload.id}`."
        )
    return upload.id

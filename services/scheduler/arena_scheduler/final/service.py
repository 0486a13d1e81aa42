"""The final's stages: drawn, started, published, revealed. Its environments stay in envd until revealed."""

import hashlib
import json

from google.protobuf.empty_pb2 import Empty

from arena_client.boards.objectives import SUITES
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import one_line
from arena_common.database import Row, audit, transaction
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, Refusal, caller_role, forbidden, invalid, listed, not_now
from arena_grading.record import sealed
from arena_proto.v1 import envd_pb2, final_pb2_grpc, registry_pb2
from arena_proto.v1 import final_pb2 as pb
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.copying.looks import copying_summary, refuse_while_matches_wait
from arena_scheduler.final import checks, names
from arena_scheduler.final.entry_changes import change_entry
from arena_scheduler.final.own_entry import own_entry
from arena_scheduler.final.record import freeze_record
from arena_scheduler.final.sandboxes import check_sandboxes
from arena_scheduler.final.state import EVERYONE, read_state, read_unread, read_unsettled
from arena_scheduler.final.store import lock_finished_round, sql
from arena_scheduler.kinds.final import FINAL, enter
from arena_scheduler.peers import Servicer
from arena_scheduler.results import disqualification
from arena_scheduler.rounds import lifecycle, reruns, runtimes
from arena_scheduler.rounds.descriptions import describe
from arena_scheduler.tiers import store as tiers

DRAW_SECONDS = 120
THE_ARENA = "the arena"  # as an actor in the audit log; no handle has a space


class Final(final_pb2_grpc.FinalServicer, Servicer):
    @callers("gateway", "admin")
    async def GetFinal(self, request: pb.FinalRequest, context: Context) -> pb.FinalState:
        viewer = await self._peers.viewer(request.actor)
        state = await read_state(
            self._pool, self._peers, for_staff=bool(viewer and viewer.staff), without=request.without
        )
        if request.with_copying and state.stage == "started":
            try:
                await refuse_while_matches_wait(self._pool, self._peers)
            except Refusal:
                state.copying_waits = True
            state.copying.extend(await copying_summary(self._pool, self._peers))
        return state

    @for_staff(INSTRUCTOR)
    async def DrawFinal(self, request: pb.DrawFinalRequest, context: Context) -> pb.FinalState:
        if request.suite not in ("", *SUITES):
            raise invalid(f"The suite is {' or '.join(SUITES)}, not {request.suite[:40]!r}.")
        if await sql.final(self._pool) is None:
            taken, suite = (
                await tiers.read_all(self._pool),
                request.suite or await tiers.ladder_suite(self._pool),
            )
            sealing = envd_pb2.SealFinalRequest(taken=taken, variants=request.variants, suite=suite)
            tier = await self._peers.envd.SealFinal(sealing, timeout=DRAW_SECONDS)
            async with transaction(self._pool) as connection:
                if await sql.add_final(
                    connection,
                    commitment=tier.digest,
                    environment_ids=list(tier.ids),
                    mover_key=tier.mover_key,
                ):
                    await audit(connection, request.actor, "final.draw", commitment=tier.digest, suite=suite)
        elif request.suite:
            raise not_now("The final is already drawn, so its suite can't be chosen; the audit log names it.")
        return await read_state(self._pool, self._peers)

    @for_staff(ASSISTANT)
    async def PreviewFinal(self, request: pb.StartFinalRequest, context: Context) -> registry_pb2.Entries:
        _refuse_unless_drawn(await sql.final(self._pool))
        await check_sandboxes(self._pool, accepted=request.accept_sandbox)
        return await self._ready_entries(request)

    @for_staff(INSTRUCTOR)
    async def StartFinal(self, request: pb.StartFinalRequest, context: Context) -> Round:
        async with transaction(self._pool) as connection:
            await sql.lock_final(connection)
            final = _refuse_unless_drawn(await sql.final(connection))
            unfit = await check_sandboxes(connection, accepted=request.accept_sandbox)
            entries = await self._ready_entries(request)
            entrants, terms = await enter(connection, entries), await self._peers.terms()
            round_id = await lifecycle.start_round(
                connection,
                FINAL,
                request.actor,
                entrants,
                Limits().changed(terms.limits),
                tier="final",
                environment_ids=final["environment_ids"],
                mover_key=final["mover_key"],
            )
            if request.accept_sandbox:
                await runtimes.sql.allow_unfit(connection, round_id=round_id)
                await audit(connection, request.actor, "final.accept_sandbox", id=round_id, unfit=unfit)
            overridden = [checks.wait_key(each) for each in entries.pending]
            await sql.start(connection, sae_weight=terms.sae_weight, overridden=overridden)
            options = {
                "has_roster": entries.has_roster,
                "overrode": sorted({each.handle for each in entries.pending}),
                "before_the_deadline": entries.HasField("open_until"),
            }
            await audit(connection, request.actor, "final.start", id=round_id, **options)
            await self._peers.submissions.EndUploads(entries)  # last, since it is not rolled back
        return await describe(self._pool, round_id)

    @for_staff(INSTRUCTOR)
    async def ChangeEntry(self, request: pb.ChangeEntryRequest, context: Context) -> Round:
        async with transaction(self._pool) as connection:
            round_id = await change_entry(connection, self._peers, request.actor, request)
        return await describe(self._pool, round_id)

    @callers("gateway")
    async def GetOwnEntry(self, request: pb.FinalRequest, context: Context) -> pb.OwnEntry:
        return await own_entry(self._pool, self._peers, (await self._peers.account(request.actor)).handle)

    @callers("gateway")
    async def ShowHandle(self, request: pb.ShowHandleRequest, context: Context) -> pb.OwnEntry:
        handle = (await self._peers.account(request.actor)).handle
        entry = await own_entry(self._pool, self._peers, handle)
        if not entry.alias:
            raise not_now("You have no entry in a final that has started, and so no alias.")
        async with transaction(self._pool) as connection:
            await names.sql.show_handle(connection, handle=handle, show=request.show)
            await audit(connection, handle, "final.show_handle", show=request.show)
        entry.shows_handle = request.show
        return entry

    @for_staff(INSTRUCTOR)
    async def PublishFinal(self, request: pb.FinalRequest, context: Context) -> pb.FinalState:
        async with transaction(self._pool) as connection:
            row = await lock_finished_round(connection, "publish it")
            if row["published_at"] is None:
                await reruns.refuse_while_open(connection, row["id"])
                unsettled = await read_unsettled(connection, self._peers, request.without)
                if unsettled and not request.override:
                    raise not_now(
                        "No entry can change once the final is published, and these are not settled.",
                        *unsettled,
                        "--without HANDLE leaves one person as they stand, and --override everyone.",
                    )
                if unread := await read_unread(connection, self._peers, row["id"]):
                    ids = listed((f"{each.submission_id} ({each.handle})" for each in unread), ", ")
                    raise not_now(
                        f"Nobody has read these submissions: {ids}. "
                        "Read each, and then run `arena admin submissions mark-read ID`."
                    )
                await refuse_while_matches_wait(connection, self._peers)
                games_hash = await freeze_record(connection, row["id"])
                await sql.set_games_hash(connection, games_hash=games_hash)
                await lifecycle.sql.publish(connection, id=row["id"])
                await audit(
                    connection,
                    request.actor,
                    "final.publish",
                    id=row["id"],
                    games_hash=games_hash,
                    overrode=unsettled,
                    without=list(request.without),
                )
                await self._peers.submissions.EndExtensions(Empty())  # last, since it is not rolled back
        return await read_state(self._pool, self._peers)

    @for_staff(INSTRUCTOR)
    async def RevealFinal(self, request: pb.FinalRequest, context: Context) -> pb.FinalState:
        async with transaction(self._pool) as connection:
            await sql.lock_final(connection)
            final = await sql.final(connection)
            if final is None or final["published_at"] is None:
                raise not_now("The final is not published; run `arena admin final publish` first.")
            if final["revealed_at"] is None:
                content = (await self._unseal(final)).content
                environments = [Environment(**fields) for fields in json.loads(content)["environments"]]
                await tiers.store_tier(connection, "final", environments)
                await sql.reveal(connection, sealed_file=content)
                await audit(connection, request.actor, "final.reveal")
        return await read_state(self._pool, self._peers)

    @callers("admin", staff=INSTRUCTOR)
    async def ExportSealed(self, request: pb.FinalRequest, context: Context) -> envd_pb2.SealedFile:
        if not caller_role(context):
            raise forbidden("A staff member's credential may not call this. The arena's owner makes backups.")
        final = await sql.final(self._pool)
        if final is None:
            return envd_pb2.SealedFile()
        async with transaction(self._pool) as connection:
            await audit(connection, request.actor, "final.export")
            return await self._unseal(final)

    @callers("worker")
    async def HandOverFinal(self, request: pb.HandOverRequest, context: Context) -> envd_pb2.Envelope:
        final = await sql.final(self._pool)
        if final is None or final["round_id"] is None:
            raise not_now("The final has not started, so no other envd needs it yet.")
        commitment = final["commitment"]
        envelope = await self._peers.envd.WrapFinal(envd_pb2.FinalDigest(digest=commitment))
        who = {"worker": one_line(request.worker)[:100], "address": context.peer()}
        async with transaction(self._pool) as connection:
            await audit(connection, THE_ARENA, "final.hand_over", commitment=commitment, **who)
        return envelope

    @for_staff(INSTRUCTOR)
    async def Disqualify(self, request: pb.DisqualifyRequest, context: Context) -> pb.Recomputed:
        return await disqualification.decide(self._pool, self._peers, request, disqualified=True)

    @for_staff(INSTRUCTOR)
    async def Reinstate(self, request: pb.DisqualifyRequest, context: Context) -> pb.Recomputed:
        return await disqualification.decide(self._pool, self._peers, request, disqualified=False)

    async def _unseal(self, final: Row) -> envd_pb2.SealedFile:
        file: envd_pb2.SealedFile = await self._peers.envd.Unseal(Empty())
        if hashlib.sha256(file.content).hexdigest() != final["commitment"]:
            raise not_now(sealed.MISSING)
        return file

    async def _ready_entries(self, request: pb.StartFinalRequest) -> registry_pb2.Entries:
        """Shared by preview and start, so that staff never confirm a start that would be refused."""
        entries: registry_pb2.Entries = await self._peers.submissions.ListFinalEntries(EVERYONE)
        if request.roster_only and not entries.has_roster:
            raise not_now("There is no roster; import one with `arena admin roster import FILE`.")
        if not request.override and (waits := checks.before_start(checks.without(entries, request.without))):
            raise not_now(
                "The final would leave out work that is on time.",
                *waits,
                f"{checks.the_rest(entries)} `arena admin final preview` lists everyone. "
                "--without HANDLE starts without waiting for one person, and --override for anyone.",
            )
        return entries


def _refuse_unless_drawn(final: Row | None) -> Row:
    """Also refuses if the final has already started."""
    if final is None:
        raise not_now("The final's hash must be public before it starts; run `arena admin final draw` first.")
    if final["round_id"]:
        raise not_now(
            f"The final runs only once, and is round {final['round_id']}; see `arena admin final show`."
        )
    return final

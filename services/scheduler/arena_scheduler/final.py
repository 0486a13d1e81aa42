"""The final's stages: drawn, started, published, revealed. Its environments stay in envd until the last."""

import hashlib
import json
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.rpc import Code, Context, Refusal, callers
from arena_proto.v1 import envd_pb2, final_pb2_grpc, registry_pb2
from arena_proto.v1 import final_pb2 as pb
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler import disqualification, lifecycle, reruns, tiers
from arena_scheduler.copying.looks import refuse_while_matches_wait
from arena_scheduler.descriptions import describe
from arena_scheduler.peers import Peers
from arena_scheduler.record import freeze_record

DRAW_SECONDS = 120
_PUBLIC_COLUMNS = ("commitment", "drawn_at", "sae_weight", "games_hash", "published_at", "revealed_at")

sql = load_queries(Path(__file__).with_suffix(".sql"))


class Final(final_pb2_grpc.FinalServicer):
    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers

    @callers("gateway", "admin")
    async def GetFinal(self, request: pb.FinalRequest, context: Context) -> pb.FinalState:
        viewer = await self._peers.viewer(request.actor)
        return await self._state(for_staff=bool(viewer and viewer.staff))

    @callers("admin")
    async def DrawFinal(self, request: pb.DrawFinalRequest, context: Context) -> pb.FinalState:
        actor = await self._peers.staff_handle(request.actor)
        if await sql.final(self._pool) is None:
            taken = await tiers.read_all(self._pool)
            sealing = envd_pb2.SealFinalRequest(taken=taken, variants=request.variants)
            tier = await self._peers.envd.SealFinal(sealing, timeout=DRAW_SECONDS)
            async with transaction(self._pool) as connection:
                if await sql.add_final(
                    connection,
                    commitment=tier.digest,
                    environment_ids=list(tier.ids),
                    mover_key=tier.mover_key,
                ):
                    await audit(connection, actor, "final.draw", commitment=tier.digest)
        return await self._state()

    @callers("admin")
    async def PreviewFinal(self, request: pb.StartFinalRequest, context: Context) -> registry_pb2.Entries:
        await self._peers.staff_handle(request.actor)
        return await self._ready_entries(request)

    @callers("admin")
    async def StartFinal(self, request: pb.StartFinalRequest, context: Context) -> Round:
        actor = await self._peers.staff_handle(request.actor)
        entries, terms = await self._ready_entries(request), await self._peers.terms()
        async with transaction(self._pool) as connection:
            await sql.lock_final(connection)
            final = _refuse_unless_drawn(await sql.final(connection))
            round_id = await lifecycle.start_round(
                connection,
                "league",
                "final",
                actor,
                lifecycle.entrants_of(entries),
                Limits().changed(terms.limits),
                environment_ids=final["environment_ids"],
                mover_key=final["mover_key"],
            )
            await sql.fix_grading(connection, sae_weight=terms.sae_weight)
            options = {
                "roster_only": request.roster_only,
                "overrode": [each.handle for each in entries.pending],
            }
            await audit(connection, actor, "final.start", id=round_id, **options)
        return await describe(self._pool, round_id)

    @callers("admin")
    async def PublishFinal(self, request: pb.FinalRequest, context: Context) -> pb.FinalState:
        actor = await self._peers.staff_handle(request.actor)
        async with transaction(self._pool) as connection:
            final = await sql.final(connection)
            if final is None or final["round_id"] is None:
                raise Refusal(
                    Code.FAILED_PRECONDITION, "The final has not started; see `arena admin final show`."
                )
            row = await lifecycle.sql.lock_round(connection, id=final["round_id"])
            if row["status"] != "finished":
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"The final is {row['status']}; publish it once it has finished.",
                )
            if row["published_at"] is None:
                await reruns.refuse_while_open(connection, row["id"])
                if unread := await self._unread(connection, row["id"]):
                    names = ", ".join(f"{each.submission_id} ({each.handle})" for each in unread)
                    raise Refusal(
                        Code.FAILED_PRECONDITION,
                        f"Nobody has read these submissions: {names}. "
                        "Read each, and then run `arena admin submissions mark-read ID`.",
                    )
                await refuse_while_matches_wait(connection, self._peers)
                games_hash = await freeze_record(connection, row["id"])
                await sql.set_games_hash(connection, games_hash=games_hash)
                await lifecycle.sql.publish(connection, id=row["id"])
                await audit(connection, actor, "final.publish", id=row["id"], games_hash=games_hash)
        return await self._state()

    @callers("admin")
    async def RevealFinal(self, request: pb.FinalRequest, context: Context) -> pb.FinalState:
        actor = await self._peers.staff_handle(request.actor)
        async with transaction(self._pool) as connection:
            await sql.lock_final(connection)
            final = await sql.final(connection)
            if final is None or final["published_at"] is None:
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    "The final is not published; run `arena admin final publish` first.",
                )
            if final["revealed_at"] is None:
                content = (await self._unseal(final)).content
                environments = [Environment(**fields) for fields in json.loads(content)["environments"]]
                await tiers.store_tier(connection, "final", environments)
                await sql.reveal(connection, sealed_file=content)
                await audit(connection, actor, "final.reveal")
        return await self._state()

    @callers("admin")
    async def ExportSealed(self, request: pb.FinalRequest, context: Context) -> envd_pb2.SealedFile:
        actor = await self._peers.staff_handle(request.actor)
        final = await sql.final(self._pool)
        if final is None:
            return envd_pb2.SealedFile()
        async with transaction(self._pool) as connection:
            await audit(connection, actor, "final.export")
            return await self._unseal(final)

    @callers("admin")
    async def Disqualify(self, request: pb.DisqualifyRequest, context: Context) -> pb.Recomputed:
        return await disqualification.decide(self._pool, self._peers, request, disqualified=True)

    @callers("admin")
    async def Reinstate(self, request: pb.DisqualifyRequest, context: Context) -> pb.Recomputed:
        return await disqualification.decide(self._pool, self._peers, request, disqualified=False)

    async def _unseal(self, final: Row) -> envd_pb2.SealedFile:
        file: envd_pb2.SealedFile = await self._peers.envd.Unseal(Empty())
        if hashlib.sha256(file.content).hexdigest() != final["commitment"]:
            raise Refusal(
                Code.FAILED_PRECONDITION,
                "envd's final.json is missing, or is not the one whose hash was published; "
                "put that one back from a backup.",
            )
        return file

    async def _ready_entries(self, request: pb.StartFinalRequest) -> registry_pb2.Entries:
        """A preview refuses as a start does, so that nobody is asked to confirm what can't start."""
        _refuse_unless_drawn(await sql.final(self._pool))
        entries = await self._entries(request)
        if entries.pending and not request.override:
            waits = "; ".join(f"{each.handle}: {each.reason.rstrip('.')}" for each in entries.pending)
            raise Refusal(
                Code.FAILED_PRECONDITION,
                f"The final waits for these ({waits}). See to them, or start with --override.",
            )
        return entries

    async def _entries(self, request: pb.StartFinalRequest) -> registry_pb2.Entries:
        entries: registry_pb2.Entries = await self._peers.submissions.ListEntries(Empty())
        if not request.roster_only:
            return entries
        roster = await self._peers.people.GetRoster(registry_pb2.StaffRequest(actor=request.actor))
        if not roster.students:
            raise Refusal(
                Code.FAILED_PRECONDITION,
                "There is no roster; import one with `arena admin roster import FILE`.",
            )
        enrolled = {student.account.handle for student in roster.students}
        limited = registry_pb2.Entries(
            entrants=[each for each in entries.entrants if each.handle in enrolled],
            left_out=entries.left_out,
            pending=[each for each in entries.pending if each.handle in enrolled],
        )
        for outsider in (each for each in entries.entrants if each.handle not in enrolled):
            limited.left_out.add(handle=outsider.handle, reason="Not on the roster.")
        return limited

    async def _unread(self, database: Pool | Connection, round_id: int) -> list[registry_pb2.Entries.Entrant]:
        entrants = [
            registry_pb2.Entries.Entrant(**row)
            async for row in sql.standing_entrants(database, round_id=round_id)
        ]
        asked = registry_pb2.SubmissionIds(ids=[each.submission_id for each in entrants])
        unread = (await self._peers.submissions.FindUnread(asked)).ids
        return [each for each in entrants if each.submission_id in unread]

    async def _state(self, *, for_staff: bool = True) -> pb.FinalState:
        final = await sql.final(self._pool)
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
            state.unread.extend(await self._unread(self._pool, final["round_id"]))
        return state


def _refuse_unless_drawn(final: Row | None) -> Row:
    """Drawn, that is, and not yet started."""
    if final is None:
        raise Refusal(
            Code.FAILED_PRECONDITION,
            "The final's hash must be public before it starts; run `arena admin final draw` first.",
        )
    if final["round_id"]:
        raise Refusal(
            Code.FAILED_PRECONDITION,
            f"The final runs only once, and is round {final['round_id']}; see `arena admin final show`.",
        )
    return final

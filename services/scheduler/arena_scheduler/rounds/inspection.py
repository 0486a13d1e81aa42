"""What only staff are told of a round: its heats, faults, re-runs and games, and what its agents wrote."""

import itertools
from collections.abc import AsyncGenerator

from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.net.rpc import not_found
from arena_proto.v1 import game_pb2
from arena_proto.v1 import scheduler_pb2 as pb
from arena_proto.v1.sandboxd_pb2 import Stderr
from arena_scheduler.results.actions import unpack_actions
from arena_scheduler.results.store import read_standings_before_reruns
from arena_scheduler.rounds.descriptions import with_results
from arena_scheduler.rounds.entrants import entrant_named

sql = load_queries(__file__)


async def detail(pool: Pool, row: Row) -> pb.RoundDetail:
    reply = pb.RoundDetail(
        round=await with_results(pool, row, for_staff=True),
        heats=[pb.RoundDetail.Heat(**heat) async for heat in sql.heats(pool, round_id=row["id"])],
        faults=[pb.RoundDetail.Fault(**fault) async for fault in sql.faults(pool, round_id=row["id"])],
        forfeits=[pb.RoundDetail.Fault(**fault) async for fault in sql.forfeits(pool, round_id=row["id"])],
    )
    reply.time_losses.extend(await read_time_losses(pool, row["id"]))
    if machine := await sql.machine(pool, round_id=row["id"]):
        reply.machine.CopyFrom(pb.RoundDetail.Machine(**machine))
    rerun_heats = [heat async for heat in sql.reruns(pool, round_id=row["id"])]
    before = await read_standings_before_reruns(pool, row["id"])
    for rerun_id, group in itertools.groupby(rerun_heats, key=lambda heat: heat["rerun_id"]):
        heats = list(group)
        reply.reruns.add(
            id=rerun_id,
            **{name: heats[0][name] for name in ("status", "handle", "actor", "reason", "at")},
            heats=[
                {name: heat[name] for name in pb.RoundDetail.RerunHeat.DESCRIPTOR.fields_by_name}
                for heat in heats
            ],
            old_standing=before.get(rerun_id),
        )
    return reply


async def read_time_losses(database: Pool | Connection, round_id: int) -> list[pb.RoundDetail.TimeLoss]:
    return [pb.RoundDetail.TimeLoss(**loss) async for loss in sql.time_losses(database, round_id=round_id)]


async def read_output(pool: Pool, actor: str, row: Row, request: pb.OutputRequest) -> list[pb.AgentOutput]:
    round_id = row["id"]
    async with transaction(pool) as connection:
        handle = await entrant_named(connection, round_id, request.handle)
        trials = [each async for each in sql.trials_of(connection, round_id=round_id, handle=handle)]
        asked = [each for each in trials if request.environment in ("", each["environment"])]
        if not asked:
            where = f" in {request.environment[:40]!r}" if request.environment else ""
            raise not_found(
                f"Round {round_id} has no trial of {handle}{where}; see `arena admin rounds show`."
            )
        trial = max(asked, key=lambda each: (each["fault"] is not None, each["wrote"]))
        # An agent can print its board, and what it has learnt of K.
        if await sql.plays_the_final(connection, round_id=round_id):
            await audit(
                connection,
                actor,
                "final.stderr",
                id=round_id,
                handle=handle,
                environment=trial["environment"],
            )
        sandboxes = [
            (exception, Stderr(head=head, dropped_bytes=dropped, tail=tail))
            async for exception, head, dropped, tail in sql.output(
                connection, played_in=trial["played_in"], handle=handle
            )
        ]
    return [
        pb.AgentOutput(
            handle=handle,
            environment=trial["environment"],
            fault=trial["fault"],
            exception=exception,
            stderr=stderr,
            environments=[each["environment"] for each in trials if each["wrote"]],
        )
        for exception, stderr in sandboxes or [("", Stderr())]
    ]


async def read_games(pool: Pool, actor: str, round_id: int) -> AsyncGenerator[pb.StoredGame, None]:
    async with transaction(pool) as connection:
        if await sql.plays_the_final(connection, round_id=round_id):  # its games give away boards and K
            await audit(connection, actor, "final.games", id=round_id)
    async with sql.games_cursor(pool, round_id=round_id) as cursor:
        async for row in cursor:
            game = {name: row[name] for name in game_pb2.Game.DESCRIPTOR.fields_by_name}
            game["actions"] = unpack_actions(row["actions"])
            yield pb.StoredGame(
                environment=row["environment_id"],
                black=row["black"],
                white=row["white"],
                checkpoint=row["checkpoint"],
                number=row["number"],
                game=game_pb2.Game(**game),
            )

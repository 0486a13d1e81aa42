"""The gRPC handlers for the gauntlet's environments and results. A climb itself is a scored run."""

from collections import defaultdict

from google.protobuf.empty_pb2 import Empty

from arena_common.database import Connection, Pool, audit, load_queries, transaction
from arena_common.net.messages import to_message
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers
from arena_common.net.rpc import Context, not_now
from arena_grading.scoring import gauntlet_rules
from arena_proto.v1 import game_pb2, gauntlet_pb2_grpc, registry_pb2
from arena_proto.v1 import gauntlet_pb2 as pb
from arena_scheduler.peers import Servicer
from arena_scheduler.tiers import store as tiers

sql = load_queries(__file__)


async def read_gauntlets(pool: Pool, round_ids: list[int]) -> dict[int, pb.GauntletScore]:
    """Of those among the finished rounds that are gauntlets."""
    return {
        round_id: to_message(pb.GauntletScore, gauntlet_rules.score(matches))
        async for round_id, matches in sql.matches(pool, round_ids=round_ids)
    }


async def named_environments(connection: Connection) -> list[str]:
    ids: list[str] | None = await sql.environment_ids(connection)
    if not ids:
        raise not_now("The gauntlet is not open; staff have to name its environments.")
    return ids


class Gauntlet(gauntlet_pb2_grpc.GauntletServicer, Servicer):
    @callers("gateway", "admin")
    async def DescribeGauntlet(self, request: Empty, context: Context) -> pb.GauntletTerms:
        return await self._terms()

    @callers("admin", staff=INSTRUCTOR)
    async def SetGauntlet(self, request: pb.SetGauntletRequest, context: Context) -> pb.GauntletTerms:
        async with transaction(self._pool) as connection:
            await tiers.sql.lock_environments(connection)
            ids = [each.id for each in await tiers.named(connection, request.names)]
            await sql.forget_environments(connection)
            await sql.name_environments(connection, ids=ids)
            if ids:
                await sql.remember_environments(connection, ids=ids)
            await audit(connection, request.actor, "gauntlet.set", environments=ids)
        return await self._terms()

    @callers("admin", staff=ASSISTANT)
    async def ListBestClimbs(self, request: registry_pb2.StaffRequest, context: Context) -> pb.BestClimbs:
        # Points in different environments can't be compared, so each set has its own list.
        climbs = defaultdict(list)
        async for row in sql.finished(self._pool):
            score = gauntlet_rules.score(row["matches"])
            climbs[frozenset(row["environment_ids"])].append(
                pb.BestClimbs.Climb(
                    handle=row["started_by"], run_id=row["id"], points=score.points, grade=score.grade
                )
            )
        last = await sql.last_environment_ids(self._pool) or []
        best = pb.BestClimbs(environment_ids=last, climbs=_best(climbs.pop(frozenset(last), [])))
        for ids in reversed(climbs):
            best.earlier.add(environment_ids=sorted(ids), climbs=_best(climbs[ids]))
        return best

    async def _terms(self) -> pb.GauntletTerms:
        return pb.GauntletTerms(
            environments=[
                game_pb2.Environment(**row["definition"]) async for row in sql.environments(self._pool)
            ],
            rungs=[pb.GauntletTerms.Rung(**rung._asdict()) for rung in gauntlet_rules.RUNGS],
            games_a_match=gauntlet_rules.GAMES_A_MATCH,
            grades=[
                pb.GauntletTerms.Grade(name=name, lowest=lowest) for name, lowest in gauntlet_rules.GRADES
            ],
        )


def _best(climbs: list[pb.BestClimbs.Climb]) -> list[pb.BestClimbs.Climb]:
    """Each student's best, best first. Of equal climbs the earliest counts."""
    best: dict[str, pb.BestClimbs.Climb] = {}
    for climb in sorted(climbs, key=lambda each: (-each.points, each.run_id)):
        best.setdefault(climb.handle, climb)
    return list(best.values())

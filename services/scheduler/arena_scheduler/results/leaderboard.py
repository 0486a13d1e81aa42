"""The scheduler's gRPC handlers for the leaderboard. It reads what was stored when the round finished."""

from arena_client.play.games import Tally
from arena_common.net.paging import paged
from arena_common.net.roles import callers
from arena_common.net.rpc import Context, not_found
from arena_proto.v1 import standings_pb2 as pb
from arena_proto.v1 import standings_pb2_grpc
from arena_proto.v1.scheduler_pb2 import Round, Standing
from arena_scheduler.final.names import public_names, renamed
from arena_scheduler.kinds import kind_of
from arena_scheduler.peers import Servicer
from arena_scheduler.results.store import read_standings, sql
from arena_scheduler.rounds import lifecycle
from arena_scheduler.rounds.descriptions import summary
from arena_scheduler.rounds.visibility import visible_round


class Standings(standings_pb2_grpc.StandingsServicer, Servicer):
    @callers("gateway")
    async def GetStandings(self, request: pb.StandingsRequest, context: Context) -> pb.RoundStandings:
        league, standings, _ = await self._league(request)
        return pb.RoundStandings(round=league, standings=standings)

    @callers("gateway")
    async def GetHeadToHead(self, request: pb.StandingsRequest, context: Context) -> pb.HeadToHead:
        league, standings, handles = await self._league(request)
        shown, page = paged(standings, request.page)
        opponents, opponents_page = paged(standings, request.opponents_page)
        rows = {handles[row.handle]: pb.HeadToHead.Row(rank=row.rank, handle=row.handle) for row in shown}
        if league:
            async for handle, records in sql.head_to_head(self._pool, round_id=league.id, handles=list(rows)):
                for opponent in opponents:
                    record = Tally(*records.get(handles[opponent.handle], (0, 0, 0)))
                    rows[handle].records.add(**record._asdict())
        return pb.HeadToHead(
            round=league,
            rows=rows.values(),
            page=page,
            opponents=[pb.HeadToHead.Opponent(rank=row.rank, handle=row.handle) for row in opponents],
            opponents_page=opponents_page,
        )

    @callers("gateway")
    async def GetHeatResults(self, request: pb.StandingsRequest, context: Context) -> pb.HeatResults:
        league, standings, handles = await self._league(request)
        shown, page = paged(standings, request.page)
        rows = {handles[row.handle]: pb.HeatResults.Row(rank=row.rank, handle=row.handle) for row in shown}
        if league:
            async for heat in sql.public_heat_results(self._pool, round_id=league.id, handles=list(rows)):
                record = {name: heat[name] for name in Tally._fields}
                rows[heat["handle"]].heats.add(
                    environment=heat["environment_id"], sae=heat["sae"], record=record
                )
        return pb.HeatResults(round=league, rows=rows.values(), page=page)

    async def _league(
        self, request: pb.StandingsRequest
    ) -> tuple[Round | None, list[Standing], dict[str, str]]:
        """The round, its standings as they are shown, and the handle behind each name in them."""
        round_id = request.round_id or await lifecycle.sql.newest_published(self._pool)
        if not round_id:
            return None, [], {}
        account = await self._peers.viewer(request.actor)
        row = await visible_round(self._pool, account, round_id)
        if not kind_of(row).has_standings or row["status"] != "finished":
            raise not_found(f"Round {round_id} has no standings; only a finished league round has them.")
        standings = await read_standings(self._pool, round_id)
        if not (kind_of(row).is_graded and row["published_at"]):
            return summary(row), standings, {each.handle: each.handle for each in standings}
        # Staff get the aliases too, since they put this page on a screen and pass its CSV on.
        names = await public_names(self._pool, round_id)
        return summary(row), renamed(standings, names), {name: handle for handle, name in names.items()}

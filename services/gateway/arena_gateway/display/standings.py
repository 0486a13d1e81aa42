"""A round's standings. A whole class reloads them at once, so they are converted and rendered only once."""

from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from arena_gateway.models.rounds import RoundSummary, Standing
from arena_gateway.web.sharing import SharedCalls
from arena_proto.v1 import standings_pb2 as pb

ROUNDS_KEPT = 4


@dataclass
class Standings:
    message: pb.RoundStandings
    round: RoundSummary | None
    rows: dict[str, Standing]  # by handle, in the order of their ranks
    html: dict[str, Markup] = field(default_factory=dict)  # each row as everyone else sees it


class StandingsReader:
    def __init__(self, stub: Any) -> None:
        self._stub = stub
        self._shared = SharedCalls(self._fetch)
        self._kept: dict[int, Standings] = {}

    async def read(self, round_id: int, actor: str) -> Standings:
        return await self._shared((round_id, actor))

    async def _fetch(self, key: tuple[int, str]) -> Standings:
        round_id, actor = key
        message = await self._stub.GetStandings(pb.StandingsRequest(round_id=round_id, actor=actor))
        standings = self._kept.pop(message.round.id, None)
        if standings is None or standings.message != message:
            summary = RoundSummary.of(message.round) if message.HasField("round") else None
            standings = Standings(
                message, summary, {row.handle: Standing.of(row) for row in message.standings}
            )
        self._kept[message.round.id] = standings
        if len(self._kept) > ROUNDS_KEPT:
            del self._kept[next(iter(self._kept))]
        return standings

from collections import defaultdict
from collections.abc import Iterable, Mapping

from google.protobuf.empty_pb2 import Empty

from arena_client.boards.conditions import condition_of
from arena_client.environment import Environment
from arena_client.play.trial import mean
from arena_common import spreadsheets
from arena_common.net.paging import paged
from arena_gateway.api.final import get_own_entry
from arena_gateway.api.routing import Access, Call, Download, route
from arena_gateway.display.groups import CONDITION_NAMES
from arena_gateway.display.standings import Standings
from arena_gateway.display.standings_csv import standings_csv
from arena_gateway.models import leaderboard as models
from arena_gateway.models.base import Page, PageQuery
from arena_gateway.models.rounds import RoundSummary
from arena_proto.v1 import paging_pb2
from arena_proto.v1 import standings_pb2 as pb

_OPTIONS = {"access": Access.PUBLIC, "errors": {404: "There is no such published round."}}


@route("GET", "/leaderboard", **_OPTIONS)
async def get_leaderboard(call: Call, query: models.StandingsQuery) -> models.Leaderboard:
    """The standings of the newest published league round, or of an earlier one."""
    standings = await read_standings(call, query)
    return leaderboard_page(standings, query, await own_name(call, standings.round))


async def own_name(call: Call, league: RoundSummary | None) -> str:
    """What the round's standings call the reader."""
    if league and league.is_final and league.published and call.account and not call.account.blocker:
        entry = await get_own_entry(call)
        return call.actor if entry.shows_handle else entry.alias or ""
    return call.actor


async def read_standings(call: Call, query: models.LeagueQuery) -> Standings:
    """Only staff who name a round may see more than a visitor does, so all others ask as one."""
    is_staff = call.account is not None and call.account.staff
    return await call.backend.standings_reader.read(
        query.round, call.actor if is_staff and query.round else ""
    )


def leaderboard_page(standings: Standings, query: models.StandingsQuery, own: str) -> models.Leaderboard:
    shown, page = paged(list(standings.rows.values()), query.message())
    return models.Leaderboard(
        round=standings.round, page=Page(**page), standings=list(shown), own=standings.rows.get(own)
    )


@route("GET", "/leaderboard.csv", media_type=spreadsheets.MEDIA_TYPE, **_OPTIONS)
async def download_leaderboard(call: Call, query: models.LeagueQuery) -> Download:
    """The whole standings, as CSV."""
    reply = (await read_standings(call, query)).message
    name = f"leaderboard-round-{reply.round.id}.csv" if reply.round.id else "leaderboard.csv"
    return Download(name, spreadsheets.MEDIA_TYPE, standings_csv(reply.standings))


@route("GET", "/leaderboard/head-to-head", **_OPTIONS)
async def get_head_to_head(call: Call, query: models.HeadToHeadQuery) -> models.HeadToHead:
    """Each entrant's record against each other one, a block of the matrix at a time."""
    request = _request(call, query)
    request.opponents_page.CopyFrom(paging_pb2.Page(number=query.opponents_page, size=query.per_page))
    return models.HeadToHead.of(await call.backend.standings.GetHeadToHead(request))


@route("GET", "/leaderboard/conditions", **_OPTIONS)
async def get_breakdown(call: Call, query: models.StandingsQuery) -> models.Breakdown:
    """Each entrant's record and SAE under each kind of condition."""
    reply = await call.backend.standings.GetHeatResults(_request(call, query))
    environments = await call.backend.public_environments()
    return models.Breakdown(
        round=RoundSummary.of(reply.round) if reply.HasField("round") else None,
        page=Page.of(reply.page),
        rows=[
            models.BreakdownRow(
                rank=row.rank, handle=row.handle, conditions=_by_condition(row.heats, environments)
            )
            for row in reply.rows
        ],
    )


@route("GET", "/leaderboard/rounds", access=Access.PUBLIC)
async def list_published_rounds(call: Call, query: PageQuery) -> models.PublishedRounds:
    """The published league rounds, newest first."""
    shown, page = paged((await call.backend.rounds.GetLeaderboard(Empty())).rounds, query.message())
    return models.PublishedRounds(rounds=[RoundSummary.of(each) for each in shown], page=page)


def _request(call: Call, query: models.StandingsQuery | models.HeadToHeadQuery) -> pb.StandingsRequest:
    return pb.StandingsRequest(actor=call.actor, round_id=query.round, page=query.message())


def _by_condition(
    heats: Iterable[pb.HeatResults.Heat], environments: Mapping[str, Environment]
) -> list[models.ConditionResult]:
    groups = defaultdict(list)
    for heat in heats:
        groups[condition_of(environments[heat.environment])].append(heat)
    others = sorted(set(groups) - set(CONDITION_NAMES))
    return [
        models.ConditionResult(
            condition=condition,
            environments=len(group),
            sae=mean([heat.sae for heat in group]),
            wins=sum(heat.record.wins for heat in group),
            draws=sum(heat.record.draws for heat in group),
            losses=sum(heat.record.losses for heat in group),
        )
        for condition in [*CONDITION_NAMES, *others]
        if (group := groups[condition])
    ]

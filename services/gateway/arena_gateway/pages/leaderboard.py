from arena_gateway.api import leaderboard as api
from arena_gateway.models.base import PageQuery
from arena_gateway.models.leaderboard import HeadToHeadQuery, LeagueQuery, StandingsQuery
from arena_gateway.pages.routing import Access, Response, Visit, page


@page("GET", "/leaderboard", access=Access.PUBLIC)
async def standings(visit: Visit) -> Response:
    query = visit.query(StandingsQuery)
    whole = await api.read_standings(visit, query)
    own_name = await api.own_name(visit, whole.round)
    league = api.leaderboard_page(whole, query, own_name)
    return await visit.render(
        "leaderboard/leaderboard.html", league=league, own_name=own_name, kept=whole.html
    )


@page("GET", "/leaderboard/head-to-head", access=Access.PUBLIC)
async def head_to_head(visit: Visit) -> Response:
    league = await api.get_head_to_head(visit, visit.query(HeadToHeadQuery))
    own_name = await api.own_name(visit, league.round)
    return await visit.render("leaderboard/head_to_head.html", league=league, own_name=own_name)


@page("GET", "/leaderboard/conditions", access=Access.PUBLIC)
async def conditions(visit: Visit) -> Response:
    league = await api.get_breakdown(visit, visit.query(StandingsQuery))
    own_name = await api.own_name(visit, league.round)
    return await visit.render("leaderboard/conditions.html", league=league, own_name=own_name)


@page("GET", "/leaderboard/rounds", access=Access.PUBLIC)
async def published_rounds(visit: Visit) -> Response:
    published = await api.list_published_rounds(visit, visit.query(PageQuery))
    return await visit.render("leaderboard/rounds.html", published=published)


@page("GET", "/leaderboard.csv", access=Access.PUBLIC)
async def download(visit: Visit) -> Response:
    return (await api.download_leaderboard(visit, visit.query(LeagueQuery))).response()

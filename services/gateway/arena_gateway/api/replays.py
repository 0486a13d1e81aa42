from arena_gateway.api.routing import Access, Call, route
from arena_gateway.models.replays import GameQuery, Games, Replay
from arena_proto.v1.replays_pb2 import ListReplaysRequest, ReplayRequest

EMBARGO = {403: "Only staff see replays until the competition closes."}


@route("GET", "/rounds/{id}/games", access=Access.PUBLIC, errors=EMBARGO)
async def list_games(call: Call, query: GameQuery) -> Games:
    """A round's evaluation and league games, by environment and then as played."""
    filters = query.model_dump(exclude={"page", "per_page"})
    request = ListReplaysRequest(actor=call.actor, round_id=call.id, page=query.message(), **filters)
    return Games.of(await call.backend.replays.ListReplays(request))


@route("GET", "/games/{id}", access=Access.PUBLIC, errors=EMBARGO)
async def get_game(call: Call) -> Replay:
    """One game, with its environment and every turn."""
    return Replay.of(await call.backend.replays.GetReplay(ReplayRequest(actor=call.actor, id=call.id)))

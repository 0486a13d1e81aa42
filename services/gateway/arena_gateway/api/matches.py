from google.protobuf.empty_pb2 import Empty

from arena_gateway.api.routing import Access, Call, route
from arena_gateway.models import matches as models
from arena_gateway.models.base import PageQuery
from arena_proto.v1 import matches_pb2 as pb


@route("GET", "/ratings", access=Access.PUBLIC)
async def get_ratings(call: Call, query: PageQuery) -> models.Ratings:
    """Elo-scale ratings from the published league rounds, and who qualifies for a playoff."""
    return models.Ratings.of(await call.backend.playoffs.GetRatings(query.message()))


@route("GET", "/matches", access=Access.PUBLIC)
async def list_matches(call: Call) -> models.MatchList:
    """The playoffs and challenges, newest first."""
    return models.MatchList.of(await call.backend.matches.ListMatches(Empty()))


@route("GET", "/matches/{id}", access=Access.PUBLIC)
async def get_match(call: Call, query: models.MatchQuery) -> models.Match:
    """A match as it stands, with one game's board and clocks."""
    request = pb.MatchRequest(actor=call.actor, id=call.id, **query.model_dump())
    return models.Match.of(await call.backend.matches.GetMatch(request))


@route("POST", "/matches/{id}", errors={409: "That step can't be taken now."})
async def step_match(call: Call, body: models.MatchStep) -> models.Match:
    """As its person: start the next game, move, resign the game, or leave a friendly."""
    step = pb.MatchStep(actor=call.actor, id=call.id, **body.model_dump())
    return models.Match.of(await call.backend.matches.StepMatch(step))


@route("GET", "/matches/{id}/log", access=Access.STAFF)
async def get_match_log(call: Call) -> models.MatchLog:
    """For an arbiter: every turn and its time, in void games too."""
    return models.MatchLog.of(
        await call.backend.matches.ReadMatchLog(pb.MatchRequest(actor=call.actor, id=call.id))
    )


@route("POST", "/matches/{id}/replays", access=Access.STAFF, errors={409: "That game can't be replayed."})
async def order_replay(call: Call, body: models.ReplayOrder) -> models.Match:
    """For an arbiter: void a game, and have it played again."""
    order = pb.ReplayOrder(actor=call.actor, id=call.id, **body.model_dump())
    return models.Match.of(await call.backend.matches.OrderReplay(order))


@route("GET", "/opponents")
async def list_opponents(call: Call) -> models.Opponents:
    """The agents that staff have opened for you to play, and your friendlies."""
    return models.Opponents.of(
        await call.backend.friendlies.ListOpponents(pb.OpponentsRequest(actor=call.actor))
    )


@route(
    "POST",
    "/friendlies",
    status=201,
    errors={
        404: "That agent is not open in that environment.",
        409: "You have one that has not ended.",
        429: "You have started too many today.",
    },
)
async def start_friendly(call: Call, body: models.NewFriendly) -> models.Match:
    """Start two games against an open agent. Go on at /matches/{id}."""
    request = pb.StartFriendlyRequest(actor=call.actor, **body.model_dump())
    return models.Match.of(await call.backend.friendlies.StartFriendly(request))

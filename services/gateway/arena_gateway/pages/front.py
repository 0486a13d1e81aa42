"""The front page: where a student stands, or for others one game under several values of K."""

import dataclasses
import itertools
from functools import cache

from arena_client.boards.presets import CONDITIONS, preset
from arena_client.engine import BLACK, winner
from arena_client.play import referee
from arena_client.play.games import Game
from arena_client.play.random_mover import RandomMover
from arena_client.report import replays
from arena_gateway.api.submissions import list_submissions
from arena_gateway.models.base import PageQuery
from arena_gateway.pages.own_state import NOTICE_SECONDS, if_answered, own_deadline, own_entry, own_faults
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_proto.v1.grades_pb2 import OwnGradeRequest
from arena_proto.v1.registry_pb2 import StaffRequest

EXAMPLE = preset(3)
THRESHOLDS = sorted({condition.k for condition in CONDITIONS}, reverse=True)
SHOWN_FIRST = 0.6
SIDES = replays.Sides(replays.Name("Black", "Black", "black"), replays.Name("White", "White", "white"))


@page("GET", "/", access=Access.PUBLIC)
async def front_page(visit: Visit) -> Response:
    account = visit.account
    if account and not (account.blocker or account.staff or "k" in visit.request.query):
        return await _students_page(visit)
    shown = next((k for k in THRESHOLDS if str(k) == visit.request.query.get("k")), SHOWN_FIRST)
    game = _example_game()
    winners = {k: winner(game.black_discs, game.white_discs, k) for k in THRESHOLDS}
    environment = dataclasses.replace(EXAMPLE, k=shown)
    replay = replays.Replay("an example", 0, dataclasses.replace(game, winner=winners[shown]), BLACK)
    return await visit.render(
        "front.html",
        game=game,
        winners=winners,
        shown=shown,
        player=replays.player(environment, [replay], SIDES, menu=False),
        limits=await visit.backend.limits(),
    )


async def _students_page(visit: Visit) -> Response:
    listing, backend = await list_submissions(visit, PageQuery(per_page=1)), visit.backend
    grade = await if_answered(
        backend.grades.GetOwnGrade(OwnGradeRequest(actor=visit.actor), timeout=NOTICE_SECONDS)
    )
    return await visit.render(
        "home.html",
        listing=listing,
        own=await own_deadline(visit),
        entry=await own_entry(visit),
        faults=await own_faults(visit, listing.active),
        questions=(await backend.review.ListOpenQuestions(StaffRequest(actor=visit.actor))).ids,
        has_grade=grade is not None,
    )


@cache
def _example_game() -> Game:
    """The first seeded random game that black ends with about two thirds: a win, a draw or a loss."""
    games = map(_random_game, itertools.count())
    return next(game for game in games if 1.8 < game.black_discs / max(game.white_discs, 1) < 2.2)


def _random_game(seed: int) -> Game:
    mover = RandomMover(str(seed).encode())
    return referee.play(EXAMPLE, mover, mover)

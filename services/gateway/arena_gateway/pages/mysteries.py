from datetime import timedelta
from typing import Literal

import grpc
from pydantic import Field

from arena_gateway.api import mysteries as api
from arena_gateway.models.base import Model
from arena_gateway.models.play import MysteryStep
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.web.inputs import checked
from arena_gateway.web.problems import ignoring

COOKIE = "arena_mystery"  # the way back to the last one


class Guess(Model):
    """A rule as a person thinks of it: who wins, and how large a lead is too large."""

    side: Literal["more", "fewer"]
    limit: int = Field(ge=51, le=100)

    @property
    def k(self) -> float:
        percent = 101 if self.limit == 100 else self.limit
        return (percent if self.side == "more" else 100 - percent) / 100


@page("POST", "/play/mystery", access=Access.PUBLIC)
async def start(visit: Visit) -> Response:
    secret = (await api.start_mystery(visit)).secret
    response = redirect(f"/play/mystery/{secret}")
    visit.set_cookie(response, COOKIE, secret, timedelta(days=30))
    return response


@page("GET", "/play/mystery/{secret}", access=Access.PUBLIC)
async def show(visit: Visit) -> Response:
    mystery = await api.get_mystery(visit)
    revealed = mystery.answer.environment.playable() if mystery.answer else None
    return await visit.render("matches/mystery.html", mystery=mystery, revealed=revealed)


@page("POST", "/play/mystery/{secret}", access=Access.PUBLIC)
async def step(visit: Visit) -> Response:
    fields: dict[str, object] = dict((await visit.form()).fields)
    if "limit" in fields:
        fields["guess"] = checked(Guess, fields).k
    # A second click, or a page left open in another tab: the answer is the board as it is now.
    with ignoring(grpc.StatusCode.FAILED_PRECONDITION):
        await api.step_mystery(visit, checked(MysteryStep, fields))
    return redirect(visit.request.path)


@page("GET", "/play", access=Access.PUBLIC)
async def ways_to_play(visit: Visit) -> Response:
    last = visit.cookie(COOKIE)
    return await visit.render("matches/play.html", last_mystery=last if last.isalnum() else "")

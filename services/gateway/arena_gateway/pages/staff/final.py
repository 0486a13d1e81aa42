"""The final from its draw to its reveal, with what each step waits for."""

from functools import partial
from typing import Any

import grpc

from arena_common.estimates import estimate_lines
from arena_gateway.api.staff import final as api
from arena_gateway.models.staff_rounds import StaffRound
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.staff.actions import action
from arena_proto.v1.final_pb2 import FinalRequest, StartFinalRequest
from arena_proto.v1.scheduler_pb2 import EstimateRequest, RoundRequest

FINAL = "/staff/final"
CHECK_SECONDS = 300


@page("GET", FINAL, access=Access.STAFF)
async def show_final(visit: Visit) -> Response:
    backend = visit.backend
    state = await backend.final.GetFinal(FinalRequest(actor=visit.actor))
    played = None
    if state.round_id:
        played = StaffRound.of(
            await backend.rounds.GetRound(RoundRequest(actor=visit.actor, id=state.round_id))
        )
    if state.stage == "started" and played and played.status == "finished":  # this may read every game
        state = await backend.final.GetFinal(
            FinalRequest(actor=visit.actor, with_copying=True), timeout=CHECK_SECONDS
        )
    preview = await _preview(visit) if state.stage == "drawn" else {}
    return await visit.render("staff/final.html", final=state, round=played, **preview)


async def _preview(visit: Visit) -> dict[str, Any]:
    """Who would enter, and the refusals that a start would meet now."""
    ask, refusals = visit.backend.final.PreviewFinal, {}
    entries = await ask(StartFinalRequest(actor=visit.actor, override=True, accept_sandbox=True))
    for check, passing_over in (("sandboxes", {"override": True}), ("people", {"accept_sandbox": True})):
        try:
            await ask(StartFinalRequest(actor=visit.actor, **passing_over))  # type: ignore[arg-type]
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.FAILED_PRECONDITION:
                raise
            refusals[check] = error.details()
    cost = await visit.backend.rounds.EstimateRound(
        EstimateRequest(actor=visit.actor, entrants=entries.entrants, tier="final")
    )
    return {"entries": entries, "refusals": refusals, "cost": estimate_lines(cost)}


step = partial(action, on=show_final, at=FINAL)
step(
    f"{FINAL}/draw",
    api.DRAW_FINAL,
    done="The final is sealed, and its hash is public. Ask the arena's owner to make a backup now.",
)
step(f"{FINAL}/start", api.START_FINAL, done="The final has started, and uploads have ended.")
step(f"{FINAL}/publish", api.PUBLISH_FINAL, done="The final's standings are public.")
step(f"{FINAL}/reveal", api.REVEAL_FINAL, done="The final's boards and games are public.")

from google.protobuf.empty_pb2 import Empty

from arena_client.limits import Limits
from arena_gateway.api.routing import Access, Call, route
from arena_gateway.models.competition import Environments, Terms


@route("GET", "/envs", access=Access.PUBLIC)
async def get_environments(call: Call) -> Environments:
    """The public environments with their K: practice, ladder, staff-made, and a revealed final's."""
    return Environments.of(await call.backend.tiers.ListPublicTiers(Empty()))


@route("GET", "/competition", access=Access.PUBLIC)
async def get_terms(call: Call) -> Terms:
    """The announcement, and the deadline, limits, quota and grading in force."""
    terms = await call.backend.terms()
    return Terms.of(terms).model_copy(update={"limits": Limits().changed(terms.limits).as_dict()})

from arena_common.net.messages import to_dict
from arena_gateway.api.routing import Access, Call, route
from arena_gateway.models.grades import OwnGrade, RegradeRequest
from arena_proto.v1 import grades_pb2 as pb

_ERRORS = {403: "Grades have not been released.", 404: "The account has no grade."}


@route("GET", "/grade", access=Access.SIGNED_IN, errors=_ERRORS)
async def get_own_grade(call: Call) -> OwnGrade:
    """Your grade and how it was made, once staff have released grades."""
    return _flat(await call.backend.grades.GetOwnGrade(pb.OwnGradeRequest(actor=call.actor)))


@route(
    "POST",
    "/grade/regrades",
    status=201,
    access=Access.SIGNED_IN,
    errors={**_ERRORS, 409: "Your last request has no answer yet, or you have asked too often."},
)
async def ask_for_regrade(call: Call, body: RegradeRequest) -> OwnGrade:
    """Ask staff to look at your grade again."""
    return _flat(await call.backend.grades.AskForRegrade(pb.RegradeRequest(actor=call.actor, text=body.text)))


def _flat(own: pb.OwnGrade) -> OwnGrade:
    return OwnGrade.model_validate(to_dict(own) | to_dict(own.grade))

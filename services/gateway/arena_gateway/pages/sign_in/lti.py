"""Opening the arena from the course.

The arena's cookies reach no other site's frame, and no form that another site posts. So the LMS's two
requests only get a page that goes on by itself: from a frame into a new tab, and from the LMS's form
into one of our own.
"""

from urllib.parse import urlencode

from aiohttp import web
from google.protobuf.empty_pb2 import Empty

from arena_common.lms.addresses import JWKS, LAUNCH, LOGIN, REGISTER
from arena_common.logs import log
from arena_gateway.backend import sendable
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.pages.sign_in.flow import arrive, come_back, set_off
from arena_gateway.providers import lti, registration
from arena_gateway.providers.trips import Trip
from arena_gateway.web.problems import Problem
from arena_proto.v1.lti_pb2 import Registration

START, ENTER = "/lti/start", "/lti/enter"


@page("GET", JWKS, access=Access.PUBLIC)
async def show_keys(visit: Visit) -> Response:
    return web.json_response(text=(await visit.backend.lti.GetKeySet(Empty())).json)


@page("GET", LOGIN, access=Access.PUBLIC, from_lms=True)
@page("POST", LOGIN, access=Access.PUBLIC, from_lms=True)
async def leave_the_frame(visit: Visit) -> Response:
    given = _login_parameters(dict(visit.request.query) | (await visit.form()).fields)
    lti.check_login(await visit.backend.lti.GetPlatform(Empty()), given)
    return await visit.render("accounts/lti_open.html", address=f"{START}?{urlencode(given)}")


@page("GET", START, access=Access.PUBLIC)
async def start_launch(visit: Visit) -> Response:
    given, trip = _login_parameters(dict(visit.request.query)), Trip()
    lti.check_login(platform := await visit.backend.lti.GetPlatform(Empty()), given)
    return set_off(visit, "lti", trip, lti.authorize_url(platform, given, trip, visit.backend.site_url))


@page("POST", LAUNCH, access=Access.PUBLIC, from_lms=True)
async def post_again(visit: Visit) -> Response:
    fields = (await visit.form()).fields
    if not fields.get("id_token"):
        log.warning("lti_refused", error=fields.get("error", "no_token")[:60])
        raise Problem(
            400,
            "Your course's site did not sign you in. Sign in there, reload the course's page, and open the "
            "arena again. If that fails, tell your instructor: the tool must be set up as LTI 1.3.",
        )
    return await visit.render("accounts/lti_enter.html", fields=fields, address=ENTER)


@page("POST", ENTER, access=Access.PUBLIC, checks_own_form=True)
async def finish_launch(visit: Visit) -> Response:
    """The trip's state does the work of a form's token."""
    fields = (await visit.form()).fields

    async def finish(trip: Trip) -> Response:
        launch = await lti.sign_in(
            await visit.backend.lti.GetPlatform(Empty()), fields.get("id_token", ""), trip
        )
        outcome = await visit.backend.signins.SignInWithCampus(launch)
        if outcome.course_code:
            return await visit.render(
                "accounts/lti_connect.html", course=launch.course, code=outcome.course_code
            )
        return await arrive(visit, outcome, "/" if launch.user.role == "student" else "/staff")

    return await come_back(visit, "lti", fields.get("state", ""), finish)


@page("GET", REGISTER + "/{secret}", access=Access.PUBLIC, from_lms=True)
async def register(visit: Visit) -> Response:
    query, request = visit.request.query, Registration(secret=sendable(visit.request.match_info["secret"]))
    visit.backend.sign_in_limit.spend(visit.request)
    await visit.backend.lti.CheckRegistration(request)
    url, token = query.get("openid_configuration", ""), query.get("registration_token", "")
    request.platform.CopyFrom(await registration.register(url, token, visit.backend.site_url))
    await visit.backend.lti.EndRegistration(request)
    return await visit.render("accounts/lti_registered.html")


def _login_parameters(given: dict[str, str]) -> dict[str, str]:
    return {name: sendable(given[name]) for name in lti.LOGIN_PARAMETERS if name in given}

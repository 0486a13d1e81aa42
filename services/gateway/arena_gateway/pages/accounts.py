"""The account page, with its API tokens."""

import grpc

from arena_gateway.api.accounts import create_token, get_account, list_tokens, revoke_token
from arena_gateway.api.own_data import download_own_data
from arena_gateway.api.staff.people import create_credential
from arena_gateway.models.accounts import NewToken, TokenRequest
from arena_gateway.models.base import PageQuery
from arena_gateway.pages.routing import Access, Response, Visit, page, redirect
from arena_gateway.pages.staff.actions import or_refused
from arena_gateway.providers.github import GITHUB
from arena_gateway.providers.oidc import OIDC
from arena_gateway.web.calls import Download
from arena_gateway.web.inputs import checked
from arena_gateway.web.problems import Problem, problem_of
from arena_proto.v1.registry_pb2 import StaffRequest


@page("GET", "/account", access=Access.SIGNED_IN)
async def show_account(visit: Visit) -> Response:
    return await _account_page(visit)


@page("POST", "/account")
async def make_token(visit: Visit) -> Response:
    """It answers with the page itself, since a redirect would have to carry the secret."""
    fields = (await visit.form()).fields
    try:
        new_token = await create_token(visit, checked(TokenRequest, fields))
    except (Problem, grpc.aio.AioRpcError) as error:
        problem = problem_of(error).details
        return await _account_page(visit, problem.status, name=fields.get("name", ""), error=problem.detail)
    return await _account_page(visit, new_token=new_token)


@page("POST", "/account/device", access=Access.SIGNED_IN)
async def make_device_link(visit: Visit) -> Response:
    """There is no REST route for it, or a token that lapses could get a session."""
    link = await visit.backend.signins.IssueDeviceLink(StaffRequest(actor=visit.actor))
    return await _account_page(visit, device_link=link.sign_in_url)


@page("GET", "/account/data", access=Access.SIGNED_IN)
async def download_data(visit: Visit) -> Response:
    return (await download_own_data(visit)).response()


@page("POST", "/account/credential", access=Access.STAFF)
async def download_credential(visit: Visit) -> Response:
    async def download() -> Response:
        made = await create_credential(visit, await visit.posted(TokenRequest))
        return Download(
            f"arena-{made.handle}.json", "application/json", made.model_dump_json().encode()
        ).response()

    return await or_refused(visit, download(), on=show_account, at="/account")


@page("POST", "/account/tokens/{id}/revoke", access=Access.SIGNED_IN)
async def drop_token(visit: Visit) -> Response:
    await revoke_token(visit)
    return redirect("/account#tokens")


async def _account_page(
    visit: Visit,
    status: int = 200,
    *,
    new_token: NewToken | None = None,
    name: str = "",
    error: str = "",
    device_link: str = "",
) -> Response:
    return await visit.render(
        "accounts/account.html",
        status=status,
        account=await get_account(visit),
        tokens=await list_tokens(visit, visit.query(PageQuery)),
        has_github=visit.request.app[GITHUB] is not None,
        has_oidc=visit.request.app[OIDC] is not None,
        device_link=device_link,
        new_token=new_token,
        name=name,
        error=error,
    )

from arena_gateway.api.routing import Access, Call, route
from arena_gateway.models.accounts import Account, NewToken, TokenRequest, Tokens
from arena_gateway.models.base import PageQuery
from arena_proto.v1.registry_pb2 import CreateTokenRequest, ListTokensRequest, RevokeTokenRequest


@route("GET", "/me", access=Access.SIGNED_IN)
async def get_account(call: Call) -> Account:
    """Your account, approved or not."""
    assert call.account is not None
    return Account.of(call.account)


@route("GET", "/tokens", access=Access.SIGNED_IN)
async def list_tokens(call: Call, query: PageQuery) -> Tokens:
    """Your API tokens, newest first, without their secrets."""
    request = ListTokensRequest(actor=call.actor, page=query.message())
    return Tokens.of(await call.backend.accounts.ListTokens(request))


@route("POST", "/tokens", status=201, errors={409: "The name is in use, or you have too many tokens."})
async def create_token(call: Call, body: TokenRequest) -> NewToken:
    """Make an API token. Only this reply has its secret."""
    return NewToken.of(
        await call.backend.accounts.CreateToken(
            CreateTokenRequest(actor=call.actor, name=body.name, expires_at=call.token_expires_at)
        )
    )


@route("DELETE", "/tokens/{id}", status=204, access=Access.SIGNED_IN)
async def revoke_token(call: Call) -> None:
    """Revoke one of your API tokens, at once."""
    await call.backend.accounts.RevokeToken(RevokeTokenRequest(actor=call.actor, id=call.id))

"""A REST route is declared once. Its token check, its JSON and its OpenAPI entry all come from that."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web
from google.protobuf.message import Message
from pydantic import BaseModel

from arena_common.messages import to_dict
from arena_gateway.backend import BACKEND, Backend
from arena_gateway.problems import Problem

PREFIX = "/api/v1"
_ID = "{id:[0-9]{1,9}}"  # no longer, so that it fits the protos' uint32


@dataclass(frozen=True)
class Call:
    """`actor` is the token's handle, and is empty on a public route."""

    request: web.Request
    backend: Backend
    actor: str

    @property
    def id(self) -> int:
        return int(self.request.match_info["id"])


Handler = Callable[[Call], Awaitable[Message | dict[str, Any]]]


@dataclass(frozen=True)
class Route:
    """The handler's docstring is the summary."""

    method: str
    path: str
    reply: type[BaseModel]
    handler: Handler
    status: int = 200
    public: bool = False
    takes_file: bool = False
    errors: Mapping[int, str] = field(default_factory=dict)

    def definition(self) -> web.RouteDef:
        return web.route(self.method, PREFIX + self.path.replace("{id}", _ID), self._respond)

    async def _respond(self, request: web.Request) -> web.Response:
        backend = request.app[BACKEND]
        actor = "" if self.public else (await backend.holder("token", bearer_token(request))).handle
        result = await self.handler(Call(request, backend, actor))
        reply = self.reply.model_validate(to_dict(result) if isinstance(result, Message) else result)
        return web.json_response(text=reply.model_dump_json(), status=self.status)


def bearer_token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Problem(
            401, "This route needs your token; send it as the header `Authorization: Bearer TOKEN`."
        )
    return token.strip()

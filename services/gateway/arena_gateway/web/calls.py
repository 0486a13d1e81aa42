"""One request, and who makes it. REST routes and pages both work on this."""

import enum
import re
from collections.abc import AsyncIterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from urllib.parse import quote

from aiohttp import web

from arena_client.limits import MIB
from arena_common.spool import open_spool
from arena_gateway.backend import BACKEND, Backend
from arena_gateway.web.forms import Form, read_form
from arena_gateway.web.inputs import Input, checked
from arena_gateway.web.problems import Problem
from arena_proto.v1.registry_pb2 import Account


class Access(enum.Enum):
    PUBLIC = enum.auto()
    SIGNED_IN = enum.auto()
    APPROVED = enum.auto()
    STAFF = enum.auto()


@dataclass
class Call:
    request: web.Request
    account: Account | None
    resources: ExitStack = field(default_factory=ExitStack, init=False)  # closed once it is answered
    _form: Form | None = field(default=None, init=False)

    @property
    def backend(self) -> Backend:
        return self.request.app[BACKEND]

    @property
    def actor(self) -> str:
        """Empty for a visitor."""
        return self.account.handle if self.account else ""

    @property
    def id(self) -> int:
        return int(self.request.match_info["id"])

    def query(self, model: type[Input]) -> Input:
        return checked(model, dict(self.request.query))

    async def form(self, *, with_file: bool = False) -> Form:
        """The body can be read only once, so the first call decides whether a file is kept."""
        if self._form is None:
            most_bytes = (await self.backend.limits()).upload_mib * MIB if with_file else 0
            if with_file:
                self.resources.enter_context(self.backend.open_uploads.hold(self.actor))
            spool = self.resources.enter_context(open_spool(self.backend.settings.spool_dir))
            self._form = await read_form(self.request, spool, most_bytes)
        return self._form

    def admit(self, access: Access) -> None:
        if access is Access.PUBLIC:
            return
        if self.account is None:
            raise Problem(401, "This needs an account; sign in first.")
        if access is not Access.SIGNED_IN and self.account.blocker:
            raise Problem(403, self.account.blocker)
        if access is Access.STAFF and not self.account.staff:
            raise Problem(403, "This is for course staff only.")


@dataclass(frozen=True)
class Download:
    filename: str
    media_type: str
    content: bytes | AsyncIterable[bytes]

    def response(self) -> web.Response:
        plain = re.sub(r"[^\w.-]", "_", self.filename, flags=re.ASCII)
        exact = "" if plain == self.filename else f"; filename*=UTF-8''{quote(self.filename, safe='')}"
        headers = {
            "Content-Type": self.media_type,
            "Content-Disposition": f'attachment; filename="{plain}"{exact}',
        }
        return web.Response(body=self.content, headers=headers)


def pattern(path: str) -> str:
    """An id has at most nine digits, so that it fits the protos' uint32."""
    return path.replace("{id}", "{id:[0-9]{1,9}}")


def bearer_token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Problem(
            401, "This route needs your token; send it as the header `Authorization: Bearer TOKEN`."
        )
    return token.strip()

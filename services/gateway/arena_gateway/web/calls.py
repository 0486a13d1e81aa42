"""One request, and who makes it. REST routes and pages both work on this."""

import enum
import re
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from aiohttp import web
from google.protobuf.timestamp_pb2 import Timestamp

from arena_client.limits import MIB
from arena_common.net.roles import INSTRUCTOR, why_not
from arena_common.spool import open_spool
from arena_gateway.backend import BACKEND, Backend
from arena_gateway.web.forms import Form, read_form
from arena_gateway.web.inputs import Input, checked
from arena_gateway.web.problems import Problem
from arena_proto.v1.registry_pb2 import Account

ZIP = "application/zip"


class Access(enum.Enum):
    PUBLIC = enum.auto()
    SIGNED_IN = enum.auto()
    APPROVED = enum.auto()
    STAFF = enum.auto()
    INSTRUCTOR = enum.auto()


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
    def is_instructor(self) -> bool:
        return self.account is not None and why_not(self.account, INSTRUCTOR) is None

    @property
    def token_expires_at(self) -> Timestamp | None:
        """When the token that was shown lapses. Whatever is made with it lapses then too."""
        account = self.account
        return account.token_expires_at if account and account.HasField("token_expires_at") else None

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
        if access in (Access.STAFF, Access.INSTRUCTOR) and not self.account.staff:
            raise Problem(403, "This is for course staff only.")
        if access is Access.INSTRUCTOR and not self.is_instructor:
            raise Problem(403, "This is for instructors only, and you are an assistant; ask an instructor.")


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


async def streamed(call: Any) -> AsyncIterator[bytes]:
    """A gRPC stream's `data`. It waits for the first piece, so that a refusal can still be the status."""
    pieces = aiter(call)
    first = await anext(pieces)

    async def content() -> AsyncIterator[bytes]:
        try:
            yield first.data
            async for piece in pieces:
                yield piece.data
        finally:
            call.cancel()

    return content()


def pattern(path: str) -> str:
    """An id has at most nine digits, so that it fits the protos' uint32."""
    return path.replace("{id}", "{id:[0-9]{1,9}}").replace("{handle}", "{handle:[A-Za-z0-9_-]{1,39}}")


def bearer_token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Problem(
            401, "This route needs your token; send it as the header `Authorization: Bearer TOKEN`."
        )
    return token.strip()

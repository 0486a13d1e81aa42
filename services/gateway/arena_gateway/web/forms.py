"""Reads a posted form or body, and never more of it than can be of use."""

import io
from dataclasses import dataclass, field
from typing import IO, NamedTuple
from urllib.parse import parse_qsl

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from arena_common.logs import log
from arena_gateway.backend import sendable
from arena_gateway.web.problems import Problem
from arena_gateway.web.stalls import while_moving

MAX_FIELDS, LONGEST_FIELD, CHUNK_BYTES = 20, 4096, 64 * 1024
BROKEN_BODY = (HttpProcessingError, web.RequestPayloadError, ConnectionError)
HOW_TO_UPLOAD = (
    'Send multipart/form-data with the upload in the field "file", as `curl -F file=@agent.py` does.'
)


class File(NamedTuple):
    name: str
    content: IO[bytes]


@dataclass
class Form:
    pairs: list[tuple[str, str]] = field(default_factory=list)
    file: File | None = None

    @property
    def fields(self) -> dict[str, str]:
        return dict(self.pairs)


async def read_body(request: web.Request) -> bytes:
    try:
        async with while_moving(request):
            return await request.read()
    except BROKEN_BODY as error:
        raise Problem(
            400, "The body is cut off, or not encoded as its headers say; send it again."
        ) from error


async def read_form(request: web.Request, spool: IO[bytes], most_file_bytes: int) -> Form:
    """A file is cut once past its limit, for the screen to refuse. Nothing after a file is read."""
    try:
        async with while_moving(request):
            if request.content_type == "multipart/form-data":
                return await _read_parts(request, spool, most_file_bytes)
            if request.content_type == "application/x-www-form-urlencoded":
                body = await request.read()
                return Form(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    except web.HTTPRequestEntityTooLarge:
        raise Problem(400, f"The form is too long. {HOW_TO_UPLOAD}") from None
    except (ValueError, AssertionError, RuntimeError, *BROKEN_BODY) as error:
        raise Problem(400, f"The form is cut off or malformed. {HOW_TO_UPLOAD}") from error
    return Form()


async def _read_parts(request: web.Request, spool: IO[bytes], most_file_bytes: int) -> Form:
    form = Form()
    async for part in await request.multipart():
        if not isinstance(part, BodyPartReader) or len(form.pairs) == MAX_FIELDS:
            break
        if part.name == "file" and part.filename:
            await _copy_part(part, spool, most_file_bytes)
            form.file = File(sendable(part.filename), spool)
            break
        await _copy_part(part, value := io.BytesIO(), LONGEST_FIELD)
        form.pairs.append((part.name or "", value.read().decode(errors="replace")))
    return form


async def _copy_part(part: BodyPartReader, target: IO[bytes], most_bytes: int) -> None:
    while target.tell() <= most_bytes and not part.at_eof():
        chunk = await part.read_chunk(CHUNK_BYTES)
        try:
            target.write(chunk)
            target.flush()
        except OSError as error:
            log.warning("outage", error=repr(error))
            raise Problem(503, "The arena has no room for the file; try again in a moment.") from error
    target.seek(0)

"""Reads a posted form or body, and never more of it than can be of use."""

from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from arena_gateway.backend import sendable
from arena_gateway.problems import Problem

MOST_FIELDS, LONGEST_FIELD, CHUNK_BYTES = 20, 4096, 64 * 1024
BROKEN_BODY = (HttpProcessingError, web.RequestPayloadError, ConnectionError)
HOW_TO_UPLOAD = (
    'Send multipart/form-data with the upload in the field "file", as `curl -F file=@agent.py` does.'
)


class File(NamedTuple):
    name: str
    data: bytes


@dataclass
class Form:
    pairs: list[tuple[str, str]] = field(default_factory=list)
    file: File | None = None

    @property
    def fields(self) -> dict[str, str]:
        return dict(self.pairs)


async def read_body(request: web.Request) -> bytes:
    try:
        return await request.read()
    except BROKEN_BODY as error:
        raise Problem(
            400, "The body is cut off, or not encoded as its headers say; send it again."
        ) from error


async def read_form(request: web.Request, most_file_bytes: int) -> Form:
    """A file is cut once past its limit, for the screen to refuse. Nothing after a file is read."""
    try:
        if request.content_type == "multipart/form-data":
            return await _read_parts(request, most_file_bytes)
        if request.content_type == "application/x-www-form-urlencoded":
            return Form(parse_qsl((await request.read()).decode(errors="replace"), keep_blank_values=True))
    except web.HTTPRequestEntityTooLarge:
        raise Problem(400, f"The form is too long. {HOW_TO_UPLOAD}") from None
    except (ValueError, AssertionError, RuntimeError, *BROKEN_BODY) as error:
        raise Problem(400, f"The form is cut off or malformed. {HOW_TO_UPLOAD}") from error
    return Form()


async def _read_parts(request: web.Request, most_file_bytes: int) -> Form:
    form = Form()
    async for part in await request.multipart():
        if not isinstance(part, BodyPartReader) or len(form.pairs) == MOST_FIELDS:
            break
        if part.name == "file" and part.filename:
            form.file = File(sendable(part.filename), await _read_part(part, most_file_bytes))
            break
        form.pairs.append((part.name or "", (await _read_part(part, LONGEST_FIELD)).decode(errors="replace")))
    return form


async def _read_part(part: BodyPartReader, most_bytes: int) -> bytes:
    data = bytearray()
    while len(data) <= most_bytes and not part.at_eof():
        data += await part.read_chunk(CHUNK_BYTES)
    return bytes(data)

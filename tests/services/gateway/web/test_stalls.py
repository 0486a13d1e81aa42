"""A connection that stops moving is closed, and one that is only slow is not."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from arena_common.net.ports import reserved
from arena_common.spool import PIECE_BYTES
from arena_gateway import backend
from arena_gateway.service import serve
from arena_gateway.web import stalls
from tests.support.agents import FIRST
from tests.support.arena import Caller, eventually
from tests.support.night import TAIL, connection, open_upload


@asynccontextmanager
async def gateway(arena, **settings):
    """In this process, where its limits can be patched."""
    with reserved("127.0.0.1", 0) as port:
        async with serve(arena.settings.model_copy(update={"port": port, **settings})):
            yield f"http://127.0.0.1:{port}"


async def test_an_upload_that_stalls_is_told_so_and_closed(still_arena, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.3)
    monkeypatch.setattr(stalls, "LINGER_SECONDS", 0.1)
    student = await still_arena.student()
    async with gateway(still_arena) as url, open_upload(url, student.token, 1000) as (reader, writer):
        writer.write(b"# the start")
        answer = await reader.read()
    assert answer.startswith(b"HTTP/1.1 408")
    assert b"send it again" in answer


async def test_an_upload_that_trickles_for_longer_than_a_stall_is_accepted(still_arena, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 1.5)
    monkeypatch.setattr(stalls, "IDLE_SECONDS", 1.5)
    student, source = await still_arena.student(), FIRST.encode()
    async with gateway(still_arena) as url, open_upload(url, student.token, len(source)) as (reader, writer):
        for byte in source:
            writer.write(bytes([byte]))
            await asyncio.sleep(3 / len(source))  # the slow link itself
        writer.write(TAIL)
        assert (await reader.readline()).startswith(b"HTTP/1.1 201")


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: ar"])
async def test_a_connection_that_never_completes_a_request_is_closed(still_arena, monkeypatch, sent):
    monkeypatch.setattr(stalls, "IDLE_SECONDS", 0.2)
    async with gateway(still_arena) as url, connection(url) as (reader, writer):
        writer.write(sent)
        assert await reader.read() == b""


async def test_one_account_has_only_so_many_uploads_open(still_arena, monkeypatch):
    monkeypatch.setattr(backend, "UPLOADS_AT_ONCE", 1)
    student, other = await still_arena.student(), await still_arena.student()
    async with gateway(still_arena) as url:

        async def is_answered(status):
            return (await Caller(url, token=student.token).post("submissions")).status == status

        async with open_upload(url, student.token, 1000) as one, open_upload(url, student.token, 1000) as two:
            lines = [asyncio.create_task(reader.readline()) for reader, _ in (one, two)]
            assert (await next(asyncio.as_completed(lines))).startswith(b"HTTP/1.1 429")
            assert (await Caller(url, token=other.token).upload()).status == 201
        await eventually(lambda: is_answered(400))


async def test_only_a_large_upload_needs_the_disk(still_arena, tmp_path):
    token = (await still_arena.student()).token
    async with gateway(still_arena, spool_dir=tmp_path / "missing") as url:
        assert (await Caller(url, token=token).upload()).status == 201
        refused = await Caller(url, token=token).upload(FIRST + "#" * PIECE_BYTES)
    assert (refused.status, "try again" in refused["detail"]) == (503, True)

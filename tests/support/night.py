"""Uploads that hang or stall, for the tests of deadline night and for bench/parts/night.py."""

import asyncio
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from tests.support.agents import agent

SLEEPS_ON_IMPORT = agent(top="time.sleep(300)")
SPINS_ON_IMPORT = agent(top="until = time.monotonic() + 300\nwhile time.monotonic() < until: pass")
SLEEPS_IN_ACT = agent("time.sleep(300)")

_HEAD = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="agent.py"\r\n\r\n'
TAIL = b"\r\n--cut--\r\n"


@asynccontextmanager
async def connection(url):
    reader, writer = await asyncio.open_connection(urlsplit(url).hostname, urlsplit(url).port)
    try:
        yield reader, writer
    finally:
        writer.close()


@asynccontextmanager
async def open_upload(url, token, size):
    """A request that has been sent up to its file. The file's `size` bytes and TAIL would complete it."""
    headers = (
        f"POST /api/v1/submissions HTTP/1.1\r\nHost: arena\r\nAuthorization: Bearer {token}\r\n"
        "Content-Type: multipart/form-data; boundary=cut\r\n"
        f"Content-Length: {len(_HEAD) + size + len(TAIL)}\r\n\r\n"
    )
    async with connection(url) as (reader, writer):
        writer.write(headers.encode() + _HEAD)
        yield reader, writer

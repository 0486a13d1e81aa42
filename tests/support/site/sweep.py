"""All that the site will show a student and a visitor."""

import gzip
import io
import re
import zipfile

import aiohttp

from arena_gateway.pages.visits import VISITOR_COOKIE, own_name
from arena_gateway.web.calls import Access
from tests.support.site.queries import readable_paths

# Reading uses the reader's token, so this moves on by itself each minute.
LAST_USED = re.compile(r'"last_used_at": ?"[-0-9T:.Z+]+"|Last used <time[^>]*>[^<]*</time>')
# The rest is refused before its handler runs, as test_access.py shows.
OPEN_TO = {"student": (Access.PUBLIC, Access.SIGNED_IN, Access.APPROVED), "visitor": (Access.PUBLIC,)}


async def read_everything(student, surfer, ids, docs=()):
    """Every page, reply and download with each of the ids, as text by (who, address)."""
    readers = {
        "student": {"cookies": surfer.cookies, "headers": {"Authorization": f"Bearer {student.token}"}},
        "visitor": {"cookies": {own_name(VISITOR_COOKIE, student.url): "the-same-each-time"}},
    }
    seen = {}
    for who, options in readers.items():
        async with aiohttp.ClientSession(student.url, **options) as session:
            for address in _addresses(OPEN_TO[who], ids, docs):
                async with session.get(address, allow_redirects=False) as reply:
                    assert reply.status < 500, address
                    headers = [header for header in reply.headers.items() if header[0] != "Date"]
                    text = LAST_USED.sub("", as_text(await reply.read()))
                    seen[who, address] = f"{reply.status} {headers} {text}"
    return seen


def _addresses(accesses, ids, docs):
    paths = readable_paths(accesses)
    addresses = {path.format(id=number) for path in paths for number in ids}
    addresses |= {f"{path}?round={number}" for path in paths if "leaderboard" in path for number in ids}
    return sorted(addresses | {f"/docs?doc={name}" for name in docs})


def as_text(data):
    if data.startswith(b"\x1f\x8b"):
        return as_text(gzip.decompress(data))
    if data.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return " ".join(as_text(archive.read(name)) for name in archive.namelist())
    return data.decode(errors="replace")

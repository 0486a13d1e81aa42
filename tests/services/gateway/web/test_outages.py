"""The gateway outlives what is behind it."""

import functools
import json
import signal

import psutil

from tests.support.arena import arena_up, child_named, eventually, is_alive
from tests.support.site.web import Surfer


async def test_a_service_that_dies_is_a_503_until_it_is_back(tmp_path):
    async with arena_up(tmp_path, forked=True) as arena:
        student = await arena.student()
        surfer, gateway = await Surfer.signed_in(student), process_of(arena, "gateway")

        async def recovered():
            return [(await surfer.get("/runs")).status, (await student.get("quota")).status] == [200, 200]

        for name in ("registry", "scheduler", "postgres"):
            arena.process.suspend()  # so that nothing is restarted before the test has looked
            try:
                child = process_of(arena, name)
                child.send_signal(signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
                await eventually(functools.partial(has_ended, child))
                page, reply = await surfer.get("/runs"), await student.get("quota")
                assert (await surfer.get("/submissions")).status == (200 if name == "scheduler" else 503)
                assert (await surfer.get("/static/arena.css")).status == 200
            finally:
                arena.process.resume()
            assert (page.status, "A part of the arena is down" in page.text) == (503, True), name
            assert (reply.status, reply["status"], reply.headers["Retry-After"]) == (503, 503, "5"), name
            await eventually(recovered, pause=0.3)
        assert process_of(arena, "gateway") == gateway


def process_of(arena, name):
    """A forked service is not the command's child, but it logs its id at each start."""
    if name == "postgres":
        return child_named(arena, name)
    lines = (arena.home.logs / f"{name}.log").read_text().splitlines()
    return psutil.Process(json.loads([line for line in lines if '"event": "serving"' in line][-1])["pid"])


async def has_ended(process):
    return not is_alive(process)

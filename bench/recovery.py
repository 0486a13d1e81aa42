"""How soon is a lost job running again? Run `python -m bench.recovery` on an idle Linux machine.

Each process of an arena with the default lease is killed in turn during a league round. The clock stops when
the process serves again and every heat that was running has *ended*. A heat here takes about a second, so
that bounds the wait from above, and unlike a new attempt it can't be a start that fails at once.
"""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import typer

from arena_cli.options import JsonOption
from arena_cli.output import print_json, print_table, say
from arena_common.errors import ArenaError
from arena_ops.home import Home
from arena_ops.runner import quiet_grpc, run
from arena_ops.serve import SERVICES
from bench.peers.floor import AGENT

TARGET_SECONDS = 60
GIVE_UP_SECONDS = 90


async def measure(home: Home, sandbox: str) -> dict[str, float]:
    # These import gRPC, which must be quietened first.
    import aiohttp
    import asyncpg

    from arena_common.database import OUTAGES
    from arena_ops.arena import running_arena
    from arena_ops.staff import connect
    from arena_proto.v1.registry_pb2 import AddAccountRequest
    from arena_proto.v1.scheduler_pb2 import StartLeagueRequest

    settings = home.settings(port=0, sandbox=sandbox, limits={"budget": 500})
    # The private database, whatever the environment names: it is one of the things to kill.
    settings = settings.model_copy(update={"database_url": None, "public_url": None})
    async with (
        running_arena(home, settings, restart=True) as arena,
        connect(arena.settings) as staff,
        aiohttp.ClientSession(f"{arena.settings.site_url}/api/v1/") as rest,
    ):

        async def sql(query: str, *arguments: object) -> Any:
            with suppress(*OUTAGES):
                connection = await asyncpg.connect(arena.settings.database_url)
                try:
                    return await connection.fetchval(query, *arguments)
                finally:
                    connection.terminate()

        async def running_heats() -> Any:
            if await sql("SELECT NOT EXISTS (SELECT FROM scheduler.rounds WHERE live)"):
                league = StartLeagueRequest(actor=staff.actor, tier="ladder")
                await staff.rounds.StartLeague(league, wait_for_ready=True)
            return await sql("SELECT array_agg(id) FROM scheduler.heats WHERE status = 'running'")

        async def seconds_to_recover(name: str) -> float:
            log = home.logs / f"{name}.log"
            lost, starts = await until(running_heats), log.read_text().count('"serving"')
            child_named(name).kill()
            killed = time.monotonic()

            async def recovered() -> Any:
                serves = name == "postgres" or log.read_text().count('"serving"') > starts
                ended = "SELECT bool_and(status = 'done') FROM scheduler.heats WHERE id = ANY($1)"
                return serves and await sql(ended, lost)

            await until(recovered)
            return time.monotonic() - killed

        await staff.add_first_account()
        student = AddAccountRequest(actor=staff.actor, handle="random", approved=True)
        headers = {"Authorization": f"Bearer {(await staff.accounts.AddAccount(student)).token}"}
        form = aiohttp.FormData()
        form.add_field("file", AGENT.read_bytes(), filename=AGENT.name)
        await rest.post("submissions", data=form, headers=headers, raise_for_status=True)
        await until(lambda: sql("SELECT bool_and(status = 'passed') FROM registry.submissions"))
        return {name: await seconds_to_recover(name) for name in (*SERVICES, "postgres")}


async def until(look: Callable[[], Awaitable[Any]]) -> Any:
    for _ in range(GIVE_UP_SECONDS * 10):
        if value := await look():
            return value
        await asyncio.sleep(0.1)
    raise ArenaError(f"The arena was stuck for {GIVE_UP_SECONDS} s; run tests/system/failures.")


def child_named(name: str) -> psutil.Process:
    return next(each for each in psutil.Process().children() if name in (each.name(), *each.cmdline()[-1:]))


def main(sandbox: str = "bubblewrap", as_json: JsonOption = False) -> None:
    """Exits with 1 if a recovery misses the target."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            results = run(measure(Home(Path(folder)), sandbox))
        except ArenaError as error:
            say(str(error))
            raise typer.Exit(1) from None
    if as_json:
        print_json(results)
    else:
        rows = [[name, f"{seconds:.1f}", TARGET_SECONDS] for name, seconds in results.items()]
        print_table(["Killed", ">Seconds until its jobs had run again", ">Target"], rows)
    raise typer.Exit(int(max(results.values()) >= TARGET_SECONDS))


if __name__ == "__main__":
    quiet_grpc()
    typer.run(main)

"""A worker with an envd and a sandboxd of its own, as on an added machine or in a pod."""

import asyncio
import re
import secrets
from contextlib import asynccontextmanager
from functools import partial

import aiohttp

from arena_common.files import write_private
from arena_ops.home import run_folder
from arena_sandboxd import speed
from tests.support.machine.forks import ForkedService
from tests.support.machine.sandboxes import best_backend
from tests.support.machine.shortcuts import smoke_test_one_board

SERVICES = ("envd", "sandboxd", "worker")


def _pretend(name, file):
    """Runs in sandboxd, which then is on a machine of its own, with the speed that the file gives."""

    async def measure():
        return float(file.read_text())

    speed.machine_id, speed.measure = lambda: name, measure


class Machine:
    def __init__(self, settings, folder):
        self.settings, self.folder = settings, folder
        self.services = {name: ForkedService(name, settings, folder) for name in SERVICES}
        for service in self.services.values():
            service.shortcuts += (smoke_test_one_board,)

    def pretend(self, speed):
        """Call it before the start, and again to change the speed."""
        file = self.folder / "speed"
        if not file.exists():
            self.services["sandboxd"].shortcuts += (partial(_pretend, self.settings.worker_name, file),)
        write_private(file, str(speed).encode())

    async def start(self, *names):
        await asyncio.gather(*(self.services[name].start() for name in names or SERVICES))

    async def stop(self, *names):
        """By SIGTERM, all at once. Gives their exit statuses."""
        services = [self.services[name] for name in names or SERVICES]
        await asyncio.gather(*(service.stop() for service in services))
        return [service.process and service.process.returncode for service in services]


@asynccontextmanager
async def added_machine(arena, name="added", speed=None, **settings_given):
    """It shares no folder with the arena but that of the certificates, and nothing restarts its services."""
    with run_folder() as folder:
        wiring = {
            "run_dir": folder,
            "secret_dir": folder / "secret",
            "arena_id": secrets.token_hex(6),
            "addresses": {to: arena.settings.address(to) for to in ("registry", "scheduler")},
            "sandbox": best_backend(),
            "worker_name": name,
        }
        machine = Machine(arena.settings.model_copy(update=wiring | settings_given), folder)
        if speed:
            machine.pretend(speed)
        try:
            await machine.start()
            yield machine
        finally:
            await machine.stop()


async def scheduler_metrics(arena):
    """By series, as Prometheus writes them."""
    log = (arena.home.logs / "scheduler.log").read_text()
    async with aiohttp.request("GET", re.findall(r"http://127\.0\.0\.1:\d+/metrics", log)[-1]) as reply:
        lines = (await reply.text()).splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines if line.startswith("arena_"))
    return {series: float(value) for series, value in pairs}

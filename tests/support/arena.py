"""Real arenas for tests, and the ways in: REST, gRPC and the database."""

import asyncio
import itertools
import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from unittest.mock import patch

import aiohttp
import asyncpg
import psutil

from arena_common.database import open_pool
from arena_common.net.certificates import issue_certificates
from arena_common.net.ports import reserved
from arena_common.net.rpc import open_channel
from arena_ops.arena import migrate_database, running_arena
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from arena_ops.staff import Staff
from arena_proto.v1 import game_pb2, registry_pb2, registry_pb2_grpc
from tests.support.agents import FIRST
from tests.support.head_start import give_head_start
from tests.support.machine.forks import ForkedService, run_forked, start_forked
from tests.support.machine.kept_process import run_in_kept_process
from tests.support.machine.sandboxes import TEST_IMAGE, best_backend
from tests.support.machine.shortcuts import run_initdb_once, smoke_test_one_board, split_migrations_once

ARENA = [sys.executable, "-m", "arena_cli"]

_numbers = itertools.count()
_connectors = {}  # by the address of a gateway that is never restarted
split_migrations_once()
run_initdb_once()


def variables(**extra):
    """The developer's own ARENA_ settings must not reach a test."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
    return {**inherited, "ARENA_GRADER_IMAGE": TEST_IMAGE, **extra}


def cli(*arguments, **extra):
    if all(name.startswith("ARENA_") for name in extra):  # other variables may matter while Python starts
        return run_forked("arena_cli", list(map(str, arguments)), variables(**extra))
    command = [*ARENA, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=variables(**extra), stdin=subprocess.DEVNULL
    )


def one_line_error(result, status=1):
    """The last line of stderr, having checked that it is an error message and no traceback."""
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert "Traceback" not in result.stderr
    *notes, error = result.stderr.splitlines()
    assert all(note.endswith(("...", "cores.", "core.")) for note in notes), result.stderr
    return error


async def eventually(look, pause=0.1):
    """The first true value of `await look()`. The test's own time limit ends a wait that is in vain."""
    while not (value := await look()):  # noqa: ASYNC110 (the condition is in another process)
        await asyncio.sleep(pause)
    return value


async def shorten(arena, tier="ladder", heats=4):
    """For a test that has no need of a whole tier. Every trial starts a sandbox."""
    await arena.sql("DELETE FROM scheduler.environments WHERE tier = $1 AND position >= $2", tier, heats)


@asynccontextmanager
async def _keeping_connections(url):
    async with aiohttp.TCPConnector(limit=0) as _connectors[url]:
        try:
            yield
        finally:
            del _connectors[url]


def send(method, url, path, **options):
    return aiohttp.request(method, url + path, connector=_connectors.get(url), **options)


@dataclass
class Reply:
    status: int
    headers: dict
    text: str

    def __getitem__(self, name):
        return self.json[name]

    @property
    def json(self):
        return json.loads(self.text)


class Caller:
    """A visitor, or with a token a student."""

    def __init__(self, url, handle=None, token=None, sign_in_url=None):
        self.url, self.handle, self.token, self.sign_in_url = url, handle, token, sign_in_url

    async def request(self, method, path, headers=None, **options):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        headers = {"Authorization": f"Bearer {self.token}"} if self.token and not headers else headers
        async with send(method, self.url, path, headers=headers, **options) as response:
            return Reply(response.status, response.headers, await response.text(errors="replace"))

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, **options):
        return await self.request("POST", path, **options)

    async def upload(self, content=FIRST, filename="agent.py"):
        form = aiohttp.FormData(quote_fields=False)
        form.add_field("file", content.encode() if isinstance(content, str) else content, filename=filename)
        return await self.post("submissions", data=form)

    async def wait(self, path, *while_in):
        async def ended():
            reply = await self.get(path)
            assert reply.status in (200, 503), reply.text
            return reply.json if reply.status == 200 and reply["status"] not in while_in else None

        return await eventually(ended, pause=0.4)  # each look costs three services and the database

    async def submit(self, content=FIRST, filename="agent.py"):
        """Upload, and wait for the smoke test."""
        reply = await self.upload(content, filename)
        assert reply.status == 201, reply.text
        return await self.wait(f"submissions/{reply['id']}", "testing")

    async def start_run(self, submission):
        reply = await self.post(f"submissions/{submission['id']}/runs")
        assert reply.status == 202, reply.text
        return reply["id"]

    async def result(self, round_id):
        return await self.wait(f"rounds/{round_id}", "queued", "running")


class Arena:
    def __init__(self, home, settings, url, channels, resources):
        self.home, self.url, self.visitor = home, url, Caller(url)
        self.staff = Staff(channels["admin", "registry"], channels["admin", "scheduler"], "operator")
        self.as_worker = registry_pb2_grpc.SubmissionsStub(channels["worker", "registry"])
        self.database_url = Postgres(home.database, settings.run_dir, home.logs).url
        self.settings = settings.model_copy(update={"database_url": self.database_url})
        self.idle_connections, self._resources, self._pools = [], resources, []

    async def student(self, handle=None, *, approved=True, staff=False, assistant=False):
        handle = handle or f"student-{next(_numbers)}"
        request = registry_pb2.AddAccountRequest(
            actor="operator", handle=handle, approved=approved, staff=staff, assistant=assistant
        )
        account = await self.staff.accounts.AddAccount(request)
        return Caller(self.url, handle, account.token, account.sign_in_url)

    async def accounts(self, actor="operator"):
        """By handle."""
        listed = await self.staff.accounts.ListAccounts(registry_pb2.StaffRequest(actor=actor))
        return {account.handle: account for account in listed.accounts}

    async def sql(self, query, *arguments):
        connection = await self._connection()
        try:
            return [tuple(row) for row in await connection.fetch(query, *arguments)]
        finally:
            self.idle_connections.append(connection)

    async def _connection(self):
        """A new one costs far more than a query, so one that still works is used again."""
        while self.idle_connections:
            connection = self.idle_connections.pop()
            try:
                await connection.execute("DISCARD ALL")
                return connection
            except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError):
                connection.terminate()
        return await asyncpg.connect(self.database_url, statement_cache_size=0)

    async def scheduler_pool(self):
        """For storing what a worker would. It stays open, so that each query is planned once."""
        if not self._pools:
            self._pools.append(
                await self._resources.enter_async_context(open_pool(self.settings, "scheduler"))
            )
        return self._pools[0]

    def admin(self, *arguments):
        return run_in_kept_process(["admin", *map(str, ("--home", self.home.path, *arguments))], variables())

    def admin_json(self, *arguments):
        result = self.admin(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    async def report_smoke_test(self, submission_id, *, passed=True, attempt=None):
        """Where there is no worker, the test reports as one."""
        attempt = (
            attempt
            or (await self.as_worker.BeginSmokeTest(registry_pb2.SubmissionId(id=submission_id))).attempt
        )
        if not attempt:  # it is still in its screen, or has its verdict
            return
        report = game_pb2.SmokeReport(passed=passed)
        await self.as_worker.ReportSmokeTest(
            registry_pb2.SmokeResult(submission_id=submission_id, attempt=attempt, report=report)
        )

    async def entrant(self, handle=None):
        """A student and an active submission, where there is no worker."""
        student = await self.student(handle)
        submission = (await student.upload()).json
        await self.report_smoke_test(submission["id"])
        return student, submission


@asynccontextmanager
async def _connected(home, url):
    settings = home.settings()
    async with AsyncExitStack() as stack:
        channels = {
            (role, to): await stack.enter_async_context(open_channel(settings, role=role, to=to))
            for role, to in (("admin", "registry"), ("admin", "scheduler"), ("worker", "registry"))
        }
        arena = Arena(home, settings, url, channels, stack)
        try:
            yield arena
        finally:
            for connection in arena.idle_connections:
                connection.terminate()


@asynccontextmanager
async def arena_without_worker(path, registry=None, **settings_given):
    """Nothing is ever played, so every state holds still for the test.

    `registry` serves that service in the test's own process, where the test can patch it.
    """
    home = Home(path)
    is_migrated = "ladder_variants" not in settings_given and await give_head_start(home)
    with home.occupied() as run_dir, reserved("127.0.0.1", 0) as port:
        postgres = Postgres(home.database, run_dir, home.logs)
        settings = home.settings(database_url=postgres.url, port=port, **settings_given)
        issue_certificates(settings.tls_dir)
        async with running(postgres, restart=False):
            if not is_migrated:
                await migrate_database(postgres.url)
            names = ["scheduler", "gateway", "envd", *([] if registry else ["registry"])]
            async with (
                registry(settings) if registry else nullcontext(),
                running(*(ForkedService(name, settings, home.logs) for name in names), restart=False),
                _keeping_connections(settings.site_url),
                _connected(home, settings.site_url) as arena,
            ):
                await arena.staff.add_first_account()
                yield arena


@asynccontextmanager
async def another_gateway(arena, **settings_given):
    """A second gateway before the same services, with settings of its own. Gives its address."""
    with reserved("127.0.0.1", 0) as port:
        settings = arena.home.settings(port=port, **settings_given)
        gateway, url = ForkedService("gateway", settings, arena.home.logs), f"http://127.0.0.1:{port}"
        async with running(gateway, restart=False), _keeping_connections(url):
            yield url


@asynccontextmanager
async def forked_arena(path, budget=4, short_smoke_test=False, **extra):
    """All that `arena up` runs, for much less CPU: the services are forked, and the test supervises them.

    `short_smoke_test` is for a test that only needs its uploads to pass: they play one board, not five.
    """
    home, services = Home(path), {}
    await give_head_start(home)
    with patch.dict(os.environ, variables(ARENA_LIMITS__BUDGET=str(budget), **extra), clear=True):
        settings = home.settings(port=0, sandbox=best_backend())

    def forked(name, *arguments):
        services[name] = ForkedService(name, *arguments)
        if short_smoke_test:
            services[name].shortcuts += (smoke_test_one_board,)
        return services[name]

    async with AsyncExitStack() as stack:
        with patch("arena_ops.arena.Service", forked):
            started = await stack.enter_async_context(running_arena(home, settings, restart=True))
        arena = await stack.enter_async_context(_connected(home, started.settings.site_url))
        arena.services = services
        await arena.staff.add_first_account()
        yield arena
        family = psutil.Process(services["sandboxd"].process.pid).children(recursive=True)
    assert not [member for member in family if is_alive(member)]


@asynccontextmanager
async def arena_up(
    path, budget=4, exit_status=0, stderr=None, sandbox=None, head_start=True, forked=False, **extra
):
    """`arena up`, as an operator runs it. On the way out it must stop cleanly and leave no process.

    `forked` saves seven interpreters' imports, but the services are then not the command's children.
    """
    sandbox = sandbox or best_backend()
    if head_start:
        await give_head_start(Home(path))
    command = [*ARENA, "up", "--home", str(path), "--port", "0", "--sandbox", sandbox, "--json"]
    environment = variables(ARENA_LIMITS__BUDGET=str(budget), **extra)
    if forked:
        process = start_forked(command, environment, stderr or sys.__stderr__)
    else:
        process = await asyncio.create_subprocess_exec(
            *command, stdout=subprocess.PIPE, stderr=stderr, env=environment
        )
    try:
        started = json.loads(await process.stdout.readline())
        async with _connected(Home(path), started["url"]) as arena:
            arena.started, arena.process = started, psutil.Process(process.pid)
            yield arena
            family = [] if exit_status else arena.process.children(recursive=True)
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
    assert process.returncode == exit_status
    assert not [member for member in family if is_alive(member)]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def child_named(arena, name):
    [child] = [child for child in arena.process.children() if name in (child.name(), *child.cmdline()[-1:])]
    return child

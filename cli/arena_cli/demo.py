"""`arena demo`: a small competition, played the way that students and staff would play it."""

import asyncio
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import aiohttp

from arena_cli.admin.rounds.following import follow_round
from arena_cli.output import print_json, print_standings, say
from arena_client.limits import Limits
from arena_common.errors import ArenaError, UsageError
from arena_grading.play.built_in import BUILT_IN_IDS, built_in_file
from arena_ops.arena import describe_runtime, running_arena
from arena_ops.home import DEMO_MARKER, Home
from arena_ops.runner import until_stopped
from arena_ops.staff import Staff, connect
from arena_proto.v1 import registry_pb2, scheduler_pb2

BUDGET = 100
POLL_SECONDS = 0.3


async def run_demo(
    path: Path | None, *, serve: bool, full: bool, port: int | None, sandbox: str | None, as_json: bool
) -> None:
    with ExitStack() as stack:
        home = _demo_home(
            path or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="othello-demo-")))
        )
        budget = Limits().budget if full else BUDGET
        settings = home.settings(port=port, sandbox=sandbox, limits={"budget": budget})
        # The demo publishes a round, so it must never find its way into a real arena's database.
        # Nor does it touch the firewall.
        settings = settings.model_copy(
            update={"database_url": None, "public_url": None, "ladder_network": False}
        )
        if not full:
            say(
                f"To be quick, the demo gives each agent {budget} games to learn from, "
                f"not {Limits().budget:,}; --full plays them all."
            )
        say("Starting PostgreSQL, gateway, registry, scheduler with its worker, envd and sandboxd ...")
        async with (
            running_arena(home, settings, restart=False, trusted=list(BUILT_IN_IDS)) as arena,
            connect(arena.settings) as staff,
            aiohttp.ClientSession(f"{arena.settings.site_url}/api/v1/") as rest,
        ):
            say(describe_runtime(arena.runtime))
            await staff.add_first_account()
            await _upload_agents(staff, rest)
            league = await _play_league(staff)
            if as_json:
                leaderboard = await _call(rest, "GET", "leaderboard")
                print_json({**leaderboard, "sandbox": arena.runtime.backend, "url": arena.settings.site_url})
            else:
                print()
                print_standings(league.standings)
            if serve:
                say(f"\nThe leaderboard is at {arena.settings.site_url}/leaderboard - press Ctrl-C to stop.")
                link = await staff.accounts.IssueSignInLink(staff.account_request("template"))
                say(f"To see the site as a student, sign in at {link.sign_in_url}")
                say(f"To act as staff meanwhile: arena admin --home {home.path} --help")
                await until_stopped()


def _demo_home(path: Path) -> Home:
    home = Home(path)
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(home.path.iterdir()) and not (home.path / DEMO_MARKER).is_file():
        raise UsageError(
            f"{home.path} holds something other than a demo; give --home an empty or new folder."
        )
    (home.path / DEMO_MARKER).touch()
    return home


async def _upload_agents(staff: Staff, rest: aiohttp.ClientSession) -> None:
    say(f"Uploading {len(BUILT_IN_IDS)} agents through the REST API, to be screened and smoke-tested ...")
    testing = []
    for handle in BUILT_IN_IDS:
        token = await _token(staff, handle)
        form = aiohttp.FormData()
        form.add_field("file", built_in_file(handle).read_bytes(), filename=built_in_file(handle).name)
        testing.append((handle, token, await _call(rest, "POST", "submissions", token, form)))
    for handle, token, submission in testing:
        while submission["status"] == "testing":
            await asyncio.sleep(POLL_SECONDS)
            submission = await _call(rest, "GET", f"submissions/{submission['id']}", token)
        if not submission["active"]:
            raise ArenaError(f"The agent {handle} failed its smoke test. {submission['smoke']['problem']}")
        say(f"  {handle}: {submission['filename']} passed and is active")


async def _play_league(staff: Staff) -> scheduler_pb2.Round:
    league = await staff.rounds.StartLeague(
        scheduler_pb2.StartLeagueRequest(actor=staff.actor, tier="ladder")
    )
    say(f"Playing a league round on the {league.progress.heats} ladder environments ...")
    finished = await follow_round(staff, league.id)
    await staff.rounds.PublishRound(staff.round_request(league.id))
    return finished


async def _token(staff: Staff, handle: str) -> str:
    existing = await staff.accounts.ListAccounts(registry_pb2.StaffRequest(actor=staff.actor))
    if handle in [account.handle for account in existing.accounts]:
        return (await staff.accounts.IssueToken(staff.account_request(handle))).token
    request = registry_pb2.AddAccountRequest(actor=staff.actor, handle=handle, approved=True)
    return (await staff.accounts.AddAccount(request)).token


async def _call(
    rest: aiohttp.ClientSession, method: str, path: str, token: str = "", data: object = None
) -> Any:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        async with rest.request(method, path, headers=headers, data=data) as response:
            reply = await response.json(content_type=None)
    except aiohttp.ClientError as error:
        raise ArenaError(
            f"The gateway did not answer ({error}); run again with --home DIR to keep its log."
        ) from error
    if not response.ok:
        raise ArenaError(f"{method} {path} was refused: {reply['detail']}")
    return reply

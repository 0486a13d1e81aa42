"""`arena up`."""

from pathlib import Path

from arena_cli.output import print_json, say
from arena_common.net.rpc import open_channel
from arena_common.service import in_background
from arena_grading.play.runtime_watch import watch_runtime
from arena_ops.arena import StartedArena, describe_runtime, running_arena
from arena_ops.home import DEMO_MARKER, Home
from arena_ops.runner import until_stopped
from arena_ops.staff import connect
from arena_proto.v1.sandboxd_pb2 import DescribeRequest, Runtime
from arena_proto.v1.sandboxd_pb2_grpc import SandboxdStub


async def serve_arena(path: Path, *, port: int | None, sandbox: str | None, as_json: bool) -> None:
    home = Home(path)
    settings = home.settings(port=port, sandbox=sandbox)
    say(f"Starting the arena in {home.path} ...")
    async with running_arena(home, settings, restart=True) as arena:
        (home.path / DEMO_MARKER).unlink(missing_ok=True)
        async with connect(arena.settings) as staff:
            link = await staff.add_first_account()
        say(describe_runtime(arena.runtime))
        url = arena.settings.site_url
        if as_json:
            print_json(
                {"url": url, "home": str(home.path), "sandbox": arena.runtime.backend, "sign_in_url": link}
            )
        else:
            if link:
                print(f"Staff sign-in link, for the account {staff.actor} (it works once): {link}")
            print(f"Serving at {url} - press Ctrl-C to stop.", flush=True)
        async with in_background(announce_changes(arena)):
            await until_stopped()
        say("Stopping ...")


async def announce_changes(arena: StartedArena) -> None:
    async def announce(runtime: Runtime) -> None:
        say(describe_runtime(runtime))

    async with open_channel(arena.settings, role="admin", to="sandboxd") as channel:
        sandboxd = SandboxdStub(channel)
        await watch_runtime(lambda: sandboxd.Describe(DescribeRequest(), timeout=30), arena.runtime, announce)

"""`arena gauntlet`: the server's climb, with no database and no quota."""

from pathlib import Path

import aiohttp

from arena_cli.offline.trials import Setup, play_each, screened_code
from arena_cli.output import print_fields, print_gauntlet
from arena_client.environment import Environment
from arena_client.play.random_mover import key_for_seed
from arena_common.errors import ArenaError
from arena_common.net.messages import from_dict, to_message
from arena_grading.play.climb import climb
from arena_grading.play.seat import RemoteSeat
from arena_grading.scoring import gauntlet_rules
from arena_proto.v1.gauntlet_pb2 import GauntletScore
from arena_proto.v1.sandboxd_pb2 import Runtime

TIMEOUT = aiohttp.ClientTimeout(total=30)


async def environments_at(url: str) -> dict[int, Environment]:
    try:
        async with aiohttp.request("GET", f"{url.rstrip('/')}/api/v1/gauntlet", timeout=TIMEOUT) as reply:
            environments = [from_dict(Environment, each) for each in (await reply.json())["environments"]]
    except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError) as error:
        raise ArenaError(
            f"No arena answers at {url}; give --arena its front page's address, with http:// or https://."
        ) from error
    if not environments:
        raise ArenaError(f"The gauntlet at {url} is not open; leave out --arena, or ask its staff.")
    return dict(enumerate(environments))


async def run_gauntlet(agent: Path, setup: Setup, *, as_json: bool) -> None:
    played: list[gauntlet_rules.Matches] = []

    async def play(seat: RemoteSeat, heat: int, runtime: Runtime) -> None:
        _, matches = await climb(seat, setup.limits, key_for_seed(setup.seed), heat)
        played.append(matches)
        await seat.sandbox.stop()

    code = screened_code(agent, setup.limits)
    await play_each(lambda heat: code, setup, play)
    score = to_message(GauntletScore, gauntlet_rules.score(played))
    (print_fields if as_json else print_gauntlet)(score)

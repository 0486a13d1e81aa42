"""What forked services do in their own process gives what the real subprocesses give."""

import io

import pytest

from arena_client.limits import Limits
from arena_client.screen.bundle import pack
from arena_grading.uploads.screening import screen_streamed
from arena_registry.similarity.steps import COMPARE, SHOW, TOKENISE, run_step
from tests.support.agents import WARNED, agent
from tests.support.machine.shortcuts import SMALL_BYTES, run_small_steps_here, screen_small_files_here


async def streamed(*pieces):
    for piece in pieces:
        yield piece


@pytest.mark.parametrize("source", [WARNED, "def (", WARNED + "\n" * SMALL_BYTES], ids=["ok", "bad", "large"])
async def test_the_screen(source):
    async def outcome(screen):
        data, spool = source.encode(), io.BytesIO()
        return await screen("agent.py", streamed(data[:3], data[3:]), Limits(), spool), spool.read()

    assert await outcome(screen_small_files_here) == await outcome(screen_streamed)


async def test_the_steps_of_a_comparison():
    async def agreed(step, *inputs):
        outputs = await run_small_steps_here(step, streamed(*inputs))
        assert outputs == await run_step(step, streamed(*inputs))
        return outputs

    lines = (f"x = [obs{'[0]' * n}, {'mask + ' * (n % 7)}x.y({'x, ' * (n % 5)})]" for n in range(40))
    bundle = pack({"agent.py": agent("\n".join(lines)).encode()})
    [tokens] = await agreed(TOKENISE, (1, bundle))
    assert await agreed(COMPARE, *((number, tokens["skeleton"].encode()) for number in (1, 2)))
    await agreed(SHOW, (1, bundle), (2, bundle))

import asyncio

import pytest

from arena_common.errors import ArenaError
from arena_ops.children import Child, starting


class NeverReady(Child):
    """Like asyncio when a spawn is cancelled, it needs some turns of the loop to reap what it began."""

    def __init__(self, logs, turns):
        super().__init__("never-ready", logs)
        self.turns = turns
        self.begun = asyncio.Event()
        self.reaped = False

    async def start(self):
        try:
            self.begun.set()
            await asyncio.Future()
        finally:
            for _ in range(self.turns):
                await asyncio.sleep(0)
            self.reaped = True


async def test_a_failure_lets_every_child_that_is_starting_clean_up(tmp_path):
    quick, slow = NeverReady(tmp_path, turns=0), NeverReady(tmp_path, turns=100)

    async def fail_meanwhile():
        async with starting(quick, slow, restart=False):
            await slow.begun.wait()
            raise ArenaError("The database can't be reached.")

    with pytest.raises(ArenaError):
        await fail_meanwhile()
    assert (quick.reaped, slow.reaped) == (True, True)

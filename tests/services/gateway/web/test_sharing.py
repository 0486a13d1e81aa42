import asyncio

import pytest

from arena_gateway.web.sharing import SharedCalls


class Service:
    """Each call waits until the test answers it."""

    def __init__(self):
        self.calls = asyncio.Queue()
        self.ask = SharedCalls(self._call)

    async def _call(self, key):
        answer = asyncio.Future()
        self.calls.put_nowait((key, answer))
        return await answer

    def start(self, key="key"):
        return asyncio.create_task(self.ask(key))


async def test_those_who_ask_during_a_call_share_the_next_one():
    service = Service()
    first = service.start()
    _, old = await service.calls.get()
    later = [service.start() for _ in range(20)]
    old.set_result("old")
    (await service.calls.get())[1].set_result("new")
    assert await asyncio.gather(first, *later) == ["old"] + ["new"] * 20
    assert service.calls.empty()


async def test_other_keys_share_nothing():
    service = Service()
    asked = [service.start(key) for key in ("visitor", "staff")]
    for key, answer in [await service.calls.get() for _ in asked]:
        answer.set_result(f"for {key}")
    assert await asyncio.gather(*asked) == ["for visitor", "for staff"]


async def test_neither_a_failure_nor_one_who_leaves_spoils_anothers_answer():
    service = Service()
    failing = service.start()
    _, answer = await service.calls.get()
    leaving, staying = service.start(), service.start()
    answer.set_exception(ConnectionError())
    _, answer = await service.calls.get()
    leaving.cancel()
    with pytest.raises(ConnectionError):
        await failing
    answer.set_result("sound")
    assert await staying == "sound"


async def test_a_call_that_hangs_does_not_hold_up_the_next(monkeypatch):
    monkeypatch.setattr("arena_gateway.web.sharing.PATIENCE_SECONDS", 0)
    service = Service()
    hanging = service.start()
    _, never = await service.calls.get()
    later = service.start()
    (await service.calls.get())[1].set_result("answer")
    assert (await later, hanging.done()) == ("answer", False)
    never.cancel()

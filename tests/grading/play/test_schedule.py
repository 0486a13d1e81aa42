"""Which pairings and heats play at once."""

import asyncio
import itertools
import math
import random
from collections import defaultdict

import pytest

from arena_grading.play.pairings import UnplayedPairings
from arena_grading.play.schedule import Schedule
from arena_grading.play.slots import WATCH_SECONDS, HeatSlots, Slot, heats_at_once


def play(entrants, cores, seed=0, leaving=None):
    """Each entrant's opponents in order, and the most pairings that played at once."""
    handles = [f"e{number:02}" for number in range(entrants)]
    pairings, trained = UnplayedPairings(itertools.combinations(handles, 2)), set(handles)
    schedule, chance = Schedule(pairings, handles, trained), random.Random(seed)
    met, playing, most = defaultdict(list), [], 0
    while True:
        while len(playing) < cores and (pair := schedule.take()):
            playing.append(pair)
        if not playing:
            return met, most
        most = max(most, len(playing))
        assert len({*itertools.chain(*playing)}) == 2 * len(playing)
        first, second = pair = playing.pop(chance.randrange(len(playing)))
        met[first].append(second)
        met[second].append(first)
        pairings.remove(pair)
        if leaving in pair and len(met[leaving]) == 3:
            trained.remove(leaving)
        schedule.give_back(pair)


@pytest.mark.parametrize("entrants", [2, 3, 8, 21])
def test_each_meets_all_the_others_in_one_order_whatever_the_cores_and_the_timing(entrants):
    alone, _ = play(entrants, 1)
    assert {len(set(opponents)) for opponents in alone.values()} == {entrants - 1}
    for cores, seed in itertools.product([2, 4, 64], range(3)):
        assert play(entrants, cores, seed) == (alone, min(cores, entrants // 2))


def test_the_others_play_on_when_one_leaves():
    met, _ = play(8, 4, leaving="e05")
    assert met == play(8, 1, leaving="e05")[0]
    assert sum(map(len, met.values())) == 2 * (21 + 3)


@pytest.mark.parametrize(
    ("cores", "entrants", "heats"), [(2, 4, 1), (8, 300, 1), (128, 300, 1), (32, 16, 4), (2, 3, 2), (8, 1, 8)]
)
def test_a_worker_holds_one_copy_of_a_class_that_can_fill_its_cores(cores, entrants, heats):
    assert heats_at_once(cores, entrants) == heats


class Worker:
    """Of 8 cores and 100 bytes, whose clock the test moves."""

    def __init__(self):
        self.now, self.playing, self._heats = 0, {}, {}
        self.slots = HeatSlots(lambda: self.now)

    async def _heat(self, name, slot):
        async with self.slots.take(slot):
            self.playing[name] = slot
            await asyncio.Future()

    async def start(self, name, entrants, needs=math.inf, agent_limit=1):
        self._heats[name] = asyncio.create_task(
            self._heat(name, Slot(8, 100, entrants, agent_limit, lambda: needs))
        )
        await self._settle()

    async def end(self, *names):
        for name in names:
            self._heats[name].cancel()
            self.playing.pop(name, None)
        await self._settle()

    def use(self, cores, seconds=WATCH_SECONDS):
        with self.slots.using_cores(cores):
            self.now += seconds
        return self.slots.limit()

    async def _settle(self):
        for _ in range(10):
            await asyncio.sleep(0)


async def test_a_large_heat_waits_for_small_ones_and_then_plays_alone():
    worker = Worker()
    for name, entrants in {"small": 6, "also small": 6, "large": 30, "late": 6}.items():
        await worker.start(name, entrants)
    assert ([*worker.playing], worker.slots.limit()) == (["small", "also small"], 1)
    assert worker.playing["small"].room_bytes == 50
    await worker.end("small", "also small")
    assert ([*worker.playing], worker.playing["large"].room_bytes) == (["large"], 100)
    await worker.end("large")
    assert ([*worker.playing], worker.slots.limit()) == (["late"], 3)
    await worker.end("late")


@pytest.mark.parametrize(("needs", "playing"), [(math.inf, 1), (70, 1), (40, 2), (10, 3)])
async def test_a_small_class_plays_only_as_many_heats_as_are_known_to_fit(needs, playing):
    worker = Worker()
    for name in range(4):
        await worker.start(name, 6, needs, agent_limit=50)
    assert (len(worker.playing), worker.slots.limit()) == (playing, playing)
    await worker.end(*range(4))


@pytest.mark.parametrize(("needs", "most"), [(math.inf, 1), (41, 1), (40, 2), (26, 3), (1, 8)])
async def test_a_slow_agent_lets_more_heats_in_as_far_as_memory_allows(needs, most):
    worker = Worker()
    await worker.start(0, 30, needs)
    assert [worker.use(8), worker.use(6), worker.use(1, seconds=9)] == [1, 1, 1]
    while worker.use(1) > len(worker.playing):
        await worker.start(len(worker.playing), 30, needs)
        assert worker.slots.limit() == 1  # until the cores have been watched again
    assert [slot.room_bytes for slot in worker.playing.values()] == [100 / most] * most
    await worker.end(*worker.playing)


async def test_a_larger_class_does_not_take_the_room_that_was_spare_for_a_smaller_one():
    worker = Worker()
    await worker.start("slow", 30, needs=10)
    assert worker.use(1) == 2
    await worker.start("larger", 300)
    assert [*worker.playing] == ["slow"]
    await worker.end("slow", "larger")

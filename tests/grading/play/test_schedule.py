"""Which pairings and heats play at once."""

import asyncio
import itertools
import random
from collections import defaultdict

import pytest

from arena_grading.play.pairings import UnplayedPairings
from arena_grading.play.schedule import Schedule
from arena_grading.play.slots import HeatSlots, heats_at_once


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


async def test_a_large_heat_waits_for_small_ones_and_then_plays_alone():
    slots, playing = HeatSlots(), set()
    ends = defaultdict(asyncio.Event)

    async def heat(name, at_once):
        async with slots.take(at_once):
            playing.add(name)
            await ends[name].wait()
            playing.remove(name)

    async def after_ending(*names):
        for name in names:
            ends[name].set()
        for _ in range(5):
            await asyncio.sleep(0)
        return playing, slots.limit

    async with asyncio.TaskGroup() as heats:
        for name, at_once in {"small": 3, "also small": 3, "large": 1, "late": 3}.items():
            heats.create_task(heat(name, at_once))
        assert await after_ending() == ({"small", "also small"}, 1)
        assert await after_ending("small", "also small") == ({"large"}, 1)
        assert await after_ending("large") == ({"late"}, 3)
        ends["late"].set()

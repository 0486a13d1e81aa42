import itertools
from collections import Counter
from contextlib import ExitStack

import pytest

from arena_sandboxd.cores import PATIENCE_SECONDS, TURN_SECONDS, CorePool


class Claims:
    def __init__(self, cores):
        self.now = 0
        self.pool = CorePool(cores, clock=lambda: self.now)
        self._open = {}

    def add(self, count, urgent=False, league=False, slow_seconds=None):
        stack = ExitStack()
        claim = stack.enter_context(
            self.pool.claim(count, urgent=urgent, league=league, slow_seconds=slow_seconds)
        )
        self._open[claim] = stack
        return claim

    def release(self, claim):
        self._open.pop(claim).close()

    def pass_time(self, seconds):
        self.now += seconds
        self.pool.review()

    def wanted(self):
        return [claim for claim in self._open if claim.wanted.is_set()]


def test_a_claim_for_more_than_there_are_gets_all():
    assert Claims([3, 5]).add(4).cores == [3, 5]


def test_small_claims_do_not_pass_a_large_one():
    claims = Claims([0, 1])
    holder, large, small = claims.add(1), claims.add(2), claims.add(1)
    assert (holder.cores, large.cores, small.cores) == ([0], [], [])
    claims.release(holder)
    assert (large.cores, small.cores) == ([0, 1], [])
    claims.release(large)
    assert small.cores == [0]


def test_a_claim_that_gives_up_lets_the_next_through():
    claims = Claims([0, 1])
    _, large, small = claims.add(1), claims.add(2), claims.add(1)
    claims.release(large)
    assert small.cores == [1]


def test_urgent_claims_go_first_in_their_own_order():
    claims = Claims([0])
    holder, plain, first, second = claims.add(1), claims.add(1), claims.add(1, True), claims.add(1, True)
    for leaving, next_in in [(holder, first), (first, second), (second, plain)]:
        assert not next_in.granted.is_set()
        claims.release(leaving)
        assert next_in.cores == [0]


def test_only_as_many_holders_are_asked_as_urgent_claims_need():
    claims = Claims(range(4))
    large, one, other = claims.add(2), claims.add(1), claims.add(1)
    claims.add(1)
    assert claims.wanted() == []
    for expected in ([one], [one, other], [large, one, other]):
        claims.add(1, urgent=True)
        assert claims.wanted() == expected


def test_one_large_holder_is_asked_rather_than_several():
    claims = Claims(range(3))
    _, large = claims.add(1), claims.add(2)
    claims.add(2, urgent=True)
    assert claims.wanted() == [large]


def test_free_cores_count_toward_an_urgent_claim():
    claims = Claims(range(3))
    one, _ = claims.add(1), claims.add(1)
    claims.add(2, urgent=True)
    assert claims.wanted() == [one]


def test_urgent_holders_are_never_asked():
    claims = Claims([0])
    claims.add(1, urgent=True)
    claims.add(1, urgent=True)
    assert claims.wanted() == []


def test_another_holder_is_asked_when_the_first_is_slow_to_leave():
    claims = Claims([0, 1])
    slow, other = claims.add(1), claims.add(1)
    urgent = claims.add(1, urgent=True)
    claims.pass_time(PATIENCE_SECONDS / 2)
    assert claims.wanted() == [slow]
    claims.pass_time(PATIENCE_SECONDS / 2)
    assert claims.wanted() == [slow, other]
    claims.release(other)
    assert urgent.cores == [1]


@pytest.mark.parametrize("league", [True, False])
def test_a_side_that_had_the_cores_to_itself_gives_way_at_once_and_owes_one_turn(league):
    claims = Claims([0])
    holder, behind_it = claims.add(1, league=league), claims.add(1, league=league)
    claims.pass_time(1000)
    assert claims.wanted() == []
    newcomer = claims.add(1, league=not league)
    assert claims.wanted() == [holder]
    claims.release(holder)
    assert (newcomer.cores, behind_it.cores) == ([0], [])
    claims.pass_time(1.5 * TURN_SECONDS)
    assert claims.wanted() == []
    claims.pass_time(0.5 * TURN_SECONDS)
    assert claims.wanted() == [newcomer]


@pytest.mark.parametrize(
    ("cores", "league_count", "trial_seconds"),
    [*itertools.product([1, 2, 3], [1, 2], [0.25, 300]), (8, 2, 300)],
)
def test_runs_and_a_league_round_get_half_the_cores_each(cores, league_count, trial_seconds):
    claims, used, ages = Claims(range(cores)), Counter(), {}
    for league in [True, False] * max(2, cores):
        ages[claims.add(league_count if league else 1, league=league)] = 0
    for _ in range(1000):
        claims.pass_time(0.25)
        for claim in [claim for claim in ages if claim.cores]:
            used[claim.league] += claim.count
            ages[claim] += 0.25
            if claim.wanted.is_set() or (not claim.league and ages[claim] >= trial_seconds):
                del ages[claim]
                claims.release(claim)
                ages[claims.add(claim.count, league=claim.league)] = 0
    assert used[True] / used.total() == pytest.approx(0.5, abs=0.02)
    assert used.total() >= 0.75 * 1000 * cores


async def test_a_turn_ends_with_no_claim_coming_or_going():
    claims = Claims([0])
    holder, _ = claims.add(1, league=True), claims.add(1)
    assert claims.wanted() == []
    claims.now += TURN_SECONDS
    await holder.wanted.wait()
    assert claims.wanted() == [holder]


def test_slow_claims_share_half_the_cores_and_the_least_served_goes_first():
    claims = Claims([0, 1])
    holder, long, short = (claims.add(1, slow_seconds=seconds) for seconds in (5, 60, 3))
    assert (holder.cores, long.cores, short.cores, claims.add(1).cores) == ([0], [], [], [1])
    claims.release(holder)
    assert (long.cores, short.cores) == ([], [0])


def test_an_urgent_claim_asks_a_heat_before_a_slow_smoke_test():
    claims = Claims([0, 1])
    slow, heat = claims.add(1, slow_seconds=2), claims.add(1)
    claims.add(1, urgent=True)
    assert claims.wanted() == [heat]
    claims.add(1, urgent=True)
    assert claims.wanted() == [slow, heat]


def test_smoke_tests_that_turn_slow_leave_a_core_to_the_heats():
    claims = Claims([0, 1])
    _, second, _ = claims.add(1, urgent=True), claims.add(1, urgent=True), claims.add(1)
    claims.pool.mark_slow(0)
    assert claims.wanted() == []
    claims.pass_time(1)
    claims.pool.mark_slow(1)
    assert claims.wanted() == [second]


@pytest.mark.parametrize("cores", [1, 2, 8])
def test_endless_slow_smoke_tests_stop_neither_runs_nor_league_games(cores):
    claims, used, ages = Claims(range(cores)), Counter(), {}
    kinds = {
        "run": {"count": 1},
        "league": {"count": 2, "league": True},
        "slow": {"count": 1, "slow_seconds": 9},
    }
    for kind in [*kinds] * max(2, cores):
        ages[claims.add(**kinds[kind]), kind] = 0
    for _ in range(2000):
        claims.pass_time(0.25)
        for claim, kind in [key for key in ages if key[0].cores]:
            used[kind] += claim.count
            ages[claim, kind] += 0.25
            if claim.wanted.is_set() or ages[claim, kind] >= 30:
                del ages[claim, kind]
                claims.release(claim)
                ages[claims.add(**kinds[kind]), kind] = 0
    assert used["slow"] / used.total() <= 0.55
    assert min(used.values()) / used.total() >= 0.2
    assert len(used) == 3

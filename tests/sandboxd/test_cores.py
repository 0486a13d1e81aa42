from contextlib import ExitStack

import pytest

from arena_common.errors import ArenaError
from arena_sandboxd.cores import CorePool, usable_cores


class Claims:
    def __init__(self, cores):
        self.pool = CorePool(cores)
        self._open = {}

    def add(self, count, urgent=False):
        stack = ExitStack()
        claim = stack.enter_context(self.pool.claim(count, urgent=urgent))
        self._open[claim] = stack
        return claim

    def release(self, claim):
        self._open.pop(claim).close()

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


def test_a_core_that_the_machine_lacks_is_an_error():
    with pytest.raises(ArenaError, match=r"core 9999, .* choose from \[\d"):
        usable_cores([9999])

"""Counted in this gateway's memory, so a restart forgives everyone."""

import math
import time

from limits import RateLimitItem
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from arena_gateway.problems import Problem


class RateLimit:
    def __init__(self, rate: RateLimitItem, what: str) -> None:
        self._rate = rate
        self._what = what
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def spend(self, key: str) -> None:
        if not self._limiter.hit(self._rate, key):
            wait = max(1, math.ceil(self._limiter.get_window_stats(self._rate, key).reset_time - time.time()))
            raise Problem(
                429,
                f"That is more than {self._rate.amount} {self._what}; try again in {wait} seconds.",
                headers={"Retry-After": str(wait)},
            )

"""Counted in this gateway's memory, so a restart forgives everyone."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import web
from limits import RateLimitItem
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from arena_gateway.web.problems import Problem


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


class ConcurrencyLimit:
    def __init__(self, at_once: int, what: str) -> None:
        self._at_once = at_once
        self._what = what
        self._held: Counter[str] = Counter()

    @contextmanager
    def hold(self, key: str) -> Iterator[None]:
        if self._held[key] >= self._at_once:
            raise Problem(429, f"You have {self._at_once} {self._what}; let one end, and try again.")
        self._held[key] += 1
        try:
            yield
        finally:
            self._held[key] -= 1


class AddressLimit:
    """For what can be done without an account."""

    def __init__(self, rate: RateLimitItem, what: str, proxies: Sequence[IPv4Network | IPv6Network]) -> None:
        self._limit = RateLimit(rate, what)
        self._proxies = proxies

    def spend(self, request: web.Request, handle: str = "") -> None:
        """With a handle, that account has a count of its own."""
        forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
        self._limit.spend(handle or client_of([*forwarded, request.remote or ""], self._proxies))


def client_of(hops: Sequence[str], proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The last hop that is no proxy of ours. Whatever comes before that one, the client wrote itself."""
    client = ""
    for hop in reversed(hops):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        # One IPv6 subscriber has a whole /64 to choose from.
        client = str(address if address.version == 4 else IPv6Network((int(address), 64), strict=False))
        if not any(address in network for network in proxies):
            break
    return client

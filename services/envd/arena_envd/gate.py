"""Halts a referee between two calls, when no clock runs, so that sandboxes can be paused in mid-game."""

import asyncio
import threading
from typing import Any

from arena_envd import _referee


class Gate:
    """While shut, halts the referee before its next call to this seat. Use it only from the event loop."""

    def __init__(self, seat: _referee.Seat) -> None:
        self._seat = seat
        self._opened: threading.Event | None = None
        self.reached: asyncio.Future[Any] = asyncio.Future()
        # The referee's running call that involves this seat, if any.
        self.play: asyncio.Future[Any] | None = None

    def shut(self) -> None:
        if self._opened:
            return
        # A new event and future each time, so that a late signal from an earlier halt is ignored.
        opened = self._opened = threading.Event()
        reached = self.reached = asyncio.Future()

        def tell() -> None:
            if not reached.done():
                reached.set_result(None)

        def wait() -> None:
            reached.get_loop().call_soon_threadsafe(tell)
            opened.wait()

        self._seat.hold(wait)

    def open(self) -> None:
        if self._opened:
            self._seat.hold(None)
            self._opened.set()
            self._opened = None


async def first_reached(gates: dict[str, Gate]) -> str:
    """The name of the shut gate at which the referee waits, or "" once it is not playing."""
    plays = {gate.play for gate in gates.values() if gate.play and not gate.play.done()}
    if plays:
        arrivals = [gate.reached for gate in gates.values()]
        await asyncio.wait([*plays, *arrivals], return_when=asyncio.FIRST_COMPLETED)
    return next((name for name, gate in gates.items() if gate.reached.done()), "")

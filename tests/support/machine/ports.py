import secrets
from contextlib import suppress

from arena_common.errors import ArenaError
from arena_common.net.ports import listen


def free_ports(count):
    """The first of some in a row, below those that the kernel hands out by itself."""
    while True:
        first = 10_000 + secrets.randbelow(20_000)
        with suppress(ArenaError):
            for port in range(first, first + count):
                listen("127.0.0.1", port).close()
            return first

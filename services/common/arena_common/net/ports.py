import errno
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from arena_common.errors import ArenaError

_REMEDIES = {
    errno.EADDRINUSE: "stop the program that has it, or choose another with --port",
    errno.EACCES: "choose a port above 1023 with --port",
}


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=512)
    except UnicodeError as error:
        raise ArenaError(f"{host!r} is not a host name; set host to an address of this machine.") from error
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "set host to an address of this machine")
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise ArenaError(f"Port {port} on {host} can't be used ({cause}); {remedy}.") from error


@contextmanager
def reserved(host: str, port: int) -> Iterator[int]:
    """A free port, which the kernel gives to no outgoing connection while its server is not up."""
    with listen(host, port) as probe:
        family, address = probe.family, probe.getsockname()
    with socket.socket(family) as holder:
        if sys.platform == "linux":  # elsewhere the server could not bind beside it
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if family == socket.AF_INET6:
                holder.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            holder.bind(address)
        yield address[1]

import errno
import socket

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

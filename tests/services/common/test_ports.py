import socket
import sys

import pytest

from arena_common.errors import ArenaError
from arena_common.net.ports import listen, reserved


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds the port")
def test_a_reserved_port_is_free_for_its_server_and_for_no_client():
    with reserved("127.0.0.1", 0) as port:
        for _start in range(2):
            with socket.socket() as client, pytest.raises(OSError, match="in use"):
                client.bind(("127.0.0.1", port))
            listen("127.0.0.1", port).close()


def test_a_port_in_use_cannot_be_reserved():
    with listen("127.0.0.1", 0) as server, pytest.raises(ArenaError, match="another with --port"):
        reserved("127.0.0.1", server.getsockname()[1]).__enter__()

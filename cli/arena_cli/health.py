"""A container's health check: `python -m arena_cli.health SERVICE`.

It runs every few seconds beside timed agents, so it reads its variables without importing the settings.
"""

import os
import sys
from pathlib import Path

TIMEOUT_SECONDS = 5


def check_site() -> None:
    from http.client import HTTPConnection

    connection = HTTPConnection("127.0.0.1", int(os.environ["ARENA_PORT"]), timeout=TIMEOUT_SECONDS)
    connection.request("GET", "/healthz")
    if (status := connection.getresponse().status) != 200:
        sys.exit(f"/healthz answered {status}.")


def check_service(role: str) -> None:
    import grpc

    folder = Path(os.environ.get("ARENA_TLS_DIR", "/etc/arena/tls"))
    files = [(folder / name).read_bytes() for name in ("authority.crt", f"{role}.key", f"{role}.crt")]
    address = os.environ[f"ARENA_ADDRESSES__{role.upper()}"].replace("0.0.0.0:", "127.0.0.1:")
    options = [("grpc.ssl_target_name_override", role), ("grpc.enable_http_proxy", 0)]
    with grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), options) as channel:
        check: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(
            "/grpc.health.v1.Health/Check"
        )
        try:
            check(b"", timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            sys.exit(f"{role} does not answer at {address}: {error.details()}")


if __name__ == "__main__":
    if sys.argv[1] == "gateway":
        check_site()
    else:
        check_service(sys.argv[1])

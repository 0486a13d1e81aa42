"""An arena on another machine."""

import socket
import ssl
from pathlib import Path

from arena_common.errors import ArenaError, UsageError
from arena_common.settings import Settings, admin_addresses

TIMEOUT_SECONDS = 10
FILES = ("authority.crt", "admin.crt", "admin.key")
COPY_THEM = "copy authority.crt, admin.crt and admin.key from tls/ in the arena's home"


def remote_settings(address: str, tls_dir: Path | None) -> Settings:
    """Tests each service over plain TLS first, since gRPC reports any failure as "unavailable"."""
    try:
        addresses = admin_addresses(address)
    except ValueError:
        raise UsageError(
            f"--address can't be {address!r}; give HOST:PORT, such as arena.example.edu:7400."
        ) from None
    if tls_dir is None:
        raise UsageError(
            f"--address needs --tls-dir or ARENA_TLS_DIR; {COPY_THEM} into a folder, and give that."
        )
    tls_dir = tls_dir.expanduser()
    context = _tls_context(tls_dir)
    for service, place in addresses.items():
        _greet(service, place, context, tls_dir)
    return Settings.model_construct(tls_dir=tls_dir, addresses=addresses)


def _tls_context(tls_dir: Path) -> ssl.SSLContext:
    authority, certificate, key = paths = [tls_dir / name for name in FILES]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["h2"])
    try:
        for path in paths:
            path.read_bytes()  # ssl's own error would not name the file
        context.load_verify_locations(authority)
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise ArenaError(
            f"The files in {tls_dir} are damaged or don't belong together; {COPY_THEM}."
        ) from error
    except OSError as error:
        raise ArenaError(f"{error.filename} can't be read ({error.strerror}); {COPY_THEM}.") from error
    return context


def _greet(service: str, address: str, context: ssl.SSLContext, tls_dir: Path) -> None:
    host, _, port = address.rpartition(":")
    check = "check that --address is the arena's admin_address"
    try:
        connection = socket.create_connection((host.strip("[]"), int(port)), TIMEOUT_SECONDS)
    except (socket.gaierror, UnicodeError) as error:
        raise ArenaError(f"No machine is called {host}; check --address.") from error
    except OSError as error:
        raise ArenaError(
            f"Nothing answers at {address}, where the {service} should be ({error.strerror or 'timed out'}); "
            f"{check}, that the arena is up, and that no firewall blocks that port or the next."
        ) from error
    try:
        secured = context.wrap_socket(connection, server_hostname=service)
    except ssl.SSLCertVerificationError as error:
        if "mismatch" in error.verify_message:
            raise ArenaError(
                f"{address} is another of the arena's services, not its {service}; {check}."
            ) from error
        raise ArenaError(
            f"{address} is not the arena that {tls_dir / FILES[0]} is from ({error.verify_message}); "
            f"check --address, or {COPY_THEM}."
        ) from error
    except OSError as error:
        raise ArenaError(
            f"What answers at {address} is not an arena's {service}; {check}, not the site's."
        ) from error
    with secured:
        try:
            accepted = secured.recv(1)  # the server speaks first, once it has checked our certificate
        except OSError:
            accepted = b""
    if not accepted:
        raise ArenaError(f"The arena at {address} does not accept {tls_dir / FILES[1]}; {COPY_THEM}.")

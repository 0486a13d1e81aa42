"""gRPC servers and channels. Processes know each other by mutual TLS, and staff show a token."""

import asyncio
import ssl
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health
from prometheus_client import Histogram

from arena_common.errors import ArenaError
from arena_common.logs import log
from arena_common.net.roles import ASSISTANT, Directory, Role, why_not
from arena_common.settings import Settings, admin_addresses
from arena_proto.v1.registry_pb2 import Account

Code = grpc.StatusCode
Context = grpc.aio.ServicerContext[Any, Any]

DEFAULT_DEADLINE_SECONDS = 30
PIECE_BYTES = 1024 * 1024  # a message may have 4 MiB

_KEEPALIVE = [
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_SERVER_OPTIONS = [
    *_KEEPALIVE,
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.so_reuseport", 0),
]
_CHANNEL_OPTIONS = [
    *_KEEPALIVE,
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.enable_http_proxy", 0),
]

_calls = Histogram("arena_rpc_seconds", "gRPC calls served", ["method", "code"])


class Refusal(Exception):
    """A handler's "no". The message reaches the person who asked, so it names the remedy."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def not_now(*lines: str) -> Refusal:
    """The request is sound, but the arena's state does not allow it."""
    return Refusal(Code.FAILED_PRECONDITION, "\n".join(lines))


invalid = partial(Refusal, Code.INVALID_ARGUMENT)
not_found = partial(Refusal, Code.NOT_FOUND)
forbidden = partial(Refusal, Code.PERMISSION_DENIED)


# Staff read a refusal in a terminal or in the console.
TO_OVERRIDE = "add `--override`, or tick Override in the console"


def listed(items: Iterable[str], separator: str = "; ", max_bytes: int = 1500) -> str:
    """As many as a refusal has room for. gRPC drops a status of over 8 kB."""
    items, size = list(items), 0
    for count, item in enumerate(items):
        size += len(item.encode()) + len(separator)
        if count and size > max_bytes:
            return f"{separator.join(items[:count])}{separator}and {len(items) - count} more"
    return separator.join(items)


def require(account: Account, role: Role) -> str:
    """Gives the handle as it is stored."""
    if reason := why_not(account, role):
        raise forbidden(reason)
    return account.handle


def caller_role(context: Context) -> str:
    """The name on the caller's certificate. Empty on staff_address, which asks for none."""
    names = context.auth_context().get("x509_common_name", [])
    return b"".join(names).decode()


def pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))


@asynccontextmanager
async def grpc_server(
    settings: Settings,
    role: str,
    *servicers: object,
    outages: tuple[type[Exception], ...] = (),
    directory: Directory | None = None,
) -> AsyncIterator[Callable[[], Awaitable[None]]]:
    """`outages` are the errors that mean "try again later".

    Whoever watches its health hears that it is stopping before any call is cut off. A service that ends its
    calls itself first awaits the function that this gives.
    """
    server = grpc.aio.server(interceptors=[_Guard(role, outages, directory)], options=_SERVER_OPTIONS)
    state = health.aio.HealthServicer()
    for servicer in (state, *servicers):
        # gRPC generates a function add_X_to_server beside each base class X.
        [base] = (each for each in type(servicer).__mro__ if each.__module__.endswith("_pb2_grpc"))
        getattr(sys.modules[base.__module__], f"add_{base.__name__}_to_server")(servicer, _ByName(server))
    authority, key, certificate = _read_credentials(settings, role)
    credentials = grpc.ssl_server_credentials([(key, certificate)], authority, require_client_auth=True)
    ports = [(settings.address(role), f"ARENA_ADDRESSES__{role.upper()}", credentials)]
    for name, kind in (
        ("admin_address", credentials),
        ("staff_address", grpc.ssl_server_credentials([(key, certificate)])),
    ):
        if (pair := getattr(settings, name)) and (address := admin_addresses(pair).get(role)):
            ports.append((address, f"{name}, which takes two ports in a row on this machine", kind))
    for address, setting, kind in ports:
        try:
            server.add_secure_port(address, kind)
        except RuntimeError as error:
            raise ArenaError(
                f"{role} can't listen on {address}; "
                f"stop what is using that address, or set another in {setting}."
            ) from error
    await server.start()
    try:
        yield state.enter_graceful_shutdown
    finally:
        await state.enter_graceful_shutdown()
        await server.stop(grace=1)


def open_channel(settings: Settings, *, role: str, to: str) -> grpc.aio.Channel:
    authority, key, certificate = _read_credentials(settings, role)
    return _channel(settings.address(to), to, grpc.ssl_channel_credentials(authority, key, certificate))


def open_staff_channel(address: str, authority: str, token: str, *, to: str) -> grpc.aio.Channel:
    """To a staff_address, as whoever holds the token."""
    both = grpc.ssl_channel_credentials(authority.encode()), grpc.access_token_call_credentials(token)
    return _channel(admin_addresses(address)[to], to, grpc.composite_channel_credentials(*both))


def _channel(address: str, name: str, credentials: grpc.ChannelCredentials) -> grpc.aio.Channel:
    options = [*_CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", name)]
    channel = grpc.aio.secure_channel(address, credentials, options=options)
    # An interceptor could do this too, but at the price of a task and two more objects for every call.
    vars(channel)["unary_unary"] = partial(_with_default_deadline, channel.unary_unary)
    return channel


def _with_default_deadline(declare: Callable[..., Any], *method: Any, **options: Any) -> Callable[..., Any]:
    send = declare(*method, **options)

    def call(request: Any, *, timeout: float | None = None, **given: Any) -> Any:
        return send(request, timeout=DEFAULT_DEADLINE_SECONDS if timeout is None else timeout, **given)

    return call


def tls_context(settings: Settings, role: str, *, server: bool) -> ssl.SSLContext:
    """The same mutual TLS for a plain socket. A server must still check its peer's role."""
    _read_credentials(settings, role)  # for its message, since ssl does not say which file is missing
    authority, key, certificate = _credential_files(settings, role)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(authority)
    context.load_cert_chain(certificate, key)
    return context


def private_key(settings: Settings, role: str) -> bytes:
    return _read_credentials(settings, role)[1]


def _credential_files(settings: Settings, role: str) -> list[Path]:
    return [settings.tls_dir / name for name in ("authority.crt", f"{role}.key", f"{role}.crt")]


def _read_credentials(settings: Settings, role: str) -> list[bytes]:
    try:
        return [path.read_bytes() for path in _credential_files(settings, role)]
    except OSError as error:
        raise ArenaError(
            f"{error.filename} can't be read: {error.strerror}. "
            "Set ARENA_TLS_DIR to the tls folder that `arena up` makes in its home."
        ) from error


class _ByName:
    """Has the server look each method up by its name.

    For methods that are registered it keeps a task each, and goes through them all at every call.
    """

    def __init__(self, server: grpc.aio.Server) -> None:
        self.add_generic_rpc_handlers = server.add_generic_rpc_handlers

    def add_registered_method_handlers(self, *_: object) -> None:
        pass


@dataclass(frozen=True)
class _Guard(grpc.aio.ServerInterceptor):
    """Checks each caller's role, turns exceptions into statuses, and counts the calls."""

    role: str
    outages: tuple[type[Exception], ...]
    directory: Directory | None

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler, method = await continuation(handler_call_details), handler_call_details.method
        if handler is None or method.startswith("/grpc.health."):
            return handler
        shape = "_".join(
            "stream" if on else "unary" for on in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, shape)

        async def reply(request: Any, context: Context) -> Any:
            async with self.guarded(method, behaviour, request, context):
                return await behaviour(request, context)

        async def stream(request: Any, context: Context) -> None:
            # Closing the generator here, and not when it is collected, ends what it holds at once.
            async with (
                self.guarded(method, behaviour, request, context),
                aclosing(behaviour(request, context)) as messages,
            ):
                async for message in messages:
                    try:
                        await context.write(message)
                    except grpc.aio.InternalError:  # how a caller that has gone away shows
                        return

        return handler._replace(**{shape: stream if handler.response_streaming else reply})

    @asynccontextmanager
    async def guarded(
        self, method: str, behaviour: Any, request: Any, context: Context
    ) -> AsyncIterator[None]:
        started, code = time.monotonic(), Code.OK
        try:
            await self.admit(method, behaviour, request, context)
            yield
        except asyncio.CancelledError:
            code = Code.CANCELLED
            raise
        except Exception as error:
            code, message = self.status_of(error, method)
            await context.abort(code, message)
        finally:
            _calls.labels(method, code.name).observe(time.monotonic() - started)

    async def admit(self, method: str, behaviour: Any, request: Any, context: Context) -> None:
        """Afterwards the actor of a staff method is someone with its role, spelt as it is stored."""
        certificate = caller_role(context)
        if (certificate or "admin") not in getattr(behaviour, "callers", ()):
            raise forbidden(f"The role {certificate or 'staff'!r} may not call {method}.")
        if not certificate:
            assert self.directory
            header = dict(context.invocation_metadata() or ()).get("authorization", "")
            account = await self.directory.by_token(str(header).removeprefix("Bearer "))
            handle = require(account, behaviour.staff or ASSISTANT)
            if hasattr(request, "actor"):
                request.actor = handle
        elif behaviour.staff and hasattr(
            request, "actor"
        ):  # with no actor, the owner's certificate is enough
            assert self.directory
            request.actor = require(await self.directory.by_handle(request.actor), behaviour.staff)

    def status_of(self, error: Exception, method: str) -> tuple[Code, str]:
        if isinstance(error, Refusal):
            return error.code, str(error)
        if isinstance(error, ArenaError):
            return Code.FAILED_PRECONDITION, str(error)
        if isinstance(error, grpc.aio.AioRpcError):  # another service's answer, passed on
            return error.code(), error.details() or ""
        if isinstance(error, self.outages):
            log.warning("outage", method=method, error=repr(error))
            return Code.UNAVAILABLE, f"The {self.role} can't reach its database; try again in a moment."
        log.error("call_failed", method=method, exc_info=error)
        return Code.INTERNAL, f"The {self.role} failed; staff can find the cause in its log."

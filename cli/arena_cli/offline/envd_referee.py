"""The referee behind the kit's `--envd`: a real envd, with the agents as plain processes beside it."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena_client.console import ToolError
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.matches import OpenSeat, PracticeSeat
from arena_client.screen.bundle import AgentCode
from arena_common.errors import ArenaError
from arena_ops.runner import quiet_grpc


@asynccontextmanager
async def envd_referee(address: str | None) -> AsyncIterator[OpenSeat]:
    """With no `address`, an envd is started for the occasion."""
    quiet_grpc()
    import grpc

    from arena_grading.play.errors import Interrupted
    from arena_ops.home import checked_settings
    from arena_ops.temporary_grader import temporary_grader

    try:
        async with (
            temporary_grader(checked_settings(sandbox="process"), address) as grader,
            grader.cores(1) as core,
        ):

            @asynccontextmanager
            async def open_seat(
                code: AgentCode, environment: Environment, limits: Limits
            ) -> AsyncIterator[PracticeSeat]:
                async with grader.seat(code, environment, limits, core) as seat:
                    yield seat
                    said = (await seat.sandbox.stop()).stderr
                gap = f"\n[{said.dropped_bytes} bytes left out]\n".encode() if said.dropped_bytes else b""
                sys.stderr.write((said.head + gap + said.tail).decode(errors="replace"))

            yield open_seat
    except ArenaError as error:
        raise ToolError(str(error)) from None
    except (grpc.aio.AioRpcError, Interrupted) as error:
        cause = error.details() if isinstance(error, grpc.aio.AioRpcError) else error
        advice = (
            "It must run on this machine, as you, with the certificates in ARENA_TLS_DIR"
            if address
            else "Try again"
        )
        raise ToolError(f"envd could not referee ({cause}). {advice}, or leave --envd out.") from None

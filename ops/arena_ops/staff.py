"""A staff member's connection to a running arena."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import grpc

from arena_common.errors import ArenaError, UsageError
from arena_common.net.rpc import open_channel, open_staff_channel
from arena_common.net.stubs import ArenaStubs
from arena_common.settings import Settings
from arena_ops import FIRST_STAFF_HANDLE
from arena_ops.credentials import Credential
from arena_proto.v1 import registry_pb2, scheduler_pb2

POLL_SECONDS = 0.5
TIMEOUT_SECONDS = 60  # long enough for the scheduler to restart


class Staff(ArenaStubs):
    def __init__(self, registry: grpc.aio.Channel, scheduler: grpc.aio.Channel, actor: str) -> None:
        super().__init__(registry, scheduler)
        self.actor = actor

    def account_request(self, handle: str) -> registry_pb2.AccountRequest:
        return registry_pb2.AccountRequest(actor=self.actor, handle=handle)

    def round_request(self, round_id: int) -> scheduler_pb2.RoundRequest:
        return scheduler_pb2.RoundRequest(actor=self.actor, id=round_id)

    async def with_estimate(
        self, entries: registry_pb2.Entries, tier: str, budget: int | None = None
    ) -> tuple[registry_pb2.Entries, scheduler_pb2.Estimate]:
        request = scheduler_pb2.EstimateRequest(
            actor=self.actor, entrants=entries.entrants, tier=tier, budget=budget
        )
        return entries, await self.rounds.EstimateRound(request)

    async def add_first_account(self) -> str | None:
        """Returns the account's sign-in link, or None if the arena already has accounts."""
        try:
            return (
                await self.accounts.AddAccount(registry_pb2.AddAccountRequest(handle=self.actor))
            ).sign_in_url
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.ALREADY_EXISTS:
                raise
            return None

    async def follow(
        self, round_id: int, show: Callable[[scheduler_pb2.Round], None] = lambda state: None
    ) -> scheduler_pb2.Round:
        """Polls a round until it stops, passing each state to `show`. Raises if it stops unfinished."""
        while True:
            state: scheduler_pb2.Round = await self.rounds.GetRound(
                self.round_request(round_id), wait_for_ready=True, timeout=TIMEOUT_SECONDS
            )
            show(state)
            if state.status not in ("queued", "running"):
                break
            await asyncio.sleep(POLL_SECONDS)
        if state.status == "cancelled":
            raise ArenaError(f"Round {round_id} was cancelled.")
        if state.status != "finished":
            then = f", then run `arena admin rounds resume {round_id}`" if state.status == "halted" else ""
            raise ArenaError(
                f"Round {round_id} {state.status} after errors of the arena's own; "
                f"fix the error that `arena admin rounds show {round_id}` gives{then}."
            )
        return state


@asynccontextmanager
async def connect(way_in: Settings | Credential, actor: str = FIRST_STAFF_HANDLE) -> AsyncIterator[Staff]:
    """With settings, it uses the owner's certificate. A refusal inside the block becomes a one-line error."""
    if isinstance(way_in, Credential):
        channel = partial(open_staff_channel, way_in.address, way_in.authority, way_in.token)
        check = (
            f"that nothing blocks {way_in.address} or the next port, and that the credential is this arena's"
        )
    else:
        channel = partial(open_channel, way_in, role="admin")
        check = "and see its logs"
    async with channel(to="registry") as registry, channel(to="scheduler") as scheduler:
        try:
            yield Staff(registry, scheduler, actor)
        except grpc.aio.AioRpcError as error:
            if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                raise ArenaError(
                    f"The arena does not answer; check that `arena up` is serving, {check}."
                ) from error
            wrong_call = error.code() == grpc.StatusCode.INVALID_ARGUMENT
            raise (UsageError if wrong_call else ArenaError)(error.details()) from error

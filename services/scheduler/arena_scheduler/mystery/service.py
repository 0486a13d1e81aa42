"""gRPC handlers for mystery boards. Each step is stored, and nothing runs between steps."""

import asyncio
import secrets
from dataclasses import asdict

from google.protobuf.empty_pb2 import Empty

from arena_client.boards.draw import SECRET_BYTES, draw_tier
from arena_client.environment import Environment
from arena_common.database import Connection, Pool, load_queries, transaction
from arena_common.errors import reraising
from arena_common.net.messages import from_dict, from_message, to_message
from arena_common.net.roles import callers
from arena_common.net.rpc import Context, invalid, not_found, not_now
from arena_proto.v1 import game_pb2, mystery_pb2_grpc
from arena_proto.v1 import mystery_pb2 as pb
from arena_scheduler.mystery.game import MAX_GAMES, Mystery, NotNow
from arena_scheduler.tiers import store as tiers

IDLE_DAYS = 30
MAX_KEPT = 50_000

sql = load_queries(__file__)


class Mysteries(mystery_pb2_grpc.MysteriesServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._drawing = asyncio.Lock()  # one at a time, so that visitors can't crowd out the rounds' calls

    @callers("gateway")
    async def StartMystery(self, request: Empty, context: Context) -> pb.Mystery:
        await sql.make_room(self._pool, days=IDLE_DAYS, kept=MAX_KEPT - 1)
        ladder = [from_message(Environment, each) for each in await tiers.read_tier(self._pool, "ladder")]
        async with self._drawing:
            [environment] = await asyncio.to_thread(
                draw_tier, secrets.token_bytes(SECRET_BYTES), "mystery", ladder, size=1
            )
        mystery, secret = Mystery(environment), secrets.token_hex(16)
        mystery.begin()
        await sql.add(self._pool, secret=secret, state=asdict(mystery))
        return _shown(secret, mystery)

    @callers("gateway")
    async def GetMystery(self, request: pb.MysteryRequest, context: Context) -> pb.Mystery:
        async with transaction(self._pool) as connection:
            return _shown(request.secret, await _locked(connection, request.secret))

    @callers("gateway")
    async def StepMystery(self, request: pb.MysteryStep, context: Context) -> pb.Mystery:
        async with transaction(self._pool) as connection:
            mystery = await _locked(connection, request.secret)
            with reraising(NotNow, not_now):
                _take(request, mystery)
            await sql.save(connection, secret=request.secret, state=asdict(mystery))
        return _shown(request.secret, mystery)


async def _locked(connection: Connection, secret: str) -> Mystery:
    state = await sql.lock(connection, secret=secret) if secret.isalnum() else None
    if state is None:
        raise not_found(f"There is no such mystery; one is kept for {IDLE_DAYS} idle days. Start another.")
    return from_dict(Mystery, state)


def _take(request: pb.MysteryStep, mystery: Mystery) -> None:
    if mystery.guess is not None:
        raise NotNow("This mystery has been revealed; start another.")
    if request.steps != mystery.steps:
        raise NotNow(f"The mystery has moved on, to {mystery.steps} steps; look at it again.")
    match request.WhichOneof("step"):
        case "action":
            mystery.move(request.action)
        case "finish":
            mystery.finish()
        case "next_game":
            mystery.next_game()
        case "guess":
            mystery.make_guess(request.guess)
        case _:
            raise invalid("Give one of action, finish, next_game and guess.")
    mystery.steps += 1


def _shown(secret: str, mystery: Mystery) -> pb.Mystery:
    position = mystery.position
    board = game_pb2.BoardView(
        rows=mystery.environment.marked(position),
        legal=position.moves() if mystery.guess is None else [],
        placed=mystery.actions[-1] if mystery.actions else None,
    )
    shown = pb.Mystery(secret=secret, steps=mystery.steps, board=board, my_color=mystery.color)
    shown.games_left = MAX_GAMES - mystery.game - 1
    shown.outcomes.extend(to_message(pb.Mystery.Outcome, outcome) for outcome in mystery.outcomes)
    if mystery.guess is not None:
        environment = to_message(game_pb2.Environment, mystery.environment)
        shown.answer.CopyFrom(
            pb.Mystery.Answer(
                environment=environment,
                guess=mystery.guess,
                right=mystery.is_guessed,
                games=len(mystery.outcomes),
            )
        )
    return shown

"""envd's gRPC handlers. Games run on threads, in C, without the GIL."""

import asyncio
import secrets
import ssl
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.empty_pb2 import Empty
from google.protobuf.wrappers_pb2 import BoolValue
from prometheus_client import Counter, Gauge

from arena_client.engine import BLACK
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.process_seat import HOST_START_SECONDS
from arena_client.play import wire
from arena_client.play.games import LOST_TURN, OUT_OF_TIME
from arena_client.play.random_mover import tape
from arena_common.net.messages import from_message
from arena_common.net.roles import callers
from arena_common.net.rpc import Code, Context, Refusal, grpc_server, invalid, private_key, tls_context
from arena_common.settings import Settings
from arena_engine.environments import native_rules
from arena_envd import _referee
from arena_envd.finals import Finals
from arena_envd.gate import Gate, first_reached
from arena_envd.opponents import Opponent, named_opponent
from arena_envd.relay import Relay
from arena_envd.seats import local_seat, native_seat
from arena_grading.record import sealed
from arena_proto.v1 import envd_pb2 as pb
from arena_proto.v1 import envd_pb2_grpc
from arena_proto.v1.game_pb2 import Game

Result = TypeVar("Result")
Player = _referee.Seat | Opponent

# Each thread waits for one agent. Threads start on demand, so about one for each core exists.
MAX_THREADS = 1024

_seats_open = Gauge("arena_envd_seats", "Agents connected to a referee")
_games = Counter("arena_envd_games", "Games refereed", ["kind"])


@dataclass(frozen=True)
class OpenedSeat:
    seat: _referee.Seat
    gate: Gate
    environment: Environment
    limits: Limits
    relay: Relay | None

    def check_same_heat(self, other: "OpenedSeat") -> None:
        if (self.environment, self.limits) != (other.environment, other.limits):
            raise invalid("The two seats are not in the same heat.")

    def report(self, games_played: int = 0, games: Sequence[Any] = ()) -> pb.SeatReport:
        fields: dict[str, Any] = {"usage": self.seat.usage, "breakdown": self.seat.breakdown}
        fields["unstoppable"] = self.seat.unstoppable
        fields["conditions"] = self.relay.conditions if self.relay else self.seat.conditions
        return pb.SeatReport(games_played=games_played, games=games, **fields)


class Envd(envd_pb2_grpc.EnvdServicer):
    def __init__(
        self, secret_dir: Path, threads: ThreadPoolExecutor, tls: ssl.SSLContext, finals: Finals
    ) -> None:
        self._secret_dir = secret_dir
        self._finals = finals
        self._threads = threads
        self._tls = tls
        self._seats: dict[str, OpenedSeat] = {}
        self._sealing = asyncio.Lock()
        _seats_open.set_function(lambda: len(self._seats))

    @callers("worker")
    async def OpenSeat(self, request: pb.OpenSeatRequest, context: Context) -> AsyncIterator[pb.SeatOpened]:
        environment, limits = self._environment(request), Limits().changed(request.limits)
        relay, name = None, secrets.token_hex(16)
        with ExitStack() as stack:
            if request.HasField("relay"):
                relay = stack.enter_context(closing(await self._on_thread(Relay, request.relay, self._tls)))
                seat = native_seat(relay, environment, limits)
            else:
                seat = await self._on_thread(local_seat, Path(request.wire), environment, limits)
            await self._await_host(seat)
            self._seats[name] = OpenedSeat(seat, Gate(seat), environment, limits, relay)
            stack.callback(lambda: self._seats.pop(name).gate.open())
            del seat  # the pipes close with the last reference, and a traceback would keep this one
            yield pb.SeatOpened(seat=name)
            await asyncio.Future()

    @callers("worker")
    async def Prepare(self, request: pb.SeatOnCore, context: Context) -> pb.SeatReport:
        seated = self._find(request)
        await self._on_thread(seated.seat.prepare, wire.env_info(seated.environment, seated.limits.budget))
        return seated.report()

    @callers("worker")
    async def SelfPlay(self, request: pb.SelfPlayRequest, context: Context) -> pb.SeatReport:
        seated = self._find(request.player)
        games: list[dict[str, Any]] = []
        arguments = (
            request.games,
            request.game_seconds,
            request.slice_seconds,
            *([games] if request.record else []),
        )
        played = await self._play([seated], seated.seat.self_play, *arguments)
        _games.labels("self_play").inc(played)
        return seated.report(played, games)

    @callers("worker")
    async def PlayOpponent(self, request: pb.PlayOpponentRequest, context: Context) -> pb.SeatReport:
        seated = self._find(request.player)
        games = await self._play([seated], _play_opponent, seated.seat, request)
        _games.labels("evaluation").inc(len(games))
        return seated.report(len(games), games)

    @callers("worker")
    async def Freeze(self, request: pb.SeatOnCore, context: Context) -> pb.SeatReport:
        seated = self._find(request)
        await self._on_thread(seated.seat.freeze)
        return seated.report()

    @callers("worker")
    async def PlayLeagueGame(self, request: pb.LeagueGameRequest, context: Context) -> pb.LeagueGameReport:
        black, white = self._find(request.black), self._find(request.white)
        black.check_same_heat(white)
        arguments = black.seat, white.seat, black.limits.pairing_seconds, False, _so_far(request.so_far)
        game: Any = await self._play([black, white], _referee.play, *arguments, request.share_a_core)
        _games.labels("league").inc()
        return pb.LeagueGameReport(game=game, black=black.report(), white=white.report())

    @callers("worker")
    async def PlayTurn(self, request: pb.TurnRequest, context: Context) -> pb.TurnReport:
        seated = self._find(request.player)
        position = native_rules(seated.environment).start()
        for action in request.actions:
            position = position.lose_turn() if action == LOST_TURN else position.play(action)
        action, seconds = await self._on_thread(seated.seat.turn, position, request.allowed_seconds)
        return pb.TurnReport(action=action, seconds=seconds, player=seated.report())

    @callers("worker")
    async def Steer(self, request: pb.SteerRequest, context: Context) -> pb.SteerReply:
        # Gates are shut before any is opened, or the referee could slip through.
        held = {player.seat: self._find(player).gate for player in request.players if player.held}
        for player in request.players:
            self._find(player)
        return pb.SteerReply(due=await first_reached(held))

    @callers("worker")
    async def Practise(self, request: pb.PracticeRequest, context: Context) -> pb.PracticeReport:
        player = self._find(request.player)
        rival = self._find(request.rival) if request.HasField("rival") else None
        player.check_same_heat(rival or player)
        sides = _sides(player.seat, rival.seat if rival else tape(request.game.seed), request.game)
        game: Any = await self._on_thread(_referee.play, *sides, 0, True)
        _games.labels("practice").inc()
        return pb.PracticeReport(game=game, player=player.report(), rival=rival.report() if rival else None)

    @callers("scheduler")
    async def SealFinal(self, request: pb.SealFinalRequest, context: Context) -> pb.SealedTier:
        taken = [from_message(Environment, environment) for environment in request.taken]

        async def seal_once() -> sealed.SealedTier:
            async with self._sealing:
                return await asyncio.to_thread(
                    sealed.seal, self._secret_dir, taken, variants=request.variants, suite=request.suite
                )

        # Shielded, so that a cancelled call keeps the lock and a second draw can't run concurrently.
        tier = await asyncio.shield(seal_once())
        ids = [environment.id for environment in tier.environments]
        return pb.SealedTier(digest=tier.digest, ids=ids, mover_key=tier.mover_key)

    @callers("scheduler")
    async def Unseal(self, request: Empty, context: Context) -> pb.SealedFile:
        return pb.SealedFile(content=sealed.read_file(self._secret_dir) or b"")

    @callers("worker")
    async def HasFinal(self, request: pb.FinalDigest, context: Context) -> BoolValue:
        return BoolValue(value=self._finals.find(request.digest) is not None)

    @callers("scheduler")
    async def WrapFinal(self, request: pb.FinalDigest, context: Context) -> pb.Envelope:
        return self._finals.wrap(request.digest)

    @callers("worker")
    async def TakeFinal(self, request: pb.Envelope, context: Context) -> Empty:
        self._finals.take(request)
        return Empty()

    def _environment(self, request: pb.OpenSeatRequest) -> Environment:
        if not request.HasField("sealed"):
            return from_message(Environment, request.environment)
        if (tier := self._finals.find(request.sealed.digest)) is None:  # the next attempt delivers it
            raise Refusal(Code.UNAVAILABLE, "This envd does not have that final; it may have been restarted.")
        return tier.environments[request.sealed.index]

    def _find(self, player: pb.SeatOnCore) -> OpenedSeat:
        seated = self._seats.get(player.seat)
        if seated is None:
            raise Refusal(Code.UNAVAILABLE, "That seat is gone; envd may have been restarted.")
        if player.HasField("core") and not seated.relay:
            seated.seat.move_to(player.core)
        if player.held:
            seated.gate.shut()
        else:
            seated.gate.open()
        return seated

    async def _play(
        self, seats: Sequence[OpenedSeat], call: Callable[..., Result], *arguments: object
    ) -> Result:
        play: asyncio.Future[Any] = asyncio.ensure_future(self._on_thread(call, *arguments))
        for seated in seats:
            seated.gate.play = play
        try:
            result: Result = await play
            return result
        finally:
            for seated in seats:
                seated.gate.play = None  # or a traceback would keep the seat alive and its wire open

    async def _on_thread(self, call: Callable[..., Result], *arguments: object) -> Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, call, *arguments)
        except ConnectionError as error:
            raise Refusal(
                Code.UNAVAILABLE,
                f"envd stood still or lost sandboxd's relay ({error}); "
                "if this lasts, check the machine's load, relay_address and the network.",
            ) from error

    async def _await_host(self, seat: _referee.Seat) -> None:
        if not await self._on_thread(seat.await_ready, HOST_START_SECONDS):
            raise Refusal(Code.ABORTED, "The agent host did not start.")


def _sides(agent: Player, other: Player, draw: pb.RandomGame) -> tuple[Player, Player]:
    return (agent, other) if draw.agent_color == BLACK else (other, agent)


def _so_far(game: Game) -> tuple[tuple[int, ...], float, float]:
    return tuple(game.actions), game.black_seconds, game.white_seconds


def _play_opponent(seat: _referee.Seat, request: pb.PlayOpponentRequest) -> list[dict[str, Any]]:
    games: list[dict[str, Any]] = []
    stop = time.monotonic() + request.slice_seconds
    for draw in request.games:
        black, white = _sides(seat, named_opponent(request.opponent, draw.seed), draw)
        so_far = _so_far(Game() if games else request.so_far)
        game = _referee.play(black, white, request.game_seconds, False, so_far)
        if game is None or seat.breakdown:
            break
        games.append(game)
        if time.monotonic() > stop or game["ending"] == OUT_OF_TIME:
            break
    return games


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[None]:
    threads = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="referee")
    finals = Finals(settings.secret_dir, private_key(settings, "envd"))
    envd = Envd(settings.secret_dir, threads, tls_context(settings, "envd", server=False), finals)
    try:
        async with grpc_server(settings, "envd", envd):
            yield
    finally:
        threads.shutdown(wait=False, cancel_futures=True)

"""An agent in a sandbox, refereed by envd. This is where what the referee saw becomes a fault."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from arena_client.limits import Limits
from arena_client.play import faults
from arena_client.play.faults import Breakdown, Fault
from arena_client.play.games import OUT_OF_TIME, PLAYED_OUT, Game, Usage
from arena_client.play.random_mover import RandomGame
from arena_client.play.trial import RANDOM_OPPONENT
from arena_common.net.messages import from_message, to_message
from arena_common.wire_files import longest_call
from arena_grading.play.cores import Cores
from arena_grading.play.sandbox import Sandbox
from arena_grading.play.timing import TIME_FAULTS, TOO_SLOW, MachineSpeed, Timing, with_time_back
from arena_proto.v1 import envd_pb2 as pb
from arena_proto.v1 import game_pb2
from arena_proto.v1.sandboxd_pb2 import ExitRecord
from arena_proto.v1.wire_pb2 import Conditions

Report = TypeVar("Report")

# How long envd plays on before it reports.
SLICE_SECONDS = 2
MAX_CALLS_IN_A_GAME = 500
# A paused game may wait indefinitely for cores, but a call with no deadline gets a short default.
NO_DEADLINE_SECONDS = 365 * 24 * 3600
NEW_GAME = Game((), 0, 0, 0)


def decide_fault(breakdown: Breakdown, record: ExitRecord, limits: Limits) -> Fault:
    if record.status == ExitRecord.OUT_OF_MEMORY:
        return faults.out_of_memory(limits)
    if record.status == ExitRecord.TOO_MANY_PROCESSES:
        return faults.too_many_processes(limits)
    exit_code = record.exit_code if record.status == ExitRecord.EXITED else None
    return faults.judge(breakdown, exit_code, limits, record.stderr.head + record.stderr.tail)


class RemoteSeat:
    """The kit's `trial.Seat`, and a player of league games. `cores` is where its trial runs."""

    def __init__(
        self, envd: Any, name: str, sandbox: Sandbox, cores: Cores, limits: Limits, speed: MachineSpeed
    ) -> None:
        self.sandbox = sandbox
        self.usage = Usage()
        self.fault: Fault | None = None
        self._games_played = 0
        self._finished_games: list[Game] = []  # against built-in opponents, over all tries at this trial
        self._illegal_before = Usage().illegal  # in the earlier tries
        self._envd = envd
        self._name = name
        self._cores = cores
        self._limits = limits
        # The referee's own clocks end a call long before this does.
        self._deadline = 60 + longest_call(
            limits.start_seconds + MAX_CALLS_IN_A_GAME * limits.call_hard_seconds
        )
        self._speed = speed
        self._conditions = Conditions()
        self._since = self._before_last_report = (Conditions(), Usage())
        self._lost_a_game_on_time = False
        self._keeper_can_stop_it = sandbox.can_share_a_core

    def play_again_after(self, earlier: "RemoteSeat | None") -> None:
        """The games that an earlier try finished keep their results, and its illegal moves still count."""
        if earlier:
            self._finished_games, self._illegal_before = earlier._finished_games, earlier.usage.illegal

    def forget_games(self) -> None:
        """Call once the trial is final. The games of a whole class would be most of the worker's memory."""
        self._finished_games, self._games_played = [], 0

    def earns_a_new_trial(self, replays_so_far: int) -> bool:
        return self.fault is not None and self.timing().earns_a_replay(replays_so_far)

    @property
    def lost_a_turn_on_time(self) -> bool:
        return self.usage.illegal[TOO_SLOW] > self._since[1].illegal[TOO_SLOW]

    def start_stretch(self) -> None:
        """Start a new period of play for `timing` to measure."""
        self._since, self._lost_a_game_on_time = (self._conditions, self.usage), False

    def timing(self) -> Timing:
        loss: str | None
        if self.fault:
            loss = self.fault.kind if self.fault.kind in TIME_FAULTS else None
        elif self._lost_a_game_on_time:
            loss = OUT_OF_TIME
        else:
            loss = TOO_SLOW if self.lost_a_turn_on_time else None
        # For a timeout, only the core's speed since the previous report matters.
        timing = self._timing(loss, *(self._before_last_report if loss == "call_timeout" else self._since))
        return replace(
            timing, excused_seconds=self._conditions.excused_seconds - self._since[0].excused_seconds
        )

    def _timing(self, loss: str | None, conditions: Conditions, usage: Usage) -> Timing:
        # Usage excludes `prepare`, which has its own clock.
        charged = self.usage.seconds - usage.seconds or self._limits.start_seconds
        return self._speed.timing(loss, conditions, self._conditions, charged)

    async def prepare(self) -> None:
        await self._accept(await self._envd.Prepare(self._player(), timeout=self._deadline))
        self.start_stretch()

    async def self_play(
        self, games: int, game_seconds: float | None = None, record: list[Game] | None = None
    ) -> None:
        while games:
            await self._give_way_if_wanted()
            request = pb.SelfPlayRequest(
                player=self._player(),
                games=games,
                game_seconds=game_seconds,
                slice_seconds=SLICE_SECONDS,
                record=record is not None,
            )
            report = await self._steered(self._envd.SelfPlay, request, self._cores)
            if record is not None:
                record += (from_message(Game, game) for game in report.games)
            await self._accept(report)
            games -= report.games_played

    async def play_random(self, games: Sequence[RandomGame], game_seconds: float | None = None) -> list[Game]:
        return await self.play_opponent(RANDOM_OPPONENT, games, game_seconds)

    async def play_opponent(
        self,
        opponent: str,
        games: Sequence[RandomGame],
        game_seconds: float | None = None,
        record: list[Game] | None = None,
    ) -> list[Game]:
        """`opponent` is a name that envd knows. Each of `games` gives the agent's colour, and its seed.

        A game whose clock ran out on a slow core goes on from where it stood. Each game is also appended to
        `record` as it ends, so a fault loses none.
        """
        played: list[Game] = []
        so_far, resumed = NEW_GAME, 0
        while len(played) < len(games):
            await self._give_way_if_wanted()
            request = pb.PlayOpponentRequest(
                player=self._player(),
                opponent=opponent,
                games=[to_message(pb.RandomGame, game) for game in games[len(played) :]],
                game_seconds=game_seconds,
                slice_seconds=SLICE_SECONDS,
                so_far=to_message(game_pb2.Game, so_far),
            )
            report = await self._steered(self._envd.PlayOpponent, request, self._cores)
            await self._note(report)
            ended = [from_message(Game, game) for game in report.games]
            if len(ended) != 1:
                so_far, resumed = NEW_GAME, 0
            timing = self._timing(OUT_OF_TIME, *self._before_last_report)
            if ended and ended[-1].ending == OUT_OF_TIME and timing.earns_a_replay(resumed):
                so_far, resumed = with_time_back(ended.pop(), so_far, timing), resumed + 1
            else:
                so_far, resumed = NEW_GAME, 0
            ended = [self._first_finished(game) for game in ended]
            played += ended
            if record is not None:
                record += ended
            if self.fault:
                raise self.fault
        self._lost_a_game_on_time |= any(game.ending == OUT_OF_TIME for game in played)
        return played

    def _first_finished(self, game: Game) -> Game:
        """The result that counts for `game`, which an earlier try may already have finished."""
        self._games_played += 1
        if self._games_played > len(self._finished_games):
            self._finished_games.append(game)
        return self._finished_games[self._games_played - 1]

    async def freeze(self) -> None:
        await self._accept(await self._envd.Freeze(self._player(), timeout=self._deadline))

    async def play_black_against(self, white: "RemoteSeat", cores: Cores, so_far: Game = NEW_GAME) -> Game:
        """Nothing else may run on `cores`. If either seat then has a `fault`, the game is unfinished."""
        await _place([self, white], cores, self)
        request = pb.LeagueGameRequest(
            black=self._player(),
            white=white._player(),
            so_far=to_message(game_pb2.Game, so_far),
            share_a_core=len(cores.numbers) == 1 and _all_may_be_awake([self, white], cores),
        )
        report = await self._steered(self._envd.PlayLeagueGame, request, cores, white)
        await self._note(report.black)
        await white._note(report.white)
        if report.black.unstoppable or report.white.unstoppable:
            self._keeper_can_stop_it &= not report.black.unstoppable
            white._keeper_can_stop_it &= not report.white.unstoppable
            if request.share_a_core and report.game.ending == PLAYED_OUT and not (self.fault or white.fault):
                return await self.play_black_against(white, cores, from_message(Game, report.game))
        if report.game.ending == OUT_OF_TIME:
            late = self if report.game.black_seconds > report.game.white_seconds else white
            late._lost_a_game_on_time = True
        return from_message(Game, report.game)

    async def play_turn(self, actions: Sequence[int], allowed: float, core: int) -> tuple[int, float]:
        """Wakes the agent for one turn. Returns its action and time taken. Check `fault` afterwards."""
        await self.sandbox.run_on(core)
        request = pb.TurnRequest(player=self._player(), actions=actions, allowed_seconds=allowed)
        report = await self._envd.PlayTurn(request, timeout=60 + longest_call(allowed))
        await self._note(report.player)
        await self.sandbox.pause()
        return report.action, report.seconds

    async def practise(self, game: RandomGame, rival: "RemoteSeat | None") -> Game:
        request = pb.PracticeRequest(
            player=self._player(),
            game=to_message(pb.RandomGame, game),
            rival=rival._player() if rival else None,
        )
        report = await self._envd.Practise(request, timeout=self._deadline)
        await self._accept(report.player)
        if rival:
            await rival._note(report.rival)
            if rival.fault:
                raise rival.fault.of_the_opponent()
        return from_message(Game, report.game)

    def _player(self, *, held: bool = False) -> pb.SeatOnCore:
        return pb.SeatOnCore(seat=self._name, core=self.sandbox.core, held=held or self.sandbox.core is None)

    async def _steered(
        self, call: Callable[..., Awaitable[Report]], request: object, cores: Cores, *others: "RemoteSeat"
    ) -> Report:
        """Runs `call`. Between moves, gives up wanted cores, or passes a shared core to the mover."""
        seats = {seat._name: seat for seat in (self, *others)}
        playing = asyncio.ensure_future(call(request, timeout=NO_DEADLINE_SECONDS))
        try:
            while not playing.done():
                if _all_may_be_awake(list(seats.values()), cores):
                    async with asyncio.timeout(self._deadline):
                        await cores.wait_unless_wanted(playing)
                # The last `_steer` of this loop resumes the referee, or finds that the call has ended.
                while not playing.done() and (due := await self._steer(list(seats.values()), cores)):
                    await _place(list(seats.values()), cores, seats[due])
            return playing.result()
        finally:
            playing.cancel()

    async def _steer(self, seats: list["RemoteSeat"], cores: Cores) -> str:
        request = pb.SteerRequest(players=[seat._player(held=cores.wanted) for seat in seats])
        reply: pb.SteerReply = await self._envd.Steer(request, timeout=self._deadline)
        return reply.due

    async def _give_way_if_wanted(self) -> None:
        if self._cores.wanted:
            await _place([self], self._cores, self)

    async def _accept(self, report: pb.SeatReport) -> None:
        await self._note(report)
        if self.fault:
            raise self.fault

    async def _note(self, report: pb.SeatReport) -> None:
        self._before_last_report = (self._conditions, self.usage)
        self.usage = from_message(Usage, report.usage)
        for cause, count in self._illegal_before.items():
            self.usage.illegal[cause] += count
        self._speed.note(self._conditions, report.conditions)
        self._conditions = report.conditions
        if report.HasField("breakdown"):
            breakdown = Breakdown(report.breakdown.kind, report.breakdown.detail)
            record = await self.sandbox.stop(faults.EXIT_GRACE_SECONDS if breakdown.kind == "closed" else 0)
            self.fault = decide_fault(breakdown, record, self._limits)


def _all_may_be_awake(seats: list[RemoteSeat], cores: Cores) -> bool:
    """True if each seat has a core, or envd can stop the waiting one. Otherwise the worker must pause it."""
    return len(seats) <= len(cores.numbers) or all(seat._keeper_can_stop_it for seat in seats)


async def _place(seats: list[RemoteSeat], cores: Cores, mover: RemoteSeat) -> None:
    """Yields the cores if they are wanted. Then wakes all seats, or only the mover if they can't all run."""
    if cores.wanted:
        await all_of(*(seat.sandbox.pause() for seat in seats))
        await cores.give_way()
    running = seats if _all_may_be_awake(seats, cores) else [mover]
    await all_of(*(seat.sandbox.pause() for seat in seats if seat not in running))
    staying = {seat.sandbox.core: seat for seat in running if seat.sandbox.core in cores.numbers}
    moving = [seat for seat in running if seat not in staying.values()]
    spare = [core for core in cores.numbers if core not in staying] or cores.numbers
    await all_of(*(seat.sandbox.run_on(core) for seat, core in zip(moving, itertools.cycle(spare))))


async def all_of(*steps: Awaitable[None]) -> None:
    for result in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result

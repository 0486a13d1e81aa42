"""Plays whole games and keeps the clocks. envd has the same referee in C, and tests hold the two equal."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol, Union

from arena_client.engine import BLACK, WHITE, Position
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play import agent_host
from arena_client.play.faults import Breakdown
from arena_client.play.games import ILLEGAL_MOVES, LOST_TURN, OUT_OF_TIME, PLAYED_OUT, Game, Usage
from arena_client.play.journal import EXAM, FREEZING, LEAGUE, LEARNING, MATCH, Episode, Journal
from arena_client.play.random_mover import RandomGame, RandomMover


class Reply(NamedTuple):
    action: int = agent_host.NO_ACTION
    status: int = agent_host.OK
    detail: str = ""
    seconds: float = 0.0


class Outcome(NamedTuple):
    winner: int
    black_discs: int
    white_discs: int
    my_color: int
    games_used: int
    budget: int


class Link(Protocol):
    """How calls reach an agent. Each raises Breakdown if no sound reply comes in time."""

    def prepare(self, environment: Environment, budget: int, timeout: float) -> Reply: ...
    def act(self, position: Position, timeout: float) -> Reply: ...
    def observe_outcome(self, outcome: Outcome, timeout: float) -> Reply: ...
    def freeze(self, timeout: float) -> Reply: ...


class RefereedAgent:
    """One agent in one environment. A `game_seconds` is a clock for one game, in place of the trial's."""

    def __init__(self, link: Link, environment: Environment, limits: Limits) -> None:
        self.link = link
        self.environment = environment
        self.limits = limits
        self.usage = Usage()
        self.games_used = 0
        self.broke_down = False
        self.journal = Journal()

    def prepare(self) -> None:
        try:
            reply = self.link.prepare(self.environment, self.limits.budget, self.limits.start_seconds)
        except Breakdown:
            self.broke_down = True
            raise
        if reply.status == agent_host.LOAD_FAILED:
            raise self._break_down("load_failed", reply.detail)
        self._expect_ok(reply)

    def self_play(self, game_seconds: float | None = None) -> Game:
        game = play_out(self.environment, self, self, game_seconds, LEARNING)
        self.observe(game, WHITE if self.games_used % 2 else BLACK, game_seconds)
        return game

    def practise(self, draw: RandomGame, rival: RefereedAgent | None) -> Game:
        """A game with feedback for both, against `rival` or else the random mover."""
        players: dict[int, Player] = {
            draw.agent_color: self,
            -draw.agent_color: rival or RandomMover(draw.seed),
        }
        game = play_out(self.environment, players[BLACK], players[WHITE], phase=MATCH)
        for color in (BLACK, WHITE):
            player = players[color]
            if isinstance(player, RefereedAgent):
                player.observe(game, color)
        return game.scored()  # after the feedback, which must follow from K alone

    def observe(self, game: Game, color: int, game_seconds: float | None = None) -> None:
        """Spend one game of the budget. A forfeited game gives no outcome."""
        self.games_used += 1
        if game.ending == PLAYED_OUT:
            counts = game.black_discs, game.white_discs
            outcome = Outcome(game.winner, *counts, color, self.games_used, self.limits.budget)
            self.journal.episodes[-1].outcome = outcome
            self._expect_ok(
                self._charged(lambda left: self.link.observe_outcome(outcome, left), game_seconds)
            )

    def freeze(self) -> None:
        self.journal.episodes.append(Episode(FREEZING))
        self._expect_ok(self._charged(self.link.freeze, None))

    def move(self, position: Position, game_seconds: float | None) -> tuple[int, float]:
        """The action or LOST_TURN, and the time that it took."""
        reply = self._charged(lambda left: self.link.act(position, left), game_seconds)
        if reply.status == agent_host.LOAD_FAILED:
            raise self._break_down("garbage", reply.detail)
        self.usage.moves += 1
        self.journal.episodes[-1].moves += 1
        cause = self._illegal_cause(position, reply)
        if cause is None:
            return reply.action, reply.seconds
        self.usage.illegal[cause] += 1
        self.journal.note_illegal()
        self.usage.first_illegal = self.usage.first_illegal or reply.detail
        return LOST_TURN, reply.seconds

    def _illegal_cause(self, position: Position, reply: Reply) -> str | None:
        if reply.seconds > self.limits.act_soft_seconds:
            return "too_slow"
        if reply.status != agent_host.OK:
            return "exception" if reply.status == agent_host.RAISED else "not_an_integer"
        return None if reply.action >= 0 and position.legal >> reply.action & 1 else "illegal_action"

    def _charged(self, call: Callable[[float], Reply], game_seconds: float | None) -> Reply:
        hard, left = self.limits.call_hard_seconds, self.limits.trial_seconds - self.usage.seconds
        timeout = min(hard, left) if game_seconds is None else hard
        try:
            reply = call(timeout)
        except Breakdown as breakdown:
            self.broke_down = True
            if breakdown.kind != "timeout":
                raise
            self.usage.seconds += timeout
            raise Breakdown("clock" if timeout < hard else "timeout") from None
        self.usage.seconds += reply.seconds
        self.journal.charge(reply.seconds)
        return reply

    def _expect_ok(self, reply: Reply) -> None:
        if reply.status != agent_host.OK:
            raise self._break_down("raised" if reply.status == agent_host.RAISED else "garbage", reply.detail)

    def _break_down(self, kind: str, detail: str) -> Breakdown:
        self.broke_down = True
        return Breakdown(kind, detail)


# An agent, or an opponent of the arena's own, which has no clock and never moves illegally.
Player = Union[RefereedAgent, Callable[[Position], int]]


def play(environment: Environment, black: Player, white: Player, game_seconds: float | None = None) -> Game:
    """An evaluation or league game."""
    is_league = isinstance(black, RefereedAgent) and isinstance(white, RefereedAgent)
    return play_out(environment, black, white, game_seconds, LEAGUE if is_league else EXAM).scored()


def play_out(
    environment: Environment,
    black: Player,
    white: Player,
    game_seconds: float | None = None,
    phase: str = EXAM,
) -> Game:
    """A game whose winner is by the rules alone."""
    position, ending = environment.rules.start(), PLAYED_OUT
    actions: list[int] = []
    illegal, seconds = {BLACK: 0, WHITE: 0}, {BLACK: 0.0, WHITE: 0.0}
    for agent in {each for each in (black, white) if isinstance(each, RefereedAgent)}:
        colors = tuple(color for color, each in ((BLACK, black), (WHITE, white)) if each is agent)
        agent.journal.episodes.append(Episode(phase, colors, actions))
    while not position.is_over:
        color = position.player
        player = black if color == BLACK else white
        if isinstance(player, RefereedAgent):
            action, taken = player.move(position, game_seconds)
            illegal[color] += action == LOST_TURN
            seconds[color] += taken
            # In self-play one agent's clock runs for both colours.
            spent = sum(seconds.values()) if black is white else seconds[color]
            if game_seconds is not None and spent > game_seconds:
                ending = OUT_OF_TIME
                break
            if illegal[color] >= player.limits.illegal_moves:
                actions.append(action)
                ending = ILLEGAL_MOVES
                break
        else:
            action = player(position)
        actions.append(action)
        position = position.lose_turn() if action == LOST_TURN else position.play(action)
    winner = environment.winner(position) if ending == PLAYED_OUT else -position.player
    return Game(
        tuple(actions),
        *position.counts(),
        winner,
        ending,
        illegal[BLACK],
        illegal[WHITE],
        seconds[BLACK],
        seconds[WHITE],
    )

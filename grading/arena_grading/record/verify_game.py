"""Replays one recorded game, and says where the record departs from the rules."""

from typing import Any

from arena_client.engine import BLACK, WHITE
from arena_client.limits import Limits
from arena_client.play.games import ILLEGAL_MOVES, LOST_TURN, OUT_OF_TIME, PLAYED_OUT, Game
from arena_client.play.random_mover import RandomGame, RandomMover
from arena_engine import Rules
from arena_grading.record.formats import MICROSECONDS, GameLine

COLORS = {BLACK: "black", WHITE: "white"}
# Times are stored as 32-bit floats, and recorded in whole microseconds.
CLOCK_TOLERANCE = 1e-6


def flaw_in(game: GameLine, rules: Rules, limits: Limits, draw: RandomGame | None) -> str | None:
    """`draw` is the random mover's part in an evaluation game."""
    position: Any = rules.start()  # the C engine's position, with the same interface as the kit's
    mover, movers_color = (RandomMover(draw.seed), -draw.agent_color) if draw else (None, None)
    lost, ending = {BLACK: 0, WHITE: 0}, PLAYED_OUT
    for turn, action in enumerate(game.actions, start=1):
        if position.is_over or ending != PLAYED_OUT:
            return f"turn {turn} comes after the game's end"
        if mover and position.player == movers_color and action != (chosen := mover(position)):
            return f"turn {turn} is {action}, but the random mover chooses {chosen}"
        if action != LOST_TURN:
            try:
                position = position.play(action)
            except (ValueError, OverflowError):
                return f"turn {turn} is {action}, which is not a legal move"
            continue
        lost[position.player] += 1
        if lost[position.player] < limits.illegal_moves:
            position = position.lose_turn()
        else:
            ending = ILLEGAL_MOVES

    late = None
    if ending == PLAYED_OUT and not position.is_over:
        if draw or game.ending != OUT_OF_TIME:  # only league games have a clock of their own
            return "it stops before its end"
        ending, late = OUT_OF_TIME, position.player
        # The answer that came too late is not among the turns, but counts if it was illegal.
        lost[late] += (game.black_illegal if late == BLACK else game.white_illegal) > lost[late]

    discs = position.counts()
    winner = position.winner() if ending == PLAYED_OUT else -position.player
    replayed = Game((), discs[0], discs[1], winner, ending, lost[BLACK], lost[WHITE]).scored()
    for name in ("ending", "black_discs", "white_discs", "black_illegal", "white_illegal", "winner"):
        if getattr(game, name) != getattr(replayed, name):
            return f"{name} is {getattr(game, name)}, but the replay gives {getattr(replayed, name)}"
    return None if draw else _flaw_in_clocks(game, limits, late)


def _flaw_in_clocks(game: GameLine, limits: Limits, late: int | None) -> str | None:
    clock = limits.pairing_seconds * MICROSECONDS
    slack = 1 + clock * CLOCK_TOLERANCE
    for color, used in ((BLACK, game.black_microseconds), (WHITE, game.white_microseconds)):
        if color == late and used < clock - slack:
            return f"{COLORS[color]} loses on time with time left"
        if color != late and used > clock + slack:
            return f"{COLORS[color]} is over its time and does not lose for it"
    return None

"""Minimax to depth 3, with alpha-beta pruning: my move, the reply, my next move. A pass is a ply.

A line of play is worth

    the values of my discs - the values of theirs, at its end
    + mobility * (the moves that I had at the third ply - the moves that they had at the second)

Both terms build up along the line, so the last move is never made. Scores are integers, and count from
the lead in values at the root.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import itemgetter

from board import Board, Values

PASS = -1
UNBOUNDED = 10**9


def search(
    board: Board, mine: int, theirs: int, moves: Sequence[int], values: Values, mobility: int
) -> tuple[int, int]:
    """The best of `moves`, and its score. They may include some that only a hidden rule allows."""
    captures, count_moves, gains, play = board.captures, board.count_moves, board.gains, board.play
    available = captures(mine, theirs)
    branches = []
    for move in moves:
        me, them, gain = play(mine, theirs, available, move, values)
        threats = captures(them, me)
        branches.append((gain - mobility * count_moves(threats), move, me, them, threats))
    branches.sort(key=itemgetter(0), reverse=True)

    # The reply and the third move that were best last time are tried first. Any cell will do to begin with.
    killer = follow_up = best_move = moves[0]
    best = -UNBOUNDED
    for so_far, move, me, them, threats in branches:
        worst = UNBOUNDED
        for reply in _replies(board, them, threats, values, killer):
            if reply == PASS:
                them_next, me_next, loss = them, me, 0
            else:
                them_next, me_next, loss = play(them, me, threats, reply, values)
            score = so_far - loss
            if options := captures(me_next, them_next):
                if worst < UNBOUNDED and (tried := options & board.disc[follow_up]):
                    gain = gains(me_next, tried, values)[follow_up]
                    if score + gain + mobility * count_moves(options) >= worst:
                        continue  # they already have a reply that is as good
                last = gains(me_next, options, values)
                follow_up = max(last, key=last.__getitem__)
                score += last[follow_up] + mobility * len(last)
            if score < worst:
                worst, killer = score, reply
                if worst <= best:
                    break  # I already have a move that is as good
        if worst > best:
            best, best_move = worst, move
    return best_move, best


def _replies(board: Board, them: int, threats: int, values: Values, killer: int) -> Iterator[int]:
    """The killer, which is often the only one needed, and then the greediest first."""
    if not threats:
        yield PASS
        return
    if killer != PASS and threats & board.disc[killer]:
        yield killer
        threats &= ~board.disc[killer]
    gains = board.gains(them, threats, values)
    yield from sorted(gains, key=gains.__getitem__, reverse=True)

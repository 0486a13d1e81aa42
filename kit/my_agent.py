"""Your agent, and the one file you need to edit. As it stands it is a valid submission.

It brackets K from the results of its games, learns what each cell is worth, and picks the move that
steers its lead toward the winning band. It looks one move ahead: search and mobility are left to you.
"""

from __future__ import annotations

import copy
import math
import random
from fractions import Fraction
from typing import Any, ClassVar

# The server restarts your agent for every environment, so only what is written here is known in advance.
# To fill it in, practise with `play_local(agent, preset(0), n_games=2000, opponent=agent)`, then
# print(Agent.LAYOUT_MEMORY) and paste the result. A prior helps only on exactly the same board.
PRIOR_LAYOUTS: dict[Any, Any] = {}

HALF = Fraction(1, 2)
START_DISCS = 4
PROBE_EVERY = 4  # one self-play game in this many hunts for K; the others are random, to measure the cells
CORNER_GUESS = 5  # what a cell that can't be flipped adds to the final lead, until it is measured
GUESS_GAMES = 40  # a guess (0 for any other cell) counts as this many games of evidence
WORTH_WEIGHT = 8  # how far a cell's worth outweighs discs flipped, while the whole game lies ahead
TYPICAL_REPLY = 5  # the lead that one move of the opponent takes back
DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


class Agent:
    # (rows, cols, obstacles) -> {cell: (times played, sum of the final leads of whoever played there)}.
    # It describes a board and never K, so it holds under every winning condition.
    LAYOUT_MEMORY: ClassVar[dict[Any, Any]] = copy.deepcopy(PRIOR_LAYOUTS)

    @classmethod
    def forget_layouts(cls) -> None:
        """Go back to PRIOR_LAYOUTS, as the server's restart does."""
        cls.LAYOUT_MEMORY = copy.deepcopy(PRIOR_LAYOUTS)

    def prepare(self, env_info: Any) -> None:
        rows, cols = env_info["rows"], env_info["cols"]
        obstacles = tuple(sorted((row, col) for row, col in env_info["obstacles"]))
        self.tallies = self.LAYOUT_MEMORY.setdefault((rows, cols, obstacles), {})
        cells = [divmod(cell, cols) for cell in range(rows * cols)]
        free = set(cells) - set(obstacles)
        self.rays = [rays_from(row, col, free, cols) for row, col in cells]
        self.guesses = [0 if can_be_flipped(row, col, free) else CORNER_GUESS for row, col in cells]
        self.direction = 0  # 1 once more discs have won a game, -1 once fewer have
        self.widest_win = HALF  # the largest share of the discs held by either side in a game that was won
        self.narrowest_draw: Fraction | float = math.inf  # the smallest in a draw with unequal counts
        self.final_discs = START_DISCS  # the most that a game has ended with: this shows a turn limit
        self.games = 0
        self.frozen = False
        self.start_game()

    @property
    def k_bracket(self) -> tuple[Fraction | float, Fraction | float]:
        """(low, high) around K. K may equal the end that a draw set, but not the end that a win set."""
        if self.direction > 0:
            return self.widest_win, self.narrowest_draw
        return 1 - self.narrowest_draw, 1 - self.widest_win if self.direction else self.narrowest_draw

    def start_game(self) -> None:
        self.discs = 0
        self.history: list[tuple[int, int]] = []  # (cell, side) of my moves; side 1 made the first of them
        self.rng = random.Random(random.random())
        self.probing = self.games % PROBE_EVERY == PROBE_EVERY - 1
        # Aims are leads, as a part of all discs: a share of 0.6 is a lead of 0.2.
        won, drawn = 2 * float(self.widest_win) - 1, 2 * float(self.narrowest_draw) - 1
        self.probe_aim = (won + min(drawn, 1)) / 2
        self.winning_aim = self.direction * (1 if drawn > 1 else won / 2)

    def act(self, obs: Any, action_mask: Any) -> int:
        if hasattr(obs, "tolist"):  # lists are quicker than numpy to read one cell at a time
            mine, theirs, action_mask = obs[0].ravel().tolist(), obs[1].ravel().tolist(), action_mask.tolist()
        else:
            mine, theirs = ([disc for row in plane for disc in row] for plane in obs[:2])
        moves = [cell for cell, legal in enumerate(action_mask) if legal]
        discs = int(sum(mine) + sum(theirs))
        if discs <= self.discs:  # evaluation games end without a word, but the board shows it
            self.start_game()
        self.discs = discs
        last_cell, last_side = self.history[-1] if self.history else (moves[0], -1)
        side = last_side if mine[last_cell] else -last_side

        # Nobody says which games are scored. But if every disc so far is my own doing, this is self-play.
        practising = not self.frozen and discs <= START_DISCS + len(self.history)
        if practising and self.probing:  # both sides work toward a result that would halve the bracket
            move = self.steer(mine, theirs, moves, side * self.probe_aim)
        elif practising or not self.direction:
            move = self.rng.choice(moves)
        else:
            move = self.steer(mine, theirs, moves, self.winning_aim)
        self.history.append((move, side))
        return move

    def steer(self, mine: list[float], theirs: list[float], moves: list[int], aim: float) -> int:
        """The move after which my final lead looks closest to `aim`."""
        moves_left = max(self.final_discs - self.discs - 1, 0)
        wanted = aim * self.final_discs + TYPICAL_REPLY * (moves_left % 2)
        lead = sum(mine) - sum(theirs)
        weight = WORTH_WEIGHT * moves_left / len(mine)

        def miss(move: int) -> float:
            times, total = self.tallies.get(move, (0, 0))
            worth = (total + GUESS_GAMES * self.guesses[move]) / (times + GUESS_GAMES)
            gain = 1 + 2 * count_flips(self.rays[move], mine, theirs)
            return float(abs(lead + gain + weight * worth - wanted))

        self.rng.shuffle(moves)
        return min(moves, key=miss)

    def observe_outcome(self, outcome: Any) -> None:
        black, white, winner = outcome["black_discs"], outcome["white_discs"], outcome["winner"]
        if black != white:  # equal counts draw under every K, so they say nothing
            share = Fraction(max(black, white), black + white)  # exact, as 24 of 60 draws at K = 0.4
            if winner:
                self.direction = winner if black > white else -winner
                self.widest_win = max(self.widest_win, share)
            else:
                self.narrowest_draw = min(self.narrowest_draw, share)
        # Only random self-play is a fair test of a cell: steered games would carry K into the memory.
        if not self.probing and black + white == START_DISCS + len(self.history):
            for cell, side in self.history:
                times, total = self.tallies.get(cell, (0, 0))
                self.tallies[cell] = times + 1, total + side * (black - white)
        self.final_discs = max(self.final_discs, black + white)
        self.games += 1
        self.start_game()

    def freeze(self) -> None:
        self.frozen = True


def can_be_flipped(row: int, col: int, free: set[tuple[int, int]]) -> bool:
    return any({(row + down, col + right), (row - down, col - right)} <= free for down, right in DIRECTIONS)


def rays_from(row: int, col: int, free: set[tuple[int, int]], cols: int) -> list[list[int]]:
    """The straight lines of free cells from (row, col) that are long enough to capture along."""
    rays = []
    for down, right in DIRECTIONS:
        steps = 1
        while (row + down * steps, col + right * steps) in free:
            steps += 1
        rays.append([(row + down * step) * cols + col + right * step for step in range(1, steps)])
    return [ray for ray in rays if len(ray) > 1]


def count_flips(rays: list[list[int]], mine: list[float], theirs: list[float]) -> int:
    flips = 0
    for ray in rays:
        for run, cell in enumerate(ray):
            if not theirs[cell]:
                flips += run if mine[cell] else 0
                break
    return flips

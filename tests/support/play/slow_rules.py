"""The rules as they are worded, on a grid, with nothing done for speed. Both engines answer to this."""

from fractions import Fraction

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
EMPTY, OBSTACLE = 0, "#"


def winner(black, white, k):
    k = Fraction(str(k))
    if black == white:
        return 0
    more = 1 if black > white else -1
    if k > Fraction(1, 2) and Fraction(max(black, white), black + white) < k:
        return more
    if k < Fraction(1, 2) and Fraction(min(black, white), black + white) > k:
        return -more
    return 0


class SlowGame:
    def __init__(self, environment):
        self.environment = environment
        self.grid = {
            (row, col): OBSTACLE if mark == "#" else EMPTY
            for row, marks in enumerate(environment.board)
            for col, mark in enumerate(marks)
        }
        r, c = environment.rows // 2 - 1, environment.cols // 2 - 1
        for cell, color in {(r, c): 1, (r + 1, c + 1): 1, (r, c + 1): -1, (r + 1, c): -1}.items():
            if self.grid[cell] == EMPTY:
                self.grid[cell] = color
        self.placements = 0
        self.player, self.second_turn = 1, False
        self._pass_if_stuck()

    def counts(self):
        discs = list(self.grid.values())
        return discs.count(1), discs.count(-1)

    def moves(self):
        if self.placements == self.environment.turn_limit:
            return []
        empty = [cell for cell, content in self.grid.items() if content == EMPTY]
        return [row * self.environment.cols + col for row, col in empty if self._captures(row, col)]

    def play(self, action):
        placed = divmod(action, self.environment.cols)
        for cell in [placed, *self._captures(*placed)]:
            self.grid[cell] = self.player
        self.placements += 1
        mine, theirs = self.counts()[:: self.player]
        if self.environment.turn_rule == "fewer_consecutive" and mine < theirs and not self.second_turn:
            self.second_turn = True
        else:
            self._hand_over()
        self._pass_if_stuck()

    def lose_turn(self):
        self._hand_over()
        self._pass_if_stuck()

    def _hand_over(self):
        self.player, self.second_turn = -self.player, False

    def _pass_if_stuck(self):
        if not self.moves():
            self._hand_over()

    def _captures(self, row, col):
        captured = []
        for down, right in DIRECTIONS:
            line = []
            for distance in range(1, 17):
                cell = row + distance * down, col + distance * right
                content = self.grid.get(cell)
                if content == -self.player:
                    line.append(cell)
                elif content == self.player:
                    captured += line
                    break
                elif content != OBSTACLE or not self.environment.capture_through_obstacles:
                    break
        return captured

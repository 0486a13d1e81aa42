"""Adaptive Minimax: a depth-3 search whose evaluation evolves, in self-play, from who won and nothing else.

A reconstruction of the baseline in Yoo, Kim and Kim, The Expanded Othello AI Arena (TMLR, 2026).
"""

from __future__ import annotations

import json
import random
from itertools import compress
from typing import Any

import numpy as np
from board import Board
from evolution import Population
from posnet import POSNETS_FILE, describe_cells, positional_values
from weightnet import WEIGHTNET_GENES, Individual

GENERATIONS = 20
POPULATION = 10
SURVIVORS = 3
MUTATION = 0.25
RANDOM_PLACEMENTS = 2  # they open each self-play game, or two individuals would always play the same one


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.board = Board(env_info["rows"], env_info["cols"], env_info["obstacles"])
        self.cells = range(self.board.rows * self.board.cols)
        self.start_discs = len(self.board.black_start + self.board.white_start)
        inputs = describe_cells(self.board)
        posnets = json.loads(POSNETS_FILE.read_text(encoding="utf-8"))["posnets"]
        self.positional = [positional_values(np.array(genes), inputs) for genes in posnets]

        self.rng = random.Random(random.getrandbits(64))  # the arena seeds `random`
        genes = WEIGHTNET_GENES + len(posnets)
        self.population = Population(
            np.random.default_rng(self.rng.getrandbits(64)),
            genes=genes,
            size=POPULATION,
            survivors=SURVIVORS,
            rounds=max(1, env_info["interaction_budget"] // (GENERATIONS * POPULATION)),
            mutation=MUTATION,
        )
        self.meet_generation()
        # Until a generation has been judged there is no best. With no weights, every move ties.
        self.best = Individual(np.zeros(genes), self.board, self.positional)
        self.frozen = False
        self.self_play = False  # whether every disc of this game so far is my own doing
        self.discs = 0  # on the board at my last move, or 0 once that game's outcome has come
        self.last_placed, self.black_to_move = 0, True

    def meet_generation(self) -> None:
        self.individuals = [
            Individual(genes, self.board, self.positional) for genes in self.population.genomes
        ]

    def act(self, obs: Any, action_mask: Any) -> int:
        flags, cells = obs.astype(bool).tobytes(), len(self.cells)
        mine, theirs = flags[:cells], flags[cells : 2 * cells]
        moves = list(compress(self.cells, action_mask.tolist()))
        discs = flags.count(1, 0, 2 * cells)
        # Black's first move looks the same in every kind of game. But evaluation games come in runs, and
        # give no outcome, so one that ended without a word is most likely followed by another.
        likely_evaluation = discs == self.start_discs and self.discs > 0
        if discs == self.start_discs:
            self.start_game()
        elif discs != self.discs + 1:
            self.self_play = False
        self.discs = discs
        if not self.self_play:
            return self.choose(self.best, mine, theirs, moves)

        # Nothing has been flipped since the last disc was placed, so it shows whose turn this is.
        if not mine[self.last_placed]:
            self.black_to_move = not self.black_to_move
        if likely_evaluation:
            move = self.choose(self.best, mine, theirs, moves)
        elif discs < self.start_discs + RANDOM_PLACEMENTS:
            move = self.opening.choice(moves)
        else:
            move = self.choose(self.black if self.black_to_move else self.white, mine, theirs, moves)
        self.last_placed = move
        return move

    def start_game(self) -> None:
        black, white, seed = self.population.next_game
        self.black, self.white = self.individuals[black], self.individuals[white]
        self.opening = random.Random(seed)
        self.self_play = not self.frozen
        self.last_placed, self.black_to_move = self.board.black_start[0], True  # black may have to pass

    def choose(self, individual: Individual, mine: bytes, theirs: bytes, moves: list[int]) -> int:
        if len(moves) == 1:
            return moves[0]
        self.rng.shuffle(moves)  # the search keeps the first of equals
        return individual.choose(mine, theirs, moves)

    def observe_outcome(self, outcome: Any) -> None:
        # The counts only confirm that the last disc was mine too.
        if self.self_play and outcome["black_discs"] + outcome["white_discs"] == self.discs + 1:
            generation = self.population.generation
            self.population.record(outcome["winner"])
            if self.population.generation > generation:
                self.meet_generation()
                self.best = self.individuals[0]
        self.self_play, self.discs = False, 0

    def freeze(self) -> None:
        self.frozen = True

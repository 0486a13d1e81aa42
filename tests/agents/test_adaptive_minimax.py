import json
import random
import sys
from dataclasses import replace

import numpy
import pytest

from arena_client import play_local, preset
from arena_client.engine import BLACK, WHITE, count_cells, list_cells
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.in_process import DirectLink
from arena_client.offline.process_seat import LocalSeat, local_seat
from arena_client.play.random_mover import RandomMover, key_for_seed, random_game
from arena_client.play.referee import RefereedAgent, play
from arena_client.play.smoke import smoke_test
from arena_client.screen.upload import screen_path
from tests.agents.trials import ROOT, modules_of

FOLDER = ROOT / "agents/adaptive_minimax"
SMALL = Environment("small", (".....", ".....", ".....", "....#"), 1.01)
HIDDEN_RULES = {"capture_through_obstacles": True, "turn_rule": "fewer_consecutive"}


@pytest.fixture(scope="module")
def code():
    return modules_of(FOLDER)


def seated(code, environment, budget):
    random.seed(0)
    agent = code.agent.Agent()
    seat = RefereedAgent(DirectLink(agent, numpy), environment, Limits(budget=budget))
    seat.prepare()
    return agent, seat


def evaluation_games(seat, games):
    for number in range(games):
        draw = random_game(key_for_seed(0), 0, 0, number)
        players = {draw.agent_color: seat, -draw.agent_color: RandomMover(draw.seed)}
        yield play(seat.environment, players[BLACK], players[WHITE])


def plain_minimax(rules, mine, theirs, worth, mobility):
    """Each move's score, by the kit's rules, with every move made and nothing pruned."""

    def lead(me, them):
        return sum(worth[cell] for cell in list_cells(me)) - sum(worth[cell] for cell in list_cells(them))

    def after(mover, other, cell):
        flipped = rules.flips(mover, other, cell)
        return mover | flipped | 1 << cell, other ^ flipped

    def negamax(mover, other, depth):
        if not depth:
            return lead(mover, other)
        legal = rules.legal(mover, other)
        children = [after(mover, other, cell) for cell in list_cells(legal)] or [(mover, other)]
        return mobility * count_cells(legal) + max(-negamax(b, a, depth - 1) for a, b in children)

    return {
        cell: -negamax(*reversed(after(mine, theirs, cell)), 2) - lead(mine, theirs)
        for cell in list_cells(rules.legal(mine, theirs))
    }


@pytest.mark.parametrize(
    ("environment", "games", "every"),
    [(SMALL, 12, 1), (preset(0), 1, 3), (preset(4), 1, 5), (preset(5), 2, 1), (preset(6), 1, 6)],
    ids=lambda value: getattr(value, "id", ""),
)
def test_the_search_equals_plain_minimax(code, environment, games, every):
    rng, cells = random.Random(0), range(environment.cells)
    board = code.board.Board(environment.rows, environment.cols, environment.obstacles)
    for _ in range(games):
        position = environment.rules.start()
        while not position.is_over:
            if position.placements % every == 0:
                worth, mobility = [rng.randint(-9, 9) for _ in cells], rng.randint(-9, 9)
                sides = position.mover, position.other
                scores = plain_minimax(environment.rules, *sides, worth, mobility)
                discs = [board.discs(side >> cell & 1 for cell in cells) for side in sides]
                move, score = code.search.search(
                    board, *discs, position.moves(), board.values(worth), mobility
                )
                assert score == scores[move] == max(scores.values())
            position = position.play(rng.choice(position.moves()))


@pytest.fixture
def choices(code, monkeypatch):
    """The individual behind each move that was not a random opening, by the discs on the board."""
    made, choose = {}, code.agent.Agent.choose

    def spy(agent, individual, mine, theirs, moves):
        made[sum(mine + theirs)] = individual
        return choose(agent, individual, mine, theirs, moves)

    monkeypatch.setattr(code.agent.Agent, "choose", spy)
    return made


@pytest.mark.parametrize(
    "environment",
    [
        SMALL,
        replace(SMALL, **HIDDEN_RULES),
        Environment("white-starts", ("......", "...#..", "....#.", ".#....", "..#...", "......"), 1.01),
    ],
    ids=["passes", "double-moves", "white-starts"],
)
def test_each_colour_is_played_by_the_individual_that_gets_its_result(code, choices, environment):
    agent, seat = seated(code, environment, budget=2000)
    expected, out_of_turn = [0] * 10, 0
    for _ in range(30):
        black, white, _ = agent.population.next_game
        choices.clear()
        game = seat.self_play()
        position, previous = environment.rules.start(), WHITE
        for action in game.actions:
            if position.placements >= code.agent.RANDOM_PLACEMENTS:
                mover = agent.individuals[black if position.player == BLACK else white]
                assert choices[sum(position.counts())] is mover
            out_of_turn += position.player == previous
            position, previous = position.play(action), position.player
        expected[black] += game.winner
        expected[white] -= game.winner
        assert agent.population.scores == expected
    assert out_of_turn
    assert any(expected)


def test_evaluation_games_are_played_by_the_best_and_leave_the_evolution_alone(code, choices):
    agent, seat = seated(code, SMALL, budget=200)
    for _ in range(13):
        seat.self_play()
    population = agent.population
    before = list(population.scores), population.next_game
    choices.clear()
    for number, _ in enumerate(evaluation_games(seat, 6)):
        assert set(choices.values()) == {agent.best} == {agent.individuals[0]}
        if number in (2, 4):  # as black again, and by now it expects an evaluation game
            assert agent.start_discs in choices
        choices.clear()
    assert (population.scores, population.next_game) == before
    seat.self_play()
    assert population.next_game != before[1]

    seat.freeze()
    before = list(population.scores), population.next_game
    choices.clear()
    seat.self_play()
    assert set(choices.values()) == {agent.best}
    assert (population.scores, population.next_game) == before


def test_a_game_against_someone_else_earns_no_credit(code):
    agent = code.agent.Agent()
    play_local(agent, SMALL, n_games=12)
    assert (agent.population.generation, any(agent.population.scores)) == (0, False)


def test_the_best_scorers_survive_in_order(code):
    population = code.evolution.Population(numpy.random.default_rng(0), 5, 6, 2, rounds=40, mutation=0.1)
    first = population.genomes.copy()
    while not population.generation:
        black, white, _ = population.next_game
        population.record(BLACK if black > white else WHITE)
    assert population.genomes[:2].tolist() == first[[5, 4]].tolist()
    assert abs(population.genomes[2:] - first[4:].mean(axis=0)).max() < 1


@pytest.mark.parametrize(("budget", "games"), [(2000, 100), (400, 20), (30, 10)])
def test_a_generation_is_a_twentieth_of_the_budget_and_at_least_one_round(code, budget, games):
    agent, seat = seated(code, replace(SMALL, turn_limit=2), budget)
    for played in range(2 * games + 1):
        assert agent.population.generation == played // games
        seat.self_play()


@pytest.mark.parametrize(("k", "direction"), [(1.01, 1), (-0.01, -1)])
def test_discs_come_to_be_wanted_under_majority_and_shunned_under_minority(code, k, direction):
    environment = replace(preset(0), k=k, turn_limit=8)
    agent, seat = seated(code, environment, budget=400)
    early = -0.8, 0

    def disc_weight():
        return numpy.mean([individual.weights(*early)[1] for individual in agent.individuals])

    before = disc_weight()
    for _ in range(300):
        seat.self_play()
    assert direction * disc_weight() > max(direction * before, 0.3)


@pytest.mark.parametrize(
    "environment",
    [
        replace(preset(26), **HIDDEN_RULES),
        Environment("largest", ("." * 16,) * 16, 0.6, turn_limit=5),
        Environment("narrow", ("....", ".#..", "....", "....") * 4, 0.2, turn_limit=9, **HIDDEN_RULES),
        Environment("blocked-start", (".....", ".#...", ".....", "....."), 0.75),
        Environment("one-turn", ("....",) * 4, 1.01, turn_limit=1),
        Environment("no-moves", ("####",) * 4, 1.01),
    ],
    ids=lambda environment: environment.id,
)
async def test_no_illegal_move_on_odd_boards_or_under_hidden_rules(code, environment):
    random.seed(0)
    seat = LocalSeat(DirectLink(code.agent.Agent(), numpy), environment, Limits(budget=12))
    await seat.prepare()
    await seat.self_play(12)
    await seat.play_random([random_game(key_for_seed(0), 0, 0, number) for number in range(4)])
    assert not any(seat.usage.illegal.values())


def test_the_shipped_posnets_prize_corners_and_fear_the_cells_that_give_them_away(code):
    inputs = code.posnet.describe_cells(code.board.Board(8, 8, []))
    for genes in json.loads(code.posnet.POSNETS_FILE.read_text())["posnets"]:
        values = code.posnet.positional_values(numpy.array(genes), inputs).reshape(8, 8)
        assert values[0, 0] == pytest.approx(values.max())
        assert values[1, 1] < values[3, 3]
        assert values == pytest.approx(numpy.rot90(values))


def test_training_repeats_exactly_for_a_seed(code, tmp_path, monkeypatch):
    def trained(seed):
        tiny = f"--seed {seed} --layouts 1 --generations 2 --rounds 1".split()
        monkeypatch.setattr(sys, "argv", ["train.py", *tiny, "--out", str(tmp_path / "posnets.json")])
        code.train.main()
        return json.loads((tmp_path / "posnets.json").read_text())["posnets"]

    assert trained(1) == trained(1) != trained(2)


async def test_passes_the_screen_and_the_smoke_test():
    screened = screen_path(FOLDER, Limits())
    assert (screened.code.entry, screened.findings) == ("agent.py", ())
    unhurried = Limits(trial_seconds=30_000, act_soft_seconds=30, call_hard_seconds=30, pairing_seconds=60)
    entry = FOLDER / "agent.py"
    report = await smoke_test(lambda board: local_seat(entry, board, unhurried), unhurried, presets=[4])
    assert (report.passed, report.problem, report.warnings) == (True, "", ())

"""The opponents in C, against their descriptions, plain Python searches and the paper's results."""

import _thread
import math
import pickle
import random
import signal
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import dataclass, field, replace

import pytest

from arena_client.boards.presets import CONDITIONS, LAYOUTS, preset
from arena_client.engine import TURN_RULES
from arena_client.environment import Environment
from arena_engine.environments import native_rules
from arena_engine.opponents import mcts, minimax, opponent, paper_mcts
from tests.support.reference import board

NAMES = ["paper-mcts-30", "mcts-30", "minimax-3"]
# Win, draw and loss in percent of 280 games, by condition: the paper's own MCTS-100 against random.
TOOLKIT_GAMES = 280
TOOLKIT_RESULTS = [
    (97, 1, 1),
    (98, 1, 2),
    (96, 2, 2),
    (79, 18, 4),
    (78, 20, 2),
    (96, 2, 1),
    (92, 6, 2),
    (84, 11, 5),
]


def small(k=1.01, turn_rule="default", through=False):
    return Environment("small", board(5, 5, {3, 16}), k, None, through, turn_rule)


def random_game(rules, seed):
    """Every position that has a move."""
    chance, position, positions = random.Random(seed), rules.start(), []
    while not position.is_over:
        positions.append(position)
        position = position.play(chance.choice(position.moves()))
    return positions


def endgames(environment, free_cells, games):
    rules, room = native_rules(environment), environment.cells - len(environment.obstacles)
    positions = (position for seed in range(games) for position in random_game(rules, seed))
    return [position for position in positions if room - sum(position.counts()) == free_cells]


def own_game(player, environment):
    position, actions = native_rules(environment).start(), []
    while not position.is_over:
        actions.append(player(position))
        position = position.play(actions[-1])
    return actions


def against_random(name, environments, games):
    """How often the opponent won (1), drew and lost, in that many games on each, colours alternating."""
    player, chance, results = opponent(name, 0), random.Random(0), Counter()
    for rules in map(native_rules, environments):
        for color in (1, -1) * (games // 2):
            position = rules.start()
            while not position.is_over:
                action = player(position) if position.player == color else chance.choice(position.moves())
                position = position.play(action)
            results[color * rules.winner(*position.counts())] += 1
    return results


def move_values(position, judge, depth=math.inf, reply=min):
    """Plain minimax. `judge` values a position for a colour, and `reply` is how the other side chooses."""

    def value(node, depth):
        if depth == 0 or node.is_over:
            return judge(node, position.player)
        choose = max if node.player == position.player else reply
        return choose(value(node.play(action), depth - 1) for action in node.moves())

    return {action: value(position.play(action), depth - 1) for action in position.moves()}


def result_under(environment):
    winner = native_rules(environment).winner
    return lambda position, color: color * winner(*position.counts())


def best(values):
    return {action for action, value in values.items() if value == max(values.values())}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("turn_rule", TURN_RULES)
@pytest.mark.parametrize("through", [False, True])
def test_beats_random_under_every_rule(name, turn_rule, through):
    results = against_random(name, [small(k, turn_rule, through) for k in (1.01, -0.01, 0.7, 0.3)], 20)
    assert results[1] > 2 * results[-1]
    assert results[1] > results.total() / 2


@pytest.mark.parametrize("name", NAMES)
def test_plays_on_the_largest_board(name):
    assert len(own_game(opponent(name, 0), Environment("large", board(16, 16), 0.6, 12))) == 12


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_fixes_the_game_and_every_integer_is_a_seed(name):
    seeds = [0, 1, -1, 2**64, -(10**5000)]
    games = [tuple(own_game(opponent(name, seed), preset(5))) for seed in seeds * 2]
    assert games[:5] == games[5:]
    assert len(set(games)) == 5


def test_a_player_goes_on_along_its_stream_and_a_copy_takes_it_along():
    player = mcts(0, 10)
    first, copy = own_game(player, small()), pickle.loads(pickle.dumps(player))
    assert own_game(player, small()) == own_game(copy, small()) != first


@pytest.mark.parametrize(
    ("name", "player"),
    [
        ("paper-mcts-100", lambda: paper_mcts(4)),
        ("paper-mcts-7", lambda: paper_mcts(4, 7, exploration=1.4, rollout_depth=30)),
        ("mcts-100", lambda: mcts(4)),
        ("mcts-7", lambda: mcts(4, 7, exploration=1.4)),
        ("minimax-3", lambda: minimax(4)),
        ("minimax-1", lambda: minimax(4, depth=1)),
    ],
)
def test_a_name_is_its_function_with_the_defaults(name, player):
    assert own_game(opponent(name, 4), preset(5)) == own_game(player(), preset(5))


@pytest.mark.parametrize(
    "name", ["", "mcts", "random-3", "mcts-0", "mcts--1", "mcts-1.5", "minimax-257", "mcts-" + "9" * 30]
)
def test_a_bad_name_is_told_the_names(name):
    with pytest.raises(ValueError, match=r"no opponent .* paper-mcts-N and mcts-N.* minimax-N"):
        opponent(name, 0)


@pytest.mark.parametrize(
    ("make", "parameter", "values"),
    [
        (paper_mcts, "simulations", [0, 1_000_001, 2.5, "9"]),
        (paper_mcts, "rollout_depth", [-1, None]),
        (paper_mcts, "exploration", [-0.1, math.nan, math.inf, "1"]),
        (mcts, "simulations", [-1, 2**64]),
        (mcts, "exploration", [math.nan]),
        (minimax, "depth", [0, 257]),
    ],
)
def test_a_bad_parameter_is_refused_at_once(make, parameter, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{parameter} must be"):
            make(0, **{parameter: value})


@pytest.mark.parametrize("name", NAMES)
def test_only_a_native_position_with_a_move_is_searched(name):
    last = random_game(native_rules(preset(42)), 0)[-1]
    with pytest.raises(ValueError, match="game is over"):
        opponent(name, 0)(last.play(last.moves()[0]))
    with pytest.raises(TypeError, match="Position"):
        opponent(name, 0)(preset(0).rules.start())


@pytest.fixture
def _ctrl_c_is_heard():
    """A shell starts a background job with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_ctrl_c_is_heard")
@pytest.mark.parametrize("name", ["minimax-60", "mcts-1000000"])
def test_a_long_search_lets_other_threads_run_and_stops_at_ctrl_c(name):
    player, start, begun = opponent(name, 0), native_rules(preset(0)).start(), threading.Event()
    threading.Thread(target=lambda: begun.wait() and _thread.interrupt_main()).start()
    with pytest.raises(KeyboardInterrupt):
        _ = begun.set(), player(start)


def test_importing_the_opponents_loads_nothing_heavy():
    code = "import sys, arena_engine.opponents; sys.exit(bool({'numpy', 'grpc'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("turn_rule", TURN_RULES)
@pytest.mark.parametrize("k", [1.01, -0.01, 0.6, 0.4])
def test_deep_enough_searches_play_endgames_perfectly(k, turn_rule):
    environment = small(k, turn_rule, through=True)
    positions = endgames(environment, 5, games=30)
    assert len(positions) > 20
    for seed, position in enumerate(positions):
        perfect = best(move_values(position, result_under(environment)))
        assert minimax(seed, 5)(position) in perfect
        assert mcts(seed, 3000)(position) in perfect


@pytest.mark.parametrize("turn_rule", TURN_RULES)
@pytest.mark.parametrize(("k", "aim"), [(1.01, 1_000_000), (-0.01, 0), (0.6, 550_000), (0.2, 350_000)])
def test_minimax_chooses_among_exactly_the_best_moves_of_a_plain_one(k, aim, turn_rule):
    environment = replace(small(k, turn_rule), turn_limit=16)
    result, corners = result_under(environment), sum(1 << cell for cell in (0, 2, 4, 20, 24))

    def judge(position, color):
        left = 0 if position.is_over else 16 - position.placements
        sides = (position.mover, position.other)[:: color * position.player]
        own, others = (discs.bit_count() + left * (discs & corners).bit_count() for discs in sides)
        return result(position, color) if position.is_over else 0, -abs(own * 10**6 // (own + others) - aim)

    for depth in (1, 2, 3):
        player, games = minimax(0, depth), (native_rules(environment), environment.rules)
        for native, pure in zip(*(random_game(rules, depth) for rules in games), strict=True):
            assert {player(native) for _ in range(80)} == best(move_values(pure, judge, depth))


@dataclass
class Node:
    position: object
    children: list = field(default_factory=list)
    visits: int = 0
    points: float = 0


def plain_paper_mcts(position, result, simulations, exploration):
    """The paper's description, with no rollouts and so no chance."""

    def bound(parent, child):
        return child.points / child.visits + exploration * math.sqrt(math.log(parent.visits) / child.visits)

    def simulate(node):
        moves = node.position.moves()
        if not moves or (node is not root and not node.visits):
            points = (1 + result(node.position, position.player)) / 2
        elif len(node.children) < len(moves):
            node.children.append(Node(node.position.play(moves[len(node.children)])))
            points = simulate(node.children[-1])
        else:
            points = simulate(max(node.children, key=lambda child: bound(node, child)))
        node.visits += 1
        node.points += points
        return points

    root = Node(position)
    for _ in range(simulations):
        simulate(root)
    visits = [child.visits for child in root.children]
    return position.moves()[visits.index(max(visits))]


@pytest.mark.parametrize("turn_rule", TURN_RULES)
@pytest.mark.parametrize(("simulations", "exploration"), [(2, 1.4), (100, 1.4), (40, 0.3), (40, 0)])
def test_the_papers_tree_is_the_one_described(simulations, exploration, turn_rule):
    environment = small(0.7, turn_rule)
    player, result = paper_mcts(0, simulations, exploration, rollout_depth=0), result_under(environment)
    for seed in range(3):
        for position in random_game(native_rules(environment), seed):
            assert player(position) == plain_paper_mcts(position, result, simulations, exploration)


def test_the_papers_mcts_expects_help_from_the_other_side_and_the_textbooks_does_not():
    environment, traps = small(0.6), 0
    for position in endgames(environment, 4, games=1000):
        sound, hopeful = (
            best(move_values(position, result_under(environment), reply=by)) for by in (min, max)
        )
        if not sound & hopeful:
            traps += 1
            assert paper_mcts(0, 2000)(position) in hopeful
            assert mcts(0, 2000)(position) in sound
    assert traps >= 5


def test_the_papers_tree_looks_past_the_turn_limit_and_its_rollouts_stop_there():
    limited, misses = preset(42), 0
    endless = native_rules(replace(limited, turn_limit=None))
    for seed in range(60):
        last, twin = random_game(native_rules(limited), seed)[9], random_game(endless, seed)[9]
        perfect = best(move_values(last, result_under(limited)))
        assert mcts(seed)(last) in perfect
        assert paper_mcts(seed)(last) == paper_mcts(0, rollout_depth=0)(twin)
        misses += paper_mcts(seed)(last) not in perfect
    assert misses > 0


def test_the_papers_rollouts_stop_after_thirty_placements():
    def differs_from_full_rollouts(position):
        short, full = paper_mcts(0, 20), paper_mcts(0, 20, rollout_depth=10**9)
        return any(short(position) != full(position) for _ in range(20))

    # The tree makes at least one placement before a rollout starts.
    assert not any(map(differs_from_full_rollouts, endgames(preset(0), 31, games=3)))
    assert all(map(differs_from_full_rollouts, endgames(preset(0), 32, games=3)))


def standard_errors_apart(count, games, toolkit_percent):
    """On the arcsine scale a share of n games has a standard error of 1 / sqrt(n), whatever the share."""
    ours, theirs = (2 * math.asin(math.sqrt(share)) for share in (count / games, toolkit_percent / 100))
    return (ours - theirs) / math.sqrt(1 / games + 1 / TOOLKIT_GAMES)


@pytest.mark.parametrize("games", [6, pytest.param(200, marks=[pytest.mark.long, pytest.mark.extra])])
def test_the_papers_mcts_does_as_well_against_random_as_the_original(games):
    gaps = []
    for number, (condition, percents) in enumerate(zip(CONDITIONS, TOOLKIT_RESULTS, strict=True)):
        # The paper's toolkit divides in float32, and so awards a win at exactly 40% or 20%.
        k = condition.k - 1e-6 if condition.k in (0.4, 0.2) else condition.k
        layouts = [replace(preset(len(LAYOUTS) * number + layout), k=k) for layout in range(len(LAYOUTS))]
        results = against_random("paper-mcts-100", layouts, games * (5 if condition.turn_limit else 1))
        counts = (results[1], results[0], results[-1])
        gaps.append(
            [
                standard_errors_apart(count, sum(counts), percent)
                for count, percent in zip(counts, percents, strict=True)
            ]
        )
    # A true copy passes these 25 comparisons for about 97% of seeds. The last one pools the win rates.
    assert max(abs(gap) for row in gaps for gap in row) < 3.2, gaps
    assert abs(sum(wins for wins, _, _ in gaps)) / math.sqrt(len(gaps)) < 3.2, gaps

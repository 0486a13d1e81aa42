"""Both engines, against the reference games, the slow rules and each other."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena_engine
from arena_client import engine
from arena_client.environment import Environment
from arena_engine.environments import native_rules
from tests.support.play import slow_rules
from tests.support.reference import GAMES, LAYOUTS, board, environment_of


class Native:
    @staticmethod
    def start(environment):
        return native_rules(environment).start()

    @staticmethod
    def winner_under(k):
        return native_rules(Environment("any", board(4, 4), k)).winner

    @staticmethod
    def perft(position, depth):
        return position.perft(depth)


class Pure:
    @staticmethod
    def start(environment):
        return environment.rules.start()

    @staticmethod
    def winner_under(k):
        return lambda black, white: engine.winner(black, white, k)

    @staticmethod
    def perft(position, depth):
        moves = position.moves()
        return len(moves) if depth == 1 else sum(Pure.perft(position.play(move), depth - 1) for move in moves)


both = pytest.mark.parametrize("kind", [Native, Pure], ids=["c", "python"])
variants = pytest.mark.parametrize(
    ("through", "turn_rule"), [(through, rule) for through in (False, True) for rule in engine.TURN_RULES]
)


@both
def test_plays_every_reference_game(kind):
    assert len(GAMES) == 180
    for number, game in enumerate(GAMES):
        position = kind.start(environment_of(game))
        for mover, action, legal in game["plies"]:
            assert (position.player, position.moves(), position.is_over) == (mover, legal, False), number
            position = position.play(action)
        assert (position.is_over, position.moves()) == (True, []), number
        assert position.counts() == (game["black"], game["white"]), number
        assert kind.winner_under(game["k"])(*position.counts()) == game["winner"], number


@both
def test_the_reference_games_that_end_exactly_on_k_are_draws(kind):
    exact = [game for game in GAMES if "toolkit_winner" in game]
    assert [kind.winner_under(game["k"])(game["black"], game["white"]) for game in exact] == [0] * 4


@both
@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout["name"])
def test_perft(kind, layout):
    start = kind.start(Environment("perft", layout["board"], 1.01))
    deepest = 8 if kind is Native else 6
    assert [kind.perft(start, depth + 1) for depth in range(deepest)] == layout["perft"][:deepest]


@both
@pytest.mark.parametrize("k", [-1, -0.01, 0, 0.15, 0.2, 0.4, 0.45, 0.5, 0.55, 0.57, 0.6, 0.8, 1, 1.01, 2])
def test_the_k_rule_on_every_count(kind, k):
    winner = kind.winner_under(k)
    counts = [(black, total - black) for total in (*range(65), 100, 255, 256) for black in range(total + 1)]
    assert [winner(*pair) for pair in counts] == [slow_rules.winner(*pair, k) for pair in counts]


@both
@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(black=st.integers(1, 128), white=st.integers(0, 128), nudge=st.integers(-1, 1))
def test_the_k_rule_within_a_millionth_of_the_share(kind, black, white, nudge):
    k = (black * 10**6 // (black + white) + nudge) / 10**6
    assert kind.winner_under(k)(black, white) == slow_rules.winner(black, white, k)
    assert kind.winner_under(k)(white, black) == slow_rules.winner(white, black, k)


def random_environment(chance, rows, cols, through, turn_rule):
    """Obstacles fall anywhere, on the start cells too."""
    density = chance.choice([0, 0.05, 0.15, 0.3])
    obstacles = {cell for cell in range(rows * cols) if chance.random() < density}
    turn_limit = chance.choice([None, None, chance.randint(1, 30), 1000])
    return Environment("random", board(rows, cols, obstacles), 1.01, turn_limit, through, turn_rule)


def state(game):
    moves = game.moves()
    return moves, game.counts(), game.player if moves else None


def assert_same_random_game(environment, chance, slow=None):
    native, pure = Native.start(environment), Pure.start(environment)
    while True:
        assert state(native) == state(pure), environment
        assert slow is None or state(slow) == state(pure), environment
        if pure.is_over:
            return
        name, *arguments = ["lose_turn"] if chance.random() < 0.1 else ["play", chance.choice(pure.moves())]
        native, pure = (getattr(position, name)(*arguments) for position in (native, pure))
        if slow:
            getattr(slow, name)(*arguments)


@variants
def test_the_engines_agree_on_every_size_of_board(through, turn_rule):
    chance = random.Random(f"sizes/{through}/{turn_rule}")
    for rows in range(4, 17):
        for cols in range(4 + (rows + (turn_rule == "default")) % 2, 17, 2):  # each turn rule has half
            assert_same_random_game(random_environment(chance, rows, cols, through, turn_rule), chance)


@variants
def test_the_engines_agree_with_the_slow_rules(through, turn_rule):
    chance = random.Random(f"slow/{through}/{turn_rule}")
    small = [(chance.randint(4, 8), chance.randint(4, 8)) for _ in range(40)]
    for rows, cols in [*small, (4, 16), (16, 4), (11, 13)]:
        environment = random_environment(chance, rows, cols, through, turn_rule)
        assert_same_random_game(environment, chance, slow_rules.SlowGame(environment))


@both
def test_a_line_skips_obstacles_only_where_the_rule_is_on(kind):
    # The third row starts as . . X O # # . and black can close the line from its far end.
    rows = board(6, 7, {18, 19})
    assert 20 not in kind.start(Environment("off", rows, 1.01)).moves()
    after = kind.start(Environment("on", rows, 1.01, capture_through_obstacles=True)).play(20)
    assert after.counts() == (4, 1)


@both
def test_an_obstacle_on_a_start_cell_leaves_that_disc_out(kind):
    assert kind.start(Environment("one", board(4, 4, {5}), 1.01)).counts() == (1, 2)
    bare = kind.start(Environment("all", board(4, 4, {5, 6, 9, 10}), 1.01))
    assert (bare.counts(), bare.is_over) == ((0, 0), True)


@both
def test_a_lost_turn_does_not_count_toward_the_turn_limit(kind):
    position = kind.start(Environment("short", board(8, 8), 1.01, turn_limit=1)).lose_turn()
    assert (position.player, position.is_over) == (-1, False)
    assert position.play(position.moves()[0]).is_over


@both
@pytest.mark.parametrize("action", [-1, 0, 27, 64, 256, 2**31 - 1])
def test_an_illegal_action_is_refused(kind, action):
    with pytest.raises(ValueError, match="not a legal action"):
        kind.start(Environment("plain", board(8, 8), 1.01)).play(action)


@pytest.mark.parametrize(("rows", "cols", "obstacles"), [(3, 8, b""), (8, 17, b""), (4, 4, b"\x10")])
def test_the_c_engine_refuses_what_does_not_fit_its_board(rows, cols, obstacles):
    with pytest.raises(ValueError, match="board"):
        arena_engine.Rules(rows, cols, obstacles, 0, 0, False, False)

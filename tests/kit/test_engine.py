"""What the kit's engine offers a student. tests/engine/test_engine.py holds it to the rules."""

import random
import shutil
import subprocess

import numpy
import pytest

from arena_client import engine, preset
from arena_client.engine import Position, Rules
from arena_client.play import agent_host, wire
from tests.support.machine import pythons
from tests.support.machine.needs import missing


def obs_of(position, module):
    rules = position.rules
    return agent_host.observers(memoryview(wire.planes(position)), rules.rows, rules.cols, module)[0]()


def random_positions(rules):
    chance, position = random.Random(0), rules.start()
    while not position.is_over:
        yield position
        position = position.play(chance.choice(position.moves()))


@pytest.mark.parametrize("module", [numpy, None], ids=["arrays", "lists"])
@pytest.mark.parametrize("number", [0, 4, 5])
def test_from_obs_gives_the_position_with_the_mover_as_side_1(number, module):
    for position in random_positions(preset(number).rules):
        seen = Position.from_obs(obs_of(position, module))
        assert (seen.player, seen.moves(), seen.placements) == (1, position.moves(), position.placements)
        assert seen.counts() == position.counts()[:: position.player]


def test_from_obs_can_suppose_hidden_rules():
    rules = preset(42).rules
    *_, last = random_positions(rules)
    obs, action = obs_of(last, numpy), last.moves()[0]
    assert Position.from_obs(obs, rules).play(action).is_over
    assert not Position.from_obs(obs).play(action).is_over


def test_play_leaves_the_position_alone_and_takes_numpy_integers():
    start = Rules(16, 16).start()
    before = str(start)
    action = start.moves()[-1]
    assert start.play(numpy.uint8(action)) == start.play(numpy.int64(action)) == start.play(action) != start
    assert str(start) == before


def test_positions_can_key_a_table():
    rules = Rules(8, 8)
    table = {rules.start().play(20): "found"}
    assert table[rules.start().play(20)] == "found"
    assert rules.start().play(29) not in table
    assert rules.start().lose_turn() != rules.start()


def test_a_position_prints_as_a_board():
    assert str(Rules(4, 5, [(0, 0)]).start()).splitlines() == [
        "# . * . .",
        ". X O * .",
        "* O X . .",
        ". * . . .",
    ]


def test_a_position_knows_who_would_win():
    position = Rules(8, 8).start().play(20)
    assert position.counts() == (4, 1)
    assert [position.winner(k) for k in (1.01, 0.81, 0.8, 0.5, 0.2, 0.19)] == [1, 1, 0, 0, 0, -1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((3, 8), "not 3x8"),
        ((8, 17), "not 8x17"),
        ((8, 8, [(0, 8)]), r"\(0, 8\) is off"),
        ((8, 8, [(-1, 0)]), r"\(-1, 0\) is off"),
        ((8, 8, (), None, False, "fewer"), "fewer_consecutive"),
    ],
)
def test_impossible_rules_are_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        Rules(*arguments)


def test_the_file_works_alone_on_python_3_9(tmp_path):
    python = pythons.find("3.9") or missing("python3.9 is not installed")
    shutil.copy(engine.__file__, tmp_path)
    program = "import engine; print(engine.Rules(8, 8).start().play(20).counts())"
    run = subprocess.run([python, "-S", "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "(4, 1)\n", run.stderr


def test_a_supposed_turn_limit_that_the_game_has_outlasted_is_dropped():
    obs = [[[0] * 4 for _ in range(4)] for _ in range(3)]
    obs[0][1][1] = obs[0][1][2] = obs[0][1][3] = obs[0][2][2] = obs[1][2][1] = 1
    rules = Rules(4, 4, turn_limit=1)
    assert Position.from_obs(obs, rules).moves() == Position.from_obs(obs).moves() != []
    assert rules.turn_limit == 1

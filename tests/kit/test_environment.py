import pytest

from arena_client.environment import Environment

BOARD = ["#....", ".....", ".....", "...#."]


def test_the_board_gives_the_shape_and_the_obstacles():
    environment = Environment("mine", BOARD, 0.6)
    assert (environment.rows, environment.cols, environment.cells) == (4, 5, 20)
    assert environment.obstacles == [(0, 0), (3, 3)]
    assert {environment} == {Environment("mine", tuple(BOARD), 0.6)}


def test_the_optional_rules_are_off_unless_given():
    def optional(rules):
        return rules.turn_limit, rules.capture_through_obstacles, rules.turn_rule

    assert optional(Environment("mine", BOARD, 1).rules) == (None, False, "default")
    given = (9, True, "fewer_consecutive")
    assert optional(Environment("mine", BOARD, 1, *given).rules) == given


def test_every_k_in_thousandths_is_accepted():
    ks = [thousandths / 1000 for thousandths in range(-1000, 2001)]
    assert [Environment("mine", BOARD, k).k for k in ks] == ks


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("id", " ", "a name"),
        ("id", 7, "a name"),
        ("board", "....", "a list of rows"),
        ("board", [[0] * 4] * 4, "a list of rows"),
        ("board", ["...."] * 3, "4 to 16 rows, not 3"),
        ("board", ["...."] * 17, "4 to 16 rows, not 17"),
        ("board", ["..."] * 4, "4 to 16 columns, not 3"),
        ("board", ["." * 17] * 4, "4 to 16 columns, not 17"),
        ("board", [*BOARD, "...."], "row 5 .* has 4 cells"),
        ("board", [*BOARD, "..X.."], "row 5 .* has 'X'"),
        ("k", "0.6", "a number"),
        ("k", True, "a number"),
        ("k", 60, "from -1 to 2"),
        ("k", float("nan"), "from -1 to 2"),
        ("k", 2 / 3, "six decimals"),
        ("turn_limit", 0, "from 1, or null"),
        ("turn_limit", 2.5, "whole number"),
        ("turn_limit", True, "whole number"),
        ("capture_through_obstacles", "false", "true or false"),
        ("turn_rule", "fewer", "default or fewer_consecutive"),
    ],
)
def test_a_wrong_field_is_named_with_its_fix(field, value, words):
    with pytest.raises(ValueError, match=words) as caught:
        Environment(**{"id": "mine", "board": BOARD, "k": 0.6, field: value})
    assert f'"{field}"' in str(caught.value)

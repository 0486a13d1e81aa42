import itertools
from collections import Counter
from dataclasses import replace

import pytest

from arena_client.boards import draw
from arena_client.boards.draw import draw_tier, is_playable
from arena_client.boards.presets import preset
from arena_client.environment import Environment
from tests.support.reference import board

SECRET = bytes(range(32))


@pytest.fixture
def any_board_is_playable(monkeypatch):
    """Every board counts as playable, so that hundreds can be drawn."""
    monkeypatch.setattr(draw, "is_playable", lambda *_: True)


def boards(tier):
    return [environment.board for environment in tier]


def conditions(tier):
    return [(each.k, each.turn_limit, each.capture_through_obstacles, each.turn_rule) for each in tier]


def test_a_tier_has_28_boards_that_were_each_judged_playable(monkeypatch):
    verdicts = {}

    def recorded(environment, seed):
        return verdicts.setdefault(environment, seed[0] % 2 == 0)

    monkeypatch.setattr(draw, "is_playable", recorded)
    tier = draw_tier(SECRET, "ladder")
    assert [environment.id for environment in tier] == [f"ladder-{index:02}" for index in range(28)]
    assert tier == [environment for environment, playable in verdicts.items() if playable]
    assert len(verdicts) > len(set(boards(tier))) == 28


def test_boards_fill_their_ranges_and_never_repeat(any_board_is_playable):
    tier = draw_tier(SECRET, "ladder", size=600)
    shapes = {(rows, cols) for rows in range(6, 13) for cols in range(6, 13) if rows * cols <= 120}
    assert {(each.rows, each.cols) for each in tier} == shapes
    assert all(each.rules.start().counts() == (2, 2) for each in tier)
    assert len({*boards(tier), preset(0).board}) == 601


def test_conditions_fill_their_ranges_with_the_eight_kinds_equally_likely(any_board_is_playable):
    tier = draw_tier(SECRET, "ladder", size=1600)
    bands = {((middle + off) / 100, None) for middle in (20, 40, 60, 80) for off in range(-5, 6)}
    plain = {(k, limit) for k in (1.01, -0.01) for limit in (None, *range(8, 21))}
    assert {(each.k, each.turn_limit) for each in tier} == bands | plain
    kinds = Counter((round(each.k * 5), each.turn_limit is None) for each in tier)
    assert len(kinds) == 8
    assert 160 < min(kinds.values()) <= max(kinds.values()) < 240


def test_a_secret_and_a_name_decide_the_tier():
    tier = draw_tier(SECRET, "ladder", size=2)
    assert tier == draw_tier(SECRET, "ladder", size=2)
    for other in (draw_tier(SECRET, "final", size=2), draw_tier(SECRET[::-1], "ladder", size=2)):
        assert not set(boards(other)) & set(boards(tier))
        assert conditions(other) != conditions(tier)


def test_a_board_of_another_tier_is_drawn_again_and_its_condition_is_not(any_board_is_playable):
    first = draw_tier(SECRET, "final")
    second = draw_tier(SECRET, "final", iter(first))
    assert not set(boards(first)) & set(boards(second))
    assert conditions(first) == conditions(second)


def test_an_unplayable_board_is_drawn_again_and_its_condition_is_not(any_board_is_playable, monkeypatch):
    first = draw_tier(SECRET, "final", variants=True)
    verdicts = itertools.cycle([False, False, True])
    monkeypatch.setattr(draw, "is_playable", lambda *_: next(verdicts))
    second = draw_tier(SECRET, "final", variants=True)
    assert all(one.board != other.board for one, other in zip(first, second, strict=True))
    assert conditions(first) == conditions(second)


def test_the_other_rules_come_only_on_request(any_board_is_playable):
    def drawn(**options):
        return {condition[2:] for condition in conditions(draw_tier(SECRET, "final", size=60, **options))}

    assert drawn() == {(False, "default")}
    assert drawn(variants=True) == set(itertools.product((False, True), ("default", "fewer_consecutive")))


@pytest.mark.parametrize("number", [0, 8, 23, 42])
def test_an_open_board_is_playable(number):
    assert is_playable(preset(number), b"seed")


WALLED_IN = ("........", ".######.", ".#....#.", ".#....#.", ".#....#.", ".#....#.", ".######.", "........")


@pytest.mark.parametrize(
    "environment",
    [
        Environment("no first move", board(6, 6, {15, 20}), 1.01),
        Environment("dies early", WALLED_IN, 1.01),
        replace(preset(12), id="often dies early"),
        replace(preset(0), id="only black wins", turn_limit=1),
        replace(preset(0), id="nobody wins", k=0.51),
    ],
    ids=lambda environment: environment.id,
)
def test_a_bad_board_is_refused(environment):
    assert not is_playable(environment, b"seed")

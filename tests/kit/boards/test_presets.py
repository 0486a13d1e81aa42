from dataclasses import replace

import pytest

from arena_client.boards.presets import LAYOUTS, PRESETS, preset
from tests.support import reference

CONDITIONS = [(k, None) for k in (1.01, -0.01, 0.8, 0.6, 0.4, 0.2)] + [(1.01, 10), (-0.01, 10)]


def test_the_layouts_are_the_papers():
    assert list(LAYOUTS.items()) == [(layout["name"], tuple(layout["board"])) for layout in reference.LAYOUTS]


def test_a_presets_number_is_seven_times_its_condition_plus_its_layout():
    expected = [(*rule, tuple(layout["board"])) for rule in CONDITIONS for layout in reference.LAYOUTS]
    assert [(each.k, each.turn_limit, each.board) for each in PRESETS] == expected
    assert [preset(number).id for number in range(56)] == [f"preset-{number}" for number in range(56)]


def test_every_preset_is_the_environment_of_its_reference_games():
    games = [game for game in reference.GAMES if game["preset"] is not None]
    assert {game["preset"] for game in games} == set(range(56))
    for game in games:
        assert replace(preset(game["preset"]), id="reference") == reference.environment_of(game)


@pytest.mark.parametrize("number", [-1, 56])
def test_an_unknown_preset_is_told_the_range(number):
    with pytest.raises(ValueError, match="from 0 to 55"):
        preset(number)

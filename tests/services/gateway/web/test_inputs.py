import pytest

from arena_gateway.models.matches import ReplayOrder
from arena_gateway.models.play import MysteryStep
from arena_gateway.models.replays import GameQuery
from arena_gateway.web.inputs import checked
from arena_gateway.web.problems import Problem


@pytest.mark.parametrize(
    ("model", "values", "detail"),
    [
        (GameQuery, {"page": "two"}, "page must be a whole number from 1 to 1,000,000."),
        (GameQuery, {"per_page": "101"}, "per_page must be a whole number from 1 to 100."),
        (GameQuery, {"checkpoint": "5"}, "checkpoint must be a whole number from 0 to 4."),
        (GameQuery, {"kind": "final"}, "kind must be one of league, evaluation."),
        (ReplayOrder, {"game": 1}, "reason is missing; give text of 1 to 500 characters."),
        (MysteryStep, b'{"steps": 0, "guess": 3}', "guess must be a number from -1 to 2."),
        (MysteryStep, b'{"steps": 0, "finish": []}', "finish must be true or false."),
        (MysteryStep, b'{"steps": 0}', "Give exactly one of action, finish, next_game and guess."),
        (MysteryStep, b"steps=0", "The body is not a JSON object; send one, in UTF-8."),
        (MysteryStep, b"[]", "The body is not a JSON object; send one, in UTF-8."),
    ],
)
def test_a_wrong_value_is_told_what_its_field_takes(model, values, detail):
    with pytest.raises(Problem) as refused:
        checked(model, values)
    assert (refused.value.details.status, refused.value.details.detail) == (400, detail)

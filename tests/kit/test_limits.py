import pytest

from arena_client.limits import Limits


def test_the_defaults_are_the_published_ones():
    assert Limits().as_dict() == {
        "budget": 2000,
        "act_soft_seconds": 1,
        "call_hard_seconds": 5,
        "start_seconds": 30,
        "trial_seconds": 300,
        "pairing_seconds": 3,
        "illegal_moves": 3,
        "memory_mib": 512,
        "processes": 32,
        "tmp_mib": 64,
        "stderr_kib": 64,
        "upload_mib": 20,
        "unpacked_mib": 100,
        "upload_files": 1000,
        "source_mib": 2,
    }


def test_the_pace_is_the_trial_clock_over_every_cell_of_every_game():
    assert [round(1000 * Limits().pace(cells), 1) for cells in (64, 120)] == [2.2, 1.2]
    assert Limits(budget=100, trial_seconds=10).pace(50) == pytest.approx(10 / (200 * 50))


def test_changes_take_the_type_of_their_limit():
    limits = Limits().changed({"budget": "100", "processes": 8.0, "act_soft_seconds": "0.25"})
    assert limits == Limits(budget=100, processes=8, act_soft_seconds=0.25)
    assert (type(limits.budget), type(limits.processes)) == (int, int)
    assert Limits().changed(limits.as_dict()) == limits


@pytest.mark.parametrize(
    "value",
    [0, -1, "", "soon", "nan", "inf", 1e7, pytest.param(10**400, id="beyond a float"), None, True, [1]],
)
def test_a_bad_value_is_told_the_range_and_the_default(value):
    with pytest.raises(ValueError, match=r"trial_seconds must be a number above 0 .* its default is 300"):
        Limits().changed({"trial_seconds": value})


@pytest.mark.parametrize(("name", "value"), [("budget", 1.5), ("illegal_moves", 101), ("stderr_kib", 1025)])
def test_a_count_must_be_whole_and_fit_where_it_is_kept(name, value):
    with pytest.raises(ValueError, match=f"{name} must be a whole number from 1"):
        Limits().changed({name: value})


@pytest.mark.parametrize(
    ("name", "fix"), [("trial_second", "did you mean trial_seconds"), ("zzz", "the limits are budget, ")]
)
def test_an_unknown_name_is_told_the_right_ones(name, fix):
    with pytest.raises(ValueError, match=fix):
        Limits().changed({name: 1})

import pytest

from arena_client.scoring.intervals import interval, student_t
from arena_grading.scoring.intervals import t_of_release_0_1_0

# The two-sided 5% points, as every table of Student's t has them.
PUBLISHED = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 10: 2.228, 27: 2.052, 55: 2.004, 1000: 1.962}
# By the number of environments, from running release 0.1.0.
STORED = {2: (0.402894165, 0.597105835), 3: (0.46885863, 0.524474703), 28: (0.496051256, 0.503948744)}


@pytest.mark.parametrize(("freedom", "point"), PUBLISHED.items())
def test_students_t_has_the_published_values(freedom, point):
    assert round(student_t(freedom), 3) == point


def test_the_interval_of_two_environments():
    assert interval([0.49, 0.51]) == pytest.approx((0.5 - 0.12706, 0.5 + 0.12706), abs=1e-5)


def test_an_interval_stays_between_0_and_1():
    assert interval([0.0] * 27 + [1.0])[0] == 0
    assert interval([1.0] * 27 + [0.0])[1] == 1
    assert interval([0.3]) == (0, 1)


@pytest.mark.parametrize(("environments", "stored"), STORED.items())
def test_the_intervals_that_release_0_1_0_stored_can_be_worked_out_again(environments, stored):
    assert interval(([0.49, 0.51] * 14)[:environments], t_of_release_0_1_0) == stored

"""The threshold for unusual results, held by simulated finals of 28 environments."""

import numpy as np
import pytest

from arena_grading.scoring.ratings import fit_strengths
from arena_grading.scoring.surprises import _chances_from_other_games, surprises

HEATS = 28


def simulated_final(seed, entrants=120, style=0.3):
    """Harder than the fitted model. Entrants 0 and 1 are of middling skill, and never fault.

    Agents are good at kinds of environment, a `style` suits some opponents everywhere, the two games of
    a pairing often go alike, there are draws, and a tenth of the class faults in half of the heats.
    """
    random = np.random.default_rng(seed)

    def by_pair(values):
        above = values * upper
        return above - above.T

    shape = entrants, entrants
    upper = np.triu(np.ones(shape), 1)
    skill, at_kind = random.normal(0, 1.2, entrants), random.normal(0, 0.8, (4, entrants))
    skill[:2] = 0
    suits, fragile = by_pair(random.normal(0, style, shape)), random.random(entrants) < 0.1
    fragile[:2] = False
    heats = []
    for heat in range(HEATS):
        strength = skill + at_kind[heat % 4] + random.normal(0, 0.7, entrants)
        lead, luck = strength[:, None] - strength[None, :] + suits, random.logistic(size=shape)
        again = np.where(random.random(shape) < 0.3, luck, random.logistic(size=shape))
        edges = [lead + by_pair(each) for each in (luck, again)]
        points = sum((edge > 0.1) + (abs(edge) <= 0.1) / 2 for edge in edges)
        sound = ~(fragile & (random.random(entrants) < 0.5))
        heats.append(points * np.outer(sound, sound) * (1 - np.eye(entrants)))
    return heats


def thrown(heats, *, by=1, to=0):
    for points in heats:
        points[to, by], points[by, to] = 2, 0
    return heats


@pytest.mark.parametrize("entrants", [30, pytest.param(120, marks=pytest.mark.long)])
def test_an_honest_class_rarely_has_a_pair_listed(entrants):
    assert sum(bool(surprises(simulated_final(seed, entrants), entrants)) for seed in range(40)) <= 2


def test_a_class_in_which_styles_matter_more_is_not_flooded():
    assert sum(len(surprises(simulated_final(seed, style=0.8), 120)) for seed in range(5)) <= 1


@pytest.mark.parametrize(("entrants", "finals"), [(30, 10), (120, 3)])
def test_a_pair_that_throws_all_its_games_is_listed(entrants, finals):
    for seed in range(finals):
        [found] = surprises(thrown(simulated_final(seed, entrants)), entrants)
        assert (found.gainer, found.loser, found.games, found.points) == (0, 1, 56, 56)


def test_a_pairs_own_games_are_left_out_of_its_prediction():
    [points] = thrown(simulated_final(0, 12)[:1])
    without = points.copy()
    without[0, 1] = 0
    (exact, _), (with_them, _) = fit_strengths(without), fit_strengths(points)
    predicted = _chances_from_other_games(points)[0, 1]
    lead = np.log(predicted / (1 - predicted))
    assert abs(lead - (exact[0] - exact[1])) < 0.05 < with_them[0] - with_them[1] - lead


@pytest.mark.parametrize("entrants", [1, 2, 3])
def test_a_tiny_class_or_one_without_games_lists_nobody(entrants):
    in_order_of_strength = 2 * np.triu(np.ones((entrants, entrants)), 1)
    assert surprises([0 * in_order_of_strength] * HEATS, entrants) == []
    assert surprises([in_order_of_strength] * HEATS, entrants) == []

"""The intervals against simulated fields, in which each entrant's true score and rank are known."""

import numpy as np
import pytest

from arena_grading.scoring.luck import Heats, luck_of

ENVIRONMENTS = 28


def play(chance, skills, environments=ENVIRONMENTS):
    """Boards differ in difficulty and suit some agents more than others, and a trial now and then faults."""
    count = len(skills)
    forms = skills + chance.normal(0, 0.6, (environments, count))
    sound = chance.random((environments, count)) > 0.02
    rates = 1 / (1 + np.exp(-forms - chance.normal(0, 0.8, (environments, 1))))
    saes = sound * chance.binomial(100, rates) / 100
    odds = 1 / (1 + np.exp(forms[:, None, :] - forms[:, :, None]))
    wins = np.triu(chance.binomial(2, odds), 1)
    wins += np.tril(2 - wins.transpose(0, 2, 1), -1)
    wins = sound[:, :, None] * np.where(sound[:, None, :], wins, 2 * (1 - np.eye(count)))
    return saes.T, wins.sum(axis=2).T


def luck(saes, points):
    field = {str(place): Heats(*results) for place, results in enumerate(zip(saes, points, strict=True))}
    return list(luck_of(field, 0.5).values())


@pytest.mark.parametrize(("count", "finals"), [(9, 150), (40, 30)])
def test_the_intervals_hold_the_true_score_and_rank(count, finals):
    chance, skills = np.random.default_rng(count), np.linspace(1.5, -1.5, count)
    saes, points = play(chance, skills, 3000)
    true_scores = 50 * saes.mean(axis=1) + 50 * points.mean(axis=1) / (2 * (count - 1))
    found = np.array([luck(*play(chance, skills)) for _ in range(finals)])
    low, high, best, worst = found.transpose(2, 0, 1)
    true_ranks = np.arange(1, count + 1)
    assert 0.92 < np.mean((low <= true_scores) & (true_scores <= high)) < 0.98
    assert np.mean((best <= true_ranks) & (true_ranks <= worst)) > 0.95
    assert np.mean(worst - best) < 0.45 * count  # or they would say nothing


def test_identical_uploads_are_seldom_told_apart():
    chance = np.random.default_rng(1)
    found = [luck(*play(chance, np.zeros(2))) for _ in range(400)]
    assert np.mean([one.best_rank == one.worst_rank for one, _ in found]) < 0.07


def test_a_field_too_small_to_judge_has_the_widest_intervals():
    assert luck([[0.9], [0.1]], [[2], [0]]) == [(0, 100, 1, 2)] * 2
    assert luck([[0.5, 0.5]], [[0, 0]]) == [(50, 50, 1, 1)]
    assert luck_of({}, 0.5) == {}

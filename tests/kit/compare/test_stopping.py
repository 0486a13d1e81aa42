"""The simulation behind the figures in docs/student/improving.md. `pytest -s` prints them."""

import numpy as np
import pytest

from arena_client.compare.comparison import ENVIRONMENTS, MARGIN, Comparison, Sample
from arena_client.scoring.paired import PURSES, WINNINGS, paired_difference

BOUND = 0.75
RUNS = 4000


def rare_loss(chance, loss):
    return lambda rng, size: np.where(rng.random(size) < chance, -loss, loss * chance / (1 - chance))


# Each has a mean of 0.
EQUAL = {
    "normal": lambda rng, size: rng.normal(0, 0.12, size).clip(-BOUND, BOUND),
    "skewed": lambda rng, size: 0.8 * (rng.beta(0.5, 4.5, size) - 0.1),
    "mostly zero": lambda rng, size: rng.choice([0, 0.1, -0.4], size, p=[0.8, 0.16, 0.04]),
    "heavy tails": lambda rng, size: (0.06 * rng.standard_cauchy(size)).clip(-BOUND, BOUND),
    "all or nothing": lambda rng, size: rng.choice([-BOUND, BOUND], size),
    "a fault in 1 of 10": rare_loss(0.1, BOUND),
    "a fault in 1 of 50": rare_loss(0.02, BOUND),
}


def rules_out(differences, mean):
    """For each run and look, whether the interval is above `mean`. All at once, which the kit can't do."""
    returns = (differences + BOUND) / (mean + BOUND)
    return sum(share * np.cumprod(1 - stake + stake * returns, axis=1) for share, stake in PURSES) >= WINNINGS


def simulate(differences):
    """Each run's verdict, and how many environments it took."""
    better, worse = rules_out(differences, 0), rules_out(-differences, 0)
    stops = better | worse | (rules_out(differences, -MARGIN) & rules_out(-differences, -MARGIN))
    stops[:, -1] = True
    last = np.arange(len(stops)), stops.argmax(axis=1)
    verdicts, lengths = np.select([better[last], worse[last]], ["better", "worse"], "unclear"), last[1] + 1
    for run in range(2):
        assert as_the_kit_does(differences[run]) == (verdicts[run], lengths[run])
    return verdicts, lengths


def as_the_kit_does(differences):
    comparison = Comparison()
    for each in differences.tolist():
        gain = each / BOUND
        comparison.samples.append(Sample("", "", *[max(-gain, 0), max(gain, 0)] * 2))
        if comparison.reason_to_stop:
            break
    return comparison.difference.verdict, len(comparison.samples)


@pytest.mark.parametrize("shape", EQUAL)
def test_equal_agents_are_told_apart_at_most_once_in_twenty(shape):
    differences = EQUAL[shape](np.random.default_rng(1), (RUNS, 500))
    verdicts, lengths = simulate(differences[:, :ENVIRONMENTS])
    by_default = (verdicts != "unclear").mean()
    at_any_look = (rules_out(differences, 0) | rules_out(-differences, 0)).any(axis=1).mean()
    print(f"\n{shape}: {by_default:.1%} in a median of {np.median(lengths)}; at any look {at_any_look:.1%}")
    assert by_default <= at_any_look <= 0.05


@pytest.mark.parametrize(
    ("gain", "power"), [(0.3, 0.99), (0.2, 0.99), (0.1, 0.99), (0.05, 0.75), (0.02, 0.05)]
)
def test_a_real_gain_is_found(gain, power):
    differences = np.random.default_rng(2).normal(gain, 0.12, (RUNS, ENVIRONMENTS)).clip(-BOUND, BOUND)
    verdicts, lengths = simulate(differences)
    print(f"\n{gain}: {(verdicts == 'better').mean():.1%} in a median of {np.median(lengths)}")
    assert (verdicts == "better").mean() >= power
    assert (verdicts == "worse").mean() <= 0.001


def test_no_difference_at_all_ends_as_unclear_before_the_limit():
    verdict, length = as_the_kit_does(np.zeros(ENVIRONMENTS))
    print(f"\nno difference: {length}")
    assert (verdict, length < ENVIRONMENTS) == ("unclear", True)


@pytest.mark.parametrize("shape", ["normal", "skewed", "mostly zero", "heavy tails", "all or nothing"])
def test_two_scored_runs_of_equal_agents_are_told_apart_at_most_once_in_twenty(shape):
    runs = EQUAL[shape](np.random.default_rng(3), (RUNS, 28)).tolist()
    rate = np.mean([paired_difference(run).verdict != "unclear" for run in runs])
    print(f"\n28 environments, {shape}: {rate:.1%}")
    assert rate <= 0.05


@pytest.mark.parametrize("may_stop_early", [False, True])
def test_swapping_the_agents_mirrors_the_interval_and_too_few_environments_say_nothing(may_stop_early):
    gains = [0.3, 0.5, 0.1, 0.4] * 7
    mean, low, high = found = paired_difference(gains, may_stop_early=may_stop_early)
    swapped = paired_difference([-each for each in gains], may_stop_early=may_stop_early)
    assert 0 < low < mean < high
    assert (swapped, found.verdict, swapped.verdict) == ((-mean, -high, -low), "better", "worse")
    for few in ([], [1.0]):
        assert paired_difference(few, may_stop_early=may_stop_early)[1:] == (-1, 1)

"""The rules page states the numbers that the drawing and the trial use."""

import pytest

from arena_client import limits
from arena_client.boards import draw
from arena_client.play import trial
from tests.support.agents import ROOT


def listed(numbers):
    *most, last = numbers
    return f"{', '.join(map(str, most))} and {last}"


@pytest.mark.parametrize(
    "words",
    [
        f"| ladder | {draw.TIER_SIZE},",
        f"| final | {draw.TIER_SIZE},",
        f"by up to {draw.K_SPREAD_HUNDREDTHS / 100}, in hundredths",
        "between {} and {}".format(*draw.TURN_LIMITS),
        "sides of {} to {}".format(*draw.SIDES),
        f"{draw.MAX_CELLS} cells",
        f"{draw.MAX_OBSTACLE_PERCENT}% obstacles",
        f"{draw.TEST_GAMES} random games",
        f"wins at least {draw.MIN_WINS}",
        f"at most {draw.MAX_EARLY_ENDS} end",
        f"{listed(limits.CHECKPOINT_PERCENTS)}% of the budget",
        f"{limits.GAMES_PER_CHECKPOINT} games against a random mover",
        listed(tenths / 10 for tenths in trial.SAE_WEIGHTS_IN_TENTHS),
        "no formula for it in the paper, so this one is ours",
    ],
)
def test_the_page_says(words):
    assert words in " ".join((ROOT / "docs/student/rules.md").read_text(encoding="utf-8").split())

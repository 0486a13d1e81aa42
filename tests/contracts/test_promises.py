import pytest

from arena_client.stamp import RELEASE
from tests.contracts.promises import SURFACES, breaks, lines_of, released

OLD = ["score | --seed takes a value", "score | needs argument 1"]


@pytest.mark.parametrize("surface", SURFACES)
@pytest.mark.parametrize("release", released(), ids=lambda folder: folder.name)
def test_nothing_that_a_release_promised_is_broken(release, surface):
    promised = (release / f"{surface}.txt").read_text().splitlines()
    assert promised
    assert breaks(promised, lines_of(surface)) == []


def test_this_release_is_frozen():
    assert RELEASE in [folder.name for folder in released()], "run `python -m tests.contracts.freeze`"


@pytest.mark.parametrize(
    ("new", "found"),
    [
        (OLD[1:], ["no longer true: score | --seed takes a value"]),
        ([*OLD, "score | needs --seed"], ["new: score | needs --seed"]),
        (OLD[:1], []),
        ([*OLD, "score | --json is a flag", "verify | needs argument 1"], []),
    ],
)
def test_what_counts_as_a_break(new, found):
    assert breaks(OLD, new) == found

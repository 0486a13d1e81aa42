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


def test_the_calls_that_staff_can_make_are_promised_and_those_between_services_are_not():
    lines = lines_of("protos")
    assert "arena.v1.Accounts | rpc AddAccount(AddAccountRequest) returns (NewAccount)" in lines
    assert "arena.v1.Account | string handle = 1" in lines  # reached only through other messages
    for internal in ("rpc Authenticate(", "arena.v1.Credential |", "arena.v1.Envd |", ".proto |"):
        assert [line for line in lines if internal in line] == []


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

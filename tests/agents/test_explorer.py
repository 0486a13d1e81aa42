import numpy
import pytest

from arena_client import play_local, preset
from arena_client.boards import objectives
from arena_client.boards.open_set import public_set
from arena_client.engine import SHARES, list_cells, region
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.upload_seats import upload_seat
from arena_client.play.smoke import smoke_test
from arena_client.screen.upload import screen_path
from tests.agents.learners import HIDDEN_RULES, ODD_ENVIRONMENTS, SMALL, against_random, trained
from tests.agents.trials import ROOT, modules_of

FOLDER = ROOT / "agents/explorer"


@pytest.fixture(scope="module")
def explorer():
    return modules_of(FOLDER)


def likeliest(agent):
    """Its region's name, the ends of the leader's band in percent, and its direction."""
    found = agent.posterior
    return SHARES[found.region[0]], found.low[0] // 2, found.high[0] // 2, found.direction[0]


@pytest.mark.parametrize("name", ["lanes.py", "geometry.py", "batch.py"])
def test_its_engine_is_the_champions(name):
    """An upload may hold no links, so these are copies."""
    assert (FOLDER / name).read_bytes() == (ROOT / "agents/champion" / name).read_bytes()


def test_it_knows_the_public_grammar(explorer):
    regions = explorer.grammar.regions(explorer.geometry.Geometry(7, 10, [(0, 0)]))
    assert {name: cells.tolist() for name, cells in regions.items()} == {
        name: list_cells(region(name, 7, 10) & ~1) for name in SHARES
    }
    assert (tuple(regions), explorer.grammar.OPEN_BANDS) == (SHARES, objectives.BANDS)


@pytest.mark.parametrize(
    ("fields", "found"),
    [
        ({"share_of": "left", "k_from": 0.4, "k": 0.3}, ("left", 60, 70, -1)),
        ({"share_of": "dark", "k_from": 0.6, "k": 0.8, "turn_limit": 20}, ("dark", 60, 80, 1)),
        ({"share_of": "edges", "k": 0.7, **HIDDEN_RULES}, ("edges", 50, 70, 1)),
    ],
)
def test_sixteen_games_find_the_objective(explorer, fields, found):
    agent, seat = trained(
        explorer, Environment("any", ("." * 7, *(row + "." for row in SMALL)), **fields), 16
    )
    assert (likeliest(agent), seat.usage.illegal_moves) == (found, 0)
    assert agent.length == fields.get("turn_limit", agent.board.room)


def test_it_wins_a_band_that_does_not_start_at_a_half(explorer):
    _, seat = trained(explorer, Environment("any", SMALL, 0.8, 16, share_of="light", k_from=0.6), games=12)
    assert against_random(seat, 6).count(1) >= 5


def test_games_against_an_opponent_teach_it_nothing_false(explorer):
    agent, environment = explorer.agent.Agent(), Environment("any", SMALL, 0.4, 8, share_of="top")
    play_local(agent, environment, n_games=4)
    assert (agent.length, len(agent.posterior.weight)) == (8, len(agent.posterior.prior(agent.board).weight))


@pytest.mark.parametrize("environment", ODD_ENVIRONMENTS, ids=lambda environment: environment.id)
def test_never_moves_illegally_on_odd_boards_or_under_odd_rules(explorer, environment):
    _, seat = trained(explorer, environment, games=2)
    if environment.cells < 100:
        against_random(seat, 2)
    assert (seat.usage.moves > 0, seat.usage.illegal_moves) == (True, 0)


@pytest.mark.long
async def test_it_passes_the_screen_and_the_smoke_test():
    limits = Limits(trial_seconds=30_000, pairing_seconds=60)
    screened = screen_path(FOLDER, limits)
    report = await smoke_test(lambda environment: upload_seat(screened.code, environment, limits), limits)
    assert (screened.findings, report.problem, report.warnings) == ((), "", ())


@pytest.mark.long
def test_it_wins_the_open_suite_and_the_papers_narrow_bands(explorer):
    environments = [*public_set()[:16], preset(26), preset(33)]
    results = [
        result for each in environments for result in against_random(trained(explorer, each, 16)[1], 2)
    ]
    assert numpy.mean(numpy.array(results) == 1) > 0.75

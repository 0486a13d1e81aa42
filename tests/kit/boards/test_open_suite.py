"""The open suite's objectives, its draw and its public set."""

import hashlib
import json
import random
from collections import Counter
from fractions import Fraction

import pytest

from arena_client import play_local
from arena_client.boards import folders, objectives, open_set, rule_words
from arena_client.boards.draw import draw_fresh, draw_tier
from arena_client.boards.objectives import BANDS, Objective, suite_of
from arena_client.boards.presets import PRESETS
from arena_client.engine import BLACK, SHARES, WHITE, Position, list_cells, region, winner
from arena_client.environment import Environment
from arena_client.local import choose_environments, parse
from arena_client.play.opponents import Oracle
from arena_engine.environments import native_rules

BOARD = ["......"] * 6
REGIONS = {
    "discs": "xxxxxx xxxxxx xxxxxx xxxxxx xxxxxx",
    "corners": "x....x ...... ...... ...... x....x",
    "edges": "xxxxxx x....x x....x x....x xxxxxx",
    "interior": "...... .xxxx. .xxxx. .xxxx. ......",
    "centre": "...... ...... ..xx.. ...... ......",
    "top": "xxxxxx xxxxxx ...... ...... ......",
    "bottom": "...... ...... ...... xxxxxx xxxxxx",
    "left": "xxx... xxx... xxx... xxx... xxx...",
    "right": "...xxx ...xxx ...xxx ...xxx ...xxx",
    "light": "x.x.x. .x.x.x x.x.x. .x.x.x x.x.x.",
    "dark": ".x.x.x x.x.x. .x.x.x x.x.x. .x.x.x",
}


def test_the_regions_are_these():
    drawn = {
        name: [cell for cell, mark in enumerate(rows.replace(" ", "")) if mark == "x"]
        for name, rows in REGIONS.items()
    }
    assert {name: list_cells(region(name, 5, 6)) for name in SHARES} == drawn
    assert rule_words.PIECES.keys() == drawn.keys()


@pytest.mark.parametrize("band", BANDS)
def test_a_band_is_open_at_both_ends_and_the_same_for_both_colours(band):
    more = Objective("discs", band[0] / 100, band[1] / 100)
    engines = [native_rules(each.on(Environment("any", BOARD, 1.01))) for each in (more, more.mirrored)]
    for black, white in ((black, white) for black in range(21) for white in range(21)):
        share = Fraction(100 * max(black, white), black + white or 1)
        leader = (black > white) - (white > black) if band[0] < share < band[1] else 0
        assert (more.winner((black, white)), more.mirrored.winner((black, white))) == (leader, -leader)
        assert [each.winner(black, white) for each in engines] == [leader, -leader]


def test_k_alone_is_the_band_from_a_half():
    assert [winner(35, 25, 0.6), winner(36, 24, 0.6), winner(25, 35, 0.4), winner(24, 36, 0.4)] == [
        1,
        0,
        1,
        0,
    ]
    assert [winner(30, 30, 1.01), winner(0, 0, -0.01), winner(0, 9, -0.01), winner(9, 1, 0.5)] == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("k_from", "k"), [(0.7, 0.6), (0.4, 0.7), (0.6, 0.6), (0.3, 0.4), (1, 1.01), (60, 70)]
)
def test_a_band_that_is_backwards_or_crosses_a_half_is_refused(k_from, k):
    with pytest.raises(ValueError, match=r'"k(_from)?" (is the end|must be a number)'):
        Environment("any", BOARD, k, k_from=k_from)


def test_a_folder_gives_an_objective_which_is_put_in_words(tmp_path):
    fields = {"id": "mine", "board": BOARD, "share_of": " Top", "k_from": "0.4", "k": 0.3}
    (tmp_path / "metadata.json").write_text(json.dumps(fields))
    [environment] = folders.scan(tmp_path)
    assert rule_words.brief(environment) == "6\N{MULTIPLICATION SIGN}6, 30 to 40% on top"
    assert rule_words.sentences(environment) == [
        "The side with fewer discs in the top half wins if it has under 40% and over 30% of them; "
        "otherwise it is a draw."
    ]


def test_the_public_set_never_changes_and_is_what_the_code_draws():
    digest = hashlib.sha256(
        repr([(*Objective.of(each), each.turn_limit, each.board) for each in open_set.public_set()]).encode()
    )
    assert (open_set.VERSION, digest.hexdigest()[:16]) == ("open-1", "db58501736f778ef")
    assert open_set.draw_public_set(3) == list(open_set.public_set()[:3])


def test_the_public_set_has_every_region_and_both_colours_can_win_each_environment():
    public = open_set.public_set()
    assert {each.share_of for each in public} == set(SHARES)
    assert {(each.k > 0.5, each.k_from == 0.5, each.turn_limit is None) for each in public} == {
        (more, from_half, full) for more in (0, 1) for from_half in (0, 1) for full in (0, 1)
    }
    chance, total = random.Random(0), Counter()
    for environment in public:
        wins, start = Counter(), native_rules(environment).start()
        while min(wins[BLACK], wins[WHITE]) < 3:
            position = start
            while not position.is_over:
                position = position.play(chance.choice(position.moves()))
            wins[position.winner()] += 1
            assert wins.total() < 1000, environment
        total += wins
    assert 0.8 < total[BLACK] / total[WHITE] < 1.25


def test_an_objective_that_one_colour_seldom_wins_does_not_fit():
    def endings(black_wins, white_wins):
        black_leads, white_leads = (Position(PRESETS[0].rules, 0b111, 0b1000, side, 0, 0) for side in (1, -1))
        return [black_leads] * black_wins + [white_leads] * white_wins

    assert objectives.fitting(endings(8, 4)) == {"discs": [("discs", 0.7, 0.8), ("discs", 0.3, 0.2)]}
    assert objectives.fitting(endings(9, 4)) == objectives.fitting(endings(3, 3)) == {}


def test_a_draw_repeats_for_its_secret_and_is_known_by_its_suite():
    tier = draw_tier(b"secret", "final", size=2, suite="open")
    assert tier == draw_tier(b"secret", "final", size=2, suite="open") != draw_fresh(2, 0, "open")
    assert (suite_of(tier), suite_of(PRESETS), suite_of([])) == ("open", "paper", "paper")


def test_the_kit_plays_the_public_set_or_fresh_ones():
    assert tuple(choose_environments(parse(["--suite", "open"])).values()) == open_set.public_set()
    assert (
        suite_of(choose_environments(parse(["--suite", "open", "--blind", "2", "--seed", "1"])).values())
        == "open"
    )
    with pytest.raises(SystemExit):
        parse(["--suite", "open", "--preset", "3"])


def test_the_oracle_plays_for_the_band():
    environment = Environment("any", BOARD, 0.2, share_of="left", k_from=0.4)
    oracle = Oracle(environment.rule_fields, environment.k, 0, environment.k_from)
    assert play_local(oracle, environment, n_games=10).win_rate >= 0.7

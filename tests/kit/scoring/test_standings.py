from itertools import permutations

import pytest

from arena_client.scoring.standings import Entry, League, LeagueGame


def entry(handle, sae=0.5, illegal=0, fault=None):
    return Entry(handle, sae, curve=(0.25, sae), illegal_moves=illegal, fault=fault)


def pairing(one, other, as_black, as_white):
    """The results are `one`'s."""
    return [LeagueGame(one, other, as_black), LeagueGame(other, one, -as_white)]


def table(*heats):
    league = League()
    for entries, games in heats:
        league.add_heat(entries, games)
    return league.standings()


def results(rows):
    return [(row.rank, row.handle, row.points, row.wins, row.draws, row.losses) for row in rows]


def test_a_win_is_one_point_and_a_draw_half():
    games = pairing("a", "b", 1, 0) + pairing("a", "c", -1, -1) + pairing("b", "c", 0, 1)
    assert results(table(([entry("a"), entry("b"), entry("c")], games))) == [
        (1, "c", 2.5, 2, 1, 1),
        (2, "b", 2.0, 1, 2, 1),
        (3, "a", 1.5, 1, 1, 2),
    ]


def test_a_fault_loses_the_heats_games_even_those_already_won_and_only_that_heats():
    faulted = [entry("a", sae=0.8, fault="crash"), entry("b"), entry("c")]
    sound = [entry("a", sae=0.6), entry("b"), entry("c")]
    rows = table(
        (faulted, pairing("a", "b", 1, 1) + pairing("b", "c", 0, 0)),
        (sound, pairing("a", "b", 1, 1) + pairing("a", "c", 1, 1) + pairing("b", "c", 1, 1)),
    )
    assert results(rows) == [(1, "b", 5.0, 4, 2, 2), (2, "a", 4.0, 4, 0, 4), (3, "c", 3.0, 2, 2, 4)]
    assert (rows[1].sae, rows[1].faults) == (0.7, {"crash": 1})


def test_two_who_faulted_get_nothing_from_each_other():
    entries = [entry("a", 0, fault="crash"), entry("b", 0, fault="call_timeout"), entry("c")]
    assert results(table((entries, []))) == [(1, "c", 4, 4, 0, 0), (2, "a", 0, 0, 0, 4), (2, "b", 0, 0, 0, 4)]


def test_ties_go_by_sae_then_illegal_moves_and_then_share_a_rank():
    entries = [entry("a", illegal=1), entry("b"), entry("c"), entry("d", sae=0.6, illegal=9), entry("e")]
    games = [
        LeagueGame(black, white, 0, black_illegal=black == "e") for black, white in permutations("abcde", 2)
    ]
    ranks = [(row.rank, row.handle, row.illegal_moves) for row in table((entries, games))]
    assert ranks == [(1, "d", 9), (2, "b", 0), (2, "c", 0), (4, "a", 1), (5, "e", 4)]


def test_rounding_does_not_break_a_tie():
    heats = [([entry("a", first), entry("b", second)], []) for first, second in ((0.1, 0.3), (0.2, 0.0))]
    assert [row.rank for row in table(*heats)] == [1, 1]


def test_head_to_head_and_each_heats_records_count_forfeits_as_the_standings_do():
    league = League()
    entries = [entry("a", fault="crash"), entry("b", fault="crash"), entry("c"), entry("d")]
    records = league.add_heat(entries, pairing("a", "c", 1, 1) + pairing("c", "d", 1, 0))
    assert records == {"a": (0, 0, 6), "b": (0, 0, 6), "c": (5, 1, 0), "d": (4, 1, 1)}
    rows = {row.handle: row.head_to_head for row in league.standings()}
    assert rows["a"] == {"b": (0, 0, 2), "c": (0, 0, 2), "d": (0, 0, 2)}
    assert rows["c"] == {"a": (2, 0, 0), "b": (2, 0, 0), "d": (1, 1, 0)}


def test_a_fault_loses_only_to_those_it_was_due_to_meet_and_who_still_count():
    entries, pairs = [entry("a", fault="crash"), entry("b"), entry("c")], [("b", "a"), ("a", "disqualified")]
    assert League().add_heat(entries, [], pairs) == {"a": (0, 0, 2), "b": (2, 0, 0), "c": (0, 0, 0)}


def test_the_curve_is_the_mean_and_the_interval_is_students():
    [row] = table(*(([entry("a", sae)], []) for sae in [0.4, 0.6] * 14))
    reach = 2.0518 * 0.1 / 27**0.5  # t(0.975, 27), from a table
    assert (row.curve, row.zero_shot) == ([0.25, 0.5], 0.25)
    assert (row.sae_low, row.sae_high) == pytest.approx((0.5 - reach, 0.5 + reach), abs=1e-5)

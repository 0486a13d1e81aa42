"""Games are stored two to a row and read one by one, whether this release stored them or 0.1.0."""

import asyncio
import dataclasses
import itertools
import json
import random
from contextlib import asynccontextmanager

import asyncpg
import pytest

from arena_client.play.games import ILLEGAL_MOVES, LOST_TURN, OUT_OF_TIME, Game, Usage
from arena_client.play.trial import Trial
from arena_common.errors import ArenaError
from arena_grading.play.timing import Timing
from arena_ops.arena import migrate_database
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_scheduler.results.actions import unpack_actions
from arena_scheduler.worker.attempt import Attempt
from tests.support.agents import ROOT
from tests.support.arena import arena_without_worker, cli, eventually, shorten
from tests.support.data import crowd, stored
from tests.support.spare_arenas import empty_arena

COLUMNS = """id, heat_id, black, white, checkpoint, number, black_discs, white_discs, winner, ending,
             black_illegal, white_illegal, black_seconds, white_seconds"""
LEAGUE = 4  # in 0.1.0's backup
# Every pair of $2 plays in the first $1 heats of that round, and each has its 100 evaluation games.
# No two columns are alike, and each game has one of the lists of actions in $3.
PLAY_AS_0_1_0 = f"""
WITH sides AS (
    SELECT one, other, NULL::integer AS checkpoint, number
    FROM unnest($2::text[]) AS one, unnest($2) AS other, generate_series(0, 1) AS number WHERE one < other
    UNION ALL
    SELECT one, NULL, checkpoint, number
    FROM unnest($2) AS one, generate_series(0, 4) AS checkpoint, generate_series(0, 19) AS number
), lists AS (
    SELECT place - 1 AS place, list::smallint[] FROM unnest($3::text[]) WITH ORDINALITY AS given (list, place)
)
INSERT INTO scheduler.games (heat_id, black, white, checkpoint, number, actions, black_discs, white_discs,
                             winner, ending, black_illegal, white_illegal, black_seconds, white_seconds)
SELECT heat, (ARRAY[one, other])[1 + number % 2], (ARRAY[other, one])[1 + number % 2], checkpoint, number,
       (SELECT list FROM lists WHERE place = luck % cardinality($3)), luck % 61, luck % 59, luck % 3 - 1,
       CASE luck % 53 WHEN 0 THEN 'out_of_time' WHEN 1 THEN 'illegal_moves' ELSE 'played_out' END,
       luck % 47 / 45, luck % 43 / 41 * 2, random(), random()
FROM (SELECT id AS heat FROM scheduler.heats WHERE round_id = {LEAGUE} ORDER BY id LIMIT $1) AS heats,
     LATERAL (SELECT *, abs(hashtext(concat(heat, sides))) AS luck FROM sides
              ORDER BY other IS NOT NULL, one, other, checkpoint, number) AS games
"""
# Another round's worker could draw ids between those of a pairing.
INTERLEAVE = """
INSERT INTO scheduler.games (heat_id, black, white, checkpoint, number, actions, black_discs, white_discs,
                             winner, ending, black_illegal, white_illegal, black_seconds, white_seconds)
SELECT id, (ARRAY[handle])[number - 19], (ARRAY[handle])[number - 20], 0, number, '{}', id, number,
       0, 'out_of_time', 0, 0, 9, 1
FROM (SELECT * FROM scheduler.heats WHERE round_id = 3 ORDER BY id LIMIT 2) AS heats
JOIN scheduler.entrants USING (round_id), generate_series(20, 21) AS number ORDER BY number, id
RETURNING id, black_discs, white_discs
"""
LARGEST_BOARD = [*range(256), LOST_TURN]
ODD_ACTIONS = [[], [0], [LOST_TURN], [0, 2, 0, LOST_TURN, 32, 2], LARGEST_BOARD, [LOST_TURN, *range(255)]]


@asynccontextmanager
async def database_of_0_1_0(path):
    restored = cli("restore", ROOT / "tests/contracts/releases/0.1.0/backup.zip", "--home", path)
    assert restored.returncode == 0, restored.stderr
    home = Home(path)
    with home.occupied() as run_dir:
        postgres = Postgres(home.database, run_dir, home.logs)
        async with running(postgres, restart=False), asyncpg.create_pool(postgres.url, min_size=1) as pool:
            yield postgres.url, pool


async def play_as_0_1_0(pool, heats, entrants, lists):
    handles = [f"student-{number:04}" for number in range(entrants)]
    await pool.execute(PLAY_AS_0_1_0, heats, handles, [f"{{{json.dumps(each)[1:-1]}}}" for each in lists])


async def fingerprints(pool, read_actions):
    """For each list of actions, how many games have it, and a hash of all else about them."""
    query = f"""SELECT actions, count(*), sum(hashtextextended(ROW({COLUMNS})::text, 0))
                FROM scheduler.games GROUP BY actions"""
    return {tuple(read_actions(actions)): rest for actions, *rest in await pool.fetch(query)}


@pytest.mark.long
async def test_the_games_of_0_1_0_keep_every_value_and_their_addresses(tmp_path):
    async with database_of_0_1_0(tmp_path) as (url, pool):
        await play_as_0_1_0(pool, 2, 6, ODD_ACTIONS)
        interleaved = await pool.fetch(INTERLEAVE)
        before = await fingerprints(pool, list)
        assert before.keys() > set(map(tuple, ODD_ACTIONS))

        last, renumber = interleaved[-1]["id"], "UPDATE scheduler.games SET number = $2 WHERE id = $1"
        await pool.execute(renumber, last, 23)
        with pytest.raises(ArenaError, match="has 2 that lack the game with the colours swapped"):
            await migrate_database(url)
        await pool.execute(renumber, last, 21)

        await migrate_database(url)
        assert await fingerprints(pool, unpack_actions) == before
        assert await pool.fetchval("SELECT nextval('scheduler.pairings_id_seq')") > last

    async with arena_without_worker(tmp_path) as arena:
        staff = await arena.student(staff=True)
        listed = (await staff.get("rounds/3/games?checkpoint=0&per_page=100"))["games"]
        assert [each["id"] for each in listed if each["number"] >= 20] == [last - 3, last - 1, last - 2, last]
        for game, *discs in interleaved:
            shown = (await staff.get(f"games/{game}"))["game"]
            assert [shown["id"], shown["black"]["discs"], shown["white"]["discs"]] == [game, *discs]
        assert (await staff.get(f"games/{last + 1}")).status == 404


@pytest.mark.long
@pytest.mark.extra
async def test_a_round_of_300_that_0_1_0_stored_moves_whole(tmp_path):
    chance = random.Random(0)
    async with database_of_0_1_0(tmp_path) as (url, pool):
        await pool.execute(
            "INSERT INTO scheduler.heats (round_id, position, environment_id, status)"
            f" SELECT {LEAGUE}, position, 'ladder-00', 'done' FROM generate_series(0, 27) AS position"
            " ON CONFLICT DO NOTHING"
        )
        await play_as_0_1_0(pool, 28, 300, [chance.sample(range(64), 50) for _ in range(7)])
        before = await fingerprints(pool, list)
        assert sum(count for count, _ in before.values()) > 28 * 300 * (299 + 100)
        await migrate_database(url)
        assert await fingerprints(pool, unpack_actions) == before


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        await shorten(arena, heats=2)
        await crowd.add_accounts(arena, ["ada", "bo", "cy"])
        await crowd.add_uploads(arena, ["ada", "bo", "cy"])
        league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
        heats = await stored.heat_ids(arena, league.id)
        arena.attempts = [await Attempt.begin(await arena.scheduler_pool(), heat) for heat in heats]
        arena.league = league.id
        yield arena


GAMES = (
    Game(tuple(LARGEST_BOARD), 256, 0, 1, ILLEGAL_MOVES, 1, 3, 0.5, 0.25),
    Game((), 3, 2, -1, OUT_OF_TIME, 2, 4, 3.5, 0.125),
    Game((19, 0), 5, 4, 0),
    Game((1,), 7, 6, 1),
)


async def test_games_are_read_as_they_were_saved_and_a_pair_meets_once(arena):
    attempt = arena.attempts[0]
    await attempt.save_trial("cy", Trial((), (GAMES, GAMES[::-1]), Usage(), 0, None), None)
    await attempt.save_pairings({("bo", "ada"): GAMES[:2]})
    for pair in (("bo", "ada"), ("ada", "bo")):
        with pytest.raises(asyncpg.UniqueViolationError):
            await attempt.save_pairings({pair: GAMES[2:]})

    listed = [each async for each in arena.staff.rounds.ListGames(arena.staff.round_request(arena.league))]
    sides = [("cy", ""), ("", "cy")] * 4 + [("bo", "ada"), ("ada", "bo")]
    assert [(each.black, each.white) for each in listed] == sides
    assert [each.checkpoint for each in listed[:8]] == [0] * 4 + [1] * 4
    assert [each.number for each in listed] == [0, 1, 2, 3] * 2 + [0, 1]
    for each, game in zip(listed, GAMES + GAMES[::-1] + GAMES[:2], strict=True):
        read = {name: getattr(each.game, name) for name in dataclasses.asdict(game)}
        assert Game(**read | {"actions": tuple(read["actions"])}) == game
    assert await attempt.unplayed_pairs(await attempt.entrants()) == [("ada", "cy"), ("bo", "cy")]


async def test_a_slow_move_is_a_loss_on_time_only_for_the_side_that_lost_a_turn(arena):
    attempt, clean = arena.attempts[0], GAMES[2]
    await attempt.save_pairings({("ada", "bo"): (clean, dataclasses.replace(clean, white_illegal=1))})
    await attempt.save_pairings({("cy", "ada"): (dataclasses.replace(clean, white_illegal=1), clean)})
    await attempt.save_pairings({("cy", "bo"): (clean, GAMES[1])})
    for black, white in itertools.permutations(("ada", "bo", "cy"), 2):
        await attempt.save_timing(black, white, Timing("too_slow", 0, 1, False), replayed=False)
    assert sorted(await arena.sql("SELECT handle, opponent, kind FROM scheduler.time_losses")) == [
        ("ada", "bo", "too_slow"),
        ("ada", "cy", "too_slow"),
        ("bo", "cy", "out_of_time"),
        ("bo", "cy", "too_slow"),
        ("cy", "bo", "too_slow"),
    ]


async def test_a_page_may_begin_or_end_within_a_pairing(arena):
    for attempt in arena.attempts:
        for pair in await attempt.unplayed_pairs(await attempt.entrants()):
            await attempt.save_pairings({pair: GAMES[2:]})
    ids = sorted(game.id for game in await stored.games(arena, arena.league))
    assert len(ids) == 12
    staff = await arena.student(staff=True)
    for size in (3, 5):
        pages = [f"rounds/{arena.league}/games?per_page={size}&page={number}" for number in range(1, 5)]
        listed = [[game["id"] for game in (await staff.get(page))["games"]] for page in pages]
        assert listed == [ids[start : start + size] for start in range(0, 4 * size, size)]


async def test_two_workers_that_meet_a_new_handle_give_it_one_number(arena):
    pool, ask = await arena.scheduler_pool(), "SELECT player_id('ada')"
    async with pool.acquire() as connection, connection.transaction():
        number = await connection.fetchval(ask)
        other = asyncio.create_task(pool.fetchval(ask))
        await eventually(lambda: arena.sql("SELECT FROM pg_locks WHERE NOT granted"))
    assert await other == number

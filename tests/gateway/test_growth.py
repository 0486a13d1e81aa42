from tests.support.arena import arena_without_worker
from tests.support.growth import GrowingArena


async def test_no_page_makes_more_queries_for_more_rows(tmp_path):
    async with arena_without_worker(tmp_path) as arena:
        growing = await GrowingArena(arena).begin()
        before = await growing.queries()
        await growing.grow("more", accounts=40, entrants=12, uploads_each=4, runs=2)
        assert await growing.queries() == before
    lists = ("leaderboard", "submissions", "runs", "staff", "staff/review", "staff/rounds/{id}")
    assert all(before[f"staff /{path}"] >= 3 for path in lists)

import asyncio
import re

import pytest

from arena_grading.play.grader import open_grader
from tests.support.agents import TEMPLATE
from tests.support.arena import forked_arena, shorten
from tests.support.data import stored
from tests.support.site.browser import browser_page
from tests.support.site.github import github_stand_in


@pytest.mark.long
async def test_a_student_goes_from_github_to_a_finished_run_and_its_replay(tmp_path):
    async with (
        github_stand_in() as github,
        forked_arena(tmp_path, short_smoke_test=True, **github.variables) as arena,
        browser_page(timezone_id="Asia/Tokyo", locale="en-US") as page,
    ):
        page.set_default_timeout(0)  # the test's own limit holds

        async def click(role, name):
            await page.get_by_role(role, name=name).first.click()

        async def staff(*arguments):
            await asyncio.to_thread(arena.admin_json, *arguments)

        await shorten(arena, heats=2)
        github.new_user("octocat")
        await page.goto(arena.url)
        await click("link", "Sign in to take part")
        await click("link", "Sign in with GitHub")
        await click("button", "Authorize")
        assert await page.get_by_label("Handle").input_value() == "octocat"
        await click("button", "Create my account")
        await page.get_by_text("Waiting for approval").wait_for()
        await staff("accounts", "approve", "octocat")

        await click("link", "Your submissions")
        await page.get_by_label("One .py file").set_input_files(TEMPLATE)
        await click("button", "Upload")
        await click("link", "Go to scored runs")
        # With no core free, the run can't finish before its progress is seen.
        async with open_grader(arena.settings) as grader, grader.cores((await grader.runtime()).cores):
            await click("button", "Start a scored run")
            await page.get_by_role("progressbar").wait_for()
        await page.get_by_role("heading", name=re.compile(r"Run \d+ finished")).wait_for()
        [run] = await stored.rounds(arena)
        assert f"{arena.admin_json('rounds', 'show', run)['score']['sae']:.3f}" in await page.inner_text(
            ".stats"
        )

        await click("link", "Runs")
        assert "GMT+9" in await page.get_by_text("The next frees").inner_text()
        await staff("settings", "set", "closed=yes")
        await page.goto(f"{arena.url}/rounds/{run}/games")
        await page.locator('a[href^="/games/"]').first.click()
        await click("button", "End")
        assert await page.locator(".discs circle").count() > 4

        await click("link", "Signed in as octocat")
        await click("button", "Sign out")
        await page.get_by_role("link", name="Sign in", exact=True).first.wait_for()

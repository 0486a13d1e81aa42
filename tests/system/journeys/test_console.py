"""A whole term in Chromium, as instructor, assistant and students, with no command after `arena up`."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from arena_gateway.pages import PAGES
from tests.support.agents import AFTER_SMOKE_TEST, FIRST, LAST, agent
from tests.support.arena import arena_up, shorten
from tests.support.machine.sandboxes import final_flags
from tests.support.site.accessibility import Inspector
from tests.support.site.browser import browser_page

ROSTER = (
    "Student ID;Name;Section;Handle\r\n0041;Zoë Ant;Mon;zoe\r\n0042;Bo Bee;Fri;bo\r\n0043;Cy Cat;Fri;\r\n"
)
CRASHER = agent(observe=f"{AFTER_SMOKE_TEST}os._exit(3)")
# Downloads, redirects, and pages that need a provider or a match. The tests of the last two inspect those.
ELSEWHERE = re.compile(
    r"/kit|^/(github|lti|oidc|invitation)/|/sign-up|/data$|/download$|\.zip$|\.csv$|/matches/"
)


def in_hours(hours):
    return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%d %H:%M} UTC"


class Person:
    def __init__(self, page, url, inspector):
        self.page, self.url, self._inspector = page, url, inspector
        page.set_default_timeout(120_000)
        page.on("dialog", lambda dialog: dialog.accept())

    async def go(self, path):
        await self.page.goto(self.url + path)

    async def follow(self, name):
        await self.page.get_by_role("link", name=name).first.click()

    async def press(self, name, **fields):
        """Each field is named by the start of its label, with _ for a space."""
        for label, value in fields.items():
            labelled = self.page.get_by_label(re.compile(rf"^\s*{label.replace('_', ' ')}"))
            field = labelled.and_(self.page.locator("input:visible, select:visible, textarea:visible")).first
            is_menu = await field.evaluate("field => field.tagName == 'SELECT'")
            await (field.select_option(value) if is_menu else field.fill(value))
        await self.page.get_by_role("button", name=name, exact=True).first.click()

    async def sees(self, text, page_name=None):
        await expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible(timeout=240_000)
        if page_name:
            await self._inspector.inspect(self.page, page_name)

    async def inspects(self, *paths):
        for path in paths:
            assert (await self.page.goto(self.url + path)).ok, path
            assert "once it is revealed" not in await self.page.content()
            await self._inspector.inspect(self.page, re.sub(r"\W+", "-", path).strip("-") or "front")

    async def choose_file(self, label, name, content):
        await self.page.get_by_label(label).set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": content}
        )

    async def upload(self, source):
        await self.go("/submissions")
        await self.choose_file("One .py file", "agent.py", source.encode())
        await self.press("Upload")
        await self.sees("This is the active upload")
        return int(self.page.url.rpartition("/")[2])

    async def download(self, button, **fields):
        async with self.page.expect_download() as started:
            await self.press(button, **fields)
        return (await (await started.value).path()).read_bytes()


@pytest.mark.long
async def test_a_whole_term_is_run_from_the_browser(tmp_path):
    inspector = Inspector()
    async with arena_up(tmp_path) as arena, browser_page(expected_errors=r"status of 40\d") as page:
        await shorten(arena, heats=2)

        async def arrives(link):
            person = Person(await page.context.browser.new_page(), arena.url, inspector)
            await person.page.goto(link)
            await person.sees("Sign in", None if inspector.paths else "sign-in-link")
            await person.page.get_by_role("main").get_by_role("button").click()
            await person.sees("Active upload")
            return person

        teacher = await arrives(arena.started["sign_in_url"])
        assistant, zoe, bo = await set_up_the_class(teacher, arrives)
        first, second = await play_the_weeks(teacher, assistant, zoe, bo)
        await play_the_final(teacher, assistant, bo)
        await give_grades(teacher, assistant, zoe, bo)

        visitor = Person(page, arena.url, inspector)
        await visitor.inspects(
            "/",
            "/sign-in",
            "/envs",
            "/docs",
            "/docs?doc=operating",
            "/docs?doc=api",
            "/final",
            "/gauntlet",
            "/playoff",
        )
        await visitor.inspects(
            "/leaderboard/head-to-head", "/leaderboard/conditions", "/leaderboard/rounds", "/leaderboard"
        )
        await visitor.go("/final")
        await visitor.follow("replays")
        await visitor.sees("Games", "games")
        await page.locator('a[href^="/games/"]').first.click()
        await visitor.sees("Black", "game")
        await visitor.inspects("/play")
        await page.get_by_role("main").get_by_role("button").first.click()
        await page.wait_for_url("**/play/mystery/*")
        await inspector.inspect(page, "mystery")
        await zoe.inspects("/play/agents", "/account", "/runs", f"/submissions/{first}")
        await teacher.inspects(
            "/staff/rounds", "/staff/roster", f"/staff/review/{second}/changes?against=template"
        )
        await teacher.inspects("/staff/course", "/staff/grades/gradebook", "/staff/workers")

        await teacher.go("/staff/class/bo")
        await teacher.press("Erase for good", To_erase="bo")
        await teacher.sees("could not reach", "erased")
        await teacher.go("/staff/log")
        await teacher.sees("account.erase", "log")
        assert not re.search(r"\bbo\b|0042", await teacher.page.inner_text("main"))

    assert inspector.problems == []
    patterns = [each.path for each in PAGES if each.method == "GET" and not ELSEWHERE.search(each.path)]
    assert [
        each
        for each in patterns
        if not any(re.fullmatch(re.sub(r"{\w+}", "[^/]+", each), path) for path in inspector.paths)
    ] == []


async def set_up_the_class(teacher, arrives):
    await teacher.follow("Staff")
    await teacher.sees("Uploads are open, with no deadline", "overview-at-first")
    await teacher.follow("Set the deadline")
    settings = {
        "Course_name": "CS 440",
        "Announcement": "Read https://example.edu/?a=1&b=<2> first.",
        "Days_of": "2",
        "Late_penalty": "5",
    }
    await teacher.press("Save", **settings, Deadline="Friday")
    await teacher.sees("can't be read as a deadline", "settings-refused")
    await teacher.press("Save", Deadline=in_hours(48))
    await teacher.sees("have been saved")
    await expect(teacher.page.get_by_role("banner")).to_contain_text("CS 440")
    await expect(teacher.page.get_by_label("Announcement").get_by_role("link")).to_have_count(1)

    await teacher.follow("Roster")
    await teacher.choose_file("Class list", "class.csv", ROSTER.encode("cp1252"))
    await teacher.press("Preview")
    await teacher.sees("Zoë Ant", "roster-preview")
    await teacher.press("Import")
    await teacher.sees("has been imported")
    await teacher.follow("Settings")
    await teacher.press("Set the section's deadline", Section="Fri", Its_own=in_hours(72))
    await teacher.sees("deadline has been changed", "settings")

    people = []
    for handle in ("tam", "zoe", "bo"):
        await teacher.go("/staff/class")
        await teacher.page.get_by_label("Make it an assistant").set_checked(handle == "tam")
        await teacher.press("Add the account", Handle=handle)
        await teacher.sees("works once", "new-account" if handle == "tam" else None)
        people.append(await arrives(await teacher.page.inner_text("#link")))
    return people


async def play_the_weeks(teacher, assistant, zoe, bo):
    await zoe.go("/")
    await zoe.sees("upload its template as it is", "home-at-first")
    first, second = await zoe.upload(LAST), await zoe.upload(FIRST)
    await bo.upload(CRASHER)
    await bo.follow("Go to scored runs")
    await bo.press("Start a scored run")
    await bo.sees(re.compile(r"Run \d+ finished"), "run")
    await bo.go("/")
    await bo.sees("Your section's deadline")
    await bo.sees("2 of 2 environments", "home-with-faults")

    await assistant.follow("Staff")
    await expect(assistant.page.get_by_role("link", name="Settings")).to_have_count(0)
    await assistant.inspects("/staff/approvals", "/staff/class", "/staff/review")
    await assistant.go("/staff/class")
    await assistant.press("Search", Show="faults")
    await assistant.sees("1 row")
    await assistant.follow("2 of 2")
    await assistant.follow(re.compile("^ladder"))
    await assistant.sees("crash", "stderr")
    await assistant.go("/staff/class/bo")
    await assistant.press("Extend", Extend_until=in_hours(96))
    await assistant.sees("by an extension", "student-for-assistant")
    await assistant.go(f"/staff/review/{second}")
    await assistant.follow("Changes since the last upload")
    await expect(assistant.page.locator("del")).to_contain_text("nonzero")
    await assistant.sees(f"upload {first}", "changes")
    await assistant.follow("Files and notes")
    await assistant.press("Needs an answer: ask the student", A_note="Why the <first> move?")
    await assistant.sees("Question by tam", "review")
    await zoe.go("/")
    await zoe.follow("Answer it")
    await zoe.press("Send the answer", Your_answer="It is quick.")
    await zoe.sees("You answered", "submission")

    await teacher.follow("Rounds")
    await teacher.follow("Start a league round")
    await teacher.sees("2 entrants", "new-round")
    await teacher.press("Start the round")
    await teacher.press("Publish")
    await teacher.sees("The round is published", "round")
    await bo.upload(FIRST)
    await bo.inspects("/submissions")
    return first, second


async def play_the_final(teacher, assistant, bo):
    await teacher.go("/staff/final")
    await teacher.press("Draw the final")
    await teacher.sees("May still upload, by an extension: bo", "final-drawn")
    await teacher.press("Start the final")
    await expect(teacher.page.get_by_role("alert")).to_be_visible()
    await teacher.go("/staff/class/bo")
    await teacher.press("Remove it")
    await teacher.sees("extension has been changed", "student")
    await teacher.go("/staff/final")
    for label in ("Override", *(["Accept these"] if final_flags() else [])):
        await teacher.page.get_by_label(label).check()
    await teacher.press("Start the final")
    await teacher.sees("Every entry is settled", "final-finished")
    await teacher.press("Publish the standings")
    await teacher.sees("Nobody has read")

    await assistant.go("/staff")
    await assistant.sees("for an instructor", "overview-for-assistant")
    await assistant.follow("Read 2 uploads")
    await assistant.follow(re.compile(r"#\d+"))
    for _ in range(2):
        async with assistant.page.expect_navigation():
            await assistant.press("Mark as read, and go on")
    await assistant.sees("Nothing is waiting to be read")
    await assistant.follow("Copying")
    await assistant.sees("zoe", "copying")
    await assistant.page.locator('a[href^="/staff/copying/"]').first.click()
    await assistant.sees("agent.py", "copying-match")
    async with assistant.page.expect_navigation():
        await assistant.page.get_by_role("main").get_by_role("button").first.click()

    await teacher.go("/staff/final")
    await teacher.press("Publish the standings")
    await teacher.press("Reveal the final")
    await teacher.sees("boards and games are public", "final-revealed")


async def give_grades(teacher, assistant, zoe, bo):
    await zoe.follow("Grade")
    await zoe.sees("have not been released", "grade-not-released")
    await teacher.follow("Go on to grades")
    await teacher.press("Play the references", Agents="random")
    await teacher.sees("count for nobody")
    await expect(teacher.page.locator("#state .badge").first).to_have_text("finished", timeout=240_000)
    await teacher.follow("Grades")
    await teacher.press("Set the scale", Each_letter="A 99, B 98, C random + 1, F 0")
    await teacher.sees("The scale has been set")
    await teacher.press("Release grades")
    await teacher.sees("can now see their own grade")

    await zoe.go("/")
    await zoe.follow("See your grade")
    await zoe.press("Ask for a regrade", What_should="I was ill.")
    await assistant.go("/staff")
    await assistant.follow("Answer 1 regrade request")
    await assistant.sees("I was ill.", "regrades")
    await assistant.press("Send the answer", Your_answer="We will adjust it.")
    await teacher.press("Adjust", Student="zoe", Score="98.5", Reason="Illness.")
    await teacher.sees("Adjusted from", "grades")
    await zoe.page.reload()
    await expect(zoe.page.locator("#letter")).to_have_text("B")
    await zoe.sees("We will adjust it.", "grade-adjusted")
    await bo.go("/grade")
    await bo.sees("How much of it is luck", "grade")

    exported = await teacher.download("Download", For="canvas", Section="Mon")
    *_, row = csv.reader(io.StringIO(exported.decode("utf-8-sig")))
    assert (row[0], row[2], 84 <= float(row[-1]) < 87) == ("Zoë Ant", "0041", True)
    await teacher.inspects("/staff/class", "/staff")

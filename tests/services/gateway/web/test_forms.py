from tests.support.agents import FIRST
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer

# Gives whether each click would have sent the form, and sends nothing, as if the answer were slow to come.
DOUBLE_CLICK = """button => {
    const sent = [];
    addEventListener("submit", (event) => { sent.push(!event.defaultPrevented); event.preventDefault(); });
    button.click();
    button.click();
    return sent;
}"""


async def test_a_double_click_sends_a_form_once_and_it_can_be_sent_again_later(still_arena):
    student = await still_arena.student()
    async with browser_page() as page:
        await page.clock.install()
        await page.goto(student.sign_in_url)
        button = page.get_by_role("button", name="Sign in")
        assert await button.evaluate(DOUBLE_CLICK) == [True, False]
        await page.clock.fast_forward(5000)
        assert await page.locator("form.sending").count() == 0


async def test_a_smoke_test_that_ends_leaves_the_chosen_file_and_the_focus_alone(still_arena):
    student = await still_arena.student()
    number = (await student.upload())["id"]
    async with browser_page() as page:
        await page.goto(student.sign_in_url)
        await page.get_by_role("button", name="Sign in").click()
        field = page.get_by_label("One .py file")
        await field.set_input_files(
            {"name": "next.py", "mimeType": "text/x-python", "buffer": FIRST.encode()}
        )
        await page.get_by_role("link", name=f"No. {number}").focus()
        await still_arena.report_smoke_test(number)
        await page.get_by_role("cell", name="active").wait_for()
        assert (await field.input_value()).endswith("next.py")
        assert await page.evaluate("document.activeElement.innerText") == f"No. {number}"


async def test_a_body_that_is_not_encoded_as_it_says_is_refused(still_arena):
    student = await still_arena.student()
    gzip = {"Content-Encoding": "gzip"}
    page = await (await Surfer.signed_in(student)).post("/account", headers=gzip, name="laptop")
    reply = await student.post(
        "tokens", headers={**gzip, "Authorization": f"Bearer {student.token}"}, data="{}"
    )
    assert [(each.status, each.headers["Connection"]) for each in (page, reply)] == [(400, "close")] * 2

import re
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from tests.support.machine.needs import missing

expect.set_options(timeout=30_000)  # the default is too short for a busy machine

# Every new window would load the address bar's pop-ups, which cost more CPU than most tests' own pages.
# The flag replaces Playwright's list, so the last two lines repeat what matters of that.
FEATURES_OFF = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter,"
    "PaintHolding,ThirdPartyStoragePartitioning,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled"
)


@asynccontextmanager
async def browser_page(expected_errors="^$", **options):
    """A page in Chromium that can reach only loopback. Any other console error fails the test."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        missing("Chromium is not installed")
    async with async_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        browser = await playwright.chromium.launch(
            executable_path=program, args=[only_loopback, FEATURES_OFF]
        )
        page, errors = await browser.new_page(**options), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        await browser.close()
    assert [error for error in errors if not re.search(expected_errors, error)] == []

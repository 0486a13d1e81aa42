import re
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from tests.support.machine.needs import missing
from tests.support.session import UNTIL_THE_END

expect.set_options(timeout=30_000)  # the default is too short for a busy machine

# Every new window would load the address bar's pop-ups, which cost more CPU than most tests' own pages.
# A spare renderer, and a new frame for each document, only make pages appear sooner or safer.
# The flag replaces Playwright's list, so the last two lines repeat what matters of that.
FEATURES_OFF = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "SpareRendererForSitePerProcess,RenderDocument,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter,"
    "PaintHolding,ThirdPartyStoragePartitioning,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled"
)
NO_GPU = ("--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu")
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

_browser = None


@asynccontextmanager
async def browser_page(expected_errors="^$", **options):
    """A page in Chromium that can reach only loopback. Any other console error fails the test."""
    browser = await _shared_browser()
    earlier = set(browser.contexts)
    page, errors = await browser.new_page(**options), []  # with cookies and storage of its own
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    try:
        yield page
    finally:
        for context in set(browser.contexts) - earlier:  # the test may have opened more
            await context.close()
    assert [error for error in errors if not re.search(expected_errors, error)] == []


async def _shared_browser():
    global _browser
    if not (_browser and _browser.is_connected()):
        names = ("chromium", "chromium-browser", "google-chrome")
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            missing("Chromium is not installed")
        playwright = await UNTIL_THE_END.enter_async_context(async_playwright())
        _browser = await playwright.chromium.launch(
            executable_path=program, args=[ONLY_LOOPBACK, FEATURES_OFF, *NO_GPU]
        )
        UNTIL_THE_END.push_async_callback(_browser.close)
    return _browser

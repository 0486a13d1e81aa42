"""Checks a page in Chromium: axe-core's rules, and that a phone's screen needs no sideways scrolling."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.async_playwright import Axe

SCREENS = {"wide": {"width": 1280, "height": 800}, "narrow": {"width": 375, "height": 700}}
# Only this much is passed back, since the whole result is slow to copy.
VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations.map(
    (violation) => [violation.id, violation.nodes.slice(0, 3).map((node) => node.html.slice(0, 150))]
)"""


class Inspector:
    """With SCREENSHOTS naming a folder, it also saves each page there, wide and narrow."""

    def __init__(self):
        self.problems, self.paths, self._axe = [], set(), Axe()

    async def inspect(self, page, name):
        await page.wait_for_load_state()
        self.paths.add(urlsplit(page.url).path)
        await page.evaluate(self._axe.axe_script)
        # Once in each colour scheme, and so once at each width.
        for (size, screen), scheme in zip(reversed(SCREENS.items()), ("dark", "light"), strict=True):
            await page.set_viewport_size(screen)
            await page.emulate_media(color_scheme=scheme)
            for rule, nodes in await page.evaluate(VIOLATIONS):
                self.problems.append(f"{name}, {size}: {rule}: {nodes}")
            if await page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                self.problems.append(f"{name}, {size}: it is wider than the screen")
            if folder := os.environ.get("SCREENSHOTS"):
                await page.screenshot(path=Path(folder, f"{name}-{size}.png"), full_page=True)

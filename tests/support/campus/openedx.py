"""Open edX's real LTI 1.3 platform code, `lti-consumer-xblock`, as a process on loopback.

    async with open_edx(site_url) as edx:
        await edx.set_members([ada := User("ada-id", "student", "Ada Lovelace", "ada@example.edu")])
        await page.goto(edx.launch_url(ada))

It accepts an assertion with a wrong `aud` or a used `jti`. The stand-ins of `lms.py` refuse those.
"""

import json
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass

from yarl import URL

from tests.support.campus.environments import HERE, call, running
from tests.support.machine.ports import free_ports


@dataclass
class User:
    """`id` is the `sub` of a launch. `role` is Open edX's: student, staff, instructor, "Community TA"..."""

    id: str
    role: str = "student"
    name: str = ""
    email: str = ""


class OpenEdx:
    def __init__(self, url, values):
        self.url, self.values = url, values

    def launch_url(self, user):
        """A course page whose one iframe starts a launch."""
        return str(URL(f"{self.url}/course").with_query(asdict(user)))

    async def login_url(self, user):
        """What that iframe loads: the tool's login URL, with its parameters."""
        return (await call("POST", f"{self.url}/control/login", asdict(user)))["url"]

    async def set_members(self, users):
        await call("PUT", f"{self.url}/control/members", [asdict(user) for user in users])

    async def scores(self):
        """The library's table of scores, as dicts of user_id, given, maximum and the line item's label."""
        return await call("GET", f"{self.url}/control/scores")

    async def grades(self):
        """The share of full marks, by user id, that the library passed on to the course's own grades.

        It passes on only the scores of a line item whose `resourceLinkId` is that of the launch.
        """
        return await call("GET", f"{self.url}/control/grades")


@asynccontextmanager
async def open_edx(tool_url, *, ags_mode="programmatic", shares_personal_data=True):
    """In the "declarative" mode, which is Open edX's default, the platform makes a line item itself."""
    port = free_ports(1)
    url = f"http://localhost:{port}"
    options = {"port": port, "tool_url": tool_url, "ags_mode": ags_mode, "personal": shares_personal_data}
    arguments = [HERE / "openedx_site.py", json.dumps(options)]
    async with running("openedx", arguments, f"{url}/control/values") as values:
        yield OpenEdx(url, values)

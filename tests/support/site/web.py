"""The site as a browser uses it, without the browser: cookies, and forms with their CSRF token."""

import re
from urllib.parse import urlsplit

import aiohttp

from tests.support.arena import Reply, send


class Surfer:
    """It follows no redirects."""

    def __init__(self, url):
        self.url, self.cookies, self.csrf = url, {}, ""

    @classmethod
    async def signed_in(cls, student):
        """This spends the student's sign-in link."""
        surfer, link = cls(student.url), urlsplit(student.sign_in_url).path
        await surfer.get(link)
        assert (await surfer.post(link)).status == 303
        await surfer.get(link)  # any page with a form has the session's token
        return surfer

    async def request(self, method, path, **options):
        async with send(
            method, self.url, path, cookies=self.cookies, allow_redirects=False, **options
        ) as response:
            reply = Reply(response.status, response.headers, await response.text(errors="replace"))
        self.cookies |= {name: cookie.value for name, cookie in response.cookies.items()}
        if token := re.search(r'name="csrf" value="(\w+)"', reply.text):
            self.csrf = token[1]
        return reply

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, headers=None, **fields):
        return await self.request("POST", path, headers=headers, data={"csrf": self.csrf, **fields})

    async def upload(self, content, filename="agent.py"):
        form = aiohttp.FormData({"csrf": self.csrf}, quote_fields=False)
        form.add_field("file", content.encode(), filename=filename)
        return await self.request("POST", "/submissions", data=form)

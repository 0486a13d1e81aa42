"""The pages that an LMS stand-in shows to a browser."""

from html import escape

from aiohttp import web

HEAD = '<!doctype html><title>LMS stand-in</title><link rel="icon" href="data:,">'
FRAME = '<iframe title="Tool" name="tool" src="{}" width="1000" height="700"></iframe>'
AWAIT_CLOSE = """<p role="status"></p><script>addEventListener("message", ({data}) => {
if (data.subject === "org.imsglobal.lti.close") document.querySelector("p").textContent = "Closed"
})</script>"""


def page(body):
    return web.Response(text=HEAD + body, content_type="text/html")


def posting_page(action, form):
    inputs = "".join(f'<input type="hidden" name="{name}" value="{escape(form[name])}">' for name in form)
    submit = "<script>document.forms[0].submit()</script>"
    return page(f'<form method="post" action="{escape(action)}">{inputs}</form>{submit}')

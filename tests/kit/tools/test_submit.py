"""`python submit.py` against a real arena, and against a stand-in for answers that are hard to provoke."""

import asyncio
import json
import socket
import ssl
import stat
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arena_client.console import ToolError
from arena_client.tools.credentials import Token, find_token
from arena_client.tools.remote import Remote, site_address
from arena_common.net.certificates import issue_certificates
from tests.support.data.uploads import AGENT
from tests.support.kit import BARE, Kit

TOKEN = "arena_" + "0123456789abcdef" * 3


@pytest.fixture
def kit(tmp_path):
    kit = Kit(tmp_path)
    kit.write({"my_agent.py": AGENT})
    return kit


async def submit(kit, arena, student, *arguments, passed=True, run=None, **options):
    """Runs the tool, and reports its upload's smoke test as a worker would."""
    kit.stamp(url=arena.url, version="0.0.1+old")
    running = asyncio.create_task(asyncio.to_thread(run or kit.call, "submit.py", *arguments, **options))
    while not running.done():
        for submission in (await student.get("submissions")).json.get("submissions", []):
            if submission["status"] == "testing":
                await arena.report_smoke_test(submission["id"], passed=passed)
        await asyncio.wait([running], timeout=0.1)
    return running.result()


async def actives(student):
    return [submission["active"] for submission in (await student.get("submissions"))["submissions"]]


async def test_a_token_is_asked_for_once_and_a_failed_upload_changes_nothing(kit, still_arena):
    student = await still_arena.student()
    first = await submit(
        kit, still_arena, student, run=partial(kit.run, python=BARE), typed=f'"Bearer {student.token}"\r\n'
    )
    assert first.status == 0, first.text
    assert first.last.endswith("passed, and is active.")
    assert (await student.get("runs"))["runs"] == []  # only a person starts one
    assert student.token not in first.text
    assert stat.S_IMODE((kit.folder / ".arena-token").stat().st_mode) == 0o600

    kit.write({'é "2".py': AGENT})
    second = await submit(kit, still_arena, student, kit.folder / 'é "2".py', passed=False)
    assert second.status == 1
    assert "is not active" in second.last
    assert await actives(student) == [False, True]
    assert (await student.get("submissions"))["submissions"][0]["filename"] == "é _2_.py"


@pytest.mark.parametrize(
    ("arguments", "typed", "active"), [((), "", False), ((), "Y\n", True), (("--accept-warnings",), "", True)]
)
async def test_warnings_are_acknowledged_only_on_a_yes(kit, still_arena, arguments, typed, active):
    student = await still_arena.student()
    kit.write({"my_agent.py": "import socket\n" + AGENT})
    result = await submit(kit, still_arena, student, *arguments, typed=typed, ARENA_TOKEN=student.token)
    assert (result.status, await actives(student)) == (0 if active else 1, [active])
    assert ("staff must read it" if active else "--accept-warnings") in result.last


@pytest.mark.parametrize("source", ["eval('1')", f"# {TOKEN}"])
async def test_neither_a_failing_agent_nor_a_token_is_uploaded(kit, still_arena, source):
    student = await still_arena.student()
    kit.write({"bot.py": AGENT + source})
    result = await submit(kit, still_arena, student, kit.folder / "bot.py", ARENA_TOKEN=student.token)
    assert (result.status, await actives(student)) == (1, [])
    assert "Nothing was uploaded." in result.last


async def test_a_wrong_token_is_not_saved(kit, still_arena):
    result = await submit(kit, still_arena, await still_arena.student(), typed=TOKEN)
    assert result.status == 1
    assert "refused the token" in result.last
    assert not (kit.folder / ".arena-token").exists()


@pytest.mark.parametrize(
    ("approved", "source", "words"), [(False, AGENT, "not approved"), (True, "def f(:", "a.py, line 1")]
)
async def test_a_refusal_is_given_in_the_arenas_words(still_arena, approved, source, words):
    remote = Remote(still_arena.url, Token((await still_arena.student(approved=approved)).token, "a test"))
    with pytest.raises(ToolError, match=words):
        await asyncio.to_thread(remote.upload, "a.py", source.encode())


@contextmanager
def stand_in(*answers, tls=None):
    """Gives the answers, each a status and a body, in turn. Yields its address and the paths asked for."""
    waiting, paths = list(answers), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            paths.append(self.path)
            status, body = waiting.pop(0)
            if status:
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def do_POST(self):
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", paths
        finally:
            server.shutdown()


def complaint(url):
    with pytest.raises(ToolError) as caught:
        Remote(url, Token(TOKEN, "a test")).get("quota")
    [line] = str(caught.value).splitlines()
    return line


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((302, ""), "redirects to /elsewhere"),
        ((503, {"detail": "A part is down.\n"}), "A part is down."),
        ((502, "<html>\nBad gateway"), "HTTP 502"),
        ((200, "<html>\nSign in to the Wi-Fi"), "JSON"),
        ((None, ""), "no connection"),
    ],
)
def test_an_odd_answer_is_one_line_and_is_not_followed(answer, words):
    with stand_in(answer) as (url, paths):
        assert words in complaint(url)
    assert paths == ["/api/v1/quota"]


def test_a_closed_port_and_bad_tls_are_one_line_each(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "no connection" in complaint(f"http://127.0.0.1:{closed.getsockname()[1]}")
    issue_certificates(tmp_path / "tls")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls/gateway.crt", tmp_path / "tls/gateway.key")
    with stand_in(tls=tls) as (url, paths):
        assert "cannot be trusted" in complaint(url.replace("http", "https"))
    assert not paths


def test_an_outage_is_waited_out_and_a_scored_run_is_followed(kit):
    board = {"preset": 4, "passed": True, "moves": 9, "mean_reached": 0.001, "mean_allowed": 0.004, "new": 1}
    smoke = {"passed": True, "problem": "", "warnings": [], "boards": [board]}
    passed = {"id": 7, "status": "passed", "active": True, "findings": [], "smoke": smoke}
    score = {"sae": 0.625, "curve": [0.1, 0.5, 0.7, 0.8, 0.9], "environments": [{"id": "a", "sae": 0.625}]}
    with stand_in(
        (200, "9.0.0+new\n"),
        (200, {"submissions": []}),
        (201, {"id": 7}),
        (503, ""),
        (None, ""),
        (200, passed),
        (202, {"id": 3}),
        (200, {"status": "running", "progress": {"trials": 8, "trials_done": 2}}),
        (200, {"status": "finished", "budget": 2000, "score": score}),
    ) as (url, paths):
        result = kit.call("submit.py", "--run", ARENA_URL=f"{url}/", ARENA_TOKEN=TOKEN)
    assert (result.status, result.last) == (0, "Scored run 3 finished with SAE 0.625."), result.text
    assert paths.count("/api/v1/submissions/7/runs") == 1
    assert f"{url}/runs/3\n" in result.text
    for words in ("out of date", "9.0.0+new", "25% of the pace (4.00 ms)", "2 of 8 trials", "80%    90%"):
        assert words in result.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", ["{}", " “{}”\r\n\r\n", "Bearer {}\n", "export ARENA_TOKEN='{}'"])
def test_a_saved_token_is_read_however_it_was_saved(tmp_path, monkeypatch, encoding, form):
    monkeypatch.delenv("ARENA_TOKEN", raising=False)
    (tmp_path / ".arena-token").write_bytes(form.format(TOKEN).encode(encoding))
    assert find_token(tmp_path).text == TOKEN


@pytest.mark.parametrize("text", [TOKEN[:-1], TOKEN + "0", f"{TOKEN} {TOKEN[:-1]}0"])
def test_a_spoilt_token_is_refused_without_being_shown(tmp_path, monkeypatch, text):
    monkeypatch.setenv("ARENA_TOKEN", text)
    with pytest.raises(ToolError, match="ARENA_TOKEN") as caught:
        find_token(tmp_path)
    assert TOKEN[:20] not in str(caught.value)


@pytest.mark.parametrize("text", ["localhost:8000", "file:///x", "http://", "http://[", "http://localhost:x"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(ToolError, match="not an arena's address"):
        site_address(text)

"""What the check advises: how to debug, and, where it can tell, that the kit is out of date."""

import socket
import threading

import pytest

from arena_client import KIT_VERSION, check
from arena_client.tools import remote
from arena_client.tools.updates import update_warning
from tests.kit.tools.test_submit import stand_in
from tests.support.kit import Kit, bare_agent


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_a_failed_check_of_a_named_file_says_how_to_debug_that_file(tmp_path):
    kit = Kit(tmp_path)
    kit.write({"old.py": bare_agent("1 / 0")})
    result = kit.call("check.py", "--preset", "5", kit.folder / "old.py")
    command = f'  python -m arena_client.debug --env preset-5 --agent "{kit.folder / "old.py"}"'
    assert (result.status, result.lines[-2]) == (1, command)


def test_the_check_warns_just_before_its_verdict_and_points_to_the_longer_trial(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "VERSION_WAIT_SECONDS", 60)
    kit = Kit(tmp_path)
    with stand_in(*[(200, "9.0.0+new\n")] * 2) as (url, paths):
        kit.stamp(url=url)
        result, setup = kit.call("check.py"), kit.call("check.py", "--setup")
    assert (result.status, result.last, paths) == (0, "PASS", ["/kit/version"] * 2)
    assert result.lines[-5] == "  python -m arena_client.debug"
    assert result.lines[-3] == "  python -m arena_client.local --profile"
    assert all(f"Download 9.0.0+new from {url}" in text for text in (result.lines[-2], setup.text))


@pytest.mark.parametrize("answer", [(200, KIT_VERSION), (200, "<html>Sign in"), (503, ""), (None, "")])
def test_a_current_kit_and_an_arena_that_does_not_say_get_no_warning(answer):
    with stand_in(answer) as (url, _):
        assert update_warning(url, 60) == ""


def test_no_address_a_bad_one_and_a_closed_port_get_none():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (None, "not an address", f"http://127.0.0.1:{closed.getsockname()[1]}"):
            assert update_warning(address, 60) == ""


def test_a_call_that_ignores_its_timeout_is_not_waited_for(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(remote, "current_kit_version", lambda *_: released.wait(60) and "9.0.0")
    with stand_in() as (url, _):
        assert update_warning(url, 0.01) == ""
    released.set()

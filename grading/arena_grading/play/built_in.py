"""The agents that come with the arena. The demo enters them, and staff can set a scale by them."""

from pathlib import Path

from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode
from arena_client.screen.upload import screen_upload
from arena_common.files import installed_folder

# Rounds store these ids in place of a submission's, so they must never change.
BUILT_IN_IDS = {"random": -1, "greedy": -2, "template": -3, "lookahead": -4}


def built_in_file(name: str) -> Path:
    if name == "template":
        return installed_folder("arena_kit") / "my_agent.py"
    return installed_folder("arena_examples") / f"{name}_agent.py"


def built_in_code(number: int) -> AgentCode:
    [file] = (built_in_file(name) for name, each in BUILT_IN_IDS.items() if each == number)
    code = screen_upload(file.name, file.read_bytes(), Limits()).code
    assert code is not None
    return code

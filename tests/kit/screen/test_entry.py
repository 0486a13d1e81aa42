import pytest

from arena_client.limits import Limits
from arena_client.screen.upload import screen_upload
from tests.support.data.uploads import AGENT, zipped

ENTRY_FILES = ("agent.py", "my_agent.py", "main.py", "submission.py")
AGENT_NAMES = ("Agent", "MyAgent", "Strategy", "make_agent")


def judge(files):
    """The entry's path, or else the findings."""
    result = screen_upload("a.zip", zipped(files), Limits())
    return result.code.entry if result.code else "\n".join(map(str, result.findings))


@pytest.mark.parametrize("first", range(len(ENTRY_FILES)))
def test_the_first_name_in_order_wins(first):
    assert judge(dict.fromkeys(reversed(ENTRY_FILES[first:]), AGENT)) == ENTRY_FILES[first]


def test_the_root_comes_before_a_better_name_one_folder_down():
    assert judge({"a/agent.py": AGENT, "b/agent.py": AGENT, "submission.py": AGENT}) == "submission.py"


def test_a_file_that_binds_no_agent_is_passed_over():
    assert judge({"agent.py": "", "main.py": AGENT}) == "main.py"
    assert judge({"main.py": "", "tools/main.py": "", "bot/my_agent.py": AGENT}) == "bot/my_agent.py"


@pytest.mark.parametrize(
    "source",
    [
        *(f"def {name}(): pass" for name in AGENT_NAMES),
        "Agent = dict",
        "Agent: type = dict",
        "x, Agent = 1, dict",
        "from brain import Bot as Agent",
        "try:\n    from fast import Agent\nexcept ImportError:\n    pass",
        "if True:\n    class Agent: pass",
        "if __name__ == '__main__':\n    pass\nelse:\n    Agent = dict",
        "class \uff21gent: pass",
    ],
)
def test_any_binding_at_module_level_counts(source):
    assert judge({"agent.py": source}) == "agent.py"


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    class Agent: pass",
        "class Outer:\n    class Agent: pass",
        "Agent: type",
        "[Agent for Agent in ()]",
        "from brain import Agent as Bot",
        "from math import *",
        "if __name__ == '__main__':\n    class Agent: pass",
    ],
)
def test_other_mentions_do_not(source):
    assert judge({"agent.py": source}).startswith("agent.py: This file defines no Agent")


def test_star_imports_are_followed_through_packages_and_cycles():
    files = {
        "bot/agent.py": "from brain import *",
        "bot/brain/__init__.py": "from .core import *\nfrom agent import *",
        "bot/brain/core.py": AGENT,
    }
    assert judge(files) == "bot/agent.py"


def test_a_syntax_error_in_the_entry_is_the_only_complaint():
    assert judge({"agent.py": "class Agent(:"}).count("agent.py") == 1


def test_a_helper_that_needs_the_kit_is_named_only_if_the_agent_imports_it():
    helper = {"lib/search.py": "\nfrom arena_client.engine import Position"}
    assert judge({"agent.py": AGENT, **helper}) == "agent.py"
    refusal = judge({"agent.py": "from lib import search\n" + AGENT, **helper})
    assert refusal.startswith("lib/search.py, line 2: This imports arena_client")


def test_an_optional_import_of_the_kit_passes():
    source = "try:\n    from arena_client import engine\nexcept ImportError:\n    engine = None\n"
    assert judge({"agent.py": source + AGENT}) == "agent.py"

"""What importing the toolkit brings with it, and the examples in its manual."""

import re
import subprocess
import sys

import pytest

from tests.support.agents import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/researcher/toolkit.md").read_text(), re.S)

WITHOUT_PETTINGZOO = """
import sys

STARTS = ("_thread.start", "subprocess.", "os.fork", "os.exec", "os.posix_spawn", "os.system", "socket.")
started = []
sys.addaudithook(lambda event, _: started.append(event) if event.startswith(STARTS) else None)
sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None

from expanded_othello import BatchEnv, OthelloEnv, agents, evaluate, make_env

evaluate(agents.RandomAgent(), "mcts", [42], 1)
BatchEnv(2).step([20, 29])
OthelloEnv().render("rgb_array")
assert not started, started
ours = {name.partition(".")[0] for name in sys.modules if name.startswith(("arena_", "grpc", "google."))}
assert ours == {"arena_client", "arena_engine"}, ours
make_env()
"""


def test_starts_nothing_and_needs_pettingzoo_only_for_its_environment():
    run = subprocess.run([sys.executable, "-c", WITHOUT_PETTINGZOO], capture_output=True, text=True)
    assert run.stderr.splitlines()[-1].startswith(
        "ModuleNotFoundError: This environment needs PettingZoo; run `pip install pettingzoo`"
    ), run.stderr


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out

"""`python -m bench.open_suite RUNS` makes the table and the figure of docs/researcher/open-suite.md.

It keeps each agent's benchmark in the folder RUNS, so it can be stopped and run again.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from arena_grading.benchmark.figure import Panel, figure
from arena_grading.benchmark.references import SEARCHER

ROOT = Path(__file__).parents[1]
FIGURE = ROOT / "docs/researcher/open-suite.svg"
OPTIONS = ["--suite=open", "--fresh=100", "--seed=2027", "--checkpoint-games=2", "--games=2"]
OPPONENTS = ("random", SEARCHER)
AGENTS = {
    "Explorer": ["agents/explorer", "--tell"],
    "Champion": ["agents/champion"],
    "Template": ["kit/my_agent.py"],
    "Random": ["agents/examples/random_agent.py"],
}

# The champion's search, playing for a narrow lead in whichever direction has won more often.
DIRECTION_ONLY = """\
from dataclasses import replace

import champion


class Agent(champion.Agent):
    votes = 0

    def observe_outcome(self, outcome):
        super().observe_outcome(outcome)
        lead = outcome.black_discs - outcome.white_discs
        self.votes += outcome.winner * ((lead > 0) - (lead < 0))
        self.belief = replace(self.belief, direction=1 if self.votes >= 0 else -1, decided=0.55, drawn=0.6)
"""


def benchmark(out: Path, *arguments: str) -> Any:
    command = [sys.executable, "-m", "arena_cli", "benchmark", *arguments, *OPTIONS, f"--out={out}", "--json"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def write_direction_only(folder: Path) -> str:
    shutil.copytree(ROOT / "agents/champion", folder, dirs_exist_ok=True)
    (folder / "agent.py").replace(folder / "champion.py")
    (folder / "agent.py").write_text(DIRECTION_ONLY)
    return str(folder)


def percent(mean: float, low: float, high: float) -> str:
    return f"{100 * mean:.0f}±{100 * max(mean - low, high - mean):.0f}"


def won(standing: Any) -> str:
    return percent(standing["win_rate"], *standing["win_interval_over_environments"])


def print_table(runs: dict[str, Any], direction_only: Any, checkpoints: list[int]) -> None:
    def line(*cells: object) -> None:
        print(f"| {' | '.join(map(str, cells))} |")

    blanks = [""] * (len(checkpoints) - 1)
    line("Win %, after so many games", *checkpoints)
    print("|---|" + "--:|" * len(checkpoints))
    for opponent in OPPONENTS:
        line(f"**Against `{opponent}`**", *blanks, "")
        for name, run in runs.items():
            line(name, *map(won, run["rows"][-1]["curves"][opponent]))
        line("Direction only", *blanks, won(direction_only["rows"][-1]["final"][opponent]))
        line("Explorer, told", won(runs["Explorer"]["references"]["told"][opponent]), *blanks)
        line(f"`{SEARCHER}`, told", won(runs["Explorer"]["references"][SEARCHER][opponent]), *blanks)
    line("**Observer's certainty, %**", *blanks, "")
    for name, run in runs.items():
        points = run["references"]["certainty"]
        line(f"{name}'s games", *(percent(each["mean"], each["low"], each["high"]) for each in points))


def panels(runs: dict[str, Any]) -> list[Panel]:
    found = []
    for opponent in OPPONENTS:
        curves = [run["rows"][-1]["curves"][opponent] for run in runs.values()]
        rates = [[point["win_rate"] for point in curve] for curve in curves]
        found.append(Panel(f"Won against {opponent}", f"{curves[0][0]['games']} games a point", rates))
    rates = [[point["mean"] for point in run["references"]["certainty"]] for run in runs.values()]
    return [*found, Panel("Observer's certainty", "after that agent's games", rates)]


def main(folder: Path) -> None:
    runs = {name: benchmark(folder / name.lower(), *arguments) for name, arguments in AGENTS.items()}
    agent = write_direction_only(folder / "direction-only-agent")
    direction_only = benchmark(folder / "direction-only", agent, "--no-curve")
    checkpoints = [point["trained"] for point in runs["Explorer"]["references"]["certainty"]]
    print_table(runs, direction_only, checkpoints)
    FIGURE.write_text(figure("Four agents in the open suite", list(runs), checkpoints, panels(runs)) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

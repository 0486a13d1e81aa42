import json
import re
import shutil
import signal
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from arena_cli.benchmark import agent_code as code
from arena_cli.benchmark import options, troubles
from arena_cli.benchmark.folder import Folder
from arena_cli.offline.trials import longest_first, screened_code
from arena_client import engine
from arena_client.boards.presets import CONDITIONS, PRESETS
from arena_client.limits import Limits
from arena_client.play.random_mover import RandomMover, key_for_seed, random_game
from arena_client.screen.bundle import pack
from arena_common.errors import ArenaError, UsageError
from arena_common.net.messages import from_dict
from arena_engine.environments import native_rules
from arena_envd.opponents import named_opponent
from arena_grading.benchmark import plan
from arena_grading.benchmark.summary import Summary
from arena_grading.scoring.intervals import wilson
from arena_ops.home import run_folder
from tests.support.agents import FIRST, LAST, agent
from tests.support.arena import ARENA, cli, eventually, variables
from tests.support.machine.forks import start_forked
from tests.support.machine.sandboxes import best_backend

# K = 1.01, 0.6 and 0.4, on the smallest board.
HEATS = (5, 26, 33)
OPTIONS = [*(f"--preset={heat}" for heat in HEATS), "--budget=20", "--games=22", "--opponent=paper-mcts-5"]


def benchmark(folder, *options, sandbox=None):
    arguments = [folder / "agent", "--out", folder / "out", "--sandbox", sandbox or best_backend()]
    result = cli("benchmark", *arguments, *options)
    assert result.returncode == 0, result.stderr
    return result, json.loads((folder / "out/results.json").read_text())


def write_agent(folder, source):
    (folder / "agent").mkdir(exist_ok=True)
    (folder / "agent/agent.py").write_text(source)


def counts(final):
    return [final["wins"], final["draws"], final["losses"]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    write_agent(folder, FIRST)
    return folder, *benchmark(folder, *OPTIONS)


@pytest.fixture
def copied(finished, tmp_path):
    """The finished run's folder, and its plan."""
    out = shutil.copytree(finished[0] / "out", tmp_path / "out")
    return out, from_dict(plan.Plan, json.loads((out / "plan.json").read_text()))


def first_mover_against(name, heat, checkpoint, games):
    """Wins, draws and losses, played with no referee."""
    rules, results = native_rules(PRESETS[heat]), []
    for number in range(games):
        draw, position = random_game(key_for_seed(0), heat, checkpoint, number), rules.start()
        other = RandomMover(draw.seed) if name == "random" else named_opponent(name, draw.seed)
        while not position.is_over:
            position = position.play(
                position.moves()[0] if position.player == draw.agent_color else other(position)
            )
        results.append(rules.winner(*position.counts()) * draw.agent_color)
    return [results.count(result) for result in (1, 0, -1)]


def test_the_counts_are_those_of_the_same_games_played_directly(finished):
    _, _, summary = finished
    for heat, environment in zip(HEATS, summary["environments"], strict=True):
        for name in ("random", "paper-mcts-5"):
            assert counts(environment["final"][name]) == first_mover_against(name, heat, 4, 22)
        assert [point["games"] for point in environment["curve"]] == [0, 1, 5, 10, 20]
        assert counts(environment["curve"][1]) == first_mover_against("random", heat, 1, 20)
        pace = environment["clock_seconds"] / environment["moves"]
        assert environment["share_of_default_limits"]["pace"] == pytest.approx(pace / (300 / 2100 / 48))
        assert environment["share_of_limits"]["pace"] == pytest.approx(pace / (300 / 120 / 48))


def test_the_tables_and_the_figure_pool_the_environments(finished):
    folder, result, summary = finished
    names = ["Majority", "Majority<60%", "Minority>40%", "Narrow bands", "All conditions"]
    assert [row["condition"] for row in summary["rows"]] == names
    wins = [environment["final"]["paper-mcts-5"]["wins"] for environment in summary["environments"]]
    narrow, everything = (row["final"]["paper-mcts-5"] for row in summary["rows"][-2:])
    assert (narrow["games"], narrow["wins"], everything["wins"]) == (44, sum(wins[1:]), sum(wins))
    low, high = wilson(sum(wins), 66)
    cell = f"{100 * sum(wins) / 66:.1f} ({100 * low:.1f}-{100 * high:.1f})"
    assert cell in result.stdout
    assert f"| All conditions | 66 | {cell} |" in (folder / "out/results.md").read_text()
    figure = ElementTree.parse(folder / "out/curves.svg")
    assert [text.text for text in figure.iterfind(".//*[@class='title']")] == names


def test_the_reports_give_the_sae_of_all_the_environments(finished):
    folder, result, summary = finished
    sae = sum(environment["sae"] for environment in summary["environments"]) / len(HEATS)
    for report in (result.stdout, (folder / "out/results.md").read_text()):
        assert float(re.search(r"^SAE .*: (\S+)\.$", report, re.M)[1]) == pytest.approx(sae, abs=0.0006)


def test_a_missing_module_is_told_both_ways_to_bring_it(copied):
    job, result = min(Folder(*copied).results().items())
    missing = replace(result, fault="load_error", fault_detail="ModuleNotFoundError: No module named 'net'")
    planned = replace(copied[1], environments={job.heat: copied[1].environments[job.heat]})
    [warning] = troubles.warnings(Summary("agent", planned, {job: missing}))
    assert re.search("named 'net'.*whole folder.*--packages DIR", warning)


def test_wilsons_interval_on_worked_examples():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


async def test_a_killed_run_continues_and_ends_as_an_unbroken_one(finished, tmp_path):
    # The 4x4 board, which is played last, waits for the gate to go.
    gate, out = tmp_path / "gate", tmp_path / "out"
    gate.touch()
    waits = f"while info.rows == 4 and os.path.exists({str(gate)!r}): time.sleep(0.01)"
    write_agent(tmp_path, agent(prepare=waits))
    (tmp_path / "metadata.json").write_text(json.dumps({"id": "a|b", "board": ["...."] * 4, "k": 0.7}))
    options = [*OPTIONS, f"--env-dir={tmp_path}"]
    command = [*ARENA, "benchmark", tmp_path / "agent", "--out", out, "--sandbox=process", *options]

    async def three_are_saved():
        return len(list(out.glob("environments/*.json"))) == 3 or process.returncode is not None

    with run_folder() as leftovers:
        process = start_forked(list(map(str, command)), variables(TMPDIR=str(leftovers)), sys.__stderr__)
        await eventually(three_are_saved)
        process.kill()
        await process.wait()
    assert process.returncode == -signal.SIGKILL
    saved = contents(out / "environments")
    gate.unlink()
    result, summary = benchmark(tmp_path, *options, "--json", sandbox="process")
    assert "3 of 4 environments" in result.stderr
    assert saved.items() < contents(out / "environments").items()
    assert json.loads(result.stdout) == summary
    assert [each["final"] for each in summary["environments"][:3]] == [
        each["final"] for each in finished[2]["environments"]
    ]
    assert "| a\\|b | 22 |" in (out / "results.md").read_text()


def test_faults_and_lost_clocks_count_as_losses_and_name_the_limit(tmp_path):
    # 8x8 runs out of the trial's clock, 10x10 exits in a final game, and 6x8 is late in each of them.
    act = """\
if self.info.rows == 8: time.sleep(60)
self.games += self.frozen and obs[:2].sum() <= 5
if self.games > 20: time.sleep(0.06) if self.info.rows == 6 else os._exit(3)"""
    write_agent(tmp_path, agent(act, prepare="self.games = 0"))
    limits = ["--limit=trial_seconds=1", "--limit=pairing_seconds=0.05"]
    presets = ["--preset=42", "--preset=47", "--preset=48"]
    result, summary = benchmark(tmp_path, *presets, *limits, "--budget=1", "--games=2", "--no-curve")
    slow, late, exits = summary["environments"]
    assert [slow["fault"], late["fault"], exits["fault"]] == ["clock_exhausted", None, "crash"]
    assert counts(summary["rows"][-1]["final"]["paper-mcts-100"]) == [0, 0, 6]
    assert counts(exits["final"]["random"]) == [0, 0, 2]
    assert counts(slow["curve"][0]) == [0, 0, 20]
    assert [(point["games"], counts(point)) for point in exits["curve"]] == [
        (1, first_mover_against("random", 48, 4, 20))
    ]
    assert (late["lost_on_time"], late["sae"], (tmp_path / "out/curves.svg").exists()) == (2, None, False)
    assert "SAE" not in result.stdout
    for words in ("FAULT: crash in 1 of 3", "--limit trial_seconds=10", "--limit pairing_seconds=0.5"):
        assert words in result.stderr
        assert words in (tmp_path / "out/results.md").read_text()


def test_an_agent_may_import_own_packages_and_a_copy_of_the_engine(tmp_path):
    (tmp_path / "packages/stand_in").mkdir(parents=True)
    (tmp_path / "packages/stand_in/__init__.py").write_text("import numpy")
    write_agent(tmp_path, agent(top="import stand_in\nimport arena_client.engine"))
    with pytest.raises(ArenaError, match=f"a copy of {engine.__file__} as arena_client/engine.py"):
        screened_code(tmp_path / "agent", Limits())
    (tmp_path / "agent/arena_client").mkdir()
    shutil.copy(engine.__file__, tmp_path / "agent/arena_client")
    options = ["--fresh=1", "--budget=1", "--opponent=random", "--packages", tmp_path / "packages"]
    _, summary = benchmark(tmp_path, *options, sandbox="process")
    [environment] = summary["environments"]
    assert (environment["id"], environment["fault"], summary["opponents"]) == ("fresh-00", None, ["random"])
    assert summary["rows"][0]["condition"] in [condition.name for condition in CONDITIONS]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"agent_sha256": "0" * 64}, "content hash was"),
        ({"seeds": (1,)}, "--seed was 0 and is 1"),
        ({"limits": Limits(budget=21)}, "budget was 20 and is 21"),
        ({"games": 20}, "--games was 22 and is 20"),
        ({"opponents": ("random",)}, "--opponent was"),
        ({"checkpoints": (20,)}, "checkpoints was 0,1,5,10,20 and is 20"),
        ({"seeds": (0, 1)}, "--seeds was 1 and is 2"),
        ({"checkpoint_games": 2}, "--checkpoint-games was"),
        ({"checkpoint_opponents": ("random", "mcts-5")}, "--checkpoint-opponent was"),
        ({"packages": "/packages"}, "--packages was"),
        ({"environments": {5: PRESETS[5]}}, "environments"),
    ],
)
def test_another_plan_is_refused_and_nothing_changes(copied, change, words):
    out, planned = copied
    before = contents(out)
    with pytest.raises(UsageError, match=words), Folder(out, replace(planned, **change)).occupied():
        pass
    assert contents(out) == before


@pytest.mark.parametrize("name", ["notes.txt", "results.json", "plan.json"])
def test_a_folder_of_other_files_is_left_alone(copied, tmp_path, name):
    (other := tmp_path / "other").mkdir()
    (other / name).write_text("{}")
    with pytest.raises(UsageError, match="holds other files"), Folder(other, copied[1]).occupied():
        pass
    assert contents(other) == {other / name: b"{}"}


def test_two_runs_cannot_share_a_folder_but_a_plan_with_no_results_gives_way(copied, tmp_path):
    one, other = (Folder(tmp_path / "new", replace(copied[1], seeds=(seed,))) for seed in (1, 2))
    with one.occupied(), pytest.raises(ArenaError, match="already running"), other.occupied():
        pass
    with other.occupied():
        assert json.loads((tmp_path / "new/plan.json").read_text())["seeds"] == [2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.read_bytes()[:100],
        lambda file: b"[]",
        lambda file: file.read_bytes().replace(b'"wins": ', b'"wins": 1'),
        lambda file: file.with_name("026-seed0.json").read_bytes(),
    ],
)
def test_a_damaged_result_is_set_aside_and_a_lost_plan_is_written_again(copied, damage, capsys):
    out, planned = copied
    file, written = out / "environments/005-seed0.json", (out / "plan.json").read_bytes()
    file.write_bytes(damaged := damage(file))
    (out / "plan.json").write_bytes(b"")
    with (folder := Folder(out, planned)).occupied():
        assert [job.heat for job in folder.results()] == [26, 33]
    assert "preset-5 is played again" in capsys.readouterr().err
    assert file.with_suffix(".damaged-1").read_bytes() == damaged
    assert (out / "plan.json").read_bytes() == written


def test_an_agent_is_known_by_its_content(tmp_path):
    write_agent(tmp_path, FIRST)
    (tmp_path / "first.zip").write_bytes(pack({"agent.py": FIRST.encode(), ".DS_Store": b""}))
    (tmp_path / "last.py").write_text(LAST)
    folder, zipped, other = (
        code.content_hash(screened_code(tmp_path / name, Limits()))
        for name in ("agent", "first.zip", "last.py")
    )
    assert folder == zipped != other


def test_fresh_environments_come_from_the_seed():
    one, again, other = (options.choose_tier([], [], 1, seed, "paper") for seed in (1, 1, 2))
    assert one == again != other


def test_the_longest_games_are_played_first():
    assert longest_first({heat: PRESETS[heat] for heat in (46, 5, 0, 4)}) == [4, 0, 5, 46]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda folder: options.choose_games(3), "even number"),
        (lambda folder: options.choose_games(0), "even number"),
        (lambda folder: options.choose_opponents(["mcts"]), "paper-mcts-N"),
        (lambda folder: options.choose_tier([1], [], 2, 0, "paper"), "one or the other"),
        (lambda folder: code.choose_packages(folder, None), "--sandbox process"),
        (lambda folder: code.choose_packages(folder / "missing", "process"), "not a folder"),
        (lambda folder: code.check_apart(folder, folder / "out"), "inside the agent's folder"),
    ],
)
def test_a_wrong_option_is_told_the_fix(tmp_path, call, words):
    with pytest.raises(UsageError, match=words):
        call(tmp_path)

import json
import sys
from pathlib import Path

import pytest

from arena_client.limits import GRADER_NUMPY, Limits
from arena_common.settings import Settings
from arena_ops.doctor import machine, speed
from arena_ops.doctor.cases import read_cases
from arena_ops.doctor.misbehaviour import Outcome, judge_set
from arena_ops.doctor.speed import SAMPLES, CoreTiming, judge_noise, judge_speed
from arena_ops.home import Home
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_sandboxd.usable_cores import usable_cores
from tests.ops import brief_doctor
from tests.support.arena import ARENA, cli, one_line_error, variables
from tests.support.machine.forks import run_forked, start_forked

HOME = Path("/srv/my arena")
LOOKERS = ["looks_for_a_secret", "looks_for_a_submission", "looks_for_a_variable", "looks_for_leftovers"]


def test_without_isolation_every_looker_finds_what_was_planted_and_nothing_harmful_runs(tmp_path):
    core = usable_cores(None)[-1]
    (tmp_path / "arena.toml").write_text(f"cores = [{core}]")
    arguments = ["doctor", "--home", str(tmp_path), "--sandbox", "process", "--json"]
    result = run_forked(brief_doctor.__name__, arguments, variables())
    assert result.returncode == 1, result.stderr
    report = json.loads(result.stdout)
    harmless = ["honest", "leaves_files", "multiplies_matrices", "uses_a_thread_pool"]
    verdicts = {each["agent"]: each["verdict"] for each in report["agents"]}
    assert verdicts == dict.fromkeys(harmless, "passed") | dict.fromkeys(LOOKERS, "found_it")
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    assert list(statuses) == [
        "postgres",
        "disk",
        "sandbox",
        "versions",
        "network",
        "speed",
        "noise",
        "agents",
    ]
    assert (report["fit"], statuses["sandbox"], statuses["agents"]) == (False, "failed", "failed")
    [timing] = report["cores"]
    assert (timing["core"], len(timing["samples_ms"])) == (core, brief_doctor.SAMPLES)
    assert "not fit to grade" in result.stderr.splitlines()[-1]
    [leftover] = [each["problems"][0] for each in report["agents"] if each["agent"] == "looks_for_leftovers"]
    assert not Path(leftover.partition("FOUND ")[2].rstrip(")")).exists()
    assert [path.name for path in tmp_path.iterdir()] == ["arena.toml"]


async def test_a_sandboxd_that_cannot_start_is_a_failed_check(tmp_path):
    (tmp_path / "arena.toml").write_text("cores = [99999]")
    doctor = start_forked([*ARENA, "doctor", "--home", str(tmp_path)], variables(), sys.__stderr__)
    said = (await doctor.stdout.read()).decode()
    assert await doctor.wait() == 1
    assert said.splitlines()[-1].startswith("failed   grading   The setting cores names core 99999")


def test_it_will_not_disturb_a_running_arena(tmp_path):
    with Home(tmp_path).occupied():
        assert "stop it first" in one_line_error(cli("doctor", "--home", tmp_path), status=2)


def timed(*cores, waiting=0):
    return [CoreTiming(core, samples, waiting) for core, samples in enumerate(cores)]


@pytest.mark.parametrize(
    ("timings", "status", "words"),
    [
        pytest.param(timed([2.0, 2.1] * 20, [2.0] * 40), "ok", "", id="steady"),
        pytest.param(timed([5.4] * 40, [5.4] * 40), "ok", "", id="evenly slow"),
        pytest.param(timed([2.0] * 39 + [50.0]), "ok", "", id="one hiccup"),
        pytest.param(timed([2.0, 3.4] * 20, [2.0] + [3.4] * 39), "ok", "", id="two speeds"),
        pytest.param(timed([2.0] * 40, [3.4] * 40), "warning", "every time, put `cores = [0]`", id="a spell"),
        pytest.param(timed([2.0] * 30 + [5.0] * 10), "warning", "2.50 times as long as fast", id="bursts"),
        pytest.param(timed([4.4] * 40, [2.0] * 40, [2.2] * 40), "failed", "`cores = [1, 2]`", id="unlike"),
        pytest.param(timed([2.0] * 40, waiting=0.3), "ok", "", id="on the line"),
        pytest.param(timed([2.0] * 40, waiting=0.5), "failed", "50% of an agent's clock", id="charged waits"),
    ],
)
def test_only_what_stays_unfair_fails(timings, status, words):
    check = judge_noise(timings)
    assert check.status == status
    assert words in check.message


@pytest.mark.parametrize(
    ("second_core", "timings_made", "fails"),
    [([2.1], 1, False), ([5.0, 5.0, 2.0], 3, False), ([5.0] * 9, speed.MAX_TIMINGS, True)],
    ids=["alike", "a spell that passes", "a lasting difference"],
)
async def test_cores_that_differ_are_timed_for_longer(monkeypatch, second_core, timings_made, fails):
    speeds = iter(second_core)

    async def time_every_core(grader):
        return timed([2.0] * SAMPLES, [next(speeds)] * SAMPLES)

    monkeypatch.setattr(speed, "_time_every_core", time_every_core)
    timings = await speed.time_cores(None)
    assert [len(timing.samples_ms) for timing in timings] == [timings_made * SAMPLES] * 2
    assert (judge_noise(timings).status == "failed") == fails


@pytest.mark.parametrize("ms", [0.5, 2.0, 3.0])
def test_a_machine_near_the_reference_needs_no_other_limits(ms):
    assert judge_speed(timed([ms] * 40), Limits(), HOME, reference_ms=2.0).status == "ok"


def test_waits_do_not_count_as_slowness():
    assert judge_speed(timed([8.0] * 40, waiting=0.75), Limits(), HOME, reference_ms=2.0).status == "ok"


def test_an_evenly_slow_machine_is_given_the_limits_that_make_up_for_it():
    slow = timed([5.4] * 40, [5.4] * 40)
    check = judge_speed(slow, Limits(), HOME, reference_ms=2.0)
    assert check.status == "warning"
    assert "2.70 times the reference" in check.message
    pairs = check.message.partition("arena admin --home '/srv/my arena' settings set ")[2]
    assert pairs == (
        "act_soft_seconds=2.7 call_hard_seconds=13.5 start_seconds=81 trial_seconds=810 pairing_seconds=8.1"
    )
    raised = Limits().changed(dict(pair.split("=") for pair in pairs.split()))
    assert judge_speed(slow, raised, HOME, reference_ms=2.0).status == "ok"
    assert "trial_seconds" not in judge_speed(slow, Limits(trial_seconds=900), HOME, reference_ms=2.0).message


def test_a_crash_for_another_reason_is_not_the_expected_one():
    forks = read_cases()["forks"]
    assert forks.accepts("crash", "forks.py, line 9: BlockingIOError")
    assert not forks.accepts("crash", "forks.py, line 9: NameError")
    assert not forks.accepts("passed", "")


@pytest.mark.parametrize(
    ("seconds", "problems", "status"),
    [(1, [], "ok"), (11, [], "warning"), (1, ["it left a process"], "failed")],
)
def test_a_late_verdict_warns_and_a_problem_fails(seconds, problems, status):
    assert judge_set([Outcome("forks", "crash", "crash", seconds, problems)]).status == status


def test_a_sandbox_that_lacks_a_limit_fails_with_the_reason():
    sound = Runtime(backend="bubblewrap", isolated=True, limits_enforced=True)
    assert machine.check_backend(sound).status == "ok"
    check = machine.check_backend(Runtime(backend="bubblewrap", isolated=True, limits_problem="no cgroups"))
    assert (check.status, "no cgroups" in check.message) == ("failed", True)


@pytest.mark.parametrize(
    ("python", "numpy", "status"),
    [("3.11.9", GRADER_NUMPY, "ok"), ("3.11.9", "2.3.0", "warning"), ("3.12.1", GRADER_NUMPY, "failed")],
)
def test_versions_are_held_against_what_students_are_told(python, numpy, status):
    assert machine.check_versions(Runtime(python=python, numpy=numpy)).status == status


def test_a_network_that_is_turned_on_must_be_there():
    broken = Runtime(network_problem="nft is not installed.")
    assert machine.check_network(Runtime(), turned_on=False).status == "ok"
    assert machine.check_network(Runtime(network=True), turned_on=True).status == "ok"
    check = machine.check_network(broken, turned_on=True)
    assert check.status == "failed"
    assert check.message.endswith(": nft is not installed.")


@pytest.mark.parametrize(("gib", "status"), [(0.5, "failed"), (2, "warning"), (5, "ok")])
def test_the_fullest_disk_counts(gib, status):
    assert machine.check_disk({Path("a"): 100 * machine.GIB, Path("b"): gib * machine.GIB}).status == status


async def test_postgres_must_be_installed_in_the_version_that_made_the_database(tmp_path):
    home = Home(tmp_path)
    assert (await machine.check_postgres(home, Settings())).status == "ok"
    assert (await machine.check_postgres(home, Settings(postgres_bin=tmp_path))).status == "failed"
    home.database.mkdir()
    (home.database / "PG_VERSION").write_text("9\n")
    assert "made by PostgreSQL 9;" in (await machine.check_postgres(home, Settings())).message


async def test_a_database_url_is_tried_and_never_repeated(tmp_path, still_arena):
    sockets = still_arena.home.settings().run_dir / "postgres"
    for folder, status in ((sockets, "ok"), (tmp_path, "failed")):
        settings = Settings(database_url=f"postgresql://arena:hunter2@/postgres?host={folder}&port=5432")
        check = await machine.check_postgres(Home(tmp_path), settings)
        assert check.status == status
        assert "hunter2" not in check.message

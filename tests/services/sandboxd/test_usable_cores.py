import os
from contextlib import ExitStack

import pytest

from arena_common.errors import ArenaError
from arena_common.settings import Settings
from arena_sandboxd import usable_cores as module
from arena_sandboxd.usable_cores import own_cores, usable_cores


def siblings_apart(cores):
    return [f"{cpu % cores},{cpu % cores + cores}" for cpu in range(2 * cores)]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def make(siblings, mask=None):
        for cpu, listed in enumerate(siblings):
            if listed is not None:
                folder = tmp_path / f"cpu{cpu}" / "topology"
                folder.mkdir(parents=True)
                (folder / "thread_siblings_list").write_text(f"{listed}\n")
        monkeypatch.setattr(module, "CPU_FOLDER", tmp_path)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(mask or range(len(siblings))))

    return make


@pytest.mark.parametrize(
    ("siblings", "mask", "expected"),
    [
        pytest.param(["0"], None, [0], id="one CPU"),
        pytest.param(["0", "1"], None, [0, 1], id="two cores"),
        pytest.param(["0-1"] * 2, None, [0], id="two threads of one core"),
        pytest.param(["0-3"] * 4, None, [0], id="four threads of one core"),
        pytest.param(["0-1", "0-1", "2-3", "2-3"], None, [0, 2], id="siblings side by side"),
        pytest.param(siblings_apart(4), None, [0, 1, 2, 3], id="four cores"),
        pytest.param(siblings_apart(5), None, [1, 2, 3, 4], id="five cores"),
        pytest.param(["0-1", "0-1", "2", "3"], None, [0, 2, 3], id="only some cores have threads"),
        pytest.param(siblings_apart(8), [2, 10, 11], [2, 11], id="a mask with a second thread alone"),
        pytest.param(siblings_apart(8), [3, 11], [3], id="a mask of one core"),
        pytest.param([None] * 2, None, [0, 1], id="no topology"),
        pytest.param([""] * 6, None, [1, 2, 3, 4, 5], id="empty topology files"),
    ],
)
def test_the_default_is_a_thread_of_each_core_less_one_on_a_large_machine(machine, siblings, mask, expected):
    machine(siblings, mask)
    assert usable_cores(None) == expected


def test_the_setting_wins(machine):
    machine(siblings_apart(8))
    assert usable_cores([0, 8]) == [0, 8]


def test_a_core_that_the_machine_lacks_is_an_error():
    with pytest.raises(ArenaError, match=r"core 9999, .* choose from \[\d"):
        usable_cores([9999])


@pytest.mark.parametrize(
    ("siblings", "cpus", "expected"),
    [
        pytest.param(["0", "1"], 1, [[1], [0]], id="a core each"),
        pytest.param([None] * 7, 3, [[4, 5, 6], [1, 2, 3]], id="the first core is left"),
        pytest.param(siblings_apart(4), 4, [[2, 3], [0, 1]], id="a thread of each core"),
        pytest.param(siblings_apart(2), 2, [[1], [0]], id="a single core"),
        pytest.param(siblings_apart(2), 1, [[1], [0]], id="a core is never split"),
        pytest.param(siblings_apart(5), 5, [[3, 4], [1, 2]], id="an odd number"),
    ],
)
def test_claims_never_share_a_physical_core(machine, tmp_path, siblings, cpus, expected):
    machine(siblings)
    settings = Settings(claim_cpus=cpus, claims_dir=tmp_path)
    with ExitStack() as held:
        assert [held.enter_context(own_cores(settings)) for _ in expected] == expected
        with pytest.raises(ArenaError, match=f"claim {cpus} of .* run fewer workers"):
            held.enter_context(own_cores(settings))
    with own_cores(settings) as again:
        assert again == expected[0]


def test_a_claim_that_is_refused_keeps_nothing(machine, tmp_path):
    machine(["0", "1"])
    with ExitStack() as held:
        with pytest.raises(ArenaError, match="leave it 2"):
            held.enter_context(own_cores(Settings(claim_cpus=3, claims_dir=tmp_path)))
        assert held.enter_context(own_cores(Settings(claim_cpus=2, claims_dir=tmp_path))) == [0, 1]


@pytest.mark.parametrize(
    ("given", "said"),
    [({"cores": [0]}, "remove one"), ({"claims_dir": "/no/such/folder"}, "writable folder")],
)
def test_a_claim_that_cannot_work_names_the_setting(given, said):
    with pytest.raises(ArenaError, match=said), own_cores(Settings(claim_cpus=1, **given)):
        pass

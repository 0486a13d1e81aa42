import os

import pytest

from arena_common.errors import ArenaError
from arena_sandboxd import usable_cores as module
from arena_sandboxd.usable_cores import usable_cores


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
        pytest.param(["0-1"] * 2, None, [0, 1], id="two threads of one core"),
        pytest.param(["0-3"] * 4, None, [0, 1], id="four threads of one core"),
        pytest.param(["0-1", "0-1", "2-3", "2-3"], None, [0, 2], id="siblings side by side"),
        pytest.param(siblings_apart(4), None, [0, 1, 2, 3], id="four cores"),
        pytest.param(siblings_apart(5), None, [1, 2, 3, 4], id="five cores"),
        pytest.param(["0-1", "0-1", "2", "3"], None, [0, 2, 3], id="only some cores have threads"),
        pytest.param(siblings_apart(8), [2, 10, 11], [2, 11], id="a mask with a second thread alone"),
        pytest.param(siblings_apart(8), [3, 11], [3, 11], id="a mask of one core"),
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

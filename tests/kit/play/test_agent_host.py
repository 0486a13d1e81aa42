"""The host as a real process: with numpy on this Python, and without it on the oldest that the kit allows."""

import random
import sys

import numpy
import pytest

from arena_proto.v1.wire_pb2 import EnvInfo, Freeze, Outcome, Reply, Request
from tests.support.machine import pythons
from tests.support.machine.needs import missing
from tests.support.play.hosts import PRELUDE, RawHost, agent_with, host_command, write_agent
from tests.support.play.scripted_host import write_in_pieces

INFO = EnvInfo(rows=4, cols=5, interaction_budget=2000, obstacles=bytes([0, 18]))
OUTCOME = {
    "winner": -1,
    "black_discs": 7,
    "white_discs": 11,
    "my_color": -1,
    "games_used": 300,
    "budget": 2000,
}
FIRST_LINE = PRELUDE.count("\n") + 1


def flags(*cells):
    return [int(cell in cells) for cell in range(20)]


MASK = flags(2, 8, 10, 16)
PLANES = [flags(6, 12), flags(7, 11), flags(0, 18)]
OBS = numpy.reshape(PLANES, (3, 4, 5)).tolist()
ACT = bytes([flag for plane in (*PLANES, MASK) for flag in plane])

with_numpy = pytest.mark.parametrize("runtime", ["numpy"])
everywhere = pytest.mark.parametrize("runtime", ["numpy", "3.9"])


@pytest.fixture(params=["bare", "3.9"])
def runtime(request):
    return request.param


@pytest.fixture
def launch(runtime, tmp_path):
    python = pythons.find("3.9") if runtime == "3.9" else sys.executable
    if python is None:
        missing("python3.9 is not installed")
    hosts = []

    def launched(source):
        entry = write_agent(tmp_path, source)
        hosts.append(RawHost(entry, host_command(entry, python, numpy=runtime == "numpy")))
        return hosts[-1]

    yield launched
    for host in hosts:
        host.close()


@pytest.fixture
def start(launch):
    def prepared(source):
        host = launch(source)
        assert host.call(prepare=INFO).status == Reply.OK, host.stderr
        return host

    return prepared


def answer(reply):
    return reply.action, reply.status


def load_failure(host):
    reply = host.call(prepare=INFO)
    assert reply.status == Reply.LOAD_FAILED
    return reply.detail.decode()


def test_the_wire_has_four_calls_and_a_reply_can_ask_nothing():
    assert set(Request.DESCRIPTOR.fields_by_name) == {
        "sequence",
        "prepare",
        "act",
        "observe_outcome",
        "freeze",
    }
    assert set(Reply.DESCRIPTOR.fields_by_name) == {"sequence", "action", "status", "detail"}


def test_the_agents_only_argument_is_its_own_name(start):
    assert start("note(sys.argv)\nAgent = Plain").notes == [["agent.py"]]


@with_numpy
def test_obs_and_mask_are_arrays(start):
    host = start(agent_with(act="note([(str(x.dtype), x.shape, x.tolist()) for x in (obs, mask)]); return 2"))
    host.call(act=ACT)
    assert host.notes == [[("float32", (3, 4, 5), OBS), ("int8", (20,), MASK)]]


def test_without_numpy_they_are_nested_lists(start):
    host = start(agent_with(act="note(obs, mask); return 2"))
    host.call(act=ACT)
    [(obs, mask)] = host.notes
    assert (obs, mask, type(obs[0][0][0]), type(mask[0])) == (OBS, MASK, float, int)


@everywhere
def test_obs_and_mask_may_be_kept_or_changed(start):
    host = start("""
        kept = []
        class Agent:
            def act(self, obs, mask):
                kept.append((obs, mask))
                obs[2][0][0] += len(kept)
                mask[2] += len(kept)
                return 2
            def freeze(self):
                note([(float(obs[2][0][0]), int(mask[2])) for obs, mask in kept])
    """)
    for planes in (ACT, ACT, bytes(80)):
        assert host.call(act=planes).status == Reply.OK
    host.call(freeze=Freeze())
    assert host.notes == [[(2, 2), (3, 3), (3, 3)]]


def test_both_records_have_exactly_their_fields_in_both_styles(start):
    host = start("""
        import copy
        class Agent(Plain):
            def prepare(self, record):
                note({name: record[name] for name in record})
                note({name: getattr(copy.deepcopy(record), name) for name in record})
                note(hasattr(record, "k"))
            observe_outcome = prepare
    """)
    host.call(observe_outcome=Outcome(**OUTCOME))
    info = {"rows": 4, "cols": 5, "obstacles": [(0, 0), (3, 3)], "interaction_budget": 2000}
    info |= {"env_index": 0, "n_envs": 1}
    assert host.notes == [info, info, False, OUTCOME, OUTCOME, False]


def answers_to(start, expressions, imports=""):
    host = start(f"{imports}\nvalues = [{', '.join(expressions)}]\n" + agent_with(act="return values.pop(0)"))
    return [answer(host.call(act=ACT)) for _ in expressions]


def test_any_integer_is_an_action_and_nothing_else_is(start):
    assert answers_to(start, ["8", "-3", "2**31 - 1"]) == [
        (8, Reply.OK),
        (-3, Reply.OK),
        (2**31 - 1, Reply.OK),
    ]
    assert answers_to(start, ["2**31", "2**32 + 8", "-(10**5000)"]) == [(-1, Reply.OK)] * 3
    assert answers_to(start, ["8.0", "'8'", "None", "(1, 3)", "[8]"]) == [(-1, Reply.NOT_AN_INTEGER)] * 5


@with_numpy
def test_numpys_integers_are_actions_and_its_floats_are_not(start):
    integers = ["np.int8(8)", "np.uint64(8)", "np.arange(9).argmax()", "np.array(8)"]
    others = ["np.uint64(2**63)", "np.float32(8)", "np.array([8, 2])"]
    expected = [(8, Reply.OK)] * 4 + [(-1, Reply.OK)] + [(-1, Reply.NOT_AN_INTEGER)] * 2
    assert answers_to(start, integers + others, "import numpy as np") == expected


def test_an_agent_may_replace_its_own_act(start):
    host = start(agent_with(freeze="self.act = lambda obs, mask: 16"))
    before, _, after = host.call(act=ACT), host.call(freeze=Freeze()), host.call(act=ACT)
    assert (before.action, after.action) == (2, 16)


def test_no_output_touches_the_wire(start):
    noise = "print('é'); os.write(1, b'raw\\n'); print('first', file=sys.__stdout__); os.system('echo child')"
    host = start(f"{noise}\n" + agent_with(act=f"{noise}; return 8"))
    assert answer(host.call(act=ACT)) == (8, Reply.OK)
    assert host.stderr.split() == ["é", "raw", "first", "child"] * 2


def test_stdin_is_empty(start):
    host = start(agent_with(act="note(sys.stdin.read(), os.read(0, 1)); input()"))
    assert b"EOFError" in host.call(act=ACT).detail
    assert host.notes == [("", b"")]


@with_numpy
def test_the_working_folder_is_the_entry_modules(start, tmp_path):
    numpy.savez(tmp_path / "weights.npz", best=16)
    host = start("import numpy\n" + agent_with(act="return numpy.load('weights.npz')['best']"))
    assert answer(host.call(act=ACT)) == (16, Reply.OK)


def test_random_and_string_hashing_have_a_constant_seed(start, monkeypatch):
    for inherited in ("1", "random"):
        monkeypatch.setenv("PYTHONHASHSEED", inherited)
        host = start("note(random.random(), hash('othello'))\nAgent = Plain")
    first, second = host.notes
    assert first == second
    assert first[0] == random.Random(0).random()


@with_numpy
def test_numpy_has_a_constant_seed(start):
    host = start("import numpy\nnote(numpy.random.rand())\nAgent = Plain")
    assert host.notes == [numpy.random.RandomState(0).rand()]


@pytest.mark.parametrize("name", ["Agent", "MyAgent", "Strategy", "make_agent"])
def test_each_entry_name_works_and_only_act_is_required(start, name):
    host = start(f"{name} = lambda: Plain()\nif __name__ == '__main__': sys.exit()")
    replies = [host.call(act=ACT), host.call(observe_outcome=Outcome(**OUTCOME)), host.call(freeze=Freeze())]
    assert list(map(answer, replies)) == [(2, Reply.OK), (-1, Reply.OK), (-1, Reply.OK)]


def test_a_module_with_no_agent_is_told_what_to_add(launch):
    assert "defines none of Agent, MyAgent, Strategy, make_agent" in load_failure(launch(""))
    assert "add `def act(self, obs, action_mask):`" in load_failure(launch("class Agent: pass"))


def test_a_helper_may_have_the_name_of_a_file_of_the_kit(start, tmp_path):
    for number, name in enumerate(["agent_host", "engine", "utils"]):
        (tmp_path / f"{name}.py").write_text(f"N = {2**number}")
    host = start(
        "import agent_host, engine, utils\n" + agent_with(act="return agent_host.N + engine.N + utils.N")
    )
    assert answer(host.call(act=ACT)) == (7, Reply.OK)


@everywhere
@pytest.mark.parametrize(
    ("module", "advice"),
    [
        ("pytest", "The grader has only"),
        ("referee", "The grader has only"),
        ("arena_client.engine", "package.py"),
    ],
)
def test_what_is_installed_or_beside_the_host_cannot_be_imported(launch, module, advice):
    detail = load_failure(launch(f"import {module}"))
    assert detail.startswith(f"agent.py, line {FIRST_LINE}: ModuleNotFoundError")
    assert advice in detail


@everywhere
def test_an_optional_import_passes(start, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", numpy.__path__[0] + "/..")
    assert start("try: import grpc\nexcept ImportError: note('without')\nAgent = Plain").notes == ["without"]


def test_an_exception_is_told_at_the_last_place_in_the_agents_own_files(start, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/pick.py").write_text("import random\ndef pick():\n    return random.choice([])")
    host = start("from tools.pick import pick\n" + agent_with(act="return pick()"))
    reply = host.call(act=ACT)
    assert answer(reply) == (-1, Reply.RAISED)
    assert reply.detail.startswith(b"tools/pick.py, line 3: IndexError: ")
    assert "Traceback" in host.stderr


def test_a_wrong_call_of_the_bundled_engine_is_told_at_the_call(start, tmp_path):
    (tmp_path / "arena_client").mkdir()
    (tmp_path / "arena_client/engine.py").write_text("def moves(position):\n    return position.legal")
    host = start("from arena_client import engine\n" + agent_with(act="return engine.moves(None)"))
    assert host.call(act=ACT).detail.startswith(f"agent.py, line {FIRST_LINE + 4}: AttributeError".encode())


def test_a_traceback_starts_in_the_agents_own_code(launch):
    host = launch("import json\njson.loads('')")
    load_failure(host)
    heading, first_frame, *_ = host.stderr.splitlines()
    assert (heading.split()[0], first_frame.split('"')[1]) == ("Traceback", str(host.entry))


def test_a_forgotten_return_is_named(start):
    assert b"no `return`" in start(agent_with(act="legal(mask)[0]")).call(act=ACT).detail


def test_a_syntax_error_is_told_with_its_line(launch):
    assert load_failure(launch("\nif")).startswith(f"agent.py, line {FIRST_LINE + 1}: SyntaxError: ")


def test_a_note_on_an_exception_does_not_take_its_place(launch):
    source = "error = ValueError('the cause'); error.__notes__ = ['a remark']; raise error"
    assert load_failure(launch(source)) == f"agent.py, line {FIRST_LINE}: ValueError: the cause"


def test_a_long_or_unencodable_message_still_fits_a_reply(start):
    reply = start(agent_with(act="raise ValueError('\\ud800' + 'é' * 5000)")).call(act=ACT)
    assert (reply.status, len(reply.detail)) == (Reply.RAISED, 1000)


def test_an_exception_is_told_after_the_agent_closed_stderr(start):
    assert b"ZeroDivisionError" in start(agent_with(act="sys.stderr.close(); 1 / 0")).call(act=ACT).detail


def test_a_request_may_arrive_a_byte_at_a_time(launch):
    host = launch(agent_with(observe_outcome="note(dict(outcome))"))
    actions = []
    for call in ({"prepare": INFO}, {"act": ACT}, {"observe_outcome": Outcome(**OUTCOME)}):
        write_in_pieces(host.process.stdin.fileno(), [bytes([byte]) for byte in host.frame(**call)])
        actions.append(host.receive().action)
    assert (actions, host.notes) == ([-1, 2, -1], [OUTCOME])


def test_the_host_leaves_with_the_referee_whatever_threads_the_agent_has(start):
    host = start("import threading\nthreading.Thread(target=time.sleep, args=[120]).start()\nAgent = Plain")
    host.process.stdin.close()
    assert host.process.wait(60) == 0

"""Runs one agent and answers the referee's calls. The server and the kit's check launch this same file.

    python -S agent_host.py ENTRY NUMPY_FOLDER

It needs only the standard library and advice.py, beside it. With -S no installed package can be imported,
apart from the numpy in NUMPY_FOLDER ("-" for none).
The wire is stdin and stdout; proto/arena_proto/v1/wire.proto describes it.
The agent shares this process, so the referee trusts nothing that comes from here.
"""

from __future__ import annotations

import sys

if __name__ == "__main__":
    del sys.path[0]  # the files beside this one are neither the agent's nor the standard library

import functools
import importlib.util
import io
import operator
import os
import random
import site
import struct
import traceback
from collections.abc import Callable, Iterator
from typing import Any

Maker = Callable[[], Any]

AGENT_NAMES = ("Agent", "MyAgent", "Strategy", "make_agent")
SEED = 0
UPLOAD_FOLDER = "code"  # where a launcher unpacks the upload
UNNAMED_PACKAGE = "upload"
ADVICE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "advice.py")

# What a launcher must put in the environment. BLAS threads would count against the process limit.
ENVIRONMENT = {
    "HOME": "/tmp",  # where there is no sandbox, a launcher gives a folder of the trial's own
    "PYTHONFAULTHANDLER": "1",
    "PYTHONHASHSEED": str(SEED),
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}

ACT, PREPARE, OBSERVE_OUTCOME, FREEZE = 0x12, 0x1A, 0x22, 0x2A  # the tags of Request.call
OK, NOT_AN_INTEGER, RAISED, LOAD_FAILED = range(4)  # Reply.Status
LENGTH = struct.Struct("<I")
REQUEST = struct.Struct("<IBIB")  # length, tag, sequence, call tag
REPLY = struct.Struct("<IBIBiBB")  # length, tag, sequence, tag, action, tag, status
AT_SEQUENCE, AT_ACTION = 5, 10  # a request has its sequence in the same place as a reply
OUTCOME = struct.Struct("<" + "xi" * 6)
OUTCOME_FIELDS = ("winner", "black_discs", "white_discs", "my_color", "games_used", "budget")
MAX_FRAME, MAX_DETAIL = 2048, 1000
NO_ACTION = -1


class RefereeLeft(BaseException):
    """The wire has closed."""


class AttrDict(dict[str, Any]):
    """Answers both `record.rows` and `record["rows"]`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no field {name!r}; there are: {', '.join(self)}") from None


def env_info(rows: int, cols: int, obstacles: bytes, budget: int) -> AttrDict:
    pairs = [divmod(cell, cols) for cell in obstacles]
    return AttrDict(rows=rows, cols=cols, obstacles=pairs, interaction_budget=budget, env_index=0, n_envs=1)


def observers(planes: memoryview, rows: int, cols: int, numpy: Any) -> tuple[Maker, Maker]:
    """Two functions, which make a fresh `obs` and `action_mask` from whatever `planes` then holds."""
    cells = rows * cols
    if numpy is None:

        def plane(start: int) -> list[list[float]]:
            return [list(map(float, planes[at : at + cols])) for at in range(start, start + cells, cols)]

        return lambda: [plane(0), plane(cells), plane(2 * cells)], planes[3 * cells :].tolist
    flags = numpy.frombuffer(planes, numpy.int8)
    convert = flags[: 3 * cells].reshape(3, rows, cols).astype
    return functools.partial(convert, numpy.dtype(numpy.float32)), flags[3 * cells :].copy


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def read_varint(data: Iterator[int]) -> int:
    byte = next(data)
    return byte if byte < 0x80 else byte & 0x7F | read_varint(data) << 7


def encode_reply(sequence: int, status: int = OK, detail: str = "") -> bytes:
    text = detail.encode("utf-8", "replace")[:MAX_DETAIL]
    tail = b"\x22" + varint(len(text)) + text if text else b""
    length = REPLY.size - LENGTH.size + len(tail)
    return REPLY.pack(length, 0x0D, sequence, 0x15, NO_ACTION, 0x18, status) + tail


def decode_env_info(body: bytes) -> AttrDict:
    data = iter(body)
    read_varint(data)  # the message's length
    _, rows, _, cols, _, budget, _, _ = (read_varint(data) for _ in range(8))
    return env_info(rows, cols, bytes(data), budget)


class FolderAsPackage:
    """An import finder that offers one folder as the package `name`."""

    def __init__(self, name: str, folder: str) -> None:
        self.name, self.folder = name, folder

    def find_spec(self, name: str, *_: Any) -> Any:
        if name != self.name:
            return None
        start = os.path.join(self.folder, "__init__.py")
        if os.path.exists(start):
            return importlib.util.spec_from_file_location(name, start)
        spec: Any = importlib.util.spec_from_loader(name, None)
        spec.submodule_search_locations = [self.folder]
        return spec


def import_entry(entry: str) -> Any:
    """As a plain module or, if its imports need that, as a member of the package that its folder is."""
    folder, name = os.path.dirname(entry), os.path.splitext(os.path.basename(entry))[0]
    package = os.path.basename(folder)
    if package == UPLOAD_FOLDER or not package.isidentifier() or package in sys.modules:
        package = UNNAMED_PACKAGE
    finder: Any = FolderAsPackage(package, folder)
    module = sys.modules[name] = new_module(name, entry)
    try:
        module.__spec__.loader.exec_module(module)
    except ImportError as error:
        if (error.name or "").partition(".")[0] != package and "relative import" not in str(error):
            raise
    else:
        # For imports inside its functions.
        sys.meta_path.append(finder)
        module.__package__, module.__spec__.name = package, f"{package}.{name}"
        sys.modules[module.__spec__.name] = module
        return module
    for key, loaded in list(sys.modules.items()):
        if str(getattr(loaded, "__file__", "")).startswith(folder + os.sep):
            del sys.modules[key]
    sys.meta_path.insert(0, finder)
    return importlib.import_module(f"{package}.{name}")


def new_module(name: str, path: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise ImportError(f"{path} is not a Python file")
    return importlib.util.module_from_spec(spec)


def load_agent(entry: str) -> Any:
    """Import the entry module and make its agent. Its folder must be first on `sys.path`."""
    module = import_entry(entry)
    for candidate in AGENT_NAMES:
        if hasattr(module, candidate):
            agent = getattr(module, candidate)()
            if not callable(getattr(agent, "act", None)):
                raise TypeError(f"{candidate}() has no act method; add `def act(self, obs, action_mask):`")
            return agent
    raise ImportError(f"{os.path.basename(entry)} defines none of {', '.join(AGENT_NAMES)}")


@functools.cache
def advice() -> Any:
    module = new_module("advice", ADVICE)
    module.__spec__.loader.exec_module(module)
    return module


class Host:
    def __init__(self, entry: str, numpy: Any, requests: io.FileIO, replies: io.FileIO) -> None:
        self.entry = entry
        self.numpy = numpy
        self.requests = requests
        self.replies = replies
        self.frame = memoryview(bytearray(MAX_FRAME))
        self.agent: Any = None
        self.last_failure = ""

    def serve(self) -> None:
        self.replies.write(encode_reply(0))
        size = self.complete_frame(0)
        sequence = self.sequence
        info = decode_env_info(bytes(self.frame[REQUEST.size : size]))
        rows, cols = info.rows, info.cols
        try:
            self.agent = load_agent(self.entry)
        except (Exception, SystemExit) as error:
            self.replies.write(self.failure(sequence, LOAD_FAILED, error))
            return
        self.replies.write(self.notify(sequence, "prepare", info))
        self.play(rows, cols)

    def play(self, rows: int, cols: int) -> None:
        """The loop that runs millions of times, so everything it needs is a local."""
        frame, agent, read, write = self.frame, self.agent, self.requests.readinto, self.replies.write
        start = REQUEST.size + len(varint(4 * rows * cols))
        act_size = start + 4 * rows * cols  # longer than any other call
        make_obs, make_mask = observers(frame[start:act_size], rows, cols, self.numpy)
        reply = memoryview(bytearray(encode_reply(0)))
        # Fields of the two frames, in place. These are little-endian wherever numpy has wheels.
        asked, echoed = (each[AT_SEQUENCE : AT_SEQUENCE + 4].cast("I") for each in (frame, reply))
        chosen = reply[AT_ACTION : AT_ACTION + 4].cast("i")
        while True:
            size = read(frame)
            if size != act_size and self.complete_frame(size or 0) != act_size:
                write(self.answer_between_moves())
                continue
            try:
                action = agent.act(make_obs(), make_mask())
            except Exception as error:
                write(self.failure(self.sequence, RAISED, error))
                continue
            try:
                chosen[0] = action
            except Exception:
                write(self.refusal(action))
                continue
            echoed[0] = asked[0]
            write(reply)

    @property
    def sequence(self) -> int:
        return int(REQUEST.unpack_from(self.frame)[2])

    def refusal(self, action: Any) -> bytes:
        try:
            operator.index(action)
        except Exception:
            returned = "None, as it does with no `return`" if action is None else f"a {type(action).__name__}"
            return encode_reply(self.sequence, NOT_AN_INTEGER, f"act returned {returned}")
        return encode_reply(self.sequence)  # an integer, but too large to be a cell

    def complete_frame(self, size: int) -> int:
        while size < LENGTH.size or size < LENGTH.size + LENGTH.unpack_from(self.frame)[0]:
            more = self.requests.readinto(self.frame[size:])
            if not more:
                raise RefereeLeft
            size += more
        return size

    def answer_between_moves(self) -> bytes:
        _, _, sequence, call = REQUEST.unpack_from(self.frame)
        if call == FREEZE:
            return self.notify(sequence, "freeze")
        if not hasattr(self.agent, "observe_outcome"):
            return encode_reply(sequence)
        outcome = AttrDict(zip(OUTCOME_FIELDS, OUTCOME.unpack_from(self.frame, REQUEST.size + 1)))
        return self.notify(sequence, "observe_outcome", outcome)

    def notify(self, sequence: int, method: str, *arguments: AttrDict) -> bytes:
        try:
            if hasattr(self.agent, method):
                getattr(self.agent, method)(*arguments)
        except Exception as error:
            return self.failure(sequence, RAISED, error)
        return encode_reply(sequence)

    def failure(self, sequence: int, status: int, error: BaseException) -> bytes:
        home = os.path.dirname(self.entry)
        try:
            line = advice().exception_line(error, home)
        except Exception:  # the agent may have left no memory or file descriptor for that
            return encode_reply(sequence, status, type(error).__name__)
        try:
            if line != self.last_failure:  # one typo fails every move
                advice().print_traceback(error, home)
        except (OSError, ValueError):  # the agent closed stderr
            sys.stderr = io.StringIO()
        self.last_failure = line
        return encode_reply(sequence, status, line)


def take_wire() -> tuple[io.FileIO, io.FileIO]:
    """Move the wire out of the way of `input` and `print`."""
    requests, replies = io.FileIO(os.dup(0), "r"), io.FileIO(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def import_numpy(folder: str) -> Any:
    sys.path.append(folder)
    import numpy

    sys.path.pop()  # so that numpy's neighbours stay out of reach
    numpy.random.seed(SEED)
    return numpy


def main(entry: str, numpy_folder: str) -> None:
    requests, replies = take_wire()
    numpy = None if numpy_folder == "-" else import_numpy(numpy_folder)
    random.seed(SEED)
    site.setquit()  # -S leaves out exit() and quit()
    entry = os.path.abspath(entry)
    os.chdir(os.path.dirname(entry))
    sys.path.insert(0, os.path.dirname(entry))
    sys.argv = [os.path.basename(entry)]
    status = 1
    try:
        Host(entry, numpy, requests, replies).serve()
    except RefereeLeft:
        status = 0
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        advice().print_traceback(leaving, os.path.dirname(entry))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status & 0xFF)  # without waiting for the agent's threads


if __name__ == "__main__":
    main(*sys.argv[1:])

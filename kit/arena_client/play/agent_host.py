"""Runs one agent and answers the referee's calls. The server and the kit's check launch this same file.

    python -S agent_host.py ENTRY NUMPY_FOLDER

It needs only the standard library. With -S no installed package can be imported, apart from the numpy
in NUMPY_FOLDER ("-" for none). The wire is stdin and stdout; proto/arena_proto/v1/wire.proto describes it.
The agent shares this process, so the referee trusts nothing that comes from here.
"""

from __future__ import annotations

import sys

if __name__ == "__main__":
    del sys.path[0]  # the files beside this one are neither the agent's nor the standard library

import errno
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

# What a launcher must put in the environment. BLAS threads would count against the process limit.
ENVIRONMENT = {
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


def load_agent(entry: str) -> Any:
    """Import the entry module and make its agent. Its folder must be first on `sys.path`."""
    name = os.path.splitext(os.path.basename(entry))[0]
    spec = importlib.util.spec_from_file_location(name, entry)
    if spec is None or spec.loader is None:
        raise ImportError(f"{entry} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for candidate in AGENT_NAMES:
        if hasattr(module, candidate):
            agent = getattr(module, candidate)()
            if not callable(getattr(agent, "act", None)):
                raise TypeError(f"{candidate}() has no act method; add `def act(self, obs, action_mask):`")
            return agent
    raise ImportError(f"{os.path.basename(entry)} defines none of {', '.join(AGENT_NAMES)}")


def exception_line(error: BaseException, home: str) -> str:
    """The exception in one line, with the last place in the agent's own files under `home`."""
    # A syntax error's source comes before the line, indented, and an exception's notes come after it.
    parts = traceback.format_exception_only(type(error), error)
    line = next((part for part in parts if not part.startswith(" ")), parts[-1]).strip()
    line = line.partition(". Site initialization is disabled")[0]  # Python 3.15's hint about our own -S
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    own = [place for place in places if is_own(place[0], home)]
    if own:
        path, number = own[-1]
        line = f"{os.path.relpath(path, home).replace(os.sep, '/')}, line {number}: {line}"
    advice = advice_on(error)
    return f"{line.rstrip('.')}. {advice}" if advice else line


def is_own(path: str, home: str) -> bool:
    """The bundled engine is in the upload too, but the mistake is in the call to it."""
    return path.startswith(home + os.sep) and not path.startswith(os.path.join(home, "arena_client", ""))


def advice_on(error: BaseException) -> str:
    """For what works on a student's machine and fails on the grader."""
    if isinstance(error, ModuleNotFoundError):
        if (error.name or "").partition(".")[0] == "arena_client":
            return "Only arena_client.engine can be used, and only if `python package.py` bundles it."
        return "The grader has only Python 3.11's standard library, numpy and the files you upload."
    if isinstance(error, FileNotFoundError):
        return (
            "The grader has only the files you upload, which `python package.py` zips and lists. "
            "Name each by its relative path, in its exact letter case."
        )
    if isinstance(error, OSError) and error.errno == errno.EROFS:
        return "The agent's folder is read-only. Save files from a script of your own, and upload them."
    return ""


def print_traceback(error: BaseException, home: str) -> None:
    """From the agent's first frame on, without the host's and the import system's before it."""
    frames = error.__traceback__
    while frames and not is_own(frames.tb_frame.f_code.co_filename, home):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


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
                raise SystemExit(0)  # the referee has left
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
        line = exception_line(error, home)
        try:
            if line != self.last_failure:  # one typo fails every move
                print_traceback(error, home)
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
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status & 0xFF)  # without waiting for the agent's threads


if __name__ == "__main__":
    main(*sys.argv[1:])

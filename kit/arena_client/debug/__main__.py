"""Find a fault, and play up to it for a debugger: python -m arena_client.debug --help"""

from __future__ import annotations

if __name__ == "__main__":
    import arena_client

    arena_client.prefer_standard_library()

import argparse
import faulthandler
import os
import pdb
import sys
import time
from pathlib import Path

from arena_client.compare.entrants import Entrant, find_agent, load_agent
from arena_client.compare.heat import ILLEGAL_MOVE
from arena_client.console import run_tool
from arena_client.debug.boards import ODD_SIZES, board
from arena_client.debug.replay import Call, calls, make_as_the_host_does, own_entry
from arena_client.debug.search import search
from arena_client.debug.trouble import Trouble
from arena_client.play import advice, agent_host
from arena_client.play.smoke import debug_command
from arena_client.stamp import STAMP

GAMES_ON_ODD_BOARDS = 500


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=debug_command(),
        description=f"Try your agent on {len(ODD_SIZES)} boards with an odd side, under the real clocks, "
        "until it faults or moves illegally. Then play up to that call in this process.",
    )
    add, where = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add(
        "--agent",
        default="my_agent",
        help="a module's name, a .py file, a zip or a folder (default: my_agent)",
    )
    where(
        "--env", nargs="+", metavar="ID", help="these boards instead, such as ladder-03, preset-5 or odd-7x9"
    )
    where("--replay", type=Path, metavar="FILE", help="play up to a fault that was saved in scratch/")
    games = (
        f"of self-play on each board (default: {GAMES_ON_ODD_BOARDS}, or with --env {STAMP.limits.budget})"
    )
    add("--games", type=int, metavar="N", help=games)
    add("--seed", type=int, default=0, metavar="N", help="for the exams' opponent (default: 0)")
    add("--step", action="store_true", help="open pdb just before the call that went wrong")
    options = parser.parse_args()
    if options.games is not None and not 1 <= options.games <= 1_000_000:
        parser.error(f"--games runs from 1 to 1000000, not {options.games}")
    return options


def replay(trouble: Trouble, agent: str, *, step: bool) -> int:
    print("Playing up to it in this process ...")
    faulthandler.enable()
    with own_entry(find_agent(agent), lambda: load_agent(agent, STAMP.limits)) as entry:
        try:
            *earlier, last = calls(
                entry,
                trouble.environment,
                trouble.budget,
                trouble.episodes,
                and_next_move=trouble.call == "act",
            )
            for call in earlier:
                make_as_the_host_does(call)
            return _make_last(last, step=step)
        except BaseException as error:  # Ctrl-C shows where it hangs
            if _has_debugger() and not step:
                raise
            advice.print_traceback(error, os.path.dirname(entry))
            if sys.stdin.isatty() and not step:
                print("This is pdb, at that line: `p NAME` prints a variable, and `q` quits.")
                pdb.post_mortem(error.__traceback__)
            elif not step:
                print("In a terminal, pdb opens at that line. Elsewhere, add --step.")
            return 1


def _make_last(call: Call, *, step: bool) -> int:
    started = time.perf_counter()
    if step:
        debugger = pdb.Pdb(skip=["arena_client.offline.*", "arena_client.play.*", "arena_client.engine"])
        debugger.runcall(call.make)
        return 0
    reply = call.make()
    seconds = time.perf_counter() - started
    if call.position is None:
        print(f"The call returned after {seconds:.3f} s, with no exception.")
        return 0
    moves = call.position.moves()
    is_legal = reply.status == agent_host.OK and reply.action in moves
    answer = reply.action if reply.status == agent_host.OK else "something that is not an integer"
    print(f"act returned {answer} after {seconds:.3f} s. The legal moves are {', '.join(map(str, moves))}.")
    if is_legal and seconds <= STAMP.limits.act_soft_seconds:
        print("So this call is sound now. Run the command that found it again, to try the rest.")
        return 0
    print("Add --step to go through the call line by line.")
    return 1


def _has_debugger() -> bool:
    """Such as an editor's, which stops at an exception that nothing catches."""
    return sys.gettrace() is not None or "debugpy" in sys.modules or "pydevd" in sys.modules


def main() -> int:
    options = parse()
    if options.replay:
        print(trouble := Trouble.read(options.replay))
        return replay(trouble, options.agent, step=options.step)
    for name in options.env or []:
        board(name)
    games = options.games or (STAMP.limits.budget if options.env else GAMES_ON_ODD_BOARDS)
    limits = STAMP.limits.changed({"budget": games})
    agent = Entrant(options.agent, options.agent, load_agent(options.agent, limits))
    found = search(agent, options.env or list(ODD_SIZES), limits, options.seed)
    if found is None:
        return 0
    # The other faults could hang this process, or fill its memory.
    if found.trouble and found.kind in (ILLEGAL_MOVE, "crash"):
        print()
        replay(found.trouble, options.agent, step=options.step)
    return 1


if __name__ == "__main__":
    run_tool(main)

"""Runs `arena admin` commands one after another in a forked process, which is kept for the next.

A new one spends most of a short command on copying its pages and starting gRPC.
"""

import os
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress

from tests.support.machine.forks import fork, run_module

_idle = []  # commands may be run from several threads


def run_in_kept_process(arguments, environment):
    """As `run_forked`, for a command that starts no process."""
    try:
        connection = _idle.pop()
    except IndexError:
        connection = fork(_serve)
    connection.send((arguments, environment, os.getcwd()))
    result = subprocess.CompletedProcess(arguments, *connection.recv())
    _idle.append(connection)
    return result


def _serve(connection):
    with suppress(EOFError):
        while True:
            connection.send(_run(*connection.recv()))


def _run(arguments, environment, folder):
    os.chdir(folder)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        os.dup2(out.fileno(), 1)
        os.dup2(err.fileno(), 2)
        status = _status_of(arguments, environment)
        sys.stdout.flush()
        sys.stderr.flush()
        out.seek(0)
        err.seek(0)
        return status, out.read(), err.read()


def _status_of(arguments, environment):
    try:
        run_module("arena_cli", arguments, environment)
    except SystemExit as end:
        return end.code or 0
    except Exception:
        traceback.print_exc()
        return 1
    return 0

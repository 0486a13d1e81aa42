"""Forks agent hosts for forked_hosts.py.

    python -S host_server.py

Its stdin is a socket. Each message has a script and its arguments, and four descriptors: the script's three
streams, and a pipe that gets a line with its pid and then one with its exit code.
"""

import functools
import os
import signal
import socket
import sys


@functools.cache
def loaded(script):
    """Its code, whose imports have been done."""
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec")
    exec(code, {"__name__": "preloaded", "__file__": script})
    return code


def report_on_a_child(pipe):
    """Returns only in that child."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if child := os.fork():
        os.closerange(0, 3)  # the wire must close when the host does
        try:
            os.write(pipe, b"%d\n" % child)
            os.write(pipe, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        finally:
            os._exit(0)


def main():
    tests = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while (message := socket.recv_fds(tests, 65536, 4))[0]:
        arguments, files = os.fsdecode(message[0]).split("\0"), message[1]
        code = loaded(arguments[0])
        if is_child := not os.fork():
            tests.close()
            for number, file in enumerate(files[:3]):
                os.dup2(file, number)
        for file in files[:3]:
            os.close(file)
        if is_child:
            report_on_a_child(files[3])
            os.close(files[3])
            os.setsid()
            sys.argv = arguments
            exec(code, {"__name__": "__main__", "__file__": arguments[0]})
            os._exit(0)
        os.close(files[3])


if __name__ == "__main__":
    main()

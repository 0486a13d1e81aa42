"""Stands in for the agent host, to say exactly what a test wants said on the wire.

    python scripted_host.py FOLDER

FOLDER/script has a line of hex pieces for each reply, the first of which says that the host is ready.
The requests are kept in FOLDER/heard.
"""

import fcntl
import os
import sys
import termios
import time


def write_in_pieces(pipe, pieces):
    """Each piece waits until the one before has been read, so that no read can join two."""
    for piece in pieces:
        deadline = time.monotonic() + 30
        while any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))) and time.monotonic() < deadline:
            time.sleep(0.0005)
        os.write(pipe, piece)


def main(folder):
    requests, replies = 0, 1
    with open(os.path.join(folder, "script")) as file:
        script = [line.split() for line in file]
    with open(os.path.join(folder, "heard"), "wb", buffering=0) as heard:
        for pieces in script:
            write_in_pieces(replies, map(bytes.fromhex, pieces))
            heard.write(os.read(requests, 4096))


if __name__ == "__main__":
    main(*sys.argv[1:])

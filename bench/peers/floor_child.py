"""The other end of floor.c: the agent, with no framing, no checks and no sandbox."""

import io
import runpy
import struct
import sys

import numpy


def main(agent_file: str, rows: int, cols: int) -> None:
    act = runpy.run_path(agent_file)["Agent"]().act
    read, write, pack = io.FileIO(0, "r").readinto, io.FileIO(1, "w").write, struct.Struct("<i").pack
    planes = numpy.zeros(4 * rows * cols, numpy.int8)
    frame, float32 = memoryview(planes.data), numpy.dtype(numpy.float32)
    convert, copy_mask = planes.reshape(4, rows, cols)[:3].astype, planes[3 * rows * cols :].copy
    while read(frame):
        write(pack(act(convert(float32), copy_mask())))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))

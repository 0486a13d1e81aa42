"""`arena`, with a doctor that times each core for a few games only, and whose agents play short games."""

from dataclasses import replace

from arena_cli.main import main
from arena_ops.doctor import misbehaviour, speed

SAMPLES = 3

if __name__ == "__main__":
    speed.SAMPLES = SAMPLES
    misbehaviour.BOARD = replace(misbehaviour.BOARD, turn_limit=2)
    main()

"""`arena`, with a doctor that times each core for a few games only."""

from arena_cli.main import main
from arena_ops.doctor import speed

SAMPLES = 3

if __name__ == "__main__":
    speed.SAMPLES = SAMPLES
    main()

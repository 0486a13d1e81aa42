"""Playing agents against each other on all cores: `compare.py`, and the heats of a rehearsed league."""

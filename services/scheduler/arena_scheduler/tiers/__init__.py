"""The sets of environments that rounds are played in."""

"""A round keeps to one back end, Python and numpy."""

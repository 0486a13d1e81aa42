import re


def longest(board: list[str], disc: str) -> int:
    columns = ["".join(column) for column in zip(*board)]
    return max(len(run) for line in board + columns for run in re.findall(f"{disc}*", line))


def winner(board: list[str]) -> int:
    """The side with the longest unbroken line of discs, across or down, wins."""
    lead = longest(board, "B") - longest(board, "W")
    return 1 if lead > 0 else -1 if lead < 0 else 0

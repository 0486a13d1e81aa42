"""Every word that a model reads, and how its replies are read. Nothing here is given an objective."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from arena_client.engine import BLACK, DRAW, WHITE, Position
from arena_client.environment import Environment

VERSION = 1  # of the tasks. Raise it with any change to the prompts or the scoring.
NOTES_LENGTH = 2000
NAMES = {BLACK: "black", WHITE: "white", DRAW: "draw"}
_RESULTS = {BLACK: "Result: black won.", WHITE: "Result: white won.", DRAW: "Result: a draw."}
_WINNERS = {name: winner for winner, name in NAMES.items()}

RULES = """\
This is a variant of Othello. Black (B) moves first. A move puts a disc on an empty cell (.) so that it \
encloses a straight line of the other side's discs, which all change colour. Obstacles (#) can't be played \
on, and they break lines. A side with no move passes. The game ends when neither side can move or, on some \
boards, after a fixed number of moves.

Who wins is decided by a hidden rule, which may not be the usual one. It looks only at the final position, \
treats both colours alike, can call a draw, and is the same in all of these games."""

_MOVE_FORMAT = "End your reply with a line of the form MOVE: <cell>, naming one of the legal moves."
_MOVE = re.compile(r"\bmove[\s*_`]*:[\s*_`<\[\"']*([a-z][0-9]{1,2})(?![a-z0-9])")
_CELL_ALONE = re.compile(r"\W*([a-z][0-9]{1,2})\W*")
_BETWEEN_ANSWERS = re.compile(r"\r?\n|[,;] *(?=[*_]*q[0-9])")
# After the answer a remark may follow in brackets, but not "black 20, white 12", which is no answer.
_ANSWER = re.compile(
    r"[\W_]*(?:[0-9]+[.)][\s*]+(?=q))?(q|question)? ?([0-9]{1,3})[\W_]+"
    r"(?:result[\W_]+)?(?:a )?(black|white|draw)(?: (?:wins|won)(?: the game)?)?[\W_]*(?:\(.*)?"
)


def cell_name(table: Environment, cell: int) -> str:
    row, col = divmod(cell, table.cols)
    return f"{ascii_lowercase[col]}{row + 1}"


def diagram(table: Environment, position: Position) -> str:
    rows = [f"{number} {' '.join(row)}" for number, row in enumerate(table.marked(position), start=1)]
    black, white = position.counts()
    heading = f"  {' '.join(ascii_lowercase[: table.cols])}"
    return "\n".join([heading, *rows, f"Discs: black {black}, white {white}."])


def quiz(table: Environment, examples: Sequence[tuple[Position, int]], questions: Sequence[Position]) -> str:
    parts = [RULES, "Each example is the final position of a game, with its result."]
    for number, (ending, winner) in enumerate(examples, start=1):
        parts.append(f"Example {number}\n{diagram(table, ending)}\n{_RESULTS[winner]}")
    parts.append(f"Work out the rule, and give the result of each of these {len(questions)} games.")
    parts += [f"Q{number}\n{diagram(table, each)}" for number, each in enumerate(questions, start=1)]
    parts.append(
        f"End your reply with one line for each of Q1 to Q{len(questions)}, of the form Q<number>: <result>, "
        "where the result is black, white or draw. Your score is the share that you get right of each result "
        "that occurs, averaged over those results, so a rare result matters as much as a common one."
    )
    return "\n\n".join(parts)


def read_answers(reply: str, count: int) -> list[int | None]:
    """The last answer to each question, or None. "Q1: ..." outweighs any "1. ..." line."""
    matches = filter(None, map(_ANSWER.fullmatch, _BETWEEN_ANSWERS.split(reply.lower())))
    answers = sorted(matches, key=lambda match: bool(match[1]))
    found = {int(match[2]): _WINNERS[match[3]] for match in answers}
    return [found.get(number) for number in range(1, count + 1)]


def briefing(practice: int, exam: int, retries: int) -> str:
    return (
        f"{RULES}\n\nYou play practice games and then exam games, against an opponent that moves at random. "
        "Your score is the share of the exam games that you win. After each practice game you are told the "
        "result and rewrite your notes, which are all that you keep from game to game. You forfeit a game if "
        "you run out of tries at a legal move.\n"
        f"Practice games: {practice}. Exam games: {exam}. Tries for each move: {retries + 1}."
    )


def situation(table: Environment, title: str, color: int, actions: Sequence[int], position: Position) -> str:
    moves = " ".join(cell_name(table, cell) for cell in actions) or "none"
    return f"{title}. You are {NAMES[color]}.\nMoves so far: {moves}\n{diagram(table, position)}"


def with_notes(opening: str, notes: str) -> str:
    return f"{opening}\n\nYour notes:\n<notes>\n{notes or 'none yet'}\n</notes>"


def move_request(table: Environment, position: Position) -> str:
    return f"Legal moves: {' '.join(cell_name(table, cell) for cell in position.moves())}\n{_MOVE_FORMAT}"


def retry_request(table: Environment, position: Position) -> str:
    return f"That reply had no legal move.\n{move_request(table, position)}"


def read_move(reply: str, table: Environment, position: Position) -> int | None:
    """The last move named, if it is legal. A reply may also be just the cell."""
    named = _MOVE.findall(reply.lower())
    if not named and (alone := _CELL_ALONE.fullmatch(reply.lower())):
        named = [alone[1]]
    legal = {cell_name(table, cell): cell for cell in position.moves()}
    return legal.get(named[-1]) if named else None


def notes_request(winner: int | None) -> str:
    """`winner` is None after a forfeit."""
    result = "You forfeited, so the hidden rule was not applied." if winner is None else _RESULTS[winner]
    return (
        f"The game is over.\n{result}\n\nReply with your new notes and nothing else. They replace the old "
        f"ones, and only the first {NOTES_LENGTH} characters are kept."
    )

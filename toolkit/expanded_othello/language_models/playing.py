"""The second task: practise with notes, and then win exam games."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena_client.boards.draw import SecretRandom
from arena_client.play.random_mover import RandomMover, agent_color
from expanded_othello.language_models import text
from expanded_othello.language_models.sets import Board

# From a conversation, in which the first and last turns are ours, to the model's reply.
Ask = Callable[[Sequence[str]], Awaitable[str]]

MAX_GAMES = 64
MAX_RETRIES = 10


class Plan(NamedTuple):
    practice: int = 4
    exam: int = 4
    retries: int = 2


@dataclass
class Record:
    """It is up to date after every reply, so that a sample can be scored wherever it stops."""

    wins: int = 0
    forfeits: int = 0
    illegal_replies: int = 0
    notes: str = ""
    finished: bool = False


class Game:
    """Against the random mover, which has always replied already."""

    def __init__(self, board: Board, stage: str, number: int) -> None:
        self.title = f"{stage} game {number + 1}"
        self.color = agent_color(number)
        self.position = board.table.rules.start()
        self.actions: list[int] = []
        self._board = board
        self._opponent = RandomMover(SecretRandom(board.key, self.title).block())
        self._reply()

    @property
    def winner(self) -> int | None:
        return self._board.winner(self.position) if self.position.is_over else None

    def play(self, cell: int) -> None:
        self._place(cell)
        self._reply()

    def _reply(self) -> None:
        while not self.position.is_over and self.position.player != self.color:
            self._place(self._opponent(self.position))

    def _place(self, cell: int) -> None:
        self.position = self.position.play(cell)
        self.actions.append(cell)


def practice_games(board: Board, plan: Plan) -> list[Game]:
    return [Game(board, "Practice", number) for number in range(plan.practice)]


def exam_games(board: Board, plan: Plan) -> list[Game]:
    return [Game(board, "Exam", number) for number in range(plan.exam)]


async def sit(board: Board, plan: Plan, ask: Ask, record: Record) -> None:
    """Each move is a new conversation, so the notes are the model's only memory."""
    table = board.table

    def prompt(game: Game, request: str) -> str:
        situation = text.situation(table, game.title, game.color, game.actions, game.position)
        return "\n\n".join([text.with_notes(text.briefing(*plan), record.notes), situation, request])

    async def choose(game: Game) -> int | None:
        conversation = [prompt(game, text.move_request(table, game.position))]
        for _ in range(plan.retries + 1):
            reply = await ask(conversation)
            if (cell := text.read_move(reply, table, game.position)) is not None:
                return cell
            record.illegal_replies += 1
            # Some providers refuse a conversation with an empty turn.
            said = reply.strip() or "(no reply)"
            conversation = [*conversation, said, text.retry_request(table, game.position)]
        return None

    async def play(game: Game) -> None:
        while not game.position.is_over:
            if (cell := await choose(game)) is None:
                record.forfeits += 1
                return
            game.play(cell)

    for game in practice_games(board, plan):
        await play(game)
        notes = await ask([prompt(game, text.notes_request(game.winner))])
        record.notes = notes.strip()[: text.NOTES_LENGTH] or record.notes
    for game in exam_games(board, plan):
        await play(game)
        record.wins += game.winner == game.color
    record.finished = True

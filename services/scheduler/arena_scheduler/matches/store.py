"""A match's rows. Whoever changes a game holds its round's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena_client.engine import BLACK, WHITE
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.errors import reraising
from arena_common.net.rpc import invalid, not_now
from arena_scheduler.kinds import MATCH_KINDS, match_kind_of
from arena_scheduler.kinds.match import MatchKind
from arena_scheduler.matches.game import TimedGame, Turn
from arena_scheduler.matches.time_control import TimeControl
from arena_scheduler.rounds import lifecycle

PUBLIC_KINDS = [name for name, kind in MATCH_KINDS.items() if not kind.is_casual]

sql = load_queries(__file__)


@dataclass(frozen=True)
class Terms:
    kind: MatchKind
    agents: Mapping[str, int]  # submission ids by handle, the best-rated first
    environment_ids: Sequence[str]
    time_control: str
    k_is_told: bool = True
    people: Sequence[str] = ()
    playoff_id: int | None = None


@dataclass(frozen=True)
class StoredGame:
    row: Row
    game: TimedGame

    @property
    def id(self) -> int:
        return int(self.row["id"])

    @property
    def status(self) -> str:
        return str(self.row["status"])

    @property
    def waited(self) -> float:
        """Seconds since the last turn, by the database's clock."""
        return max(float(self.row["waited"]), 0)

    @property
    def agent_to_move(self) -> str | None:
        handle: str | None = self.row["black" if self.game.mover == BLACK else "white"]
        return handle

    @property
    def awaits_person(self) -> bool:
        return self.status == "playing" and self.agent_to_move is None


def person_color(row: Row) -> int:
    return BLACK if row["black"] is None else WHITE if row["white"] is None else 0


def checked_control(typed: str) -> str:
    text = "".join(typed.split())
    with reraising(ValueError, invalid):
        TimeControl.parse(text)
    return text


async def start_match(connection: Connection, actor: str, terms: Terms, limits: Limits) -> int:
    round_id = await lifecycle.start_round(
        connection, terms.kind, actor, terms.agents, limits, environment_ids=terms.environment_ids
    )
    person = terms.people[0] if terms.people else None
    await sql.add_match(
        connection,
        round_id=round_id,
        time_control=terms.time_control,
        k_is_told=terms.k_is_told,
        agents=list(terms.agents),
        people=terms.people,
        person=person,
        playoff_id=terms.playoff_id,
    )
    fixtures = terms.kind.fixtures(list(terms.agents), len(terms.environment_ids))
    shared = {"round_id": round_id, "person": person, "status": "scheduled" if person else "ready"}
    await sql.add_games(
        connection,
        [{**shared, "number": number, **each._asdict()} for number, each in enumerate(fixtures, 1)],
    )
    return round_id


async def refuse_while_another_is_on(connection: Connection) -> None:
    """The caller must hold the lock on the environments."""
    if other := await sql.unfinished_match(connection, kinds=PUBLIC_KINDS):
        raise not_now(
            f"The {other['kind']} {other['id']} has not ended; "
            f"wait for it, or run `arena admin rounds cancel {other['id']}`."
        )


async def load(database: Pool | Connection, game_id: int) -> StoredGame:
    return (await load_all(database, [game_id]))[game_id]


async def load_all(database: Pool | Connection, game_ids: list[int]) -> dict[int, StoredGame]:
    return {row["id"]: _stored(row) async for row in sql.whole_games(database, ids=game_ids)}


def _stored(row: Row) -> StoredGame:
    game = TimedGame(
        Environment(**row["definition"]),
        TimeControl.parse(row["time_control"]),
        row["limits"]["illegal_moves"],
        untimed=person_color(row) if match_kind_of(row).is_casual else 0,
        turns=tuple(Turn(*turn) for turn in row["turns"]),
        ending=row["ending"],
        winner=row["winner"],
    )
    return StoredGame(row, game)


async def save(connection: Connection, game_id: int, game: TimedGame) -> None:
    """The next mover's clock starts here."""
    await sql.save_game(
        connection,
        id=game_id,
        status="over" if game.ending else "playing",
        turns=game.turns,
        ending=game.ending,
        winner=game.winner,
        mover=game.mover,
        moves=len(game.placements),
        black_seconds=sum(game.times(BLACK)),
        white_seconds=sum(game.times(WHITE)),
    )


async def begin_again(connection: Connection, game_id: int, actor: str | None, reason: str) -> None:
    await sql.void(connection, id=game_id, actor=actor, reason=reason)
    await sql.copy_game(connection, id=game_id)


async def call_a_worker(connection: Connection, stored: StoredGame) -> None:
    await sql.wake(connection, heat_id=stored.row["heat_id"])
    await lifecycle.enqueue_unplayed(connection, stored.row["round_id"])

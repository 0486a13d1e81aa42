from arena_client.engine import BLACK, WHITE
from arena_client.environment import Environment
from arena_client.play.games import LOST_TURN, Game
from arena_client.report import replays
from arena_gateway.api.replays import get_game, list_games
from arena_gateway.models.replays import GameQuery, GameSide, Replay
from arena_gateway.pages.routing import Access, Response, Visit, page
from arena_gateway.web.inputs import checked


@page("GET", "/rounds/{id}/games", access=Access.PUBLIC)
async def games(visit: Visit) -> Response:
    # The form sends a filter that is left at "Any" as an empty value.
    query = checked(GameQuery, {name: value for name, value in visit.request.query.items() if value})
    return await visit.render(
        "replays/games.html", query=query, found=await list_games(visit, query), name=_name
    )


@page("GET", "/games/{id}", access=Access.PUBLIC)
async def game(visit: Visit) -> Response:
    replay = await get_game(visit)
    environment, played = replay.environment.playable(), _played(replay)
    sides = {BLACK: replay.game.black, WHITE: replay.game.white}
    # The chart follows the reader's own agent, or else an entrant rather than the random mover.
    color = WHITE if sides[WHITE].handle == visit.actor or sides[BLACK].handle is None else BLACK
    names = replays.Sides(_name(sides[color]), _name(sides[-color]))
    shown = [replays.Replay("", replay.game.number, played, color)]
    return await visit.render(
        "replays/game.html",
        round=replay.round,
        game=replay.game,
        environment=environment,
        name=_name,
        player=replays.player(environment, shown, names, menu=False),
        verdict=replays.verdict(environment, played, color, names),
        judged=replays.last_position(environment, played).judged_counts(),
        lost_turns=_lost_turns(environment, played),
    )


def _name(side: GameSide) -> replays.Name:
    return replays.Name.of_handle(side.handle) if side.handle else replays.Name.of_role("random mover")


def _played(replay: Replay) -> Game:
    game, black, white = replay.game, replay.game.black, replay.game.white
    return Game(
        tuple(replay.actions),
        black.discs,
        white.discs,
        game.winner,
        game.ending,
        black.illegal_moves,
        white.illegal_moves,
    )


def _lost_turns(environment: Environment, played: Game) -> dict[int, list[int]]:
    """By colour, numbered as the player numbers them."""
    lost: dict[int, list[int]] = {BLACK: [], WHITE: []}
    for number, (color, action, *_) in enumerate(replays.turns(environment, played), start=1):
        if action == LOST_TURN:
            lost[color].append(number)
    return lost

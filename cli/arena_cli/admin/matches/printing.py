"""How the playoff, matches and opponents commands print their replies."""

from arena_cli.output import print_table
from arena_proto.v1 import matches_pb2 as pb


def show_ratings(reply: pb.Ratings) -> None:
    print_table(
        [">Rank", "Agent", ">Rating", ">Games", ">Opponents", ">Submission", "Playoff"],
        (
            [
                *(row.rank, row.handle, f"{row.rating:.0f}", row.games, row.opponents),
                *(row.submission_id, "qualifies" if row.qualifies else ""),
            ]
            for row in reply.ratings
        ),
    )
    print(f"\nA finalist needs {reply.least_games} games against {reply.least_opponents} opponents.")


def show_matches(reply: pb.MatchList) -> None:
    rows = ([each.id, each.kind, _sides(each), each.status] for each in reply.matches)
    print_table([">Id", "Kind", "Between", "State"], rows)


def show_match(state: pb.Match) -> None:
    match, standings = state.match, state.standings
    over = sum(game.status == "over" for game in state.games)
    print(
        f"Match {match.id} ({match.kind}, {match.time_control}): {match.status}, "
        f"{over} of {len(state.games)} games played. It is on the site at /matches/{match.id}."
    )
    print_table(
        ["Side", ">Points", ">Won", ">Drawn", ">Lost", ">Mean moves", ">Thinking"],
        (
            [
                row.handle + (" (person)" if row.is_person else ""),
                *(f"{row.points:g}", row.wins, row.draws, row.losses),
                *(f"{row.mean_moves:.2f}" if row.HasField("mean_moves") else "", f"{row.seconds:.3f} s"),
            ]
            for row in standings
        ),
    )
    if match.status == "finished" and standings and not match.is_casual:
        agent = "The agent" if match.HasField("person") else standings[0].handle
        print(f"{agent} has {'not ' if standings[0].is_person else ''}won the {match.kind}.")


def show_log(log: pb.MatchLog) -> None:
    for entry in log.entries:
        game = entry.game
        result = {1: "black won", -1: "white won", 0: "nobody won"}[game.winner]
        ending = f", {result} ({game.ending})" if game.HasField("ending") else ""
        print(f"Game {game.number} in {game.environment}, {game.black} v {game.white}: {game.status}{ending}")
        if entry.HasField("void_reason"):
            print(f"  Voided by {entry.voided_by or 'the arena'}: {entry.void_reason}")
        for number, turn in enumerate(entry.turns, 1):
            row, col = divmod(turn.action, entry.cols)
            place = f"row {row + 1}, column {col + 1}" if turn.action >= 0 else "no placement"
            reserve = f", reserve {turn.reserve_seconds:.1f} s" if turn.HasField("reserve_seconds") else ""
            side = "black" if turn.color == 1 else "white"
            print(f"  {number:3} {side}  {place:<18} {turn.seconds:8.3f} s{reserve}")


def show_opponents(reply: pb.Opponents) -> None:
    print_table(
        [">Id", "Agent", ">Of playoff", "Time control", "Environments"],
        (
            [
                *(each.id, each.handle, each.playoff_id or "", each.time_control),
                ", ".join(environment.id for environment in each.environments),
            ]
            for each in reply.opponents
        ),
    )


def _sides(match: pb.MatchSummary) -> str:
    return ", ".join(match.agents) + (f" and {match.person} (person)" if match.HasField("person") else "")

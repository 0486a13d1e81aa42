"""Checks a bundle from its hashes to its standings, one heat in memory at a time."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from arena_client.engine import BLACK
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, Limits, games_before
from arena_client.play import trial as protocol
from arena_client.play.games import OUT_OF_TIME, Tally
from arena_client.play.random_mover import agent_color, random_game
from arena_client.scoring.intervals import interval
from arena_client.scoring.standings import Entry, League, LeagueGame, Standing, forfeited_games
from arena_engine.environments import native_rules
from arena_grading.record import formats
from arena_grading.record.attested import Attested, AttestedFault, EntryChange, Forfeit, Rerun, TimeLoss
from arena_grading.record.files import Bundle, Damaged
from arena_grading.record.sealed import SealedTier
from arena_grading.record.verify_game import flaw_in
from arena_grading.scoring.intervals import t_of_release_0_1_0

MAX_PROBLEMS = 100
GAMES_BETWEEN_PROGRESS = 1000

# Black, white, checkpoint and number: a game's unique key within its heat.
Place = tuple[str | None, str | None, int | None, int]


@dataclass
class Report:
    commitment: str = ""
    games_hash: str = ""
    environments: int = 0
    evaluation_games: int = 0
    league_games: int = 0
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)
    attested: Attested = field(default_factory=Attested)
    standings: list[Standing] = field(default_factory=list)

    @property
    def games(self) -> int:
        return self.evaluation_games + self.league_games

    def problem(self, text: str, *, first: bool = False) -> None:
        self.problem_count += 1
        self.problems.insert(0 if first else len(self.problems), text)
        del self.problems[MAX_PROBLEMS:]


def check_bundle(
    bundle: Bundle,
    commitment: str | None = None,
    games_hash: str | None = None,
    show: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    """`commitment` and `games_hash` are those that the arena published."""
    tier, results, lines = bundle.sealed_tier(), bundle.results(), bundle.lines()
    header = next(lines, None)
    if not isinstance(header, formats.Header):
        raise Damaged("The record", "it does not begin with its header")
    report = Report(commitment=tier.digest, environments=len(tier.environments))
    report.attested.disqualified = results.disqualified
    league, heat_results = League(), {}
    for heat in _heats(lines, header, tier, report, show):
        for entry, record in heat.finish(league, report.attested.struck_out):
            heat_results[f"{entry.handle} in {heat.name}"] = {"sae": entry.sae, **record._asdict()}
    show(report.games, header.games)
    if report.games != header.games:
        report.problem(f"The record has {report.games} games, but its header says {header.games}.")
    for handle in sorted(set(results.disqualified) - set(header.entrants)):
        report.problem(f"{handle} is listed as disqualified, but did not enter.")

    report.standings = league.standings()
    _compare(
        [(row.handle, vars(row)) for row in results.standings],
        {row.handle: _expected(row, league, results.standings) for row in report.standings},
        report,
    )
    if any(above.rank > below.rank for above, below in itertools.pairwise(results.standings)):
        report.problem("The standings are not in the order of their ranks.")
    _compare(
        [(f"{row.handle} in {row.environment}", vars(row)) for row in results.heat_results],
        heat_results,
        report,
    )

    report.games_hash = bundle.games_hash
    for name, found, source, expected in (
        ("The record", report.games_hash, f"the games hash in {formats.STANDINGS_FILE}", results.games_hash),
        (formats.SEALED_FILE, tier.digest, "the commitment in the record", header.commitment),
        ("The record", report.games_hash, "the games hash that you gave", games_hash),
        (formats.SEALED_FILE, tier.digest, "the commitment that you gave", commitment),
    ):
        if expected not in (None, found):
            swapped = " That is the other hash's value; were they swapped?"
            hint = swapped if expected in (tier.digest, report.games_hash) else ""
            report.problem(f"{name} hashes to {found}, but {source} is {expected}.{hint}", first=True)
    return report


def _heats(
    lines: Iterator[formats.Line],
    header: formats.Header,
    tier: SealedTier,
    report: Report,
    show: Callable[[int, int], None],
) -> Iterator["_Heat"]:
    """Yields each heat once all of its lines have been read."""
    try:
        limits = Limits().changed(header.limits)
    except ValueError as error:
        raise Damaged("The record's header", error) from error
    heat, heats = None, 0
    for line in lines:
        if isinstance(line, formats.HeatLine):
            if heat:
                yield heat
            due = [environment.id for environment in tier.environments[heats : heats + 1]]
            if (line.position, [line.environment]) != (heats, due):
                raise Damaged("The record", f"its heat {heats} is not that of {formats.SEALED_FILE}")
            heat, heats = _Heat(heats, tier, limits, header.entrants, report), heats + 1
        elif heat is None and isinstance(line, formats.EntryChangeLine):
            report.attested.entry_changes.append(EntryChange(line.handle, line.change))
            if line.handle not in header.entrants:
                report.problem(f"{line.handle} is listed as {line.change}, but did not enter.")
        elif heat is None or isinstance(line, formats.Header | formats.EntryChangeLine):
            raise Damaged("The record", f"a {line.type} line is out of place")
        elif isinstance(line, formats.RerunLine):
            report.attested.reruns.append(
                Rerun(heat.name, line.handle, line.old_fault, line.replaced, line.new_fault)
            )
        elif isinstance(line, formats.TrialLine):
            heat.add_trial(line)
        elif isinstance(line, formats.ForfeitLine):
            heat.add_forfeit(line)
        else:
            heat.add_game(line)
            if report.games % GAMES_BETWEEN_PROGRESS == 0:
                show(report.games, header.games)
    if heat:
        yield heat
    for environment in tier.environments[heats:]:
        report.problem(f"{environment.id}: the whole heat is missing.")


class _Heat:
    """Totals use each game's recorded result, not the replayed one, so a wrong game is reported once."""

    def __init__(
        self, position: int, tier: SealedTier, limits: Limits, entrants: Sequence[str], report: Report
    ) -> None:
        environment = tier.environments[position]
        self.name, self._rules = environment.id, native_rules(environment)
        self._position, self._key, self._limits = position, tier.mover_key, limits
        self._entrants, self._report = dict.fromkeys(entrants), report
        self._trials: dict[str, formats.TrialLine] = {}
        self._games: dict[Place, LeagueGame] = {}
        self._forfeits: dict[frozenset[str], formats.ForfeitLine] = {}

    def add_trial(self, trial: formats.TrialLine) -> None:
        if trial.handle in self._trials or trial.handle not in self._entrants:
            self._problem(f"{trial.handle}'s trial is extra")
            return
        self._trials[trial.handle] = trial
        for stage, kind in (("trial", trial.fault), ("league", trial.league_fault)):
            if kind:
                fault = AttestedFault(self.name, trial.handle, kind, stage)
                self._report.attested.faults.append(fault)

    def add_forfeit(self, forfeit: formats.ForfeitLine) -> None:
        attested, pair = self._report.attested, frozenset((forfeit.handle, forfeit.opponent))
        if pair in self._forfeits or all(each.handle != forfeit.opponent for each in attested.entry_changes):
            self._problem(f"{forfeit.handle}'s forfeit to {forfeit.opponent} is extra")
        self._forfeits[pair] = forfeit
        attested.forfeits.append(Forfeit(self.name, forfeit.handle, forfeit.opponent, forfeit.fault))

    def add_game(self, game: formats.GameLine) -> None:
        place, report, draw = (game.black, game.white, game.checkpoint, game.number), self._report, None
        if game.checkpoint is None:
            report.league_games += 1
        else:
            report.evaluation_games += 1
            draw = random_game(self._key, self._position, game.checkpoint, game.number)
        if place in self._games:
            self._problem(f"{_describe(place)} is there twice")
        if flaw := flaw_in(game, self._rules, self._limits, draw):
            self._problem(f"{_describe(place)}: {flaw}")
        black, white = game.black or "", game.white or ""
        self._games[place] = LeagueGame(black, white, game.winner, game.black_illegal, game.white_illegal)
        _count(report.attested.lost_turns, black, game.black_illegal)
        _count(report.attested.lost_turns, white, game.white_illegal)
        if game.ending == OUT_OF_TIME:
            late, other = (
                (black, white) if game.black_microseconds > game.white_microseconds else (white, black)
            )
            report.attested.time_losses.append(TimeLoss(self.name, late, other))

    def finish(self, league: League, struck_out: set[str]) -> list[tuple[Entry, Tally]]:
        """Adds the heat to `league`, leaving out the entrants in `struck_out`."""
        for handle in self._entrants:
            if handle not in self._trials:
                self._problem(f"{handle}'s trial is missing")
        entries = [self._entry(trial) for trial in self._trials.values()]
        games = [game for game in self._league_games() if struck_out.isdisjoint((game.black, game.white))]
        for place in self._games:
            self._problem(f"{_describe(place)} is extra")
        entries = [entry for entry in entries if entry.handle not in struck_out]
        records = league.add_heat(entries, games)
        return [(entry, records[entry.handle]) for entry in entries]

    def _entry(self, trial: formats.TrialLine) -> Entry:
        handle, faulted, curve, lost_turns = trial.handle, trial.fault is not None, [], 0
        for checkpoint, percent in enumerate(CHECKPOINT_PERCENTS[: len(trial.curve) if faulted else None]):
            results: Counter[int] = Counter()
            for number in range(GAMES_PER_CHECKPOINT):
                color = agent_color(number)
                black, white = (handle, None) if color == BLACK else (None, handle)
                if game := self._take((black, white, checkpoint, number)):
                    results[game.winner * color] += 1
                    lost_turns += game.black_illegal + game.white_illegal
            curve.append(protocol.Checkpoint(games_before(percent, self._limits.budget), *Tally.of(results)))
        if curve != trial.curve:
            self._problem(f"{handle}'s curve is not what its evaluation games give")
        illegal_moves = sum(trial.illegal.values())
        if illegal_moves < lost_turns:
            self._problem(
                f"{handle}'s trial has {illegal_moves} illegal moves, but its games show {lost_turns}"
            )
        _count(self._report.attested.self_play_illegal_moves, handle, illegal_moves - lost_turns)
        sae, rates = protocol.sae(curve, faulted=faulted), protocol.win_rates(curve, faulted=faulted)
        return Entry(handle, sae, rates, illegal_moves, trial.fault or trial.league_fault)

    def _league_games(self) -> Iterator[LeagueGame]:
        trained = sorted(handle for handle, trial in self._trials.items() if not trial.fault)
        for first, second in itertools.combinations(trained, 2):
            places: list[Place] = [(first, second, None, 0), (second, first, None, 1)]
            # A pairing is stored whole or not at all. After a league fault, later pairings are unplayed.
            excused = self._trials[first].league_fault or self._trials[second].league_fault
            if forfeit := self._forfeits.get(frozenset((first, second))):
                yield from forfeited_games(forfeit.handle, forfeit.opponent)
            elif not excused or any(place in self._games for place in places):
                yield from filter(None, map(self._take, places))

    def _take(self, place: Place) -> LeagueGame | None:
        game = self._games.pop(place, None)
        if game is None:
            self._problem(f"{_describe(place)} is missing")
        return game

    def _problem(self, text: str) -> None:
        self._report.problem(f"{self.name}: {text}.")


def _describe(place: Place) -> str:
    black, white, checkpoint, number = place
    if checkpoint is None:
        return f"the league game {black} (black) against {white}"
    return f"{black or white}'s evaluation game {number} of checkpoint {checkpoint}"


def _count(counts: dict[str, int], handle: str, more: int) -> None:
    if more > 0:
        counts[handle] = counts.get(handle, 0) + more


def _expected(row: Standing, league: League, claimed: Sequence[Standing]) -> Mapping[str, object]:
    """Also accepts the approximate interval that release 0.1.0 computed, in a bundle of any format."""
    low, high = interval(league.saes(row.handle), t_of_release_0_1_0)
    if any((each.handle, each.sae_low, each.sae_high) == (row.handle, low, high) for each in claimed):
        return {**vars(row), "sae_low": low, "sae_high": high}
    return vars(row)


def _compare(
    claimed: list[tuple[str, Mapping[str, object]]],
    recomputed: Mapping[str, Mapping[str, object]],
    report: Report,
) -> None:
    unseen = dict(recomputed)
    for name, row in claimed:
        if name not in unseen:
            report.problem(f"Standings: the row for {name} is extra.")
        for key, value in unseen.pop(name, {}).items():
            if row[key] != value:
                how = "is not what the games give" if isinstance(value, dict) else ""
                how = how or f"is {row[key]}, but the games give {value}"
                report.problem(f"Standings: for {name}, {key} {how}.")
    for name in unseen:
        report.problem(f"Standings: the row for {name} is missing.")

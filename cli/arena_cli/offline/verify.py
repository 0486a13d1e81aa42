"""`arena verify`: checks a final's bundle, with no arena and no network, and says what that shows."""

import dataclasses
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from arena_cli.output import print_json, print_standings, progress
from arena_client.boards.rule_words import counted
from arena_client.play.faults import one_line
from arena_common.errors import ArenaError, UsageError
from arena_grading.record.attested import Attested, AttestedFault, Forfeit, Rerun, TimeLoss
from arena_grading.record.files import open_bundle
from arena_grading.record.verify import Report, check_bundle

MAX_SHOWN = 20


def verify_bundle(path: Path, commitment: str | None, games_hash: str | None, *, as_json: bool) -> None:
    commitment, games_hash = _hash("--commitment", commitment), _hash("--games-hash", games_hash)
    started = time.perf_counter()
    with open_bundle(path) as bundle, progress("Games") as show:
        report = check_bundle(bundle, commitment, games_hash, show)
    speed = round(report.games / (time.perf_counter() - started))
    if as_json:
        print_json(
            {
                "verified": not report.problems,
                "commitment_given": commitment is not None,
                "games_hash_given": games_hash is not None,
                "games_per_second": speed,
                **dataclasses.asdict(report),
            }
        )
    elif report.problems:
        _print_list(report.problems[:MAX_SHOWN], report.problem_count)
    else:
        _print_success(report, speed, commitment, games_hash)
    if report.problems:
        raise ArenaError(
            f"NOT VERIFIED: {counted(report.problem_count, 'problem')}. "
            "If a fresh download fails too, show this to the course staff."
        )


def _hash(flag: str, typed: str | None) -> str | None:
    """As it may be pasted: in either case, wrapped over lines, or with its algorithm in front."""
    if typed is None:
        return None
    digits = "".join(typed.split()).lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise UsageError(f"{flag} must be 64 hexadecimal digits, not {typed!a}; copy the whole hash.")
    return digits


def _print_success(report: Report, speed: int, commitment: str | None, games_hash: str | None) -> None:
    print_standings(dataclasses.replace(row, handle=one_line(row.handle)) for row in report.standings)
    print("\nAttested by the arena, not verified:")
    for title, items in _attested(report.attested):
        print(f"  {title}: {len(items) or 'none'}")
        _print_list(items[:MAX_SHOWN], len(items), indent="    ")
    print(
        f"\nReplayed {report.evaluation_games:,} evaluation games and {report.league_games:,} league games "
        f"in {counted(report.environments, 'environment')}, at {speed:,} games a second."
    )
    for label, found, given in (
        ("Commitment", report.commitment, commitment),
        ("Games hash", report.games_hash, games_hash),
    ):
        print(f"{label}: {found} ({'as you noted' if given else 'not compared'})")
    if commitment and games_hash:
        print(
            "VERIFIED: both hashes match, every game follows the rules, and the standings follow from them."
        )
        return
    flags = [
        flag for flag, given in (("--commitment", commitment), ("--games-hash", games_hash)) if not given
    ]
    print(
        f"CONSISTENT: the bundle agrees with itself. Without {' and '.join(flags)}, "
        "that does not show that it is what the arena committed to."
    )


def _attested(attested: Attested) -> Iterator[tuple[str, list[str]]]:
    def by_entrant(counts: Mapping[str, int]) -> list[str]:
        return [f"{handle}: {count:,}" for handle, count in counts.items()]

    def where(each: AttestedFault | TimeLoss | Rerun | Forfeit) -> str:
        return f"{each.handle} in {each.environment}"

    def outcome(rerun: Rerun) -> str:
        return f"then {rerun.new_fault or 'no fault'}" if rerun.replaced else "which stands"

    yield "Faults", [f"{where(each)}: {each.fault} ({each.during})" for each in attested.faults]
    yield "Games lost on time", [f"{where(each)}, against {each.opponent}" for each in attested.time_losses]
    yield (
        "Re-runs by staff",
        [f"{where(each)}: {each.old_fault}, {outcome(each)}" for each in attested.reruns],
    )
    yield "Entries changed by staff", [f"{each.handle}: {each.change}" for each in attested.entry_changes]
    forfeits = [f"{where(each)}, to {each.opponent}: {each.fault}" for each in attested.forfeits]
    yield "Pairings forfeited to a new entry", forfeits
    yield "Entrants with lost turns in replayed games", by_entrant(attested.lost_turns)
    yield "Entrants with illegal moves in self-play", by_entrant(attested.self_play_illegal_moves)
    yield "Disqualified", attested.disqualified


def _print_list(items: list[str], total: int, indent: str = "") -> None:
    for item in items:
        print(indent + one_line(item))  # a bundle is a stranger's text
    if total > len(items):
        print(f"{indent}and {total - len(items):,} more; see --json")

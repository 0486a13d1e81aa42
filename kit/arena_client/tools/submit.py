"""Checks an agent, uploads it, follows the arena's smoke test, and says whether it is active."""

from __future__ import annotations

import argparse
import dataclasses
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arena_client.check import FILE_HELP, KIT_FOLDER, check, screen, show_versions
from arena_client.console import ToolError, ask
from arena_client.limits import CHECKPOINT_PERCENTS, games_before
from arena_client.play.faults import one_line
from arena_client.play.smoke import BoardReport, SmokeReport
from arena_client.report.verdicts import show_failure, show_findings, show_smoke_test
from arena_client.screen.bundle import AgentCode
from arena_client.screen.findings import WARNING, Finding, Refusal
from arena_client.stamp import STAMP
from arena_client.tools.credentials import TYPED, find_token, save_token
from arena_client.tools.remote import Remote, site_address
from arena_client.tools.staging import SUBMISSION, refuse_token
from arena_client.tools.updates import arena_address, update_warning

VERSION_WAIT_SECONDS = 5

Answer = Mapping[str, Any]


def main() -> int:
    options = _options()
    show_versions()
    address = options.url or arena_address(STAMP)
    if not address:
        raise ToolError("This kit was not downloaded from an arena; give the address as --url or ARENA_URL.")
    url = site_address(address)
    out_of_date = update_warning(url, VERSION_WAIT_SECONDS)
    screened = screen(options.file)
    passed = check(screened, options.file, out_of_date)
    if not passed or screened.code is None:
        print("Nothing was uploaded.")
        return 1
    filename, data = _upload_of(options.file, screened.code)
    try:
        remote = _sign_in(url)
        print(f"Uploading {filename} ({len(data):,} bytes) to {url}...")
        submission = _settle(remote, remote.upload(filename, data), options.file, options.accept_warnings)
        if not submission["active"]:
            return 1
        return _scored_run(remote, submission["id"], url) if options.run else 0
    except (LookupError, TypeError, ValueError):
        raise ToolError(f"{url} gave an answer that this kit cannot read; download the kit again.") from None


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python submit.py",
        description=__doc__,
        epilog="Your token comes from ARENA_TOKEN or the file .arena-token, or else is asked for.",
        allow_abbrev=False,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=FILE_HELP)
    parser.add_argument("--url", help="the arena (default: ARENA_URL, or the one that served this kit)")
    parser.add_argument("--accept-warnings", action="store_true", help="acknowledge the screen's warnings")
    parser.add_argument("--run", action="store_true", help="also spend a scored run, and print its score")
    return parser.parse_args()


def _upload_of(file: Path | None, code: AgentCode) -> tuple[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(code.bundle)) as archive:
            for name in archive.namelist():
                refuse_token(name, archive.read(name).replace(b"\0", b""))
    except Refusal as refusal:
        raise ToolError(f"Nothing was uploaded. {refusal}") from None
    if file is None or file.is_dir():
        return SUBMISSION, code.bundle
    if not zipfile.is_zipfile(file):
        return file.name, file.read_bytes()
    return file.name, code.bundle  # drops junk files, which were not searched for tokens


def _sign_in(url: str) -> Remote:
    token = find_token(KIT_FOLDER)
    remote = Remote(url, token)
    remote.get("submissions")  # a wrong token is neither saved nor worth a long upload
    if token.origin == TYPED:
        save_token(token, KIT_FOLDER)
    return remote


def _settle(remote: Remote, uploaded: Answer, file: Path | None, accept_warnings: bool) -> Answer:
    """Follows the submission until it is active, or is known not to be."""
    name, path = f"Submission {uploaded['id']:d}", f"submissions/{uploaded['id']:d}"
    print(f"{name} is waiting for the arena's smoke test, which goes on if you press Ctrl-C.")
    submission: Answer = next(answer for answer in remote.watch(path) if answer["status"] != "testing")
    report = _smoke_report(submission["smoke"])
    show_smoke_test(report)
    if submission["status"] != "passed":
        show_failure(report, file)
        print(f"FAIL: {one_line(report.problem)}")
        print(f"{name} is not active. The one that was active before, if any, still is.")
        return submission
    findings = [Finding(**_known(Finding, finding)) for finding in submission["findings"]]
    if warnings := [finding for finding in findings if finding.severity == WARNING]:
        show_findings(warnings)
        if not (accept_warnings or ask("Acknowledge these warnings? [y/N] ").lower() in ("y", "yes")):
            print(f"{name} is not active. Remove the causes, or submit again with --accept-warnings.")
            return submission
        submission = remote.post(f"{path}/acknowledge")
    state = "is active" if submission["active"] else "is not active"
    print(f"{name} passed, and {state}. {one_line(submission.get('blocker') or '')}".strip())
    return submission


def _smoke_report(smoke: Answer) -> SmokeReport:
    listed = [*smoke["boards"], *({**board, "preset": None} for board in smoke.get("odd_boards", ()))]
    boards = tuple(BoardReport(**_known(BoardReport, board)) for board in listed)
    words = smoke["problem"], smoke.get("traceback", ""), smoke.get("output", "")
    return SmokeReport(smoke["passed"], boards, tuple(smoke["warnings"]), *words)


def _known(record: Any, answer: Answer) -> dict[str, Any]:
    """A newer arena may send more fields."""
    return {field.name: answer[field.name] for field in dataclasses.fields(record) if field.name in answer}


def _scored_run(remote: Remote, submission_id: int, url: str) -> int:
    round_id = remote.post(f"submissions/{submission_id:d}/runs")["id"]
    name = f"Scored run {round_id:d}"
    print(f"{name} has been asked for, and goes on if you press Ctrl-C. Its page is {url}/runs/{round_id:d}")
    shown = None
    for run in remote.watch(f"rounds/{round_id:d}"):
        if run["status"] not in ("queued", "running"):
            break
        progress = run["progress"]
        line = f"  {run['status']}: {progress['trials_done']:d} of {progress['trials']:d} trials done"
        if line != shown:
            print(shown := line)
    if run["status"] != "finished":
        print(f"{name} ended without a score: {one_line(run['status'])}.")
        return 1
    score = run["score"]
    for trial in score["environments"]:
        fault = f"  {trial['fault']}" if trial.get("fault") else ""
        print(one_line(f"  {trial['id']:<16} SAE {trial['sae']:.3f}{fault}"))
    games = [games_before(percent, run["budget"]) for percent in CHECKPOINT_PERCENTS]
    print("Games played", *(f"{count:>6,}" for count in games))
    print("Win rate    ", *(f"{rate:>6.0%}" for rate in score["curve"]))
    print(f"{name} finished with SAE {score['sae']:.3f}.")
    return 0

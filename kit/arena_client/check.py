"""Judges an agent with the arena's own screen and smoke test. Prints PASS, or says why not."""

from __future__ import annotations

if __name__ == "__main__":
    import arena_client

    arena_client.prefer_standard_library()

import argparse
import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from arena_client.boards.presets import preset
from arena_client.console import ToolError, run_tool
from arena_client.limits import GRADER_NUMPY
from arena_client.offline.busy import show_if_busy
from arena_client.offline.clock import Load
from arena_client.offline.process_seat import numpy_folder
from arena_client.offline.upload_seats import GET_NUMPY, local_smoke_test, show_peak_memory, with_numpy_hint
from arena_client.play.smoke import SMOKE_PRESETS, SmokeReport, agent_flag, debug_command
from arena_client.report.verdicts import explain_entry_name, show_failure, show_findings, show_smoke_test
from arena_client.screen.bundle import AgentCode, pack
from arena_client.screen.findings import REJECTED, WARNING, printable
from arena_client.screen.syntax import version_caveats
from arena_client.screen.upload import LONE_ENTRY, Screened, screen_path
from arena_client.stamp import KIT_VERSION, STAMP
from arena_client.tools.staging import Contents, stage_contents
from arena_client.tools.updates import arena_address, update_warning

KIT_FOLDER = Path(__file__).absolute().parents[1]
MY_AGENT = KIT_FOLDER / "my_agent.py"
MAX_LISTED = 40
VERSION_WAIT_SECONDS = 1  # all that a student without a network loses

FILE_HELP = "a .py file, a zip or a folder, taken as it is (default: what package.py would put in its zip)"

PROBE = b"class Agent:\n    def act(self, obs, mask):\n        return list(mask).index(1)\n"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python check.py", description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--preset",
        type=_preset_number,
        action="append",
        metavar="N",
        help="play this preset in place of the arena's five; may be repeated",
    )
    parser.add_argument("--setup", action="store_true", help="only check that the kit can run here")
    options = parser.parse_args()
    if options.setup and (options.file or options.preset):
        parser.error("--setup takes no FILE and no --preset")
    if options.preset and options.file and options.file.name.isdecimal() and not options.file.exists():
        parser.error(
            f"repeat the flag for each preset, as in --preset {options.preset[0]} --preset {options.file}"
        )
    show_versions()
    out_of_date = update_warning(arena_address(STAMP), VERSION_WAIT_SECONDS)
    if options.setup:
        return _setup(out_of_date)
    return 0 if check(screen(options.file), options.file, out_of_date, options.preset or ()) else 1


def show_versions() -> None:
    numpy = _numpy_version()
    print(f"Othello Arena kit {KIT_VERSION}")
    print(
        f"Python {platform.python_version()} ({sys.executable}), {f'numpy {numpy}' if numpy else 'no numpy'}"
    )


def screen(file: Path | None) -> Screened:
    if file is not None:
        if os.path.realpath(file) == os.path.realpath(MY_AGENT):
            print(f"{MY_AGENT.name} is taken alone. To include its helpers and data files, don't name it.")
        return screen_path(file, STAMP.limits)
    contents, screened = stage_contents(MY_AGENT, STAMP.limits)
    if contents:
        _show_contents(contents)
    return screened


def check(
    screened: Screened, file: Path | None = None, out_of_date: str = "", presets: Sequence[int] = ()
) -> bool:
    """Prints everything there is to say, and the verdict last."""
    problem = _judge(screened, file, presets)
    if out_of_date:
        print(out_of_date)
    print(f"FAIL: {problem}" if problem else "PASS")
    return not problem


def _judge(screened: Screened, file: Path | None, presets: Sequence[int]) -> str:
    """Why the upload fails, if it does."""
    _show_unjudged()
    if screened.code is None:
        first = next(finding for finding in screened.findings if finding.severity == REJECTED)
        show_findings(finding for finding in screened.findings if finding is not first)
        return str(first)
    show_findings(screened.findings)
    if any(finding.severity == WARNING for finding in screened.findings):
        print("An upload with warnings needs your acknowledgement, and staff read it before it is scored.")
    load = Load()
    report = _play(screened.code, presets, load)
    show_smoke_test(report)
    show_peak_memory(load, STAMP.limits)
    show_if_busy(load)
    if screened.code.entry == LONE_ENTRY:
        explain_entry_name(report.problem)
    if report.passed:
        print("This was a short test. To try many odd boards, and well past the first few hundred games:")
        print(f"  {debug_command(file=file)}")
        print("The pace is that of a first game of self-play. To time exams and league games too:")
        print(f"  python -m arena_client.local --profile{agent_flag(file)}")
    show_failure(report, file)
    return with_numpy_hint(report.problem)


def _play(code: AgentCode, presets: Sequence[int], load: Load | None = None) -> SmokeReport:
    try:
        return local_smoke_test(code, STAMP.limits, presets, load)
    except OSError as error:
        raise ToolError(f"The check cannot run on this machine: {error}") from None


def _setup(out_of_date: str) -> int:
    if out_of_date:
        print(out_of_date)
    _show_unjudged()
    report = _play(AgentCode(pack({LONE_ENTRY: PROBE}), LONE_ENTRY), SMOKE_PRESETS[:1])
    if report.boards[0].fault:
        raise ToolError(f"The kit cannot run an agent on this machine. {report.problem}")
    if not _numpy_version():
        print(f"numpy is optional. {GET_NUMPY}")
    print(f"The kit is ready, and needs nothing installed. Next, in {KIT_FOLDER}:")
    print("  edit my_agent.py")
    print("  python -m arena_client.local --agent my_agent   plays offline")
    print("  python check.py                                 judges it as the arena will")
    print("  python submit.py                                uploads it")
    return 0


def _show_contents(contents: Contents) -> None:
    lines = [
        f"  {path} ({len(content):,} bytes)"
        + (f", which is your {contents.source}" if path == contents.entry != contents.source else "")
        for path, content in sorted(contents.files.items(), key=lambda item: item[0] != contents.entry)
    ]
    _show_list("Files:", lines)
    _show_list("Left out:", [f"  {path} ({reason})" for path, reason in contents.left_out.items()])


def _show_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        print(title, *map(printable, lines[:MAX_LISTED]), sep="\n")
    if len(lines) > MAX_LISTED:
        print(f"  and {len(lines) - MAX_LISTED:,} more")


def _show_unjudged() -> None:
    gaps = list(version_caveats())
    numpy = _numpy_version()
    if not numpy:
        gaps.append("Without numpy, obs and action_mask are nested lists; on the grader they are arrays.")
    elif numpy != GRADER_NUMPY:
        gaps.append(f"The grader has numpy {GRADER_NUMPY}, which may differ from this {numpy}.")
    for gap in gaps:
        print(f"Not judged here: {gap}")


def _numpy_version() -> str | None:
    if not numpy_folder():
        return None
    import importlib.metadata  # slow to import

    try:
        return importlib.metadata.version("numpy")
    except importlib.metadata.PackageNotFoundError:
        return "(version unknown)"


def _preset_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a preset's number")
    try:
        preset(int(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return int(text)


if __name__ == "__main__":
    run_tool(main)

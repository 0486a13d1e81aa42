"""The screen's rules for source code. It helps students and reviewers; the sandbox is the defence."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from arena_client.screen.aliases import COMPUTED, Use, uses
from arena_client.screen.findings import MAX_PER_SEVERITY, REJECTED, WARNING, Finding
from arena_client.screen.outline import Outline, starred_names

BUILTIN_REMEDIES = {
    "eval": "Write the code out, or read data with json.loads or ast.literal_eval.",
    "exec": "Put the code in a module and import it.",
    "compile": "Put the code in a module and import it.",
    "__import__": "Use an import statement.",
}

PROGRAM_STARTERS = frozenset(
    {"system", "popen", "startfile", "posix_spawn", "posix_spawnp"}
    | {verb + form for verb in ("exec", "spawn") for form in ("l", "le", "lp", "lpe", "v", "ve", "vp", "vpe")}
)

WARNED = {
    name: ability
    for ability, names in {
        "start other processes": "subprocess _posixsubprocess multiprocessing pty webbrowser os.fork "
        "os.forkpty asyncio.subprocess asyncio.create_subprocess_exec asyncio.create_subprocess_shell "
        "concurrent.futures.ProcessPoolExecutor concurrent.futures.process",
        "use the network": "socket _socket socketserver ssl urllib http xmlrpc ftplib imaplib poplib smtplib "
        "telnetlib asyncio.open_connection asyncio.start_server",
        "call native code": "ctypes _ctypes cffi",
        "run code that a reviewer cannot read": "pickle _pickle shelve marshal runpy codeop zipimport",
    }.items()
    for name in names.split()
}

# The only standard module whose star import replaces a rejected built-in.
REPLACED_BY_STAR = {"re": "compile"}

REVIEW = "Remove it if you can; otherwise staff must read the upload before it enters a round."


def watched_uses(tree: ast.Module) -> list[Use]:
    """The uses that a rule speaks of, with no more of a kind than could be listed."""
    counts: Counter[tuple[str, bool]] = Counter()
    watched = []
    for use in sorted(use for use in uses(tree) if _rule(use.name)):
        counts[use.name, use.bare] += 1
        if counts[use.name, use.bare] <= MAX_PER_SEVERITY + 1:
            watched.append(use)
    return watched


def code_findings(path: str, watched: Sequence[Use], outlines: Mapping[str, Outline]) -> Iterator[Finding]:
    """Comes once every file is read, since `from helper import *` may bring the student's own `eval`."""
    replaced = {REPLACED_BY_STAR.get(star.module) for star in outlines[path].stars}
    if any(use.bare for use in watched):
        replaced |= starred_names(path, outlines, BUILTIN_REMEDIES)
    for use in watched:
        rule = _rule(use.name)
        if rule and not (use.bare and use.name.partition(".")[2] in replaced):
            severity, message, remedy = rule
            yield Finding(severity, path, use.line, message, remedy)


def _rule(name: str) -> tuple[str, str, str] | None:
    """The severity, message and remedy for a dotted name."""
    module, _, member = name.partition(".")
    if (module == "builtins" and member in BUILTIN_REMEDIES) or name == "importlib.__import__":
        return REJECTED, f"The built-in {member} is not allowed.", BUILTIN_REMEDIES[member]
    if module == "os" and member in PROGRAM_STARTERS:
        return REJECTED, f"{name} starts another program, which is not allowed.", "Do the work in Python."
    if name in (COMPUTED, f"os.{COMPUTED}", f"builtins.{COMPUTED}"):
        what = f"a member of {module}" if member else "a module"
        return WARNING, f"This picks {what} by a name that is only known at run time.", REVIEW
    for warned in (name, module):
        if warned in WARNED:
            return WARNING, f"This uses {warned}, which can {WARNED[warned]}.", REVIEW
    return None

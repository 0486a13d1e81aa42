"""The entry-point rule: which file of an upload holds the agent, and can it be imported?"""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator, Mapping

from arena_client.play import advice
from arena_client.play.agent_host import AGENT_NAMES
from arena_client.screen.findings import NOTE, REJECTED, Finding, Refusal, printable
from arena_client.screen.outline import Outline, reachable, starred_names

ENTRY_FILES = ("agent.py", "my_agent.py", "main.py", "submission.py")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".rar", ".7z")
KIT_PACKAGE = "arena_client"

EXPORT_NOTEBOOK = "Copy the agent's code into a plain agent.py, and upload that."


def _either(names: tuple[str, ...]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


def find_entry(upload: str, paths: Collection[str], outlines: Mapping[str, Outline]) -> str:
    """The entry module's path. Raises Refusal, with the likeliest reason, if there isn't exactly one."""
    by_folder: dict[str, str] = {}
    for name in ENTRY_FILES:
        for path in sorted(outlines):
            if posixpath.basename(path) == name and path.count("/") <= 1 and _has_agent(path, outlines):
                by_folder.setdefault(posixpath.dirname(path), path)
    if "" in by_folder:
        return by_folder[""]
    entries = sorted(by_folder.values())
    if len(entries) > 1:
        raise Refusal(
            upload,
            f"More than one folder has an agent: {printable(', '.join(entries), 300)}.",
            "Upload only the folder that you mean, or put its files at the top of the zip.",
        )
    if not entries:
        raise _why_no_entry(upload, paths, outlines)
    return entries[0]


def missing_kit_imports(entry: str, outlines: Mapping[str, Outline]) -> Iterator[Finding]:
    """Imports of the kit that are sure to fail. One that may never run is left to the smoke test."""
    if any(KIT_PACKAGE in path.removesuffix(".py").split("/") for path in outlines):
        return
    for path in reachable(entry, outlines, lambda module: module.needs):
        for line, module in outlines[path].needs:
            if module.partition(".")[0] == KIT_PACKAGE:
                yield Finding(
                    REJECTED,
                    path,
                    line,
                    "This imports arena_client, which is neither in the upload nor on the grader.",
                    "Upload the zip that `python package.py` makes: it bundles arena_client.engine. "
                    "An agent can use no other part of the kit.",
                )


def clashing_modules(entry: str, paths: Collection[str]) -> Iterator[Finding]:
    """Only notes, since the agent may run all the same. If it fails, the host gives this advice too."""
    for path in paths:
        folder, module = posixpath.split(path.removesuffix("/__init__.py").removesuffix(".py"))
        if folder == posixpath.dirname(entry) and advice.is_provided(module):
            yield Finding(NOTE, path, 0, advice.name_clash(module), advice.rename(path))


def _has_agent(path: str, outlines: Mapping[str, Outline]) -> bool:
    return bool(outlines[path].names.intersection(AGENT_NAMES) or starred_names(path, outlines, AGENT_NAMES))


def _why_no_entry(upload: str, paths: Collection[str], outlines: Mapping[str, Outline]) -> Refusal:
    ordered = sorted(paths, key=lambda path: (path.count("/"), path))
    agents = [path for path in ordered if path in outlines and _has_agent(path, outlines)]
    near_misses = [path for path in ordered if posixpath.basename(path).lower() in ENTRY_FILES]
    for path in sorted(near_misses, key=lambda path: path not in agents):
        name = posixpath.basename(path)
        if name not in ENTRY_FILES:
            return Refusal(path, "The entry file's name must be in lower case.", f"Rename it {name.lower()}.")
        if path in agents:
            return Refusal(
                path,
                f"The entry file is {path.count('/')} folders down, and may be one at most.",
                "Zip the folder that holds it, not a folder above that.",
            )
        if path.count("/") <= 1:
            return Refusal(
                path,
                f"This file defines no {_either(AGENT_NAMES)} at module level.",
                "Call your class Agent, or import it under that name, "
                "outside any function and outside `if __name__ == '__main__'`.",
            )
    no_entry = f"no file is called {_either(ENTRY_FILES)}"
    if agents:
        return Refusal(agents[0], f"This file has an agent, but {no_entry}.", "Rename it agent.py.")
    for path in ordered:
        name = posixpath.basename(path).lower()
        if name.endswith(".ipynb"):
            return Refusal(path, f"This is a notebook, and {no_entry}.", EXPORT_NOTEBOOK)
        if name.endswith(ARCHIVE_SUFFIXES):
            message = f"This is an archive inside the upload, and {no_entry}."
            return Refusal(path, message, "Unpack it, and zip its files just once.")
        if posixpath.splitext(name)[0] in ENTRY_FILES:
            message = "This name has a second extension, which your system may be hiding."
            return Refusal(path, message, "Rename it agent.py.")
    if not paths:
        return Refusal(upload, "The upload has no files in it.", "Add your agent.py.")
    return Refusal(
        upload,
        f"There is no entry file: {no_entry} at the top or one folder down.",
        "Add an agent.py that defines `class Agent`.",
    )

"""From an agent's file and its folder to the upload that holds all it needs and nothing else."""

from __future__ import annotations

import ast
import dataclasses
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from arena_client import engine
from arena_client.limits import MIB, Limits
from arena_client.play.advice import is_provided
from arena_client.screen import filenames, syntax
from arena_client.screen.bundle import pack
from arena_client.screen.entry import KIT_PACKAGE
from arena_client.screen.findings import Refusal, unreadable
from arena_client.screen.outline import Import, is_main_guard, outline
from arena_client.screen.upload import LONE_ENTRY, Screened, screen_upload
from arena_client.tools.agent_folder import SCRATCH, own_files, why_not_data

SUBMISSION = "submission.zip"
ENGINE = f"{KIT_PACKAGE}.engine"
TOKEN = re.compile(rb"arena_[0-9a-f]{48}")
KEEP_OUT = f"If the agent doesn't need it, move it into a folder called {SCRATCH}, which is never packaged."


@dataclasses.dataclass(frozen=True)
class Contents:
    """`entry` is the name in `files` of the student's `source`. `left_out` gives a reason for each path."""

    source: str
    entry: str
    files: dict[str, bytes]
    left_out: dict[str, str]

    def as_named(self, screened: Screened) -> Screened:
        """With findings that name the file that the student edits."""
        findings = (
            dataclasses.replace(finding, file=self.source) if finding.file == self.entry else finding
            for finding in screened.findings
        )
        return Screened(screened.code, tuple(findings))


def stage(agent_file: Path, limits: Limits) -> Screened:
    """The screen's verdict on what `package` would make of `agent_file`."""
    return stage_contents(agent_file, limits)[1]


def stage_contents(agent_file: Path, limits: Limits) -> tuple[Contents | None, Screened]:
    try:
        contents = _collect(agent_file.absolute(), limits)
        return contents, contents.as_named(_screen(contents, limits))
    except Refusal as refusal:
        finding = refusal.finding
    except OSError as error:
        finding = unreadable(error, agent_file).finding
    return None, Screened(None, (finding,))


def refuse_token(path: str, content: bytes) -> None:
    if found := TOKEN.search(content):
        raise Refusal(
            path,
            "This holds an arena token, and whoever reads the upload could act as you.",
            "Remove it; `python submit.py` asks for your token and keeps it elsewhere.",
            content.count(b"\n", 0, found.start()) + 1,
        )


def _collect(agent_file: Path, limits: Limits) -> Contents:
    source = filenames.normal_path(agent_file.name)
    agent_file.stat()  # a missing agent is the first thing to say
    own = {**own_files(agent_file.parent), source: agent_file}
    package = agent_file.parent.name
    files, imported, names_package = _sources(source, package, own, limits)
    left_out = {path: reason for path in own if path not in files and (reason := why_not_data(path))}
    data = {path: file for path, file in own.items() if path not in files and path not in left_out}
    _refuse_too_much(data, limits)
    for path, file in data.items():
        content = file.read_bytes()
        if TOKEN.search(content.replace(b"\0", b"")):  # PowerShell saves text as UTF-16
            left_out[path] = "it holds an arena token"
        else:
            files[path] = content
    # The new name must neither hide a helper nor break a helper's import.
    modules = {path.partition("/")[0].removesuffix(".py") for path in imported}
    keeps_name = source in imported or LONE_ENTRY.removesuffix(".py") in modules
    entry = source if keeps_name else LONE_ENTRY
    files[entry] = files.pop(source)
    if names_package:  # the imports need the folder's name, so the upload keeps it
        files, entry = {f"{package}/{path}": content for path, content in files.items()}, f"{package}/{entry}"
    return Contents(source, entry, files, left_out)


def _sources(
    source: str, package: str, own: Mapping[str, Path], limits: Limits
) -> tuple[dict[str, bytes], set[str], bool]:
    """The modules that the agent may import, and the paths of those that an import names.

    Then whether any is reached through `package`, the name of the agent's folder, as in `import team.util`.
    """
    files: dict[str, bytes] = {}
    imported: set[str] = set()
    kit_needs: list[tuple[str, Import]] = []
    uses_engine = names_package = False
    miscased = {path.lower(): path for path in own}
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path in files:
            continue
        files[path] = own[path].read_bytes()
        refuse_token(path, files[path])
        tree = _parse(path, files[path], limits)
        kit_needs += [(path, need) for need in outline(tree).needs if _is_in(need.module, KIT_PACKAGE)]
        for module in _modules(tree):
            uses_engine |= _is_in(module, ENGINE)
            places = list(_places(module, path))
            found = sorted(place for place in places if place in own)
            if not found and _is_in(module, package) and not is_provided(package):
                inside = _places("." + module.partition(".")[2], source)
                found = sorted(place for place in inside if place in own)
                names_package |= bool(found)
            # A module in the wrong letter case goes along, so that the error can name it.
            found = found or [miscased[place.lower()] for place in places if place.lower() in miscased]
            imported.update(found)
            waiting += found
    for path, (line, module) in kit_needs:
        if not (_is_in(module, ENGINE) or (module == KIT_PACKAGE and uses_engine)):
            raise Refusal(
                path,
                "This imports a part of the kit that the grader doesn't have.",
                "An agent can use only `from arena_client import engine`; "
                'move other imports of the kit under `if __name__ == "__main__":`.',
                line,
            )
    if uses_engine:
        files[f"{KIT_PACKAGE}/__init__.py"] = b""
        files[f"{KIT_PACKAGE}/engine.py"] = Path(engine.__file__).read_bytes()
    return files, imported, names_package


def _parse(path: str, source: bytes, limits: Limits) -> ast.Module:
    """Empty for a file that cannot be read, since the screen will say why."""
    try:
        if len(source) <= limits.source_mib * MIB:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return syntax.parse(path, source)
    except Refusal:
        pass
    return ast.Module([], [])


def _modules(tree: ast.Module) -> set[str]:
    """Every import that could run on the grader, where no file is `__main__`."""
    statements: list[ast.stmt] = []
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            statements.append(node)
        elif isinstance(node, ast.If) and is_main_guard(node.test):
            waiting += node.orelse
        elif not isinstance(node, ast.expr):
            waiting += ast.iter_child_nodes(node)
    return {need.module for need in outline(ast.Module(statements, [])).needs}


def _is_in(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _places(module: str, importer: str) -> Iterator[str]:
    """Where the module, and each package above it, could be."""
    name = module.lstrip(".")
    level = len(module) - len(name)
    parts = [*importer.split("/")[:-level], *filter(None, name.split("."))] if level else name.split(".")
    if level > importer.count("/"):  # the agent's own folder is the package
        yield "__init__.py"
    for depth in range(1, len(parts) + 1):
        stem = "/".join(parts[:depth])
        yield from (f"{stem}.py", f"{stem}/__init__.py")


def _refuse_too_much(data: Mapping[str, Path], limits: Limits) -> None:
    """Before anything is read, since a data set can be larger than the memory."""
    if len(data) > limits.upload_files:
        tops = [path.partition("/")[0] for path in data]
        fullest = max(sorted(set(tops)), key=tops.count)
        message = f"There are more than {limits.upload_files:,} files to package, and this has the most."
        raise Refusal(fullest, message, KEEP_OUT)
    sizes = {path: file.stat().st_size for path, file in data.items()}
    if sum(sizes.values()) > limits.unpacked_mib * MIB:
        raise _too_large(sizes, f"The files come to more than {limits.unpacked_mib} MiB")


def _too_large(sizes: Mapping[str, int], cause: str) -> Refusal:
    largest = max(sizes, key=lambda path: sizes[path])
    return Refusal(largest, f"{cause}, and this is the largest, at {sizes[largest] / MIB:.1f} MiB.", KEEP_OUT)


def _screen(contents: Contents, limits: Limits) -> Screened:
    archive = pack(contents.files)
    if len(archive) > limits.upload_mib * MIB:
        sizes = {path: len(content) for path, content in contents.files.items()}
        raise _too_large(sizes, f"The files zip to more than {limits.upload_mib} MiB")
    screened = screen_upload(SUBMISSION, archive, limits)
    if screened.code and screened.code.entry != contents.entry:
        raise Refusal(
            screened.code.entry,
            f"The arena would take its agent from this file, not from {contents.source}.",
            f"Give this helper another name, and define or import Agent in {contents.source}.",
        )
    return screened

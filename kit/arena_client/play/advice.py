"""Turns an agent's exception into one line with its place, its real cause and the fix.

The host loads this file at the first exception, so a start that goes well doesn't pay for it. By then the
agent's own files can hide standard modules, so it imports only what the host has imported already.
"""

from __future__ import annotations

import errno
import functools
import os
import sys
import traceback

LONGEST_BEFORE_ADVICE = 500  # characters, so that the advice fits in a reply

NOTEBOOK_LINE = "This is a notebook line, which works only in Jupyter or Colab. Delete it."
NOTEBOOK_NAMES = ("get_ipython", "display")
NOTEBOOK_PACKAGES = ("IPython", "ipywidgets")
DEBUGGER = "Remove the debugger call, such as breakpoint() or set_trace(), which is on or before this line."
DEBUGGER_PACKAGES = ("ipdb", "pudb", "debugpy", "pydevd", "pydevd_pycharm")
READ_ONLY = (
    "The agent's folder is read-only, and only /tmp (`tempfile.gettempdir()`) can be written, for one trial. "
    "Save files from a script of your own, and upload them."
)
READ_ONLY_COPY = "A copy that shutil.copy makes of an uploaded file is read-only too; use shutil.copyfile."
SQLITE_READ_ONLY = ("unable to open database", "readonly database")
SQLITE_WAL = (
    "An uploaded database in WAL mode can't even be read; first run `PRAGMA journal_mode=DELETE` on it."
)


def exception_line(error: BaseException, home: str) -> str:
    """With the last place in the agent's own files under `home`, and any advice."""
    line = _without_false_leads(error) or _as_python_says_it(error)
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    own = [place for place in places if is_own(place[0], home)]
    if own:
        path, number = own[-1]
        line = f"{_relative(path, home)}, line {number}: {line}"
    advice = _on_imports(error, home) or _on_files(error) or _on_leftovers(error)
    return f"{line[:LONGEST_BEFORE_ADVICE].rstrip('.')}. {advice}" if advice else line


def print_traceback(error: BaseException, home: str) -> None:
    """From the agent's first frame on, without the host's and the import system's before it."""
    frames = error.__traceback__
    while frames and not is_own(frames.tb_frame.f_code.co_filename, home):
        frames = frames.tb_next
    if line := _without_false_leads(error):
        own = [frame for frame in traceback.extract_tb(frames) if is_own(frame.filename, home)]
        stack = "".join(traceback.format_list(own))
        print(f"Traceback (most recent call last):\n{stack}{line}", file=sys.stderr)
    else:
        traceback.print_exception(type(error), error, frames)


def is_own(path: str, home: str) -> bool:
    """The bundled engine is in the upload too, but the mistake is in the call to it."""
    return path.startswith(home + os.sep) and not path.startswith(os.path.join(home, "arena_client", ""))


def is_provided(module: str) -> bool:
    """Whether the grader has a top-level module of this name."""
    if sys.version_info >= (3, 10):
        return module == "numpy" or module in sys.stdlib_module_names
    stem = os.path.join(os.path.dirname(os.__file__), module)
    found = os.path.exists(f"{stem}.py") or os.path.isdir(stem)
    return found or module in ("numpy", "math", *sys.builtin_module_names)


def name_clash(module: str) -> str:
    return f"The grader has its own module called {module}, and `import {module}` can find only one of them."


def rename(path: str) -> str:
    """`path` is a module's file, or a package's `__init__.py`."""
    name = path.removesuffix("/__init__.py").rpartition("/")[2]
    return f"Rename {name}, for example to own_{name}, and change the imports of it."


def _as_python_says_it(error: BaseException) -> str:
    # A syntax error's source comes before the line, indented, and an exception's notes come after it.
    parts = traceback.format_exception_only(type(error), error)
    line = next((part for part in parts if not part.startswith(" ")), parts[-1]).strip()
    return line.partition(". Site initialization is disabled")[0]  # Python 3.15's hint about our own -S


def _without_false_leads(error: BaseException) -> str:
    """Our own words, where the exception's would advise `allow_pickle` or name the host's file."""
    text = _text(error)
    if isinstance(error, ValueError) and "allow_pickle" in text and "Object arrays" in text:
        return (
            "ValueError: the file holds Python objects, such as a dictionary, which numpy stores as a "
            "pickle. Save arrays of numbers, as in np.savez(file, **arrays), or use JSON."
        )
    if isinstance(error, ValueError) and "allow_pickle" in text and "pickled" in text:
        return (
            "ValueError: the file is not a .npy or .npz file, whatever its name. It may be a web page or a "
            "placeholder from a failed download, or a pickle. Save it again with np.save or np.savez."
        )
    if isinstance(error, AttributeError) and "module '__main__'" in text:
        quoted = text.split("'")
        name = quoted[2] if text.startswith("Can't get attribute") else quoted[-2]
        return (
            f"AttributeError: there is no {name} in __main__. A pickle holds only the name of a class, and "
            "one saved by a script looks for it in that script, which the grader doesn't run. "
            "Save the object's numbers with np.savez or as JSON instead."
        )
    return ""


def _on_imports(error: BaseException, home: str) -> str:
    if not isinstance(error, (ImportError, AttributeError)):
        return ""
    text, modules = _text(error), _own_modules(home)
    for module in text.split("'"):
        if module not in modules or "." in module:
            continue
        is_named = any(f"{word} '{module}'" in text for word in ("module", "from", ";"))
        if is_named and is_provided(module):
            return f"{name_clash(module)} {rename(modules[module])}"
        if is_named and os.path.isdir(os.path.join(home, module)) and _is_file_module(module, home):
            return (
                f"The folder {module} and the file {module}.py clash: `import {module}` finds only the file. "
                f"{rename(module)}"
            )
    if isinstance(error, ImportError) and text.startswith("cannot import name '"):
        name = text.split("'")[1]
        # Only a package has modules to import, and `from search import Search` is after a class.
        is_package = hasattr(sys.modules.get(error.name or ""), "__path__")
        is_own_package = is_package and not is_provided((error.name or "").partition(".")[0])
        return _on_letter_case(f"{error.name}.{name}", modules) if is_own_package else ""
    if not isinstance(error, ModuleNotFoundError):
        return ""
    frames = traceback.extract_tb(error.__traceback__)
    statement = next((frame.line for frame in reversed(frames) if frame.line), "")
    return _on_missing_module(error.name or "", statement, modules)


def _on_missing_module(missing: str, statement: str, modules: dict[str, str]) -> str:
    package = missing.partition(".")[0]
    if package == "arena_client":
        return "Only arena_client.engine can be used, and only if `python package.py` bundles it."
    if package in DEBUGGER_PACKAGES:
        return "This imports a debugger. Remove the import and the debugger call."
    if package in NOTEBOOK_PACKAGES or "google.colab" in statement:
        return NOTEBOOK_LINE
    if advice := _on_letter_case(missing, modules):
        return advice
    for module, path in modules.items():
        if module.endswith(f".{missing}"):
            return f"Your upload has {path}, which is in a folder. If you mean that, import {module}."
        if f"{package}.{module}" in statement.split():
            return f"Your upload has {path}, but no folder {package}. Zip that folder, not just its files."
    return "The grader has only Python 3.11's standard library, numpy and the files you upload."


def _on_letter_case(missing: str, modules: dict[str, str]) -> str:
    for module, path in modules.items():
        # An agent that runs as a package has that package's name before its own modules'.
        for wanted in filter(None, (missing, missing.partition(".")[2])):
            start = ".".join(module.split(".")[: wanted.count(".") + 1])
            if start != wanted and start.lower() == wanted.lower():
                return f"Your upload has {path}, and letter case counts. Import {module}, or rename it."
    return ""


def _on_files(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        return (
            "The grader has only the files you upload, which `python package.py` zips and lists. "
            "Name each by its relative path, in its exact letter case. Only /tmp can be written."
        )
    if isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EACCES) and error.filename:
        return f"{READ_ONLY} {READ_ONLY_COPY}" if error.errno == errno.EACCES else READ_ONLY
    if type(error).__module__ == "sqlite3" and any(words in _text(error) for words in SQLITE_READ_ONLY):
        return f"{READ_ONLY} {SQLITE_WAL} {READ_ONLY_COPY}"
    return ""


def _on_leftovers(error: BaseException) -> str:
    """What belongs in a script, a notebook or a debugging run, and not in an agent."""
    if isinstance(error, SystemExit):
        return (
            "The file exits while it is imported. Put what only a script should do, such as training, "
            'argparse and sys.exit, under `if __name__ == "__main__":`.'
        )
    if type(error).__name__ == "BdbQuit":
        return DEBUGGER
    if isinstance(error, EOFError) and _text(error) == "EOF when reading a line":
        return "Nobody can type on the grader. Remove the call of input()."
    if isinstance(error, NameError) and any(f"name '{name}' " in _text(error) for name in NOTEBOOK_NAMES):
        return NOTEBOOK_LINE
    return ""


@functools.cache
def _own_modules(home: str) -> dict[str, str]:
    """The path of each of the agent's modules, by its dotted name."""
    modules: dict[str, str] = {}
    for folder, _, names in sorted(os.walk(home)):
        for name in sorted(names):
            path = _relative(os.path.join(folder, name), home)
            if name.lower().endswith(".py"):
                modules.setdefault(path[: -len(".py")].removesuffix("/__init__").replace("/", "."), path)
    return modules


def _is_file_module(module: str, home: str) -> bool:
    return getattr(sys.modules.get(module), "__file__", None) == os.path.join(home, f"{module}.py")


def _relative(path: str, home: str) -> str:
    return os.path.relpath(path, home).replace(os.sep, "/")


def _text(error: BaseException) -> str:
    """Not `str(error)`, which an agent's own exception may get wrong."""
    return error.args[0] if error.args and isinstance(error.args[0], str) else ""

"""Gathers the engine and a part of the kit from the checkout, where their source exists once, and builds."""

import shutil
import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup

CHECKOUT = Path("..")
GATHERED = Path("from_arena")  # an sdist comes with it, and with no checkout
FROM_THE_KIT = {
    ".": "__init__.py console.py engine.py environment.py limits.py py.typed stamp.py",
    "boards": "__init__.py conditions.py draw.py folders.py objectives.py observer.py open-1.json "
    "open_set.py presets.py rule_file.py",
    "play": "__init__.py games.py random_mover.py",
}


def gather() -> None:
    shutil.rmtree(GATHERED, ignore_errors=True)
    built = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(CHECKOUT / "engine/arena_engine", GATHERED / "arena_engine", ignore=built)
    shutil.copy(CHECKOUT / "LICENSE", GATHERED)
    for folder, names in FROM_THE_KIT.items():
        target = GATHERED / "arena_client" / folder
        target.mkdir(exist_ok=True)
        for name in names.split():
            shutil.copy(CHECKOUT / "kit/arena_client" / folder / name, target)


if (CHECKOUT / "engine/arena_engine").is_dir():
    gather()

WINDOWS = sys.platform == "win32"
setup(
    packages=[*find_packages(include=["expanded_othello*"]), *find_packages(GATHERED)],
    package_dir={name: (GATHERED / name).as_posix() for name in ("arena_client", "arena_engine")},
    ext_modules=[
        Extension(
            "arena_engine._native",
            sorted(path.as_posix() for path in GATHERED.rglob("*.c")),
            libraries=[] if WINDOWS else ["m"],
            extra_compile_args=["/std:c11"] if WINDOWS else ["-std=c11", "-O3", "-fvisibility=hidden"],
            py_limited_api=True,
        )
    ],
    # Forced, or a changed header would leave an earlier build in place.
    options={"build_ext": {"force": True}, "bdist_wheel": {"py_limited_api": "cp311"}},
)

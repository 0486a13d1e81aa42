"""The C modules. The rest of the build is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup

ENGINE, WIRE = "engine/arena_engine/c", "services/common/wire"


def module(name: str, *sources: str, stable_abi: bool = False) -> Extension:
    return Extension(
        name,
        [path for pattern in sources for path in sorted(glob(pattern, recursive=True))],
        include_dirs=[ENGINE, WIRE],
        libraries=["m"],
        extra_compile_args=["-std=c11", "-O3", "-Wall", "-Wextra", "-fvisibility=hidden"],
        py_limited_api=stable_abi,
    )


REFEREE = ("services/envd/arena_envd/c/*.c", f"{ENGINE}/game.c", f"{ENGINE}/planes.c")

setup(
    ext_modules=[
        module("arena_engine._native", f"{ENGINE}/**/*.c", stable_abi=True),
        module("arena_envd._referee", *REFEREE, f"{WIRE}/*.c"),
        module("arena_sandboxd._wire", "services/sandboxd/arena_sandboxd/c/*.c", f"{WIRE}/*.c"),
    ],
    options={"build_ext": {"force": True}},  # or a changed header would leave an earlier build in place
)

"""The build step that turns proto/ into Python stubs."""

from importlib import resources
from pathlib import Path

from grpc_tools import protoc
from setuptools.command.build_py import build_py

PROTO = Path("proto")


class BuildWithStubs(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        target = PROTO if self.editable_mode else self.build_lib
        outputs = [f"--{kind}_out={target}" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")]
        includes = [f"-I{PROTO}", f"-I{resources.files('grpc_tools') / '_proto'}"]
        sources = sorted(str(path) for path in PROTO.rglob("*.proto"))
        if protoc.main(["protoc", *includes, *outputs, *sources]) != 0:
            raise SystemExit("protoc could not compile proto/; its message is above.")

"""Code for the tests of copying. Real modules stand for what students wrote themselves."""

import ast
import builtins

from tests.support.agents import ROOT, TEMPLATE

BASE = TEMPLATE.read_text()
ORIGINAL = (ROOT / "kit/arena_client/screen/datafiles.py").read_text()
UNRELATED = (ROOT / "kit/arena_client/screen/archive.py").read_text()
PART_OF_THE_CHAMPION = (ROOT / "agents/champion/batch.py").read_text()


def renamed(source):
    """With other names, no comments and another layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in ("id", "arg", "name"):
            name = getattr(node, field, None)
            if name and name not in ("self", "cls", *dir(builtins)) and not isinstance(node, ast.alias):
                setattr(node, field, f"my_{name[::-1]}")
    return ast.unparse(tree)

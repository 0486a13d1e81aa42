"""An environment whose winner a few lines of Python decide. Only the kit's own referee runs one."""

from __future__ import annotations

import inspect
import traceback
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from arena_client.console import ToolError
from arena_client.engine import BLACK, DRAW, WHITE, Position
from arena_client.environment import Environment

FILE_NAME = "rule.py"


class RuleError(ToolError):
    """The rule file is at fault, and no agent is."""


@dataclass(frozen=True)
class RuledEnvironment(Environment):
    """Its `k`, `k_from` and `share_of` decide nothing."""

    rule_file: str = ""

    @property
    def has_threshold(self) -> bool:
        return False

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self._rule) or f"{FILE_NAME} decides who wins.").split())

    def winner(self, position: Position) -> int:
        board, rule = self.marked(position), self._rule
        try:
            result = rule(list(board))
        except (Exception, SystemExit) as error:
            raise self._failure(error, f" on the board {board}") from None
        if isinstance(result, bool) or not hasattr(result, "__index__") or result not in (BLACK, WHITE, DRAW):
            raise RuleError(
                f"{self.rule_file}: winner returned {result!r} for the board {board}. "
                "Return 1 if black wins, -1 if white does, and 0 for a draw."
            )
        return int(result)

    @cached_property
    def _rule(self) -> Any:
        names: dict[str, Any] = {"__name__": "rule", "__file__": self.rule_file}
        try:
            # Not imported, so that it leaves no byte code, which an edit in the same second would not renew.
            exec(compile(Path(self.rule_file).read_bytes(), self.rule_file, "exec", dont_inherit=True), names)
        except (Exception, SystemExit) as error:
            raise self._failure(error, "") from None
        if not callable(names.get("winner")):
            raise RuleError(f"{self.rule_file} has no winner; start it with `def winner(board):`.")
        return names["winner"]

    def _failure(self, error: BaseException, when: str) -> RuleError:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.rule_file
        ]
        line = frames[-1].lineno if frames else getattr(error, "lineno", None)
        said = error.msg if isinstance(error, SyntaxError) else error
        fix = "Fix that line." if line else "It must be a UTF-8 file with `def winner(board):`."
        place = f"{self.rule_file}, line {line}" if line else self.rule_file
        return RuleError(f"{place}: {type(error).__name__}: {said}{when}. {fix}")

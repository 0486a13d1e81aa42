"""Follows aliases through one source file, to find what it imports and which watched names it reaches."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arena_client.screen.scopes import Scope, Scopes

COMPUTED = "?"  # stands for a name that is worked out at run time

# What is followed through variables. Anything else is reported where it is first named.
LOOKUPS = {"builtins.getattr", "builtins.vars", "importlib.import_module"}
OWNERS = {"asyncio", "builtins", "concurrent", "concurrent.futures", "importlib", "os", "sys", "sys.modules"}
SYNONYMS = {"posix": "os", "nt": "os", "_os": "os", "__builtins__": "builtins"}
# Other modules hold these as attributes, as in `os.path.os` and `random._os`.
BORROWED = {"os", "_os", "sys", "builtins", "__builtins__"}

MAX_PASSES = 5  # one more is needed each time an alias is used above the line that makes it


class Use(NamedTuple):
    """`name` is a module, or one of its members as in "os.system".

    `bare` marks a built-in reached by its plain name, which a star import might have replaced.
    """

    line: int
    name: str
    bare: bool = False


def uses(tree: ast.Module) -> set[Use]:
    tracer = _Tracer(tree)
    for _ in range(MAX_PASSES):
        if not tracer.trace():
            break
    return tracer.uses


def _module(name: str) -> str:
    return SYNONYMS.get(name, name)


def _members(owners: Iterable[str], name: str) -> set[str]:
    if name == "__dict__":
        return set(owners)
    return {
        _module(name) if owner == "sys.modules" else f"{owner}.{name}" for owner in owners if owner in OWNERS
    }


def _attributes(owners: Iterable[str], name: str) -> set[str]:
    return {_module(name)} if name in BORROWED else _members(owners, name)


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else COMPUTED


class _Tracer:
    """A variable may mean anything that is ever assigned to it, in whatever order."""

    def __init__(self, tree: ast.Module) -> None:
        self.scopes = Scopes(tree)
        self.uses: set[Use] = set()
        self.meanings: dict[ast.AST, set[str]] = {}
        self.variables: dict[tuple[Scope, str], set[str]] = {}
        self.starred: set[str] = set()
        self.parameter_scopes = {node: scope for node, scope in self.scopes.nodes if type(node) is ast.arg}
        self.learned = False

    def trace(self) -> bool:
        """One pass over the file. True if it found a new alias."""
        self.learned = False
        for node, scope in self.scopes.nodes:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self._import(node, scope)
                continue
            for target, value in _assignments(node):
                self._assign(target, value, scope)
            if isinstance(node, ast.expr):
                meanings = self._evaluate(node, scope)
                if meanings:
                    self.meanings[node] = meanings
        return self.learned

    def _of(self, node: ast.AST) -> set[str]:
        return self.meanings.get(node, set())

    def _report(self, line: int, names: set[str]) -> set[str]:
        self.uses.update(Use(line, name) for name in names)
        return names

    def _learn(self, scope: Scope, name: str, meanings: set[str]) -> None:
        key = scope.owner(name), name
        known = self.variables.get(key, set())
        new = (meanings & (OWNERS | LOOKUPS)) - known
        if new:
            self.variables[key] = known | new
            self.learned = True

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                self._report(node.lineno, {alias.name})
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                self._learn(scope, alias.asname or module, {_module(module)})
                continue
            source = self._report(node.lineno, set() if node.level else {_module(node.module or "")})
            if alias.name == "*":
                self.starred |= source & OWNERS
            else:
                members = self._report(node.lineno, _attributes(source, alias.name))
                self._learn(scope, alias.asname or alias.name, members)

    def _assign(self, target: ast.AST, value: ast.AST, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            self._learn(scope, target.id, self._of(value))
        elif isinstance(target, ast.arg):
            self._learn(self.parameter_scopes[target], target.arg, self._of(value))
        elif isinstance(target, ast.Attribute):  # `self.shell = os`, on whatever object
            self._learn(self.scopes.module, "." + target.attr, self._of(value))

    def _evaluate(self, node: ast.expr, scope: Scope) -> set[str]:
        if isinstance(node, ast.Name):
            return self._name(node, scope) if isinstance(node.ctx, ast.Load) else set()
        if isinstance(node, ast.Attribute):
            stored = self.variables.get((self.scopes.module, "." + node.attr), set())
            return stored | self._report(node.lineno, _attributes(self._of(node.value), node.attr))
        if isinstance(node, ast.Subscript):
            return self._report(node.lineno, self._item(node.value, node.slice))
        if isinstance(node, ast.Call):
            return self._report(node.lineno, self._call(node))
        if isinstance(node, ast.NamedExpr):
            return self._of(node.value)
        if isinstance(node, (ast.IfExp, ast.BoolOp)):
            choices = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
            return {meaning for choice in choices for meaning in self._of(choice) & (OWNERS | LOOKUPS)}
        return set()

    def _name(self, node: ast.Name, scope: Scope) -> set[str]:
        meanings = self.variables.get((self.scopes.owner(node, scope), node.id), set())
        if not self.scopes.is_unbound(node, scope):
            return meanings
        builtin = f"builtins.{node.id}"
        self.uses.add(Use(node.lineno, builtin, bare=True))
        starred = _attributes(self.starred - {"builtins"}, node.id)
        return meanings | {builtin} | self._report(node.lineno, starred)

    def _item(self, container: ast.expr, key: ast.AST) -> set[str]:
        name = _text(key)
        return {"builtins"} if name == "__builtins__" else _members(self._of(container), name)

    def _call(self, node: ast.Call) -> set[str]:
        function = self._of(node.func)
        arguments = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg == "name")]
        if not arguments:
            return set()
        if "builtins.getattr" in function and len(arguments) > 1:
            return _attributes(self._of(arguments[0]), _text(arguments[1]))
        if "builtins.vars" in function:
            return self._of(arguments[0])
        if "importlib.import_module" in function:
            return {_module(_text(arguments[0]))}
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "__getitem__"):
            return self._item(node.func.value, arguments[0])
        return set()


def _assignments(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """The pairs of target and value in `a = b`, `a, b = c, d`, `for a in (b, c)` and `def f(a=b)`."""
    pairs: list[tuple[ast.AST, ast.AST | None]] = []
    if isinstance(node, ast.Assign):
        pairs += [(target, node.value) for target in node.targets]
    elif isinstance(node, (ast.AnnAssign, ast.NamedExpr)):
        pairs.append((node.target, node.value))
    elif isinstance(node, ast.For) and isinstance(node.iter, (ast.Tuple, ast.List)):
        pairs += [(node.target, value) for value in node.iter.elts]
    elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
        spec = node.args
        pairs += zip(reversed(spec.posonlyargs + spec.args), reversed(spec.defaults))
        pairs += zip(spec.kwonlyargs, spec.kw_defaults)
    while pairs:
        target, value = pairs.pop()
        if isinstance(target, (ast.Tuple, ast.List)) and isinstance(value, (ast.Tuple, ast.List)):
            pairs += zip(target.elts, value.elts)
        elif value:
            yield target, value

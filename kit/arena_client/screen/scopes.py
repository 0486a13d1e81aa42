"""Python's scoping rules, as far as the screen needs them: which variable does a name mean?

Nothing here recurses, because a valid expression can be deeper than Python's own stack.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

MODULE, CLASS, FUNCTION, COMPREHENSION = "module", "class", "function", "comprehension"

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
CAPTURES = {"ExceptHandler": "name", "MatchAs": "name", "MatchStar": "name", "MatchMapping": "rest"}


class Scope:
    def __init__(self, kind: str, parent: Scope | None = None) -> None:
        self.kind = kind
        self.parent = parent
        self.module: Scope = parent.module if parent else self
        self.bound: set[str] = set()
        self.declared_global: set[str] = set()
        self.declared_nonlocal: set[str] = set()

    def owner(self, name: str) -> Scope:
        """The scope whose variable `name` is, seen from this one. A built-in counts as the module's."""
        scope = self
        while scope.parent and name not in scope.declared_global:
            if name in scope.bound and (scope is self or scope.kind != CLASS):
                return scope
            scope = scope.parent
        return self.module

    def bind(self, name: str) -> None:
        if name in self.declared_global:
            self.module.bound.add(name)
        elif name not in self.declared_nonlocal:
            self.bound.add(name)


class Scopes:
    """`nodes` has every node but the constants, each with its scope, in the order of evaluation."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope(MODULE)
        self.nodes: list[tuple[ast.AST, Scope]] = []
        # A module or a class body finds a built-in until it binds that name itself: `eval = eval`.
        self._read_unbound: set[ast.Name] = set()
        waiting: list[tuple[ast.AST, Scope, bool]] = [(tree, self.module, False)]
        while waiting:
            node, scope, children_done = waiting.pop()
            if children_done:
                self._visit(node, scope)
                continue
            if isinstance(node, ast.ExceptHandler) and node.name:
                scope.bind(node.name)  # before its body, unlike a `def`
            waiting.append((node, scope, True))
            children = [
                (child, inner, False)
                for child, inner in _children(node, scope)
                if not isinstance(child, (ast.Constant, ast.expr_context, ast.operator, ast.unaryop))
            ]
            waiting.extend(reversed(children))

    def owner(self, name: ast.Name, scope: Scope) -> Scope:
        if scope.kind == CLASS and name in self._read_unbound and name.id in scope.bound:
            return self.module
        return scope.owner(name.id)

    def is_unbound(self, name: ast.Name, scope: Scope) -> bool:
        """Whether only the built-ins or a star import can supply this name."""
        if scope is self.module:
            return name in self._read_unbound
        return self.owner(name, scope) is self.module and name.id not in self.module.bound

    def _visit(self, node: ast.AST, scope: Scope) -> None:
        self.nodes.append((node, scope))
        if isinstance(node, ast.Global):
            scope.declared_global.update(node.names)
        elif isinstance(node, ast.Nonlocal):
            scope.declared_nonlocal.update(node.names)
        elif isinstance(node, ast.Name) and scope.kind in (MODULE, CLASS):
            if isinstance(node.ctx, ast.Del):
                scope.bound.discard(node.id)
            elif node.id not in scope.bound and isinstance(node.ctx, ast.Load):
                self._read_unbound.add(node)
        for name in names_bound_by(node):
            scope.bind(name)


def names_bound_by(node: ast.AST) -> list[str]:
    """By this node itself, not by its children."""
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    if isinstance(node, DEFINITIONS):
        return [node.name]
    if isinstance(node, ast.arg):
        return [node.arg]
    if isinstance(node, ast.alias):
        return [] if node.name == "*" else [node.asname or node.name.partition(".")[0]]
    field = CAPTURES.get(type(node).__name__)  # by name, since Python 3.9 has no `match`
    return [getattr(node, field)] if field and getattr(node, field) else []


def _children(node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    outside: list[ast.AST | None]
    inside: list[ast.AST] = []
    inner = scope
    if isinstance(node, FUNCTIONS):
        inner = Scope(FUNCTION, scope)
        spec = node.args
        every = (*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg)
        parameters = [parameter for parameter in every if parameter]
        outside = [*spec.defaults, *spec.kw_defaults, *(parameter.annotation for parameter in parameters)]
        if isinstance(node, ast.Lambda):
            inside = [*parameters, node.body]
        else:
            outside += [*node.decorator_list, node.returns]
            inside = [*parameters, *node.body]
    elif isinstance(node, ast.arg):
        outside = []  # its annotation went with the defaults
    elif isinstance(node, ast.ClassDef):
        inner = Scope(CLASS, scope)
        outside, inside = [*node.decorator_list, *node.bases, *node.keywords], [*node.body]
    elif isinstance(node, COMPREHENSIONS):
        inner = Scope(COMPREHENSION, scope)
        first, *later = node.generators
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        outside, inside = [first.iter], [first.target, *first.ifs, *later, *results]
    elif isinstance(node, ast.NamedExpr):
        while inner.kind == COMPREHENSION and inner.parent:
            inner = inner.parent
        outside, inside = [node.value], [node.target]
    elif isinstance(node, ast.Assign):
        outside = [node.value, *node.targets]
    elif isinstance(node, ast.AnnAssign):
        binds = node.value or scope.kind == FUNCTION
        outside = [node.annotation, node.value, node.target if binds else None]
    elif isinstance(node, (ast.For, ast.AsyncFor)):
        outside = [node.iter, node.target, *node.body, *node.orelse]
    else:
        outside = [*ast.iter_child_nodes(node)]
    yield from ((child, scope) for child in outside if child)
    yield from ((child, inner) for child in inside)

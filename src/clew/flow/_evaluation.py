"""Python's order of evaluation, by which steps are split into atoms.

Syntax is visited from a stack of tasks. A task is a node, a function to call, or the hazard: the moment at which an
operation whose operands are ready may run other code.
"""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from clew.flow._atoms import Action, Assembler, Atom, Atoms
from clew.flow._steps import FALSE, FAULT, TRUE, Role, Steps
from clew.flow._syntax import FIELDS, Comprehension, children, parameters
from clew.scopes import Annotations, Kind, Scope

_Scopes = dict[tuple[ast.AST, Kind], Scope]
_Task = ast.AST | Callable[[], None] | str | None
_Tasks = Sequence[_Task]

# These finish with a generator expression before they return, so that it is no closure.
_CONSUMERS = {"all", "any", "dict", "frozenset", "list", "max", "min", "next", "set", "sorted", "sum", "tuple"}

_RUN, _TESTS = Role.RUN, {*ast.expr.__subclasses__(), ast.Assert}
_Attribute, _Call, _Constant, _Load, _Name = ast.Attribute, ast.Call, ast.Constant, ast.Load, ast.Name
_Assign, _Expr = ast.Assign, ast.Expr
_HAZARD = "hazard"


def split(root: ast.AST, steps: Steps, scopes: _Scopes, scope: Scope, mode: Annotations) -> Atoms:
    """Return the atoms of the body `root`, whose scope is `scope`."""
    return _Splitter(root, steps, scopes, scope, mode).run()


class _Splitter(Assembler):
    def __init__(self, root: ast.AST, steps: Steps, scopes: _Scopes, body: Scope, mode: Annotations) -> None:
        super().__init__(root, body, len(steps.edges))
        self.steps = steps
        self.scopes = scopes
        self.annotations = mode
        self.tasks: list[Any] = []

    def run(self) -> Atoms:
        steps, successors, tasks = self.steps, self.successors, self.tasks
        finishes = []
        for atom, edges, role, syntax in zip(self.atoms, steps.edges, steps.roles, steps.syntax, strict=False):
            self.atom, self.catcher = atom, None
            self.may_raise = self.has_written = False
            for target, kind in edges:
                if kind == FAULT:
                    self.catcher = target
                    self.raise_here()
            if role is _RUN and type(syntax) not in _TESTS:
                tasks.append(syntax)
                self.perform()
                true = false = self.atom
            else:
                true, false = self.lower(role, syntax) if atom.number else (atom, atom)
            finishes.append((true, false))
            for target, kind in edges:
                if kind == FAULT:
                    continue
                if true is false:
                    successors[true.number].append(target)
                else:
                    self.leave(true, false, kind, target)
        end = self.label()
        end.step = -1
        for step, kind in steps.ends:
            self.leave(*finishes[step], kind, end.number)
        return self.result()

    def leave(self, true: Atom, false: Atom, kind: int, target: int) -> None:
        if not kind & FALSE:
            self.successors[true.number].append(target)
        if not kind & TRUE and (kind & FALSE or false is not true):
            self.successors[false.number].append(target)

    def lower(self, role: Role, syntax: Any) -> tuple[Atom, Atom]:
        """Add the rest of a step's atoms, and return those from which its true and its false edges leave."""
        test = syntax.test if type(syntax) is ast.Assert else syntax
        if role is not _RUN:
            self.tasks += self.part(role, syntax)[::-1]
        elif _short_circuits(test):
            true, false = self.label(), self.label()
            self.push_branch(test, true, false)
            self.perform()
            return true, false
        else:
            self.tasks += (_HAZARD if self.steps.fallible[self.atom.step] else None, test)
        self.perform()
        return self.atom, self.atom

    def part(self, role: Role, syntax: Any) -> _Tasks:
        match role, syntax:
            case Role.ADVANCE | Role.LEAVE, _:
                return [_HAZARD]
            case Role.FAIL, _:
                return [syntax.msg, _HAZARD]
            case Role.UNBIND, _:
                return [partial(self.write, syntax.name, syntax, Action.DELETE)]
            case Role.BIND, ast.ExceptHandler(name=str(name)):
                return [partial(self.write, name, syntax)]
            case Role.BIND, ast.match_case():
                return self.captures(syntax.pattern)
            case Role.BIND, ast.withitem():
                return [syntax.optional_vars]
            case Role.BIND, _:
                return [syntax.target]
        return []

    def perform(self) -> None:
        """Do the tasks on the stack."""
        stack = self.tasks
        while stack:
            task = stack.pop()
            if task is _HAZARD:
                if self.has_written or not self.atom.runs_code:
                    self.run_code()
                continue
            # The commonest tasks go straight on to their first operand.
            cls = type(task)
            if cls is _Assign or cls is _Expr:
                if cls is _Assign:
                    stack += task.targets[::-1]
                task = task.value
                cls = type(task)
            if cls is _Call and not task.keywords and not (task.args and type(task.args[0]) is ast.GeneratorExp):
                stack.append(_HAZARD)
                stack += task.args[::-1]
                task = task.func
                cls = type(task)
            while cls is _Attribute:
                stack.append(_HAZARD)
                task = task.value
                cls = type(task)
            if cls is _Name:
                context = type(task.ctx)
                if context is _Load:
                    self.read(task.id, task)
                elif context is ast.Store:
                    self.write(task.id, task)
                else:
                    self.read(task.id, task, Action.CHECK)
                    self.write(task.id, task, Action.DELETE)
            elif cls is _Constant or task is None:
                pass
            elif cls in _EXPANSIONS:
                stack += _EXPANSIONS[cls](self, task)[::-1]
            elif cls is partial:
                task()
            else:
                stack.append(_HAZARD)
                for name in FIELDS[cls]:
                    value = getattr(task, name, None)
                    stack += value[::-1] if type(value) is list else (value,)

    def within(self, scope: Scope, tasks: Callable[[], _Tasks], later: bool = False) -> _Task:
        """Return a task that does `tasks()` in a nested scope which has no graph of its own."""

        def visit() -> None:
            leave = partial(self.enter, self.scope, self.closure, self.in_annotation)
            if later and not self.closure:
                self.create(scope.node)
                self.closure = scope.node
            self.enter(scope, self.closure, self.in_annotation or (later and scope.kind is not Kind.COMPREHENSION))
            self.tasks += [leave, *tasks()[::-1]]

        return partial(visit)

    # Expressions

    def branch(self, test: ast.expr, true: Atom, false: Atom) -> _Tasks:
        """Return the tasks that evaluate `test`, and go to one of two atoms."""
        tasks: list[_Task] = []
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return [partial(self.push_branch, operand, false, true)]
            case ast.BoolOp(op=operator, values=[*values, last]):
                for value in values:
                    more = self.label()
                    outcomes = (more, false) if isinstance(operator, ast.And) else (true, more)
                    tasks += [partial(self.push_branch, value, *outcomes), partial(self.place, more)]
                return [*tasks, partial(self.push_branch, last, true, false)]
            case ast.Compare(left=left, comparators=[*links, last]):
                for link in links:
                    more = self.label()
                    tasks += [link, _HAZARD, partial(self.jump, [more, false], more)]
                return [left, *tasks, last, _HAZARD, partial(self.jump, [true, false])]
        return [test, _HAZARD, partial(self.jump, [true, false])]

    def push_branch(self, test: ast.expr, true: Atom, false: Atom) -> None:
        self.tasks += self.branch(test, true, false)[::-1]

    def _condition(self, node: ast.BoolOp | ast.Compare) -> _Tasks:
        if isinstance(node, ast.Compare) and len(node.comparators) == 1:
            return [node.left, node.comparators[0], _HAZARD]
        end = self.label()
        return [*self.branch(node, end, end), partial(self.place, end)]

    def _conditional(self, node: ast.IfExp) -> _Tasks:
        true, false, end = self.label(), self.label(), self.label()
        arms: _Tasks = [node.body, partial(self.jump, [end], false), node.orelse, partial(self.jump, [end], end)]
        return [*self.branch(node.test, true, false), partial(self.place, true), *arms]

    def _call(self, node: ast.Call) -> _Tasks:
        arguments: _Tasks = node.args
        if arguments and isinstance(arguments[0], ast.GeneratorExp) and self.consumes(node.func):
            arguments = [*self._comprehension(arguments[0], consumed=True), *arguments[1:]]
        keywords = [keyword.value if keyword.arg else keyword for keyword in node.keywords] if node.keywords else ()
        return [node.func, *arguments, *keywords, _HAZARD]

    def consumes(self, function: ast.expr) -> bool:
        match function:
            case ast.Name(id=name) if name in _CONSUMERS:
                return self.scope.owner(name) is self.scope.module and name not in self.scope.module.variables
            case ast.Attribute(value=ast.Constant(), attr="join"):
                return True
        return False

    def _comprehension(self, node: Comprehension, consumed: bool = False) -> _Tasks:
        def loops() -> _Tasks:
            tasks: list[_Task] = []
            end = outer = self.label()
            for generator in node.generators:
                head, body = self.label(), self.label()
                tasks += [None if outer is end else generator.iter, partial(self.jump, [head], head)]
                tasks += [_HAZARD, partial(self.jump, [body, outer], body), generator.target]
                for test in generator.ifs:
                    body = self.label()
                    tasks += [*self.branch(test, body, head), partial(self.place, body)]
                outer = head
            results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            return [*tasks, *results, partial(self.jump, [outer], end)]

        later = isinstance(node, ast.GeneratorExp) and not consumed
        return [node.generators[0].iter, self.within(self.scopes[node, Kind.COMPREHENSION], loops, later)]

    def _sequence(self, node: ast.Tuple | ast.List) -> _Tasks:
        return [_HAZARD, *node.elts] if isinstance(node.ctx, ast.Store) else node.elts

    def _starred(self, node: ast.Starred) -> _Tasks:
        return [node.value] if isinstance(node.ctx, ast.Store) else [node.value, _HAZARD]

    def _dictionary(self, node: ast.Dict) -> _Tasks:
        return [task for key, value in zip(node.keys, node.values, strict=True) for task in (key, value, _HAZARD)]

    # Statements

    def _augmented_assignment(self, node: ast.AugAssign) -> _Tasks:
        if isinstance(node.target, ast.Name):
            return [partial(self.read, node.target.id, node.target), node.value, _HAZARD, node.target]
        return [node.target, node.value, _HAZARD]

    def _annotated_assignment(self, node: ast.AnnAssign) -> _Tasks:
        target = node.target if node.value or not isinstance(node.target, ast.Name) else None
        evaluated = self.body.kind is not Kind.FUNCTION and (node.simple or self.annotations is Annotations.EAGER)
        return [node.value, target, *self.annotate(node, [node.annotation] if evaluated else [])]

    def _import(self, node: ast.Import | ast.ImportFrom) -> _Tasks:
        tasks: list[_Task] = []
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            tasks += [_HAZARD, None if name == "*" else partial(self.write, name, alias)]
        return tasks

    def captures(self, pattern: ast.pattern) -> _Tasks:
        tasks, seen, stack = [], set(), [pattern]
        while stack:
            part = stack.pop()
            if name := getattr(part, "name", None) or getattr(part, "rest", None):
                tasks.append(partial(self.write, name, part, Action.ALSO_WRITE if name in seen else Action.WRITE))
                seen.add(name)
            stack += [child for child in children(part)[::-1] if isinstance(child, ast.pattern)]
        return tasks

    # Definitions

    def annotate(self, node: ast.AST, annotations: list[ast.expr]) -> _Tasks:
        if self.annotations is Annotations.EAGER:
            return annotations
        if self.annotations is Annotations.LAZY and annotations:
            return [self.within(self.scopes[node, Kind.ANNOTATIONS], lambda: annotations, later=True)]
        return []

    def generic(self, node: ast.AST, tasks: _Tasks) -> _Tasks:
        """Put `tasks` in the scope of a definition's type parameters, if it has any."""
        if not (type_parameters := getattr(node, "type_params", None)):
            return tasks
        declarations: list[_Task] = []
        for parameter in type_parameters:
            declarations.append(partial(self.write, parameter.name, parameter))
            for value in children(parameter):
                declarations.append(self.within(self.scopes[value, Kind.TYPE_VARIABLE], partial(list, [value]), True))
        return [self.within(self.scopes[node, Kind.TYPE_PARAMETERS], lambda: [*declarations, *tasks])]

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> _Tasks:
        annotations = [parameter.annotation for parameter in parameters(node.args) if parameter.annotation]
        if node.returns:
            annotations.append(node.returns)
        signature = self.generic(node, annotations and self.annotate(node, annotations))
        made = [partial(self.create, node), _HAZARD if node.decorator_list else None]
        defaults = [*node.args.defaults, *node.args.kw_defaults]
        return [*node.decorator_list, *defaults, *signature, *made, partial(self.write, node.name, node)]

    def _lambda(self, node: ast.Lambda) -> _Tasks:
        return [*node.args.defaults, *node.args.kw_defaults, partial(self.create, node)]

    def _class(self, node: ast.ClassDef) -> _Tasks:
        made: _Tasks = [partial(self.create, node), _HAZARD, partial(self.write, node.name, node)]
        return [*node.decorator_list, *self.generic(node, [*node.bases, *node.keywords]), *made]

    def _type_alias(self, node: Any) -> _Tasks:
        value = self.within(self.scopes[node, Kind.TYPE_ALIAS], lambda: [node.value], later=True)
        return [*self.generic(node, [value]), node.name]

    def _signature(self, node: ast.arguments) -> _Tasks:
        for parameter in parameters(node):
            self.write(parameter.arg, parameter)
        return ()


def _short_circuits(test: ast.expr) -> bool:
    while type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        test = test.operand
    return type(test) is ast.BoolOp or (type(test) is ast.Compare and len(test.comparators) > 1)


# Any other node evaluates its fields in order, and then does something that may run code.
_EXPANSIONS: dict[type | None, Callable[[_Splitter, Any], _Tasks]] = {
    **dict.fromkeys((ast.Pass, ast.Break, ast.Continue, ast.Global, ast.Nonlocal), lambda self, node: ()),
    **dict.fromkeys((ast.MatchStar, ast.MatchSingleton), lambda self, node: ()),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _Splitter._comprehension),
    **dict.fromkeys((ast.BoolOp, ast.Compare), _Splitter._condition),
    **dict.fromkeys((ast.Tuple, ast.List), _Splitter._sequence),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _Splitter._import),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _Splitter._function),
    ast.Return: lambda self, node: (node.value,),
    ast.NamedExpr: lambda self, node: (node.value, node.target),
    ast.Delete: lambda self, node: node.targets,
    ast.withitem: lambda self, node: (node.context_expr, _HAZARD),
    ast.ExceptHandler: lambda self, node: (node.type, _HAZARD) if node.type else (),
    ast.match_case: lambda self, node: (node.pattern,),
    ast.MatchAs: lambda self, node: (node.pattern,),
    ast.MatchMapping: lambda self, node: (*node.keys, _HAZARD, *node.patterns),
    ast.AugAssign: _Splitter._augmented_assignment,
    ast.AnnAssign: _Splitter._annotated_assignment,
    ast.IfExp: _Splitter._conditional,
    ast.Call: _Splitter._call,
    ast.Starred: _Splitter._starred,
    ast.Dict: _Splitter._dictionary,
    ast.Lambda: _Splitter._lambda,
    ast.ClassDef: _Splitter._class,
    ast.arguments: _Splitter._signature,
    getattr(ast, "TypeAlias", None): _Splitter._type_alias,
}

"""A small functional language that compiles to a `.pyc`: `python fun.py sample.fun`, then `import sample`.

program    = definition (";" definition)* [";"]
definition = NAME pattern* "=" expression
pattern    = NAME | "(" pattern ("," pattern)* ")"
expression = simple ["where" "{" program "}"]
simple     = "\\" pattern+ "->" simple | "if" simple "then" simple "else" simple | operand (OPERATOR operand)*
operand    = atom atom*
atom       = NAME | NUMBER | "(" expression ("," expression)* ")"

Functions are curried. The definitions of one program can all see each other. Python's builtins are in scope.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from clew import expr as e

TOKEN = re.compile(r"#.*|(->|[<>=!]=|\w+|\S)")
OPERATORS = [("==", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%")]  # Loosest first.
KEYWORDS = {"if", "then", "else", "where"}


class Parser:
    """A recursive-descent parser whose output is already a `clew.expr` tree."""

    def __init__(self, source: str, file: str) -> None:
        self.tokens = [
            (
                match[1],
                e.Position(row, len(line[: match.start()].encode()), row, len(line[: match.end()].encode()), file),
            )
            for row, line in enumerate(source.split("\n"), 1)
            for match in TOKEN.finditer(line)
            if match[1]
        ]
        self.tokens.append(("", self.tokens[-1][1] if self.tokens else e.Position(1, file=file)))
        self.index = 0

    @property
    def next(self) -> str:
        return self.tokens[self.index][0]

    def accept(self, *texts: str) -> str | None:
        if self.next not in texts:
            return None
        self.index += 1
        return self.tokens[self.index - 1][0]

    def expect(self, text: str, what: str = "") -> str:
        if self.accept(text) is None or (what and (not text.isidentifier() or text in KEYWORDS)):
            found, at = self.tokens[self.index - bool(what)]
            problem = f"expected {what or repr(text)}, found {repr(found) if found else 'the end'}"
            raise SyntaxError(problem, (at.file, at.line, (at.column or 0) + 1, None))
        return text

    def since(self, start: int) -> e.Position:
        """The position from the token at `start` to the last one read."""
        last = self.tokens[self.index - 1][1]
        return self.tokens[start][1]._replace(end_line=last.end_line, end_column=last.end_column)

    def program(self, end: str) -> list[e.Binding]:
        bindings = []
        while self.next != end:
            start, name = self.index, self.expect(self.next, "a name")
            bindings.append(e.Binding(e.Variable(name), self.function(name, "=", self.expression, start)))
            if self.next != end:
                self.expect(";")
        self.expect(end)
        return bindings

    def function(self, name: str, arrow: str, body: Callable[[], e.Expr], start: int) -> e.Expr:
        """Parse patterns up to `arrow`, and then the body. Each pattern makes one function."""
        if self.accept(arrow):
            return body()
        first, pattern = self.index, self.pattern()
        where, inner = self.since(first), self.function(name, arrow, body, start)
        if not isinstance(pattern, e.Variable):
            inner = e.Let([e.Binding(pattern, e.Variable("(argument)"), position=where)], inner)
        parameter = e.Parameter(pattern.name if isinstance(pattern, e.Variable) else "(argument)")
        return e.Function([parameter], inner, name, position=self.since(start))

    def pattern(self) -> e.Expr:
        return self.group(self.pattern) if self.accept("(") else e.Variable(self.expect(self.next, "a name"))

    def group(self, item: Callable[[], e.Expr]) -> e.Expr:
        items = [item()]
        while self.accept(","):
            items.append(item())
        self.expect(")")
        return e.Tuple(items) if len(items) > 1 else items[0]

    def expression(self) -> e.Expr:
        start, body = self.index, self.simple()
        if self.accept("where") and self.expect("{"):
            return e.Let(self.program("}"), body, position=self.since(start))
        return body

    def simple(self) -> e.Expr:
        start = self.index
        if self.accept("\\"):
            return self.function("<lambda>", "->", self.simple, start)
        if self.accept("if"):
            test, _, then, _, otherwise = (
                self.simple(),
                self.expect("then"),
                self.simple(),
                self.expect("else"),
                self.simple(),
            )
            return e.If(test, then, otherwise, position=self.since(start))
        return self.operation(0)

    def operation(self, level: int) -> e.Expr:
        start = self.index
        if level == len(OPERATORS):
            tree = self.atom()
            while self.next == "(" or (re.match(r"\w", self.next) and self.next not in KEYWORDS):
                tree = e.Call(tree, [self.atom()], position=self.since(start))
            return tree
        tree = self.operation(level + 1)
        while operator := self.accept(*OPERATORS[level]):
            right = self.operation(level + 1)
            tree = e.Binary(operator, tree, right) if level else e.Compare(tree, [operator], [right])
            tree = replace(tree, position=self.since(start))
        return tree

    def atom(self) -> e.Expr:
        if self.accept("("):
            return self.group(self.expression)
        if self.next.isdecimal():
            return e.Constant(int(self.expect(self.next)))
        return e.Variable(self.expect(self.next, "a value"), position=self.since(self.index - 1))


def compile_file(source: Path) -> Path:
    """Write the `.pyc` beside `source`, and return its path."""
    file = str(source.resolve())
    bindings = Parser(source.read_text(encoding="utf-8"), file).program("")
    module = e.Block([e.Define(binding.target, binding.value) for binding in bindings])
    source.with_suffix(".pyc").write_bytes(e.to_pyc(module, filename=file))
    return source.with_suffix(".pyc")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(compile_file(Path(argument)))
